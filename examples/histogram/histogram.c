/* Finds the instructions of this program that cause page faults. */
#include <inttypes.h>
#include <jitprof/histogram.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

__attribute__((noinline)) static void fill(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        ((volatile char *)memory)[at] = 1;
    munmap(memory, size);
}

static void complain(void *context, int status, const char *message)
{
    (void)context, (void)status;
    fprintf(stderr, "%s\n", message);
}

static void print_buckets(const struct jitprof_histogram_region *region)
{
    const uint32_t *buckets = (const uint32_t *)region->buckets;
    for (size_t i = 0; i < region->size / sizeof *buckets; i++) {
        uintptr_t address = jitprof_histogram_bucket_address(region->start, region->scale, i);
        if (buckets[i] >= PAGES / 10)
            printf("%" PRIu32 " faults at fill+0x%" PRIxPTR "\n", buckets[i],
                   address - (uintptr_t)fill);
    }
}

int main(void)
{
    size_t text_size;
    struct jitprof_histogram_region region;
    jitprof_histogram_text_range(&region.start, &text_size);
    region.scale = JITPROF_SCALE(1);
    region.size = jitprof_histogram_buffer_size(text_size, region.scale, 32);
    region.buckets = region.size ? calloc(1, region.size) : NULL;

    struct jitprof_histogram_event event;
    memset(&event, 0, sizeof event);
    event.struct_size = sizeof event;
    event.name = "page-faults";
    event.threshold = 1;
    event.regions = &region;
    event.region_count = 1;
    event.bucket_bits = 32;

    struct jitprof_histogram *set;
    struct jitprof_histogram_options options = {sizeof options, 0, complain, NULL};
    jitprof_histogram_open(&set, &options);
    jitprof_histogram_add(set, &event);
    jitprof_histogram_start(set);
    fill();
    jitprof_histogram_stop(set);

    struct jitprof_histogram_totals totals;
    totals.struct_size = sizeof totals;
    int status = jitprof_histogram_read(set, "page-faults", &totals);
    jitprof_histogram_close(set);
    if (status == 0) {
        print_buckets(&region);
        printf("%" PRIu64 " of %" PRIu64 " page faults were in the program's own code\n",
               totals.recorded, totals.count);
    }
    free(region.buckets);
    return status != 0;
}
