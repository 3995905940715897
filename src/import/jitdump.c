#include "import/jitdump.h"

#include "base/clock.h"
#include "base/must.h"
#include "events/jitdump.h"

#include <inttypes.h>

#define PREFIX_SIZE sizeof(struct jp_jitdump_prefix)
#define LOAD_SIZE (PREFIX_SIZE + sizeof(struct jp_jitdump_load))
#define RECORD_LIMIT (1024 * JP_MIB)
#define NAME_LIMIT JP_MIB
#define UNKNOWN_TYPE_LIMIT 256
#define UNKNOWN_SIZE_LIMIT (16 * JP_MIB)
#define V8_PADDING 0xdeadbeef
/* A coarse clock is still the same clock. */
#define CLOCK_SLACK (20 * JP_MILLISECOND)

static struct jp_cursor cursor_of(const struct jp_jitdump *dump, struct jp_span bytes)
{
    return (struct jp_cursor){
        .next = bytes.data, .left = bytes.size, .big_endian = dump->big_endian};
}

static void note_other_clock(struct jp_jitdump *dump, const char *evidence, struct jp_sink *sink)
{
    if (!dump->has_other_clock)
        jp_emit_note(
            sink,
            "The clock of %s is not the samples' clock: %s. Its code is named without those times, "
            "so reused addresses may be ambiguous. Both should use CLOCK_MONOTONIC.",
            dump->name, evidence);
    dump->has_other_clock = true;
}

static bool read_header(struct jp_jitdump *dump, struct jp_sink *sink)
{
    struct jp_span bytes = jp_stream_peek(&dump->stream, sizeof(struct jp_jitdump_header));
    struct jp_cursor in = jp_cursor_of(bytes);
    uint32_t magic = jp_read_u32(&in);
    if (bytes.size < sizeof(struct jp_jitdump_header) || magic == 0)
        return false;
    in.big_endian = dump->big_endian = magic == __builtin_bswap32(JP_JITDUMP_MAGIC);
    uint32_t version = jp_read_u32(&in), size = jp_read_u32(&in);
    jp_read_u32(&in);
    dump->lines.is_v8 = jp_read_u32(&in) == V8_PADDING;
    dump->writer_pid = jp_read_u32(&in);
    jp_read_u64(&in);
    uint64_t flags = jp_read_u64(&in);

    dump->is_refused = (magic != JP_JITDUMP_MAGIC && !dump->big_endian) || version > 2;
    if (dump->is_refused) {
        jp_emit_note(sink, "%s is not a jitdump of version 1 or 2, and was not read.", dump->name);
        return false;
    }
    if (flags & JP_JITDUMP_CPU_COUNTER)
        note_other_clock(dump, "it is the CPU's own counter", sink);
    /* Mono gives 8 as the size of its 40 bytes. */
    jp_stream_skip(&dump->stream, JP_MAX(size, sizeof(struct jp_jitdump_header)));
    return dump->has_header = true;
}

static bool is_on_our_clock(const struct jp_jitdump *dump, uint64_t time)
{
    return time && jp_range_end(time, CLOCK_SLACK) >= dump->born &&
           time <= jp_range_end(dump->now, CLOCK_SLACK);
}

/* Whether a record's fields agree with its size. It is judged before all of it is there, since
 * garbage may claim any size. While searching past damage, the test is stricter. */
static bool is_plausible(const struct jp_jitdump *dump, struct jp_jitdump_prefix prefix,
                         struct jp_cursor body)
{
    if (prefix.size < PREFIX_SIZE || prefix.size > RECORD_LIMIT ||
        (dump->is_searching && !dump->has_other_clock && !is_on_our_clock(dump, prefix.time)))
        return false;
    uint64_t size = prefix.size - PREFIX_SIZE;
    uint64_t first = jp_read_u64(&body), second = jp_read_u64(&body);
    switch (prefix.type) {
    case JP_JITDUMP_LOAD: {
        uint64_t address = jp_read_u64(&body), code_size = jp_read_u64(&body);
        uint64_t room = size - JP_MIN(size, sizeof(struct jp_jitdump_load));
        bool has_code = code_size < room && room - code_size <= NAME_LIMIT;
        if (dump->is_searching)
            return has_code && address && (second == address || second == 0);
        return has_code || (room && room <= NAME_LIMIT && second == address);
    }
    case JP_JITDUMP_MOVE:
        return size >= sizeof(struct jp_jitdump_move) && size < 2 * sizeof(struct jp_jitdump_move);
    case JP_JITDUMP_LINES:
        return size >= sizeof(struct jp_jitdump_lines) && !dump->is_searching &&
               size / NAME_LIMIT <= second;
    case JP_JITDUMP_UNWIND:
        return size >= sizeof(struct jp_jitdump_unwind) && second <= first &&
               size - sizeof(struct jp_jitdump_unwind) - first < 64;
    default:
        return prefix.type < UNKNOWN_TYPE_LIMIT && size <= UNKNOWN_SIZE_LIMIT &&
               !dump->is_searching && (prefix.type != JP_JITDUMP_CLOSE || size < 64);
    }
}

/* A child that inherited the file writes its own pid into the records. */
static uint32_t pid_of(const struct jp_jitdump *dump, uint32_t written)
{
    return written && dump->writer_pid == dump->pid ? written : dump->pid;
}

static void attach_pending(struct jp_jitdump *dump, struct jp_code *code)
{
    /* LLVM may write another thread's LOAD between a line table and its own. */
    struct jp_cursor lines = cursor_of(dump, jp_buffer_span(&dump->pending_lines)), head = lines;
    if (lines.left && jp_read_u64(&head) == code->start) {
        code->lines = jp_jitdump_lines_convert(&dump->lines, lines, code);
        jp_buffer_clear(&dump->pending_lines);
    }
    struct jp_cursor unwind = cursor_of(dump, jp_buffer_span(&dump->pending_unwind));
    if (unwind.left) {
        uint64_t size = jp_read_u64(&unwind), header_size = jp_read_u64(&unwind);
        jp_read_u64(&unwind);
        code->eh_frame = jp_read_span(&unwind, size - header_size);
        jp_buffer_clear(&dump->pending_unwind);
    }
}

/* A child that inherited its parent's stdio buffer writes the same records again. */
static bool is_repeated(struct jp_jitdump *dump, uint64_t time, uint64_t address, uint64_t index)
{
    uint64_t identity = jp_hash_mix(time ^ index << 48, address);
    uint64_t *recent = &dump->recent_loads[index % JP_LENGTH(dump->recent_loads)];
    bool is_same = *recent == identity && !dump->has_other_clock;
    *recent = identity;
    return is_same;
}

/* perf takes the code from a padded record's end, and samply from its start. */
static struct jp_span code_bytes(struct jp_span rest, uint64_t size)
{
    if (rest.size < size)
        return (struct jp_span){0};
    for (size_t i = 0; i < rest.size - size; i++)
        if (rest.data[i])
            return jp_span_head(rest, size);
    return jp_span_after(rest, rest.size - size);
}

static void emit_load(struct jp_jitdump *dump, struct jp_event *event, struct jp_cursor body,
                      struct jp_arrival arrival, struct jp_sink *sink)
{
    struct jp_code *code = &event->code;
    event->type = JP_EVENT_CODE;
    event->tid = event->pid = pid_of(dump, jp_read_u32(&body));
    jp_read_span(&body, 12); /* Erlang's tid is none, and many writers leave the second address 0 */
    code->start = jp_read_u64(&body);
    code->size = jp_read_u64(&body);
    uint64_t index = jp_read_u64(&body);
    code->name = jp_read_string(&body);
    code->bytes = code_bytes(jp_read_span(&body, body.left), code->size);
    code->source = JP_SOURCE_JITDUMP;
    code->lines = code->eh_frame = (struct jp_span){0};
    if (dump->lines.is_v8)
        jp_jitdump_lines_learn(&dump->lines, code);
    attach_pending(dump, code);
    if (body.failed || code->size == 0 || is_repeated(dump, event->time, code->start, index))
        return;
    if (dump->has_other_clock)
        jp_stamp(event, arrival);
    jp_emit(sink, event);
}

static void emit_move(const struct jp_jitdump *dump, uint64_t time, struct jp_cursor body,
                      struct jp_sink *sink)
{
    struct jp_event event = {.type = JP_EVENT_MOVE, .time = time};
    event.tid = event.pid = pid_of(dump, jp_read_u32(&body));
    jp_read_span(&body, 12);
    event.move.from = jp_read_u64(&body);
    event.move.to = jp_read_u64(&body);
    event.move.size = jp_read_u64(&body);
    jp_emit(sink, &event);
}

static void keep_pending(struct jp_buffer *pending, struct jp_cursor body)
{
    jp_buffer_clear(pending);
    jp_put_bytes(pending, body.next, body.left);
    jp_must(!pending->failed);
}

/* Returns the record's size; 0 if more must be written first; 1 if no record starts here. */
static size_t inspect(struct jp_jitdump *dump, bool is_final, struct jp_jitdump_prefix *prefix)
{
    struct jp_span bytes = jp_stream_peek(&dump->stream, LOAD_SIZE);
    struct jp_cursor head = cursor_of(dump, bytes);
    prefix->type = jp_read_u32(&head);
    prefix->size = jp_read_u32(&head);
    prefix->time = jp_read_u64(&head);
    bool is_unwritten =
        prefix->type == 0 && prefix->size == 0 && prefix->time == 0 && !dump->is_searching;
    if (head.failed ||
        (!is_final && (is_unwritten || bytes.size < JP_MIN(prefix->size, LOAD_SIZE))))
        return 0;
    bool is_torn = bytes.size < JP_MIN(prefix->size, LOAD_SIZE);
    return is_torn ? 0 : is_plausible(dump, *prefix, head) ? prefix->size : 1;
}

static void read_records(struct jp_jitdump *dump, uint64_t until, struct jp_arrival arrival,
                         bool is_final, struct jp_sink *sink)
{
    struct jp_event load = {0};
    struct jp_jitdump_prefix prefix;
    for (size_t size; (size = inspect(dump, is_final, &prefix));
         jp_stream_skip(&dump->stream, size)) {
        if (size == 1) {
            /* Zeros are space that was set aside, not damage. */
            bool is_zero = jp_stream_peek(&dump->stream, 1).data[0] == 0;
            if (!is_zero && dump->skipped_bytes++ == 0)
                dump->first_damage = dump->stream.offset;
            dump->is_searching = true;
            continue;
        }
        bool is_timed = prefix.type == JP_JITDUMP_LOAD || prefix.type == JP_JITDUMP_MOVE;
        if (is_timed && !is_on_our_clock(dump, prefix.time))
            note_other_clock(dump, "its times lie outside the run", sink);
        dump->more = is_timed && !dump->has_other_clock && prefix.time > until;
        struct jp_span record = jp_span_head(jp_stream_peek(&dump->stream, size), size);
        if (dump->more || record.size < size)
            return;
        dump->is_searching = false;
        struct jp_cursor body = cursor_of(dump, jp_span_after(record, PREFIX_SIZE));
        load.time = prefix.time;
        if (prefix.type == JP_JITDUMP_LOAD)
            emit_load(dump, &load, body, arrival, sink);
        else if (prefix.type == JP_JITDUMP_MOVE)
            emit_move(dump, dump->has_other_clock ? arrival.latest : prefix.time, body, sink);
        else if (prefix.type == JP_JITDUMP_LINES)
            keep_pending(&dump->pending_lines, body);
        else if (prefix.type == JP_JITDUMP_UNWIND)
            keep_pending(&dump->pending_unwind, body);
        /* CLOSE ends nothing: a parent goes on after its child has written one. */
    }
}

static void note_damage(struct jp_jitdump *dump, struct jp_sink *sink)
{
    if (dump->skipped_bytes)
        jp_emit_note(
            sink, "%s is damaged at byte %" PRIu64 "; the records before and after that were read.",
            dump->name, dump->first_damage);
    struct jp_span rest = jp_stream_peek(&dump->stream, PREFIX_SIZE);
    if (rest.size && !dump->is_searching && (rest.data[0] || rest.size >= PREFIX_SIZE))
        jp_emit_note(sink,
                     "%s ends within a record: its writer was killed, and the last code that it "
                     "compiled may be missing.",
                     dump->name);
}

void jp_jitdump_read(struct jp_jitdump *dump, uint64_t until, struct jp_arrival arrival,
                     bool is_final, struct jp_sink *sink)
{
    dump->more = false;
    if (!dump->is_refused && (dump->has_header || read_header(dump, sink))) {
        read_records(dump, until, arrival, is_final, sink);
        if (is_final)
            note_damage(dump, sink);
    }
    /* What was read ahead of a waiting point may be space that the writer has yet to fill. */
    if (!dump->more)
        jp_stream_seek(&dump->stream, dump->stream.offset);
}

void jp_jitdump_reset(struct jp_jitdump *dump)
{
    jp_stream_free(&dump->stream);
    jp_buffer_free(&dump->pending_lines);
    jp_buffer_free(&dump->pending_unwind);
    jp_jitdump_lines_free(&dump->lines);
    *dump = (struct jp_jitdump){.stream = dump->stream,
                                .name = dump->name,
                                .pid = dump->pid,
                                .born = dump->born,
                                .now = dump->now};
}
