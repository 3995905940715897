/* `jitprof check`: each fault alone in a file, and the offset at which it is found. */
#include "import/check.h"

#include "base/clock.h"
#include "import/transcript.h"
#include "support/command.h"

#include <inttypes.h>

#define DUMP "jit-7000007.dump"
#define MAP "perf-7000007.map"
#define BYTES(text) ((struct jp_span){text, sizeof(text) - 1})

/* `fault` is the only one, and occurs once; JP_FAULTS means that there is none. */
static void assert_finds(const char *path, enum jp_fault fault, uint64_t offset, uint64_t line)
{
    struct jp_check check = {.kept = 10};
    assert_int_equal(jp_check_file(&check, path, NULL), 0);
    for (enum jp_fault other = 0; other < JP_FAULTS; other++)
        require(check.faults[other].count == (other == fault), "%" PRIu64 " times \"%s\" in:\n%s",
                check.faults[other].count, jp_fault_texts[other].title,
                run("jitprof check %s", path).out);
    JP_EACH (finding, &check.faults[fault % JP_FAULTS].first) {
        assert_int_equal(finding->offset, offset);
        assert_int_equal(finding->line, line);
    }
    jp_check_free(&check);
}

static struct dump dump;

/* Starts a dump with a sound block of 0x80 bytes at 0x1000, and returns where that ends. */
static size_t begin(void)
{
    dump = (struct dump){.time = jp_now() - JP_MILLISECOND};
    dump_header(&dump);
    dump_load(&dump, 0x1000, 0x80, "first");
    return dump.image.bytes.size;
}

static void assert_dump(enum jp_fault fault, uint64_t offset)
{
    save(DUMP, &dump.image.bytes);
    assert_finds(DUMP, fault, offset, 0);
}

static size_t load_second(void)
{
    return dump_load(&dump, 0x2000, 0x80, "second");
}

static void assert_patched(size_t offset, uint64_t value, size_t width, enum jp_fault fault,
                           size_t at)
{
    begin();
    patch_number(&dump.image, offset, value, width);
    assert_dump(fault, at);
}

TEST(a_sound_dump_has_no_fault_in_either_byte_order)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        dump = (struct dump){.image.big_endian = big_endian, .time = jp_now() - JP_MILLISECOND};
        dump_header(&dump);
        dump_lines(&dump, 0x2000, (struct dump_line[]){{0x2000, 1, "a"}, {0x2080, 0, ""}, {0}});
        dump_unwind(&dump, "rules", 20, 25);
        load_second();
        load_second();
        dump_move(&dump, 0x2000, 0x3000, 0x80, 1);
        dump_move(&dump, 0x3000, 0x4000, 0x80, 1);
        dump_other(&dump, 3, 0);
        assert_dump(JP_FAULTS, 0);
    }
}

TEST(faults_of_the_header)
{
    assert_patched(HEADER_VERSION, 2, 4, JP_FAULT_VERSION, 4);
    assert_patched(HEADER_VERSION, 9, 4, JP_FAULT_VERSION, 4);
    assert_patched(HEADER_SIZE, 8, 4, JP_FAULT_HEADER_SIZE, 8);
    assert_patched(HEADER_FLAGS, 2, 8, JP_FAULT_FLAGS, 32);
    assert_patched(HEADER_FLAGS, 1, 8, JP_FAULT_DOUBTFUL_CLOCK, 32);
    assert_patched(20, 8, 4, JP_FAULT_FILE_NAME, 20);
    begin();
    dump.image.bytes.size = 20;
    assert_dump(JP_FAULT_HEADER_CUT, 0);
    assert_dump(JP_FAULT_EMPTY, 0);
}

TEST(faults_between_records)
{
    size_t end = begin();
    dump.image.bytes.size = load_second() + 100;
    assert_dump(JP_FAULT_TORN, end);
    begin();
    jp_put_text(&dump.image.bytes, "written twice by a child");
    load_second();
    assert_dump(JP_FAULT_CORRUPT, end);
    begin();
    put_zeros(&dump.image, 100);
    load_second();
    assert_dump(JP_FAULT_ZERO_HOLE, end);
    begin();
    put_zeros(&dump.image, 4000);
    assert_dump(JP_FAULT_ZERO_TAIL, end);
    begin();
    dump_other(&dump, 3, 0);
    load_second();
    assert_dump(JP_FAULT_EARLY_END, end);
    begin();
    dump_other(&dump, 9, 8);
    assert_dump(JP_FAULT_UNKNOWN_RECORD, end);
}

TEST(wrong_clocks)
{
    uint64_t wall = jp_clock(CLOCK_REALTIME);
    for (uint64_t unit = 1; unit <= JP_SECOND; unit *= 1000)
        assert_patched(48, wall / unit, 8, JP_FAULT_CLOCK, 40);
    assert_patched(48, 0, 8, JP_FAULT_CLOCK, 40);
    assert_patched(48, jp_now() + 1000 * JP_SECOND, 8, JP_FAULT_DOUBTFUL_CLOCK, 40);
    assert_patched(48, jp_now() / 1000, 8, JP_FAULT_DOUBTFUL_CLOCK, 40);
    size_t end = begin();
    dump.time -= 2000;
    load_second();
    assert_dump(JP_FAULT_TIME_ORDER, end);
}

TEST(faults_of_blocks)
{
    size_t end = begin();
    dump.index = 0;
    load_second();
    assert_dump(JP_FAULT_DUPLICATE_INDEX, end);
    begin();
    dump_pad(&dump, load_second(), 1);
    assert_dump(JP_FAULT_LOAD_SIZE, end);
    begin();
    dump_load(&dump, 0x2000, 0, "empty");
    assert_dump(JP_FAULT_NO_CODE, end);
    begin();
    dump_load(&dump, 0x2000, 8, "caf\xe9");
    assert_dump(JP_FAULT_LOAD_NAME, end);
    begin();
    dump_load(&dump, 0x1070, 0x80, "too close");
    assert_dump(JP_FAULT_LOAD_OVERLAP, end);
    begin();
    dump_move(&dump, 0x1000, 0x3000, 0x80, 5);
    assert_dump(JP_FAULT_MOVE, end);
    begin();
    dump_move(&dump, 0x1010, 0x3000, 0x80, 0);
    assert_dump(JP_FAULT_MOVE, end);
}

static void assert_lines(enum jp_fault fault, uint64_t address, const struct dump_line *lines)
{
    size_t end = begin();
    dump_lines(&dump, address, lines);
    load_second();
    assert_dump(fault, end);
}

#define LINES(fault, ...) assert_lines(fault, 0x2000, (struct dump_line[]){__VA_ARGS__, {0}})

TEST(faults_of_line_tables)
{
    LINES(JP_FAULT_LINES_OPEN_END, {0x2000, 1, "a"}, {0x2010, 2, "a"});
    LINES(JP_FAULT_LINES_SHIFTED, {0x2040, 1, "a"}, {0x20c0, 1, "a"});
    LINES(JP_FAULT_LINES_OUTSIDE, {0, 1, "a"}, {0x80, 1, "a"});
    LINES(JP_FAULT_LINES_DESCENDING, {0x2010, 1, "a"}, {0x2000, 2, "a"}, {0x2080, 2, "a"});
    LINES(JP_FAULT_LINES_DITTO, {0x2000, 1, "a"}, {0x2080, 1, "\xff"});
    LINES(JP_FAULT_LINES_GARBLED, {0x2000, 1, "\x90\x03"}, {0x2080, 1, "a"});
    assert_lines(JP_FAULT_STRAY_RECORD, 0x5000, (struct dump_line[]){{0x5000, 1, "a"}, {0}});
    size_t end = begin();
    dump_lines(&dump, 0x1000, (struct dump_line[]){{0x1000, 1, "a"}, {0}});
    assert_dump(JP_FAULT_STRAY_RECORD, end);
}

static void assert_unwind(enum jp_fault fault, size_t header_size, uint64_t mapped_size)
{
    size_t end = begin();
    dump_unwind(&dump, "rules", header_size, mapped_size);
    load_second();
    assert_dump(fault, end);
}

TEST(faults_of_unwind_data)
{
    assert_unwind(JP_FAULT_UNWIND_LAYOUT, 0, 8);
    assert_unwind(JP_FAULT_UNWIND_UNMAPPED, 20, 0);
    begin();
    dump_unwind(&dump, "rules", 20, 25);
    load_second();
    size_t next = dump_load(&dump, 0x2080, 8, "adjacent");
    assert_dump(JP_FAULT_UNWIND_COVERED, next);
    begin();
    dump_unwind(&dump, "rules", 20, 25);
    next = dump_load(&dump, 0xff8, 8, "below");
    assert_dump(JP_FAULT_UNWIND_OVERLAP, next);
}

TEST(faults_of_a_perf_map)
{
    const struct {
        struct jp_span second_line;
        enum jp_fault fault;
        uint64_t offset;
    } cases[] = {
        {BYTES("0x2000 0x10 two words\n1000 10 one\n"), JP_FAULTS, 0},
        {BYTES("2000 two\n"), JP_FAULT_BAD_LINE, 12},
        {BYTES("2000  10 two\n"), JP_FAULT_SPACING, 12},
        {BYTES("2000 10\ttwo\n"), JP_FAULT_SPACING, 12},
        {BYTES(" 2000 10 two\n"), JP_FAULT_SPACING, 13},
        {BYTES("\0\0"
               "2000 10 two\n"),
         JP_FAULT_NULS, 12},
        {BYTES("\n2000 10 two\n"), JP_FAULT_FILLER, 12},
        {BYTES("\0\0\0"), JP_FAULT_FILLER, 12},
        {BYTES("2000 10 torn"), JP_FAULT_UNENDED_LINE, 12},
        {BYTES("20"), JP_FAULT_UNENDED_LINE, 12},
        {BYTES("2000 10 two\r\n"), JP_FAULT_CARRIAGE_RETURN, 12},
        {BYTES("2000 10 ab\n"), JP_FAULT_SHORT_NAME, 12},
        {BYTES("2000 10 caf\xe9\n"), JP_FAULT_ENCODING, 12},
        {BYTES("2000 0 two\n"), JP_FAULT_RANGE, 12},
        {BYTES("7f0000002000 7f0000002010 two\n"), JP_FAULT_RANGE, 12},
        {BYTES("100f 10 two\n"), JP_FAULT_MAP_OVERLAP, 12},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jp_buffer map = {0};
        jp_put_text(&map, "1000 10 one\n");
        jp_put_span(&map, cases[i].second_line);
        save(MAP, &map);
        assert_finds(MAP, cases[i].fault, cases[i].offset, 2);
    }
    test_write_file(MAP, BYTES("\xef\xbb\xbf"
                               "1000 10 one\n"));
    assert_finds(MAP, JP_FAULT_SPACING, 0, 1);
    test_write_file(MAP, BYTES("1000 10 a32_a00003000_le_fpcr00000000\n"));
    assert_finds(MAP, JP_FAULT_EMPTIED, 0, 1);
    test_write_file(MAP, BYTES("one,1000,10\n"));
    assert_finds(MAP, JP_FAULT_BAD_LINE, 0, 1);
}

TEST(the_command_gives_offset_and_cure_and_fails_for_errors_only)
{
    struct outcome outcome =
        run("for i in 1 2 3 4 5; do echo ${i}0 8 $'\\e'; done | tee " MAP " | jitprof check -");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out,
                    "error: a name has fewer than 3 bytes\n  byte 0, line 1: \"\\x1b\"\n");
    assert_contains(outcome.out, "and 2 more");
    assert_contains(outcome.out, "Cure: ");
    assert_contains(run("jitprof check --all " MAP).out, "byte 28, line 5");
    assert_contains(run_ok("printf '10 8 one\\r\\n' | jitprof check -").out,
                    "0 errors, 1 warning.");
    assert_refused(run("echo hello | jitprof check -"), 1, "standard input is not a jitdump");
    assert_refused(run("gzip <" MAP " | jitprof check -"), 1, "gzip -dc");
    assert_refused(run("jitprof check missing"), 1, "cannot open missing");
    assert_refused(run("jitprof check"), 2, "name a jitdump");
}

TEST(the_librarys_own_files_have_no_fault)
{
    const char *text = run_ok("JITPROF=jitdump,perfmap JITPROF_DIR=. minimal & wait $!; "
                              "mv /tmp/perf-$!.map . && jitprof check jit-*.dump perf-*.map")
                           .out;
    assert_contains(text, "1 LOAD");
    assert_lacks(text, "warning");
}

TEST(a_recording_is_read_through)
{
    run_ok("jitprof record -- fakejit dump add hot 0 run 0 20");
    assert_contains(run_ok("jitprof check profile.jitprof").out, "a jitprof recording with ");
    struct outcome outcome =
        run("printf '\\1\\1\\0\\0\\0damaged.' >>profile.jitprof; jitprof check profile.jitprof");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "is damaged at byte");
}
