/* The jitdump reader, against the ways of real writers and against damage. */
#include "import/transcript.h"

#include "base/clock.h"

#include <fcntl.h>
#include <unistd.h>

#define A "code a 1000+10 @1000\n"
#define B "code b 2000+20 @2000\n"
#define EVERY_RECORD \
    "code a 1000+10 @1000 0=a.js:3 8=a.js:4 unwind rules\n" B "move 1000>3000+10 @3000\n"

static struct dump with_a(void)
{
    struct dump dump = {0};
    dump_header(&dump);
    dump_load(&dump, 0x1000, 0x10, "a");
    return dump;
}

static const char *read_with_b(struct dump *dump)
{
    dump_load(dump, 0x2000, 0x20, "b");
    return read_dump(dump);
}

static struct dump every_record(bool big_endian)
{
    struct dump dump = {.image.big_endian = big_endian};
    dump_header(&dump);
    dump_lines(
        &dump, 0x1000,
        (struct dump_line[]){{0x1000, 3, "a.js"}, {0x1008, 4, "a.js"}, {0x1010, 4, "a.js"}, {0}});
    dump_unwind(&dump, "rules", 20, 32);
    dump_load(&dump, 0x1000, 0x10, "a");
    dump_load(&dump, 0x2000, 0x20, "b");
    dump_move(&dump, 0x1000, 0x3000, 0x10, 0);
    dump_other(&dump, 3, 0);
    return dump;
}

TEST(every_record_is_read_in_either_byte_order)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct dump dump = every_record(big_endian);
        assert_string_equal(read_dump(&dump), EVERY_RECORD);
    }
}

TEST(monos_header_and_a_longer_one_are_accepted)
{
    struct dump dump = with_a();
    patch_number(&dump.image, HEADER_VERSION, 2, 4);
    patch_number(&dump.image, HEADER_SIZE, 8, 4);
    assert_string_equal(read_with_b(&dump), A B);

    dump = (struct dump){0};
    dump_header(&dump);
    patch_number(&dump.image, HEADER_SIZE, 48, 4);
    put_number(&dump.image, UINT64_MAX, 8);
    dump_load(&dump, 0x1000, 0x10, "a");
    assert_string_equal(read_dump(&dump), A);
}

TEST(another_version_or_another_file_is_refused_with_a_note)
{
    for (size_t field = 0; field <= HEADER_VERSION; field += HEADER_VERSION) {
        struct dump dump = with_a();
        patch_number(&dump.image, field, 3, 4);
        assert_string_equal(read_dump(&dump),
                            "note dump is not a jitdump of version 1 or 2, and was not read.\n");
    }
}

TEST(a_virtual_address_of_0_and_erlangs_tid_are_ignored)
{
    struct dump dump = with_a();
    patch_number(&dump.image, 40 + LOAD_VMA, 0, 8);
    patch_number(&dump.image, 40 + LOAD_TID, 1621961600, 4);
    assert_string_equal(read_with_b(&dump), A B);
}

TEST(a_childs_records_keep_its_pid_but_a_containers_pid_is_replaced)
{
    struct dump dump = with_a();
    patch_number(&dump.image, 40 + LOAD_PID, 8, 4);
    assert_string_equal(read_dump(&dump), "code a 1000+10 @1000 pid 8\n");
    struct jp_jitdump reader = dump_reader();
    reader.pid = 500;
    assert_string_equal(finish_dump(&reader), "code a 1000+10 @1000 pid 500\n");
}

TEST(a_padded_load_gives_its_code_wherever_the_padding_is)
{
    struct dump dump = with_a();
    dump_pad(&dump, 40, 6);
    assert_string_equal(read_with_b(&dump), A B);

    dump = (struct dump){0};
    dump_header(&dump);
    dump_load(&dump, 0x1000, 0x10, "a123");
    patch_number(&dump.image, 40 + 57, 0, 3);
    assert_string_equal(read_dump(&dump), A);
}

TEST(a_load_without_its_code_still_names_it_and_an_empty_one_is_dropped)
{
    struct dump dump = {0};
    dump_header(&dump);
    patch_number(&dump.image, dump_load(&dump, 0x1000, 0, "a") + LOAD_CODE_SIZE, 0x10, 8);
    dump_load(&dump, 0x2000, 0, "empty");
    assert_string_equal(read_dump(&dump), "code a 1000+10 @1000 no bytes\n");
}

TEST(close_and_unknown_records_end_nothing)
{
    struct dump dump = with_a();
    dump_other(&dump, 3, 0);
    dump_other(&dump, 9, 100);
    dump_other(&dump, 9, 0);
    assert_string_equal(read_with_b(&dump), A B);
}

TEST(unwind_data_belongs_to_the_next_load_alone)
{
    struct dump dump = {0};
    dump_header(&dump);
    dump_pad(&dump, dump_unwind(&dump, "rules", 0, 80), 3);
    dump_load(&dump, 0x1000, 0x10, "a");
    dump_load(&dump, 0x2000, 0x20, "b");
    dump_unwind(&dump, "", 20, 0); /* V8's, for code without rules */
    dump_load(&dump, 0x3000, 0x10, "c");
    assert_string_equal(read_dump(&dump),
                        "code a 1000+10 @1000 unwind rules\n" B "code c 3000+10 @3000\n");
}

TEST(a_record_may_be_larger_than_the_readers_window)
{
    struct dump dump = with_a();
    dump_load(&dump, 0x2000, 0x100000, "big");
    assert_string_equal(read_dump(&dump), A "code big 2000+100000 @2000\n");
}

TEST(times_may_run_backwards)
{
    struct dump dump = with_a();
    dump.time = 500;
    assert_string_equal(read_with_b(&dump), A "code b 2000+20 @500\n");
}

TEST(records_that_a_child_flushed_again_count_once)
{
    struct dump dump = with_a();
    dump.time = 1000;
    dump.index = 0;
    dump_load(&dump, 0x1000, 0x10, "a");
    assert_string_equal(read_with_b(&dump), A B);
}

TEST(zeros_are_no_damage_at_the_end_or_in_the_middle)
{
    for (size_t count = 1; count < 300000; count = count * 3 + 1) {
        struct dump dump = with_a();
        put_zeros(&dump.image, count);
        dump_load(&dump, 0x2000, 0x20, "b");
        put_zeros(&dump.image, count);
        assert_string_equal(read_dump(&dump), A B);
    }
}

TEST(a_file_cut_anywhere_gives_its_whole_records_and_says_so)
{
    struct dump dump = with_a();
    size_t second = dump_load(&dump, 0x2000, 0x20, "b");
    for (size_t size = second + 5; size < dump.image.bytes.size; size++) {
        test_write_file("dump", (struct jp_span){dump.image.bytes.data, size});
        struct jp_jitdump reader = dump_reader();
        require(
            jp_span_starts(jp_span_of(finish_dump(&reader)), A "note dump ends within a record"),
            "cut at %zu", size);
    }
    jp_buffer_free(&dump.image.bytes);
}

/* As when CPython forks with a half-flushed buffer. */
TEST(the_end_of_a_record_written_twice_costs_no_other)
{
    for (size_t count = 1; count < 74; count++) {
        struct dump dump = with_a();
        char copy[74];
        size_t end = dump.image.bytes.size;
        jp_put_bytes(&dump.image.bytes, memcpy(copy, dump.image.bytes.data + end - count, count),
                     count);
        assert_contains(read_with_b(&dump), A B "note dump is damaged at byte 114;");
    }
}

TEST(a_size_beyond_the_end_of_the_file_costs_one_record)
{
    struct dump dump = with_a();
    patch_number(&dump.image, 40 + RECORD_SIZE, 500000, 4);
    assert_contains(read_with_b(&dump), B "note dump is damaged at byte 40;");
}

TEST(random_bytes_between_records_cost_none)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct dump dump = with_a();
        for (uint64_t count = 1 + test_random(&seed) % 200; count > 0; count--)
            put_number(&dump.image, test_random(&seed) | 1, 1);
        assert_contains(read_with_b(&dump), A B "note dump is damaged");
    }
}

static const char *after_note(const char *text, const char *evidence)
{
    assert_contains(text,
                    test_format("note The clock of dump is not the samples' clock: %s", evidence));
    return strchr(text, '\n') + 1;
}

TEST(code_on_another_clock_has_no_times_and_one_note)
{
    const char *untimed = "code a 1000+10 @?\ncode b 2000+20 @?\n";
    struct dump dump = {.time = 1700000000 * JP_SECOND};
    dump_header(&dump);
    dump_load(&dump, 0x1000, 0x10, "a");
    assert_string_equal(after_note(read_with_b(&dump), "its times lie outside"), untimed);

    dump = with_a();
    patch_number(&dump.image, HEADER_FLAGS, 1, 8);
    assert_string_equal(after_note(read_with_b(&dump), "it is the CPU's own counter"), untimed);

    dump = with_a();
    assert_string_equal(read_with_b(&dump), A B);
    struct jp_jitdump reader = dump_reader();
    reader.clock_fault = "perf chose its own";
    assert_string_equal(after_note(finish_dump(&reader), "perf chose its own"), untimed);
    reader = dump_reader();
    reader.born = reader.now = JP_SECOND;
    assert_string_equal(after_note(finish_dump(&reader), "its times lie outside"), untimed);
}

TEST(the_cpus_counter_is_converted_where_its_scale_is_known)
{
    struct dump dump = with_a();
    patch_number(&dump.image, HEADER_FLAGS, 1, 8);
    save("dump", &dump.image.bytes);
    struct jp_jitdump reader = dump_reader();
    reader.clock_fault = "perf chose its own";
    reader.scale = (struct jp_counter_scale){.shift = 31, .multiplier = 1 << 30, .zero = 70};
    assert_string_equal(finish_dump(&reader), "code a 1000+10 @570\n");
}

TEST(a_read_stops_at_the_time_that_it_is_given)
{
    struct dump dump = every_record(false);
    save("dump", &dump.image.bytes);
    struct jp_jitdump reader = dump_reader();
    jp_jitdump_read(&reader, 2999, JP_ARRIVAL_UNKNOWN, true, transcript_sink());
    assert_true(reader.more);
    assert_int_equal(reader.next_time, 3000);
    assert_true(jp_span_ends(jp_span_of(transcript()), B));
    assert_string_equal(finish_dump(&reader), "move 1000>3000+10 @3000\n");
}

TEST(a_file_that_grows_byte_by_byte_reads_the_same)
{
    struct dump dump = every_record(false);
    int fd = open("dump", O_WRONLY | O_CREAT, 0600);
    struct jp_jitdump reader = dump_reader();
    for (size_t i = 0; i < dump.image.bytes.size; i++) {
        jp_jitdump_read(&reader, UINT64_MAX, JP_ARRIVAL_UNKNOWN, false, transcript_sink());
        assert_int_equal(write(fd, dump.image.bytes.data + i, 1), 1);
    }
    assert_string_equal(finish_dump(&reader), EVERY_RECORD);
    jp_buffer_free(&dump.image.bytes);
}

TEST(records_written_later_into_space_set_aside_are_read)
{
    struct dump dump = with_a();
    size_t ends[] = {0, 40, dump_load(&dump, 0x2000, 0x20, "b"), dump.image.bytes.size};
    int fd = open("dump", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(fd, 4096), 0);
    struct jp_jitdump reader = dump_reader();
    for (size_t i = 0; i < JP_LENGTH(ends); i++) {
        assert_int_equal(pwrite(fd, dump.image.bytes.data, ends[i], 0), ends[i]);
        jp_jitdump_read(&reader, UINT64_MAX, JP_ARRIVAL_UNKNOWN, false, transcript_sink());
    }
    assert_string_equal(finish_dump(&reader), A B);
    jp_buffer_free(&dump.image.bytes);
}
