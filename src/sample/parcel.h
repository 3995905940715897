/* An event as bytes, on its way to another thread or process. Unlike a recording's record, it keeps
 * a sample's snapshot and a mapping's inode, so it must never be stored. */
#ifndef JP_SAMPLE_PARCEL_H
#define JP_SAMPLE_PARCEL_H

#include "base/buffer.h"
#include "events/layout.h"
#include "walk/snapshot.h"

/* A sample keeps only its first frame. */
void jp_parcel_put(struct jp_buffer *parcels, const struct jp_event *event);

/* The size of the first parcel; 0 unless it is whole. */
size_t jp_parcel_size(struct jp_span parcels);

/* The event points into the struct and into the bytes that it came from. */
struct jp_parcel {
    struct jp_event event;
    struct jp_snapshot snapshot;
    struct jp_stored_stacks no_stacks; /* fills a place in the layout of a sample */
};

/* Opens the first parcel. False if it is damaged, or not whole. */
bool jp_parcel_open(struct jp_span parcels, struct jp_parcel *parcel);

/* Removes the first `size` bytes, and gives back the memory that a burst has left unused. */
void jp_parcels_drop(struct jp_buffer *parcels, size_t size);

#endif
