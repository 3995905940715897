#include "import/perfmap.h"

#include <inttypes.h>

/* Longer lines are cut, and their rest counts as a bad line. */
#define LINE_LIMIT JP_MIB

static bool take_number(struct jp_span *rest, uint64_t *value)
{
    jp_take_blanks(rest);
    return jp_take_hex(rest, value) && rest->size &&
           (rest->data[0] == ' ' || rest->data[0] == '\t');
}

bool jp_perfmap_parse(struct jp_span line, struct jp_code *code)
{
    if (!take_number(&line, &code->start) || !take_number(&line, &code->size))
        return false;
    code->name = jp_span_trim(jp_take_until(&line, '\0'));
    return code->name.size;
}

/* What preallocation leaves, or a writer that went on at its old offset after a truncation. */
static size_t count_filler(struct jp_span bytes)
{
    size_t count = 0;
    while (count < bytes.size && (uint8_t)bytes.data[count] <= ' ')
        count++;
    return count;
}

void jp_perfmap_read(struct jp_perfmap *map, struct jp_arrival arrival, bool is_final,
                     struct jp_sink *sink)
{
    struct jp_stream *stream = &map->stream;
    struct jp_event event = {.type = JP_EVENT_CODE, .pid = map->pid, .tid = map->pid};
    jp_stamp(&event, arrival);
    uint64_t resume = stream->offset; /* filler after the last line may yet be overwritten */
    for (size_t wanted = 1;;) {
        struct jp_span ahead = jp_stream_peek(stream, wanted);
        bool is_at_end = ahead.size < wanted;
        size_t filler = count_filler(ahead);
        jp_stream_skip(stream, filler);
        ahead = jp_span_after(ahead, filler);
        struct jp_span rest = ahead, line = jp_take_until(&rest, '\n');
        bool is_whole = line.size < ahead.size || line.size >= LINE_LIMIT ||
                        (is_at_end && is_final && line.size);
        if (!is_whole && is_at_end)
            break;
        wanted = is_whole ? 1 : ahead.size + 1;
        if (!is_whole)
            continue;
        if (stream->offset == 0)
            jp_take_prefix(&line, "\xef\xbb\xbf");
        if (!jp_perfmap_parse(line, &event.code))
            map->bad_lines++;
        else if (event.code.size)
            jp_emit(sink, &event);
        jp_stream_skip(stream, ahead.size - rest.size);
        resume = stream->offset;
    }
    jp_stream_seek(stream, resume);
    if (is_final && map->bad_lines)
        jp_emit_note(sink, "%s: %" PRIu64 " lines are not \"START SIZE name\", and were skipped.",
                     map->name, map->bad_lines);
}
