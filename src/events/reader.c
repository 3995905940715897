#include "events/reader.h"

#include "base/file.h"

#include <inttypes.h>

struct jp_reader_node {
    uint64_t address;
    uint32_t parent, depth;
};

bool jp_is_recording(struct jp_span head)
{
    return jp_span_starts(head, JP_RECORDING_MAGIC);
}

int jp_reader_init(struct jp_reader *reader, int fd, const char *name, struct jp_error *error)
{
    struct jp_recording_header header;
    ssize_t size = jp_read_at(fd, &header, sizeof header, 0);
    if (size < 0)
        return jp_fail_errno(error, "cannot read %s", name);
    if (!jp_is_recording((struct jp_span){(const char *)&header, (size_t)size}))
        return jp_fail(error, JITPROF_EFORMAT, "%s is not a jitprof recording", name);
    if ((size_t)size < sizeof header || header.version == 0)
        return jp_fail(error, JITPROF_EFORMAT, "%s is damaged in its header", name);
    if (header.version > JP_RECORDING_VERSION)
        return jp_fail(error, JITPROF_ENEWER,
                       "%s has format version %" PRIu32 ", and needs a newer jitprof than this one",
                       name, header.version);
    *reader = (struct jp_reader){.stream = jp_stream_of(fd),
                                 .name = name,
                                 .flags = header.flags,
                                 .stated_end = header.end,
                                 .wanted = JP_ALL_TYPES};
    jp_reader_rewind(reader, UINT64_MAX);
    return 0;
}

void jp_reader_rewind(struct jp_reader *reader, uint64_t end)
{
    jp_stream_seek(&reader->stream, sizeof(struct jp_recording_header));
    reader->nodes.count = 0;
    reader->more = false;
    reader->end = end;
}

/* A live writer may store the field while the kernel copies it, so it is read until it holds. */
static uint64_t committed_end(int fd)
{
    uint64_t end = 0, before;
    do {
        before = end;
        if (jp_read_at(fd, &end, sizeof end, offsetof(struct jp_recording_header, end)) < 0)
            break;
    } while (end != before);
    return end ? end : UINT64_MAX;
}

_Static_assert(JP_STACK_LIMIT == 1024 && JP_COUNTER_LIMIT == 16 && JP_RECORD_LIMIT / JP_MIB == 1024,
               "the messages state these");

static int exceed(struct jp_reader *reader, const char *how)
{
    reader->excess = how;
    return JITPROF_EFORMAT;
}

static int expand_stack(struct jp_reader *reader, const struct jp_stored_stack *stored,
                        uint64_t *frames, uint32_t *depth)
{
    if (reader->nodes.count == 0 && !JP_TRY_PUSH(&reader->nodes, (struct jp_reader_node){0}))
        return JITPROF_ENOMEM;
    uint32_t node = stored->known;
    if (node >= reader->nodes.count)
        return JITPROF_EFORMAT;
    for (struct jp_cursor fresh = jp_cursor_of(stored->fresh); fresh.left;) {
        struct jp_reader_node outer = reader->nodes.items[node];
        uint64_t address = outer.address + jp_unzigzag(jp_read_varint(&fresh));
        if (outer.depth == JP_STACK_LIMIT)
            return exceed(reader, "a stack has more than 1024 frames");
        if (fresh.failed || reader->nodes.count == JP_NONE)
            return JITPROF_EFORMAT;
        if (!JP_TRY_PUSH(&reader->nodes, (struct jp_reader_node){address, node, outer.depth + 1}))
            return JITPROF_ENOMEM;
        node = (uint32_t)reader->nodes.count - 1;
    }
    *depth = reader->nodes.items[node].depth;
    for (; node; node = reader->nodes.items[node].parent)
        *frames++ = reader->nodes.items[node].address;
    return 0;
}

static int expand_sample(struct jp_reader *reader, const struct jp_stored_stacks *stacks,
                         struct jp_sample *sample)
{
    if (stacks->restart)
        reader->nodes.count = 0;
    sample->frames = reader->frames;
    sample->guest_frames = reader->guest_frames;
    int status = expand_stack(reader, &stacks->host, reader->frames, &sample->depth);
    return status
               ? status
               : expand_stack(reader, &stacks->guest, reader->guest_frames, &sample->guest_depth);
}

/* Receivers index arrays with these fields. */
static bool is_in_range(const struct jp_event *event)
{
    switch (event->type) {
    case JP_EVENT_COUNTER:
        return event->counter.index < JP_COUNTER_LIMIT;
    case JP_EVENT_TOTAL:
        return event->total.counter < JP_COUNTER_LIMIT;
    case JP_EVENT_LOST:
        return event->lost.counter < JP_COUNTER_LIMIT;
    case JP_EVENT_SAMPLE:
        return event->sample.counter < JP_COUNTER_LIMIT;
    default:
        return true;
    }
}

/* A first reading also checks the records that it does not want. Otherwise it could deliver samples
 * from beyond a damaged block, where a later reading that wants the blocks has to stop. */
static int deliver(struct jp_reader *reader, enum jp_event_type type, struct jp_span body,
                   struct jp_sink *sink)
{
    bool is_wanted = reader->wanted & JP_TYPE(type);
    if (!is_wanted && reader->end != UINT64_MAX)
        return 0;
    struct jp_event event = {.type = type};
    struct jp_stored_stacks stacks = {0};
    struct jp_cursor fields = jp_cursor_of(body);
    struct jp_codec codec = {.mode = JP_READ, .in = &fields};
    jp_layout(&codec, type, &event, &stacks);
    if (fields.failed)
        return JITPROF_EFORMAT;
    if (!is_in_range(&event))
        return exceed(reader, "there are more than 16 events");
    if (!is_wanted)
        return 0;
    int status = type == JP_EVENT_SAMPLE ? expand_sample(reader, &stacks, &event.sample) : 0;
    if (status == 0)
        jp_emit(sink, &event);
    return status;
}

int jp_reader_read(struct jp_reader *reader, uint64_t until, struct jp_sink *sink,
                   struct jp_error *error)
{
    struct jp_stream *stream = &reader->stream;
    if (!reader->more) {
        uint64_t committed = committed_end(stream->fd);
        stream->limit = JP_MIN(committed, reader->end);
    }
    reader->more = false;
    int status = 0;
    for (;;) {
        struct jp_cursor head = jp_cursor_of(jp_stream_peek(stream, JP_RECORD_PREFIX + 8));
        uint8_t type = jp_read_u8(&head);
        size_t size = JP_RECORD_PREFIX + (size_t)jp_read_u32(&head);
        uint64_t time = jp_read_u64(&head);
        /* Type 0 is space that a file system added, but never filled, before a power cut. */
        if (head.failed || type == 0)
            break;
        if (size < JP_RECORD_PREFIX + sizeof time || size > JP_RECORD_PREFIX + JP_RECORD_LIMIT) {
            status = size > JP_RECORD_LIMIT ? exceed(reader, "a record is larger than 1024 MiB")
                                            : JITPROF_EFORMAT;
            break;
        }
        reader->more = time > until;
        struct jp_span record = jp_span_head(jp_stream_peek(stream, size), size);
        if (reader->more || record.size < size)
            break;
        if (type < JP_EVENT_TYPE_LIMIT)
            status = deliver(reader, type, jp_span_after(record, JP_RECORD_PREFIX), sink);
        if (status)
            break;
        jp_stream_skip(stream, size);
    }
    if (stream->failure || status == JITPROF_ENOMEM) {
        errno = stream->failure ? stream->failure : ENOMEM;
        return jp_fail_errno(error, "cannot read %s", reader->name);
    }
    if (status)
        return jp_fail(error, status, "%s is damaged at byte %" PRIu64 "%s%s", reader->name,
                       stream->offset, reader->excess ? ", where " : "",
                       reader->excess ? reader->excess : "");
    return 0;
}

void jp_reader_free(struct jp_reader *reader)
{
    jp_stream_free(&reader->stream);
    JP_ARRAY_FREE(&reader->nodes);
}
