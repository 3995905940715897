#include "import/jitdump.h"

#include "import/jitdump_records.h"

#include <inttypes.h>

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

static void begin(struct jp_jitdump *dump, struct jp_sink *sink)
{
    jp_jitdump_read_header(dump);
    if (dump->is_refused)
        jp_emit_note(sink, "%s is not a jitdump of version 1 or 2, and was not read.", dump->name);
    if (!dump->has_header || jp_jitdump_is_scaled(dump))
        return;
    if (dump->header.flags & JP_JITDUMP_CPU_COUNTER)
        note_other_clock(dump, "it is the CPU's own counter", sink);
    else if (dump->clock_fault)
        note_other_clock(dump, dump->clock_fault, sink);
}

/* A child that inherited the file writes its own pid into the records. */
static uint32_t pid_of(const struct jp_jitdump *dump, uint32_t written)
{
    return written && dump->header.pid == dump->pid ? written : dump->pid;
}

static void attach_pending(struct jp_jitdump *dump, struct jp_code *code)
{
    code->lines = code->eh_frame = (struct jp_span){0};
    if (dump->lines.is_v8)
        jp_jitdump_lines_learn(&dump->lines, code);
    if (dump->pending_lines.size) {
        struct jp_cursor lines = jp_jitdump_cursor(dump, jp_buffer_span(&dump->pending_lines));
        /* LLVM may write another thread's LOAD between a line table and its own. */
        if (jp_jitdump_lines_address(lines) == code->start) {
            code->lines = jp_jitdump_lines_convert(&dump->lines, lines, code);
            jp_buffer_clear(&dump->pending_lines);
        }
    }
    if (dump->pending_unwind.size) {
        struct jp_cursor body = jp_jitdump_cursor(dump, jp_buffer_span(&dump->pending_unwind));
        struct jp_jitdump_unwind unwind = jp_jitdump_take_unwind(&body);
        code->eh_frame = jp_read_span(&body, unwind.size - unwind.header_size);
        jp_buffer_clear(&dump->pending_unwind);
    }
}

/* A child that inherited its parent's stdio buffer writes the same records again. */
static bool is_repeated(struct jp_jitdump *dump, uint64_t time, const struct jp_jitdump_load *load)
{
    uint64_t identity = jp_hash_mix(time ^ load->index << 48, load->address);
    uint64_t *recent = &dump->recent_loads[load->index % JP_LENGTH(dump->recent_loads)];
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

/* Erlang's tid is none, and many writers leave the virtual address 0, so neither is used. */
static void emit_load(struct jp_jitdump *dump, struct jp_event *event,
                      const struct jp_cursor *record, struct jp_arrival arrival,
                      struct jp_sink *sink)
{
    struct jp_cursor body = jp_jitdump_cursor(dump, (struct jp_span){record->next, record->left});
    struct jp_jitdump_load load = jp_jitdump_take_load(&body);
    struct jp_code *code = &event->code;
    event->tid = event->pid = pid_of(dump, load.pid);
    code->start = load.address;
    code->size = load.size;
    code->name = jp_read_string(&body);
    code->bytes = code_bytes(jp_read_span(&body, body.left), code->size);
    attach_pending(dump, code);
    if (body.failed || code->size == 0 || is_repeated(dump, event->time, &load))
        return;
    if (dump->has_other_clock)
        jp_stamp(event, arrival);
    jp_emit(sink, event);
}

static void emit_move(const struct jp_jitdump *dump, uint64_t time, struct jp_cursor body,
                      struct jp_sink *sink)
{
    struct jp_jitdump_move move = jp_jitdump_take_move(&body);
    uint32_t pid = pid_of(dump, move.pid);
    jp_emit(sink, &(struct jp_event){JP_EVENT_MOVE, pid, pid, time,
                                     .move = {move.from, move.to, move.size}});
}

static void read_records(struct jp_jitdump *dump, uint64_t until, struct jp_arrival arrival,
                         bool is_final, struct jp_sink *sink)
{
    struct jp_event load = {.type = JP_EVENT_CODE, .code.source = JP_SOURCE_JITDUMP};
    for (struct jp_jitdump_record record; jp_jitdump_find(dump, is_final, &record);
         jp_jitdump_pass(dump, &record)) {
        if (dump->is_searching && dump->gap.is_dirty && !dump->first_damage)
            dump->first_damage = dump->gap.start;
        uint32_t type = record.prefix.type;
        dump->next_time = load.time = record.prefix.time;
        bool is_timed = type == JP_JITDUMP_LOAD || type == JP_JITDUMP_MOVE;
        if (is_timed && !jp_jitdump_is_in_run(dump, load.time))
            note_other_clock(dump, "its times lie outside the run", sink);
        dump->more = is_timed && !dump->has_other_clock && load.time > until;
        if (dump->more)
            return;
        if (type == JP_JITDUMP_LOAD)
            emit_load(dump, &load, &record.body, arrival, sink);
        else if (type == JP_JITDUMP_MOVE)
            emit_move(dump, dump->has_other_clock ? arrival.latest : load.time, record.body, sink);
        else if (type == JP_JITDUMP_LINES)
            jp_jitdump_keep(&dump->pending_lines, record.body);
        else if (type == JP_JITDUMP_UNWIND)
            jp_jitdump_keep(&dump->pending_unwind, record.body);
        /* CLOSE ends nothing: a parent goes on after its child has written one. */
    }
}

static void note_damage(struct jp_jitdump *dump, struct jp_sink *sink)
{
    bool ends_badly = !dump->more && dump->is_searching && dump->gap.is_dirty;
    if (ends_badly && !dump->gap.is_torn && !dump->first_damage)
        dump->first_damage = dump->gap.start;
    if (dump->first_damage)
        jp_emit_note(sink,
                     "%s is damaged at byte %" PRIu64 "; the records before and after that were "
                     "read. `jitprof check` tells more.",
                     dump->name, dump->first_damage);
    if (ends_badly && dump->gap.is_torn)
        jp_emit_note(sink,
                     "%s ends within a record, as when its writer is killed. The last code that it "
                     "compiled may be missing.",
                     dump->name);
    if (dump->stream.failure)
        jp_emit_note(sink, "%s could not be read past byte %" PRIu64 ": %s.", dump->name,
                     dump->stream.offset, strerror(dump->stream.failure));
}

void jp_jitdump_read(struct jp_jitdump *dump, uint64_t until, struct jp_arrival arrival,
                     bool is_final, struct jp_sink *sink)
{
    dump->more = false;
    if (!dump->is_refused && !dump->has_header)
        begin(dump, sink);
    if (dump->has_header) {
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
    *dump = (struct jp_jitdump){.stream = jp_stream_of(dump->stream.fd),
                                .name = dump->name,
                                .pid = dump->pid,
                                .born = dump->born,
                                .now = dump->now,
                                .clock_fault = dump->clock_fault,
                                .scale = dump->scale};
}
