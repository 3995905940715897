#include "sample/ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

bool jp_ring_map(struct jp_ring *ring, int fd, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (struct jp_ring){.control = memory, .data = (char *)memory + page, .size = size};
    return true;
}

void jp_ring_unmap(struct jp_ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)(ring->data + ring->size - (char *)ring->control));
    *ring = (struct jp_ring){0};
}

void jp_ring_refresh(struct jp_ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct jp_span jp_ring_record(const struct jp_ring *ring, uint64_t position, char *scratch)
{
    if (position >= ring->head)
        return (struct jp_span){0};
    /* Records are multiples of eight bytes long, so a header never wraps. */
    size_t offset = position & (ring->size - 1);
    struct perf_event_header header;
    memcpy(&header, ring->data + offset, sizeof header);
    size_t before_end = ring->size - offset;
    if (header.size <= before_end)
        return (struct jp_span){ring->data + offset, header.size};
    memcpy(scratch, ring->data + offset, before_end);
    memcpy(scratch + before_end, ring->data, header.size - before_end);
    return (struct jp_span){scratch, header.size};
}
