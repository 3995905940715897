/* The bytes of a recording, defined once for its writer and its reader: each jp_layout function
 * lists a record's fields, and the codec measures, writes or reads them. docs/formats.md describes
 * the same. Fields are only ever appended to a record. */
#ifndef JP_EVENTS_LAYOUT_H
#define JP_EVENTS_LAYOUT_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "events/event.h"

#define JP_RECORDING_MAGIC "JITPROF\n"
#define JP_RECORDING_VERSION 1

enum {
    JP_RECORDING_NAMED = 1, /* native names are inside; no other file is needed */
};

struct jp_recording_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    /* Where the whole records end. A writer that maps the file stores it, with release order, after
     * the records. 0: they run to the end of the file. */
    uint64_t end;
};

static inline struct jp_recording_header jp_recording_header(uint32_t flags)
{
    struct jp_recording_header header = {.version = JP_RECORDING_VERSION, .flags = flags};
    memcpy(header.magic, JP_RECORDING_MAGIC, sizeof header.magic);
    return header;
}

/* A record starts with its type, in one byte, and the size of its body, in four. */
#define JP_RECORD_PREFIX 5
#define JP_RECORD_LIMIT (1024 * JP_MIB)

/* A stack is stored as a path in a tree that grows with the file: a node that the reader knows
 * (0 is the root), then new nodes, outermost first, as zigzag differences from the frame before. */
struct jp_stored_stack {
    uint32_t known;
    struct jp_span fresh;
};

/* What a SAMPLE record holds in place of its frames. */
struct jp_stored_stacks {
    struct jp_stored_stack host, guest;
    uint32_t restart; /* the tree is emptied first, which bounds the writer's memory */
};

struct jp_codec {
    enum {
        JP_MEASURE,
        JP_WRITE,
        JP_READ
    } mode;
    size_t bound;         /* measuring: no record is larger */
    char *next, *end;     /* writing: `end` trails, so that zeros at the end are left out */
    struct jp_cursor *in; /* reading: fields past the end of the body are zero */
};

JP_ALWAYS_INLINE void jp_field_u64(struct jp_codec *codec, uint64_t *value)
{
    if (codec->mode == JP_MEASURE) {
        codec->bound += JP_VARINT_MAX;
    } else if (codec->mode == JP_READ) {
        *value = codec->in->left ? jp_read_varint(codec->in) : 0;
    } else if (*value) {
        codec->next = codec->end = jp_encode_varint(codec->next, *value);
    } else {
        *codec->next++ = 0;
    }
}

JP_ALWAYS_INLINE void jp_field_u32(struct jp_codec *codec, uint32_t *value)
{
    uint64_t wide = codec->mode == JP_READ ? 0 : *value;
    jp_field_u64(codec, &wide);
    if (codec->mode == JP_READ)
        *value = (uint32_t)wide;
}

/* Eight bytes, for values that are large as a rule: quicker than a varint, and hardly longer. */
JP_ALWAYS_INLINE void jp_field_fixed(struct jp_codec *codec, uint64_t *value)
{
    if (codec->mode == JP_MEASURE) {
        codec->bound += sizeof *value;
    } else if (codec->mode == JP_READ) {
        *value = jp_read_u64(codec->in);
    } else {
        memcpy(codec->next, value, sizeof *value);
        codec->end = codec->next += sizeof *value;
    }
}

JP_ALWAYS_INLINE void jp_field_span(struct jp_codec *codec, struct jp_span *span)
{
    uint64_t size = codec->mode == JP_READ ? 0 : span->size;
    jp_field_u64(codec, &size);
    if (codec->mode == JP_MEASURE) {
        codec->bound += size;
    } else if (codec->mode == JP_READ) {
        *span = jp_read_span(codec->in, size);
    } else if (size) {
        memcpy(codec->next, span->data, size);
        codec->end = codec->next += size;
    }
}

JP_ALWAYS_INLINE void jp_layout_origin(struct jp_codec *codec, struct jp_event *event)
{
    uint32_t difference = codec->mode == JP_READ ? 0 : event->tid ^ event->pid;
    jp_field_fixed(codec, &event->time);
    jp_field_u32(codec, &event->pid);
    jp_field_u32(codec, &difference);
    if (codec->mode == JP_READ)
        event->tid = event->pid ^ difference;
}

JP_ALWAYS_INLINE void jp_layout_code(struct jp_codec *codec, struct jp_code *code)
{
    jp_field_fixed(codec, &code->start);
    jp_field_u64(codec, &code->size);
    jp_field_span(codec, &code->name);
    jp_field_u32(codec, &code->source);
    jp_field_u32(codec, &code->owner);
    jp_field_u32(codec, &code->flags);
    jp_field_u64(codec, &code->guest_pc);
    jp_field_u64(codec, &code->lateness);
    jp_field_u32(codec, &code->kind);
    jp_field_u32(codec, &code->tier);
    jp_field_span(codec, &code->module);
    jp_field_span(codec, &code->bytes);
    jp_field_span(codec, &code->lines);
    jp_field_span(codec, &code->guest_rows);
    jp_field_span(codec, &code->guest_bytes);
    jp_field_span(codec, &code->guest_arch);
    jp_field_span(codec, &code->frames);
    jp_field_span(codec, &code->eh_frame);
}

JP_ALWAYS_INLINE void jp_layout_sample(struct jp_codec *codec, struct jp_sample *sample,
                                       struct jp_stored_stacks *stacks)
{
    jp_field_u32(codec, &stacks->host.known);
    jp_field_span(codec, &stacks->host.fresh);
    jp_field_u32(codec, &sample->flags);
    jp_field_u32(codec, &sample->counter);
    jp_field_u64(codec, &sample->missed);
    jp_field_u64(codec, &sample->period);
    jp_field_u32(codec, &stacks->guest.known);
    jp_field_span(codec, &stacks->guest.fresh);
    jp_field_u32(codec, &sample->guest_owner);
    jp_field_u32(codec, &stacks->restart);
}

/* A record's body. The event is changed only when reading; `stacks` serves samples only. */
JP_ALWAYS_INLINE void jp_layout(struct jp_codec *codec, enum jp_event_type type,
                                struct jp_event *event, struct jp_stored_stacks *stacks)
{
    jp_layout_origin(codec, event);
    switch (type) {
    case JP_EVENT_SESSION:
        jp_field_span(codec, &event->session.engine);
        jp_field_span(codec, &event->session.command);
        jp_field_u32(codec, &event->session.machine);
        jp_field_u64(codec, &event->session.wall_time);
        break;
    case JP_EVENT_COUNTER:
        jp_field_u32(codec, &event->counter.index);
        jp_field_span(codec, &event->counter.name);
        jp_field_u64(codec, &event->counter.period);
        jp_field_u32(codec, &event->counter.flags);
        break;
    case JP_EVENT_TOTAL:
        jp_field_u32(codec, &event->total.counter);
        jp_field_u64(codec, &event->total.count);
        jp_field_u64(codec, &event->total.enabled);
        jp_field_u64(codec, &event->total.running);
        break;
    case JP_EVENT_LOST:
        jp_field_u64(codec, &event->lost.count);
        jp_field_u32(codec, &event->lost.cause);
        jp_field_u32(codec, &event->lost.counter);
        break;
    case JP_EVENT_NOTE:
        jp_field_span(codec, &event->note);
        break;
    case JP_EVENT_FORK:
    case JP_EVENT_EXEC:
    case JP_EVENT_THREAD:
        jp_field_span(codec, &event->task.name);
        jp_field_u32(codec, &event->task.parent_pid);
        jp_field_u32(codec, &event->task.parent_tid);
        break;
    case JP_EVENT_MAP:
        jp_field_fixed(codec, &event->map.start);
        jp_field_u64(codec, &event->map.size);
        jp_field_u64(codec, &event->map.file_offset);
        jp_field_span(codec, &event->map.path);
        jp_field_span(codec, &event->map.build_id);
        jp_field_u32(codec, &event->map.flags);
        break;
    case JP_EVENT_SYMBOL:
    case JP_EVENT_GUEST_SYMBOL:
        jp_field_u64(codec, &event->symbol.start);
        jp_field_u64(codec, &event->symbol.size);
        jp_field_span(codec, &event->symbol.name);
        jp_field_span(codec, &event->symbol.module);
        jp_field_span(codec, &event->symbol.build_id);
        jp_field_span(codec, &event->symbol.lines);
        jp_field_span(codec, &event->symbol.bytes);
        break;
    case JP_EVENT_SAMPLE:
        jp_layout_sample(codec, &event->sample, stacks);
        break;
    case JP_EVENT_CODE:
        jp_layout_code(codec, &event->code);
        break;
    case JP_EVENT_MOVE:
        jp_field_fixed(codec, &event->move.from);
        jp_field_fixed(codec, &event->move.to);
        jp_field_u64(codec, &event->move.size);
        break;
    case JP_EVENT_REMOVE:
        jp_field_fixed(codec, &event->remove.start);
        jp_field_u64(codec, &event->remove.size);
        jp_field_u32(codec, &event->remove.owner);
        break;
    case JP_EVENT_FRAMES:
        jp_field_fixed(codec, &event->frames.start);
        jp_field_u64(codec, &event->frames.size);
        jp_field_span(codec, &event->frames.frames);
        break;
    case JP_EVENT_LANDMARK:
        jp_field_fixed(codec, &event->landmark.address);
        jp_field_u64(codec, &event->landmark.size);
        jp_field_u32(codec, &event->landmark.kind);
        jp_field_span(codec, &event->landmark.module);
        break;
    case JP_EVENT_MARK:
        jp_field_u32(codec, &event->mark.kind);
        jp_field_u64(codec, &event->mark.duration);
        jp_field_u64(codec, &event->mark.guest_pc);
        jp_field_u64(codec, &event->mark.guest_size);
        jp_field_span(codec, &event->mark.reason);
        break;
    case JP_EVENT_GUEST_FILE:
        jp_field_span(codec, &event->guest_file.path);
        jp_field_span(codec, &event->guest_file.module);
        jp_field_u64(codec, &event->guest_file.base);
        jp_field_u64(codec, &event->guest_file.mask);
        break;
    case JP_EVENT_END:
    case JP_EVENT_EXIT:
    case JP_EVENT_TYPE_LIMIT:
        break;
    }
}

#endif
