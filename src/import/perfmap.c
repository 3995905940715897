#include "import/perfmap.h"

#include <ctype.h>
#include <inttypes.h>

#define SEARCH_STEP 256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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

bool jp_is_perfmap(struct jp_span head)
{
    struct jp_code code;
    jp_take_prefix(&head, BYTE_ORDER_MARK);
    while (head.size) {
        while (head.size && head.data[0] == '\0')
            head = jp_span_after(head, 1);
        if (jp_perfmap_parse(jp_take_until(&head, '\n'), &code))
            return true;
    }
    return false;
}

/* What preallocation leaves, or a writer that went on at its old offset after a truncation. */
static void skip_filler(struct jp_stream *stream, struct jp_perfmap_filler *filler)
{
    *filler = (struct jp_perfmap_filler){0};
    for (struct jp_span ahead;
         (ahead = jp_stream_peek(stream, 1)).size && (uint8_t)ahead.data[0] <= ' ';
         jp_stream_skip(stream, 1)) {
        filler->size++;
        filler->newlines += ahead.data[0] == '\n';
        filler->nuls += ahead.data[0] == '\0';
        filler->touches_line = ahead.data[0] != '\n';
    }
}

/* A newline ends a line, and so does a CR alone if a number follows. NULL if there is neither. It
 * looks in short steps, since a file may have only one of the two. */
static const char *find_end(struct jp_span bytes)
{
    const char *limit = bytes.size ? bytes.data + bytes.size : NULL;
    for (; bytes.size; bytes = jp_span_after(bytes, SEARCH_STEP)) {
        const char *end = memchr(bytes.data, '\n', JP_MIN(bytes.size, SEARCH_STEP));
        const char *stop = end ? end : bytes.data + JP_MIN(bytes.size, SEARCH_STEP);
        for (const char *at = bytes.data; (at = memchr(at, '\r', (size_t)(stop - at))); at++)
            if (at + 1 < limit && isxdigit((uint8_t)at[1]))
                return at;
        if (end)
            return end;
    }
    return NULL;
}

bool jp_perfmap_next(struct jp_stream *stream, bool is_final, struct jp_perfmap_line *line)
{
    line->has_mark =
        stream->offset == 0 && jp_span_starts(jp_stream_peek(stream, 3), BYTE_ORDER_MARK);
    if (line->has_mark)
        jp_stream_skip(stream, strlen(BYTE_ORDER_MARK));
    skip_filler(stream, &line->filler);
    line->offset = stream->offset;
    for (size_t wanted = 1;;) {
        struct jp_span ahead = jp_stream_peek(stream, wanted);
        const char *end = find_end(ahead);
        bool is_at_end = ahead.size < wanted;
        if (end || ahead.size >= JP_PERFMAP_LINE_LIMIT || (is_at_end && is_final && ahead.size)) {
            line->end = (char)(end ? *end : 0);
            line->text = jp_span_head(ahead, end ? (size_t)(end - ahead.data) : ahead.size);
            jp_stream_skip(stream, line->text.size + (end != NULL));
            return true;
        }
        if (is_at_end)
            return false;
        wanted = ahead.size + 1;
    }
}

void jp_perfmap_read(struct jp_perfmap *map, struct jp_arrival arrival, bool is_final,
                     struct jp_sink *sink)
{
    struct jp_stream *stream = &map->stream;
    struct jp_event event = {.type = JP_EVENT_CODE, .pid = map->pid, .tid = map->pid};
    jp_stamp(&event, arrival);
    uint64_t resume = stream->offset; /* filler after the last line may yet be overwritten */
    for (struct jp_perfmap_line line; jp_perfmap_next(stream, is_final, &line);
         resume = stream->offset) {
        if (!jp_perfmap_parse(line.text, &event.code))
            map->bad_lines++;
        else if (event.code.size)
            jp_emit(sink, &event);
    }
    jp_stream_seek(stream, resume);
    if (is_final && map->bad_lines)
        jp_emit_note(sink,
                     "%s: skipped %" PRIu64 " line%s not of the form \"START SIZE name\". "
                     "`jitprof check` tells more.",
                     map->name, map->bad_lines, map->bad_lines == 1 ? "" : "s");
}
