#include "support/test.h"

#include "events/reader.h"
#include "events/tables.h"
#include "events/writer.h"

#include <fcntl.h>
#include <unistd.h>

struct checker {
    struct jp_sink sink;
    uint64_t seed;
    size_t count;
};

/* The n-th event of an endless, repeatable stream. */
static struct jp_event make_event(uint64_t *seed)
{
    static uint64_t frames[40], guest_frames[4];
    struct jp_event event = {.time = *seed, .pid = 70000, .tid = 70003};
    if (test_random(seed) % 4 == 0) {
        event.type = JP_EVENT_CODE;
        event.code = (struct jp_code){.start = test_random(seed), .size = 3, .tier = 2};
        event.code.name = jp_span_of("a block");
        event.code.bytes = (struct jp_span){"\x90\0\0", test_random(seed) % 2 * 3};
        return event;
    }
    event.type = JP_EVENT_SAMPLE;
    event.sample = (struct jp_sample){.frames = frames, .guest_frames = guest_frames};
    event.sample.depth = (uint32_t)(test_random(seed) % JP_LENGTH(frames));
    event.sample.guest_depth = (uint32_t)(test_random(seed) % JP_LENGTH(guest_frames));
    for (uint32_t i = 0; i < event.sample.depth; i++)
        frames[i] = 0x7f0000001000 + test_random(seed) % 3;
    for (uint32_t i = 0; i < event.sample.guest_depth; i++)
        guest_frames[i] = test_random(seed) % 3;
    return event;
}

static void check_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct checker *checker = JP_CONTAINER(sink, struct checker, sink);
    struct jp_event expected = make_event(&checker->seed);
    checker->count++;
    assert_int_equal(event->type, expected.type);
    assert_int_equal(event->time, expected.time);
    assert_int_equal(event->tid, expected.tid);
    if (expected.type == JP_EVENT_CODE) {
        assert_int_equal(event->code.start, expected.code.start);
        assert_int_equal(event->code.tier, 2);
        assert_span(event->code.name, "a block");
        assert_true(jp_span_equal(event->code.bytes, expected.code.bytes));
        return;
    }
    assert_int_equal(event->sample.depth, expected.sample.depth);
    assert_int_equal(event->sample.guest_depth, expected.sample.guest_depth);
    assert_memory_equal(event->sample.frames, expected.sample.frames, 8 * event->sample.depth);
    assert_memory_equal(event->sample.guest_frames, expected.sample.guest_frames,
                        8 * event->sample.guest_depth);
}

static void count_event(struct jp_sink *sink, const struct jp_event *event)
{
    (void)event;
    JP_CONTAINER(sink, struct checker, sink)->count++;
}

static struct jp_span write_events(size_t count)
{
    int fd = open("whole", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    struct jp_writer writer;
    jp_writer_init(&writer, fd, "whole", 0);
    for (uint64_t seed = 0; count--;) {
        struct jp_event event = make_event(&seed);
        jp_emit(&writer.sink, &event);
    }
    assert_int_equal(jp_writer_flush(&writer, NULL), 0);
    jp_writer_free(&writer);
    close(fd);
    return test_read_file("whole");
}

static int read_events(struct jp_span bytes, struct checker *checker, struct jp_error *error)
{
    unlink("given");
    test_write_file("given", bytes);
    int fd = open("given", O_RDONLY);
    struct jp_reader reader;
    int status = jp_reader_init(&reader, fd, "given", error);
    if (status == 0) {
        status = jp_reader_read(&reader, UINT64_MAX, &checker->sink, error);
        jp_reader_free(&reader);
    }
    close(fd);
    return status;
}

TEST(events_come_back_as_written_across_restarts_of_the_stack_tree)
{
    struct checker checker = {.sink = {check_event}};
    assert_int_equal(read_events(write_events(120000), &checker, NULL), 0);
    assert_int_equal(checker.count, 120000);
}

TEST(a_cut_file_reads_up_to_its_last_whole_record)
{
    struct jp_span whole = write_events(30);
    size_t before = 0;
    for (size_t size = sizeof(struct jp_recording_header); size <= whole.size; size++) {
        struct checker checker = {.sink = {check_event}};
        assert_int_equal(read_events(jp_span_head(whole, size), &checker, NULL), 0);
        assert_in_range(checker.count, before, before + 1);
        before = checker.count;
    }
    assert_int_equal(before, 30);
}

TEST(unknown_records_and_fields_are_skipped)
{
    struct jp_span whole = write_events(5);
    size_t header_size = sizeof(struct jp_recording_header);
    struct jp_buffer newer = {0};
    jp_put_span(&newer, jp_span_head(whole, header_size));
    jp_put_bytes(&newer,
                 "\xc8\x0c\0\0\0"
                 "12345678new!",
                 17);
    jp_put_bytes(&newer,
                 "\x02\x0e\0\0\0"
                 "12345678\1\0more",
                 19);
    jp_put_span(&newer, jp_span_after(whole, header_size));
    struct checker checker = {.sink = {count_event}};
    assert_int_equal(read_events(jp_buffer_span(&newer), &checker, NULL), 0);
    assert_int_equal(checker.count, 6);
    jp_buffer_free(&newer);
}

TEST(damage_gives_an_error_that_names_the_file_and_never_a_crash)
{
    struct jp_span whole = write_events(40);
    char *bytes = (char *)whole.data;
    size_t refused = 0;
    for (size_t at = 0; at < whole.size; at++) {
        struct checker checker = {.sink = {count_event}};
        struct jp_error error;
        bytes[at] = (char)~bytes[at];
        if (read_events(whole, &checker, &error) != 0) {
            assert_contains(error.message, "given");
            refused++;
        }
        bytes[at] = (char)~bytes[at];
    }
    assert_true(refused > 40);
}

TEST(a_newer_version_is_refused_as_such)
{
    struct jp_recording_header header = jp_recording_header(0);
    header.version++;
    struct checker checker = {.sink = {count_event}};
    struct jp_error error;
    assert_int_equal(
        read_events((struct jp_span){(char *)&header, sizeof header}, &checker, &error),
        JITPROF_ENEWER);
    assert_contains(error.message, "newer jitprof");
}

TEST(a_line_holds_until_the_next_row)
{
    struct jp_buffer table = {0};
    struct jp_line previous = {0};
    jp_line_put(&table, &previous, (struct jp_line){4, 10, 0, jp_span_of("a.c")});
    jp_line_put(&table, &previous, (struct jp_line){16, 20, 0, jp_span_of("a.c")});
    jp_line_put(&table, &previous, (struct jp_line){32, 5, 0, jp_span_of("b.h")});
    assert_int_equal(jp_line_at(jp_buffer_span(&table), 3).line, 0);
    assert_int_equal(jp_line_at(jp_buffer_span(&table), 15).line, 10);
    assert_span(jp_line_at(jp_buffer_span(&table), 16).file, "a.c");
    assert_span(jp_line_at(jp_buffer_span(&table), 99).file, "b.h");
    jp_buffer_free(&table);
}
