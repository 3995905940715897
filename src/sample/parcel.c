#include "sample/parcel.h"

#define KEPT_CAPACITY (2 * JP_MIB)

/* After the same prefix as a record's: these fields, then the record's own. */
static void lay_out(struct jp_codec *codec, struct jp_parcel *parcel)
{
    struct jp_event *event = &parcel->event;
    struct jp_snapshot *snapshot = &parcel->snapshot;
    if (event->type == JP_EVENT_MAP)
        jp_field_u64(codec, &event->map.inode);
    if (event->type == JP_EVENT_SAMPLE) {
        jp_field_fixed(codec, &snapshot->pc);
        jp_field_u64(codec, &snapshot->sp);
        jp_field_u64(codec, &snapshot->fp);
        jp_field_u64(codec, &snapshot->link);
        jp_field_span(codec, &snapshot->stack);
    }
    jp_layout(codec, event->type, event, &parcel->no_stacks);
}

void jp_parcel_put(struct jp_buffer *parcels, const struct jp_event *event)
{
    struct jp_parcel parcel = {.event = *event};
    if (event->type == JP_EVENT_SAMPLE && event->sample.snapshot)
        parcel.snapshot = *event->sample.snapshot;
    else if (event->type == JP_EVENT_SAMPLE && event->sample.depth)
        parcel.snapshot.pc = event->sample.frames[0];
    struct jp_codec codec = {.mode = JP_MEASURE};
    lay_out(&codec, &parcel);
    char *room = jp_buffer_room(parcels, JP_RECORD_PREFIX + codec.bound);
    if (!room)
        return;
    codec = (struct jp_codec){.mode = JP_WRITE, .next = room + JP_RECORD_PREFIX};
    lay_out(&codec, &parcel);
    jp_put_fixed(parcels, event->type | (uint64_t)(codec.end - room - JP_RECORD_PREFIX) << 8,
                 JP_RECORD_PREFIX);
    parcels->size = (size_t)(codec.end - parcels->data);
}

static struct jp_span body_of(struct jp_span parcels)
{
    struct jp_cursor cursor = jp_cursor_of(jp_span_after(parcels, 1));
    return jp_read_span(&cursor, jp_read_u32(&cursor));
}

size_t jp_parcel_size(struct jp_span parcels)
{
    size_t size = body_of(parcels).size;
    return size ? JP_RECORD_PREFIX + size : 0;
}

bool jp_parcel_open(struct jp_span parcels, struct jp_parcel *parcel)
{
    struct jp_cursor body = jp_cursor_of(body_of(parcels));
    if (body.left == 0 || (uint8_t)parcels.data[0] >= JP_EVENT_TYPE_LIMIT)
        return false;
    memset(parcel, 0, sizeof *parcel);
    parcel->event.type = (uint8_t)parcels.data[0];
    lay_out(&(struct jp_codec){.mode = JP_READ, .in = &body}, parcel);
    if (parcel->event.type == JP_EVENT_SAMPLE) {
        struct jp_sample *sample = &parcel->event.sample;
        sample->frames = &parcel->snapshot.pc;
        sample->depth = 1;
        sample->snapshot = parcel->snapshot.sp ? &parcel->snapshot : NULL;
    }
    return !body.failed;
}

void jp_parcels_drop(struct jp_buffer *parcels, size_t size)
{
    parcels->size -= size;
    if (parcels->size && size)
        memmove(parcels->data, parcels->data + size, parcels->size);
    else if (parcels->size == 0 && parcels->capacity > KEPT_CAPACITY)
        jp_buffer_free(parcels);
}
