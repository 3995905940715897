/* The perf map reader, against each writer's form and each way in which a file goes wrong. */
#include "import/perfmap.h"

#include "base/file.h"
#include "import/transcript.h"

#include <fcntl.h>
#include <unistd.h>

#define ONE "code one 1000+10 @?\n"
#define TWO "code two 2000+2f @?\n"
#define BYTES(text) ((struct jp_span){text, sizeof(text) - 1})

static struct jp_perfmap open_map(void)
{
    return (struct jp_perfmap){jp_stream_of(open("map", O_RDONLY | O_CREAT, 0600)), "map", DUMP_PID,
                               0};
}

static const char *finish(struct jp_perfmap *map)
{
    jp_perfmap_read(map, JP_ARRIVAL_UNKNOWN, true, transcript_sink());
    jp_stream_free(&map->stream);
    jp_close(&map->stream.fd);
    return transcript();
}

static const char *read_map(struct jp_span contents)
{
    test_write_file("map", contents);
    struct jp_perfmap map = open_map();
    return finish(&map);
}

TEST(every_way_to_write_the_same_lines_reads_the_same)
{
    const struct jp_span forms[] = {
        BYTES("1000 10 one\n2000 2f two\n"),
        BYTES("0x1000 10 one\n0x2000 0x2f two\n"),
        BYTES("0x0000000000001000 0x0000000000000010 one\n0000000000002000 000000000000002f two\n"),
        BYTES("0X1000 10 one\n2000 2F two\n"),
        BYTES("1000\t10\tone\n  2000   2f   two  \n"),
        BYTES("1000 10 one\r\n2000 2f two\r\n"),
        BYTES("\xef\xbb\xbf"
              "1000 10 one\n2000 2f two\n"),
        BYTES("\n\n1000 10 one\n \r\n2000 2f two\n\n\n"),
        BYTES("1000 10 one\r2000 2f two\r"),
        BYTES("1000 10 one\n2000 2f two"),
        BYTES("1000 10 one\n2000 2f two\n\0\0\0\0"),
        BYTES("1000 10 one\n2000 2f two\0\0\0\0"),
        BYTES("\0\0\0"
              "1000 10 one\n\0\0\0"
              "2000 2f two\n"),
        BYTES("1000 10 one\n1800 0 one guest instruction of no size\n2000 2f two\n"),
    };
    for (size_t i = 0; i < JP_LENGTH(forms); i++)
        assert_string_equal(read_map(forms[i]), ONE TWO);
}

TEST(a_name_is_any_text_to_the_end_of_the_line)
{
    const char *const names[] = {"f", "void java.lang.Object.<init>()", "JS:*f /a b.js:1:11",
                                 "caf\xe9", "10 20"};
    for (size_t i = 0; i < JP_LENGTH(names); i++)
        assert_string_equal(read_map(jp_span_of(test_format("1000 10 %s\n", names[i]))),
                            test_format("code %s 1000+10 @?\n", names[i]));
}

TEST(bad_lines_are_counted_and_cost_no_other)
{
    assert_contains(read_map(BYTES("a title\n1000 10 one\n10000000000000000 1 wide\n3000 10\n"
                                   "30g0 10 x\n2000 2f two\n4000 1")),
                    ONE TWO "note map: skipped 5 lines");
}

TEST(a_long_name_is_kept_and_an_endless_line_is_cut)
{
    assert_int_equal(strlen(read_map(jp_span_of(test_format("1000 10 %0*d\n", 300000, 0)))),
                     300000 + strlen("code  1000+10 @?\n"));
    const char *endless = test_format("%0*d\n2000 2f two\n", (int)(3 * JP_PERFMAP_LINE_LIMIT), 0);
    assert_contains(read_map(jp_span_of(endless)), TWO "note map: skipped");
}

TEST(a_file_that_grows_byte_by_byte_gives_each_line_once_it_is_whole)
{
    struct jp_span contents = BYTES("\xef\xbb\xbf"
                                    "1000 10 one\r\n\n2000 2f two\n");
    struct jp_perfmap map = open_map();
    int fd = open("map", O_WRONLY);
    for (size_t i = 0; i < contents.size; i++) {
        assert_int_equal(write(fd, contents.data + i, 1), 1);
        jp_perfmap_read(&map, JP_ARRIVAL_UNKNOWN, false, transcript_sink());
        assert_string_equal(transcript(), i == 15 ? ONE : i == contents.size - 1 ? TWO : "");
    }
    assert_string_equal(finish(&map), "");
}

TEST(lines_written_later_into_space_set_aside_are_read)
{
    test_write_file("map", BYTES("1000 10 one\n\n\n\n\n\0\0\0\0\0\0\0\0\0\0\0\0"));
    struct jp_perfmap map = open_map();
    jp_perfmap_read(&map, JP_ARRIVAL_UNKNOWN, false, transcript_sink());
    assert_int_equal(pwrite(open("map", O_WRONLY), "2000 2f two\n", 12, 12), 12);
    assert_string_equal(finish(&map), ONE TWO);
}

static struct jp_event last_event;

static void keep_event(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    last_event = *event;
}

TEST(a_line_is_stamped_with_its_arrival)
{
    test_write_file("map", BYTES("1000 10 one\n"));
    struct jp_perfmap map = open_map();
    jp_perfmap_read(&map, (struct jp_arrival){300, 500}, false, &(struct jp_sink){keep_event});
    assert_int_equal(last_event.time, 500);
    assert_int_equal(last_event.code.lateness, 200);
    finish(&map);
}
