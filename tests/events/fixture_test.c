/* Recordings of each released format version keep opening, whole. Never regenerate the fixtures. */
#include "support/report.h"

#include "events/reader.h"
#include "events/writer.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#define FIXTURES JP_SOURCE_DIR "/tests/events/fixtures/"
#define TEXT(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define AT(type, milliseconds) JP_EVENT_##type, 100, 101, (milliseconds)*UINT64_C(1000000)

static const uint64_t in_block[] = {0x200004, 0x401011},
                      in_helper[] = {0x401020, 0x210005, 0x401011};
static const uint64_t calls[] = {0x80000104};

/* What both version 1 fixtures hold: every type of record, and every field. */
static const struct jp_event version_1[] = {
    {AT(SESSION, 1),
     .session = {TEXT("perf_event"), TEXT("emulator game.iso"), EM_X86_64, 1798000000000000000}},
    {AT(COUNTER, 1),
     .counter = {0, TEXT("cpu-time"), 1000000, JP_COUNTER_TIME | JP_COUNTER_SEES_KERNEL}},
    {AT(COUNTER, 1), .counter = {1, TEXT("page-faults"), 1, JP_COUNTER_NO_STACKS}},
    {AT(FORK, 1), .task = {{0}, 99, 99}},
    {AT(EXEC, 2), .task = {TEXT("emulator"), 0, 0}},
    {AT(THREAD, 2), .task = {TEXT("CPU thread"), 100, 100}},
    {AT(MAP, 2), .map = {0x401000, 0x1000, 0x1000, TEXT("/usr/bin/emulator"),
                         .build_id = TEXT("\x01\x02\x03\x04")}},
    {AT(MAP, 2),
     .map = {0x200000, 0x100000, 0, TEXT("/dev/zero (deleted)"), .flags = JP_MAP_SHARED}},
    {AT(SYMBOL, 0), .symbol = {0x1000, 0x20, TEXT("run"), TEXT("/usr/bin/emulator"),
                               TEXT("\x01\x02\x03\x04"), TEXT("\0\x07\0\x04r.c"), TEXT("\x90")}},
    {AT(SYMBOL, 0), .symbol = {0x1020, 0x20, TEXT("read_memory"), TEXT("/usr/bin/emulator"),
                               .build_id = TEXT("\x01\x02\x03\x04")}},
    {AT(GUEST_SYMBOL, 0), .symbol = {0x80000100, 0x40, TEXT("game_main"), .module = TEXT("game")}},
    {AT(GUEST_SYMBOL, 0), .symbol = {0x80000200, 0x40, TEXT("physics"), TEXT("game"),
                                     .lines = TEXT("\0\x0c\0\x07game.c")}},
    {AT(GUEST_FILE, 2), .guest_file = {TEXT("/no/such/game.map"), TEXT("other"), 0x1000, 0xffffff}},
    {AT(FRAMES, 2), .frames = {0x200000, 0x100000, TEXT("\0\x03\0\0\0")}},
    {AT(LANDMARK, 2), .landmark = {0x7ffc0000, 1048, JP_LANDMARK_ANCHOR, TEXT("game")}},
    {AT(MARK, 3), .mark = {.kind = JP_MARK_FRAME}},
    {AT(MARK, 3), .mark = {JP_MARK_COMPILE, 500000, .guest_pc = 0x80000200}},
    {AT(CODE, 4), .code = {0x200000, 6, TEXT("EE_80000200"), JP_SOURCE_LIBRARY, 7,
                           JP_CODE_HAS_GUEST_PC, 0x80000200, 0, JP_CODE_GUEST, 2, TEXT("game"),
                           TEXT("\x90\x90\x90\x90\x90\xc3"), TEXT("\0\x03\x02\x04x.s"),
                           TEXT("\0\0\x04\x04\x08\x04"), TEXT("\0\0\0\0\x08\0\xe0\x03"),
                           TEXT("mipsel"), TEXT("\0\x01\0\0\0"), TEXT("\0\0\0\0")}},
    {AT(CODE, 4),
     .code = {0x220000, 16, TEXT("from a map"), JP_SOURCE_PERFMAP, .lateness = 100000}},
    {AT(SAMPLE, 5), .sample = {in_block, 2, calls, 1, 1, .missed = 2}},
    {AT(MOVE, 6), .move = {0x200000, 0x210000, 6}},
    {AT(SAMPLE, 7), .sample = {in_helper, 3, calls, 1, 2, .flags = JP_SAMPLE_KERNEL}},
    {AT(SAMPLE, 7), .sample = {in_helper, 1, .flags = JP_SAMPLE_CUT, .counter = 1, .period = 5}},
    {AT(MARK, 8), .mark = {JP_MARK_INVALIDATE, 0, 0x80000200, 8, TEXT("patched")}},
    {AT(MARK, 8), .mark = {.kind = JP_MARK_FLUSH, .reason = TEXT("cache full")}},
    {AT(REMOVE, 8), .remove = {0x200000, 0x100000, 7}},
    {AT(MARK, 9), .mark = {.kind = JP_MARK_FRAME}},
    {AT(LOST, 9), .lost = {3, JP_LOSS_THROTTLE, 1}},
    {AT(NOTE, 9), .note = TEXT("A note.")},
    {AT(EXIT, 10), .note = {0}},
    {AT(TOTAL, 10), .total = {0, 4000000, 9000000, 9000000}},
    {AT(END, 10), .note = {0}},
};

/* Today's bytes for the events of a file or, without one, for those above. */
static struct jp_span rewrite(const char *path)
{
    struct jp_writer writer;
    jp_writer_init(&writer, open("today", O_WRONLY | O_CREAT | O_TRUNC, 0600), "today",
                   JP_RECORDING_NAMED);
    for (size_t i = 0; !path && i < JP_LENGTH(version_1); i++)
        jp_emit(&writer.sink, &version_1[i]);
    if (path) {
        struct jp_reader reader;
        assert_int_equal(jp_reader_init(&reader, open(path, O_RDONLY), path, NULL), 0);
        assert_int_equal(jp_reader_read(&reader, UINT64_MAX, &writer.sink, NULL), 0);
        close(reader.stream.fd);
        jp_reader_free(&reader);
    }
    assert_int_equal(jp_writer_flush(&writer, NULL), 0);
    close(writer.fd);
    jp_writer_free(&writer);
    return test_read_file("today");
}

TEST(version_1_gives_every_event_whether_finished_or_left_by_a_killed_library)
{
    struct jp_span expected = rewrite(NULL);
    assert_true(jp_span_equal(rewrite(FIXTURES "v1.jitprof"), expected));
    assert_true(jp_span_equal(rewrite(FIXTURES "v1-killed.jitprof"), expected));
}

TEST(version_1_gives_its_profile)
{
    json_t *profile = report("'" FIXTURES "v1.jitprof'");
    assert_int_equal(report_sum(profile, "physics", "self"), 3);
    assert_int_equal(report_sum(profile, "physics", "helpers"), 1);
    assert_int_equal(report_sum(profile, "game_main", "total"), 4);
    assert_int_equal(report_sum(profile, "read_memory", "total"), 1);
    assert_int_equal(report_sum(report("--by line '" FIXTURES "v1.jitprof'"), "game.c:12", "self"),
                     3);
    assert_int_equal(report_sum(report("--by opcode '" FIXTURES "v1.jitprof'"), "jr", "self"), 3);
    assert_contains(run_ok("jitprof report '" FIXTURES "v1.jitprof'").out, "cache full");
}
