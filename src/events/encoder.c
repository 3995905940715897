#include "events/encoder.h"

/* Keeps the table at 8 MB or less. */
#define NODE_LIMIT 380000

static bool store_stack(struct jp_encoder *encoder, const uint64_t *frames, uint32_t depth,
                        struct jp_buffer *fresh, struct jp_stored_stack *stored)
{
    jp_buffer_clear(fresh);
    stored->known = 0;
    uint32_t node = 0;
    uint64_t outer = 0;
    for (uint32_t i = JP_MIN(depth, JP_STACK_LIMIT); i-- > 0; outer = frames[i]) {
        uint32_t unused = (uint32_t)encoder->nodes.count + 1;
        node = jp_table_intern(&encoder->nodes, frames[i], node, unused);
        if (node == JP_NONE)
            return false;
        if (node == unused)
            jp_put_varint(fresh, jp_zigzag(frames[i] - outer));
        else
            stored->known = node;
    }
    stored->fresh = jp_buffer_span(fresh);
    return !fresh->failed;
}

static bool store_stacks(struct jp_encoder *encoder, const struct jp_sample *sample)
{
    struct jp_stored_stacks *stacks = &encoder->stacks;
    stacks->restart = encoder->must_restart || encoder->nodes.count >= NODE_LIMIT;
    if (stacks->restart)
        jp_table_free(&encoder->nodes);
    /* Until the record is written, the table has nodes that the file lacks. */
    encoder->must_restart = true;
    return store_stack(encoder, sample->frames, sample->depth, &encoder->host_fresh,
                       &stacks->host) &&
           store_stack(encoder, sample->guest_frames, sample->guest_depth, &encoder->guest_fresh,
                       &stacks->guest);
}

size_t jp_encoder_prepare(struct jp_encoder *encoder, const struct jp_event *event)
{
    if (event->type == JP_EVENT_SAMPLE && !store_stacks(encoder, &event->sample))
        return 0;
    struct jp_codec codec = {.mode = JP_MEASURE};
    jp_layout(&codec, event->type, (struct jp_event *)event, &encoder->stacks);
    return codec.bound <= JP_RECORD_LIMIT ? JP_RECORD_PREFIX + codec.bound : 0;
}

char *jp_encoder_write(struct jp_encoder *encoder, const struct jp_event *event, char *room)
{
    struct jp_codec codec = {.mode = JP_WRITE, .next = room + JP_RECORD_PREFIX};
    jp_layout(&codec, event->type, (struct jp_event *)event, &encoder->stacks);
    uint32_t size = (uint32_t)(codec.end - room - JP_RECORD_PREFIX);
    room[0] = (char)event->type;
    memcpy(room + 1, &size, sizeof size);
    if (event->type == JP_EVENT_SAMPLE)
        encoder->must_restart = false;
    return codec.end;
}

void jp_encoder_free(struct jp_encoder *encoder)
{
    jp_table_free(&encoder->nodes);
    jp_buffer_free(&encoder->host_fresh);
    jp_buffer_free(&encoder->guest_fresh);
    encoder->must_restart = false;
}
