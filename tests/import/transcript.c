#include "import/transcript.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>

static struct jp_buffer text;

static void put_code(const struct jp_event *event)
{
    const struct jp_code *code = &event->code;
    jp_put_format(&text, "code %.*s %" PRIx64 "+%" PRIx64, JP_SPAN_ARGS(code->name), code->start,
                  code->size);
    if (code->source == JP_SOURCE_PERFMAP)
        jp_put_text(&text, " @?");
    else
        jp_put_format(&text, " @%" PRIu64, event->time);
    if (event->pid != DUMP_PID)
        jp_put_format(&text, " pid %" PRIu32, event->pid);
    bool is_right = true;
    for (size_t i = 0; i < code->bytes.size; i++)
        is_right &= code->bytes.data[i] == (char)(i + 1);
    if (code->source == JP_SOURCE_JITDUMP && (!is_right || code->bytes.size != code->size))
        jp_put_text(&text, is_right ? " no bytes" : " wrong bytes");
    struct jp_cursor table = jp_cursor_of(code->lines);
    for (struct jp_line row = {0}; jp_line_next(&table, &row);)
        jp_put_format(&text, " %" PRIx64 "=%.*s:%" PRIu32, row.offset, JP_SPAN_ARGS(row.file),
                      row.line);
    if (code->eh_frame.size)
        jp_put_format(&text, " unwind %.*s", JP_SPAN_ARGS(code->eh_frame));
}

static void put_sample(const struct jp_event *event)
{
    jp_put_text(&text, "sample");
    for (uint32_t i = 0; i < event->sample.depth; i++)
        jp_put_format(&text, " %" PRIx64, event->sample.frames[i]);
    jp_put_format(&text, "%s @%" PRIu64, event->sample.flags & JP_SAMPLE_CUT ? " cut" : "",
                  event->time);
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    if (event->type == JP_EVENT_CODE)
        put_code(event);
    else if (event->type == JP_EVENT_SAMPLE)
        put_sample(event);
    else if (event->type == JP_EVENT_MOVE)
        jp_put_format(&text, "move %" PRIx64 ">%" PRIx64 "+%" PRIx64 " @%" PRIu64, event->move.from,
                      event->move.to, event->move.size, event->time);
    else if (event->type == JP_EVENT_MAP)
        jp_put_format(&text, "map %.*s @%" PRIu64, JP_SPAN_ARGS(event->map.path), event->time);
    else if (event->type == JP_EVENT_LOST)
        jp_put_format(&text, "lost %" PRIx64, event->lost.count);
    else if (event->type == JP_EVENT_NOTE)
        jp_put_format(&text, "note %.*s", JP_SPAN_ARGS(event->note));
    else
        return;
    jp_put_text(&text, "\n");
}

struct jp_sink *transcript_sink(void)
{
    static struct jp_sink sink = {accept_event};
    return &sink;
}

const char *transcript(void)
{
    const char *whole = test_format("%s", jp_buffer_text(&text));
    jp_buffer_free(&text);
    return whole;
}

void save(const char *path, struct jp_buffer *bytes)
{
    test_write_file(path, jp_buffer_span(bytes));
    jp_buffer_free(bytes);
}

struct jp_jitdump dump_reader(void)
{
    int fd = open("dump", O_RDONLY | O_CLOEXEC);
    require_true(fd >= 0);
    return (struct jp_jitdump){jp_stream_of(fd), "dump", DUMP_PID, .now = 1000000};
}

const char *finish_dump(struct jp_jitdump *reader)
{
    jp_jitdump_read(reader, UINT64_MAX, JP_ARRIVAL_UNKNOWN, true, transcript_sink());
    jp_jitdump_reset(reader);
    jp_close(&reader->stream.fd);
    return transcript();
}

const char *read_dump(struct dump *dump)
{
    save("dump", &dump->image.bytes);
    struct jp_jitdump reader = dump_reader();
    return finish_dump(&reader);
}
