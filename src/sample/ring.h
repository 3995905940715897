/* One perf_event ring buffer, read in place. */
#ifndef JP_SAMPLE_RING_H
#define JP_SAMPLE_RING_H

#include "base/span.h"

#define JP_RING_RECORD_LIMIT 65536

struct jp_ring {
    struct perf_event_mmap_page *control; /* NULL while unmapped */
    const char *data;
    size_t size;
    uint64_t head, tail; /* what the kernel had written at the last refresh; what we have read */
};

/* `size` is a power of two, of at least a page. False with errno on failure. */
bool jp_ring_map(struct jp_ring *ring, int fd, size_t size);
void jp_ring_unmap(struct jp_ring *ring);

/* Gives the space before `tail` back to the kernel, and sees what it has written since. */
void jp_ring_refresh(struct jp_ring *ring);

/* The record at `position`, or an empty span at the head. One that wraps around the ring's end is
 * put together in `scratch`, which has JP_RING_RECORD_LIMIT bytes. */
struct jp_span jp_ring_record(const struct jp_ring *ring, uint64_t position, char *scratch);

#endif
