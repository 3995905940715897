/* Names blocks in GDB. Each change costs GDB time for every object that it has, so blocks share
 * objects: memory is divided into regions, and a region's object holds the blocks that start there.
 * It is built anew at the end of each call that changes them, so that a crash finds it complete. */
#include "announce/gdb_image.h"
#include "announce/gdb_interface.h"
#include "announce/live.h"
#include "announce/output.h"

/* A region with more blocks is split into some of half that. */
#define BLOCK_LIMIT 256

/* It reaches down to the end of the region before. */
struct region {
    struct jp_gdb_entry entry; /* registered if it has an image */
    uint64_t end;
    uint64_t lowest; /* no block of the region starts below */
    bool changed;
    struct region *next_changed;
};

static struct {
    struct jp_ranges regions; /* each by its last byte; the last region ends with memory */
    struct region *changed;
    struct jp_gdb_image image;
} gdb;

static struct region *add_region(uint64_t end)
{
    struct region *region = malloc(sizeof *region);
    if (!region || !jp_ranges_insert(&gdb.regions, (struct jp_range){end - 1, end, region})) {
        free(region);
        return NULL;
    }
    *region = (struct region){.end = end, .lowest = end};
    return region;
}

static void withdraw(struct region *region)
{
    if (region->entry.image)
        jp_gdb_unregister(&region->entry);
    free((char *)region->entry.image);
    region->entry.image = NULL;
}

static void drop_region(struct region *region)
{
    withdraw(region);
    jp_ranges_erase(&gdb.regions, region->end - 1);
    free(region);
}

static int start(struct jp_output *output)
{
    (void)output;
    return add_region(UINT64_MAX) ? 0 : jp_fail_memory(&jp_state.error);
}

static void touch(uint64_t address, uint64_t serial)
{
    (void)serial;
    struct region *region = jp_ranges_next(&gdb.regions, address)->value;
    region->lowest = JP_MIN(region->lowest, address);
    if (region->changed)
        return;
    region->changed = true;
    region->next_changed = gdb.changed;
    gdb.changed = region;
}

static int accept_code(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output;
    touch(event->code.start, serial);
    return 0;
}

/* The first block that starts at `from` or later, within the region. */
static const struct jp_range *block_in(const struct region *region, uint64_t from)
{
    const struct jp_range *block = jp_ranges_next(&jp_state.live, from);
    if (block && block->start < from)
        block = jp_ranges_next(&jp_state.live, block->end);
    return block && block->start < region->end ? block : NULL;
}

/* Its first blocks, up to one more than the limit. Returns how many. */
static size_t list_blocks(const struct region *region, const struct jp_range **blocks)
{
    size_t count = 0;
    for (const struct jp_range *block = block_in(region, region->lowest);
         block && count <= BLOCK_LIMIT; block = block_in(region, block->end))
        blocks[count++] = block;
    return count;
}

static bool publish(struct region *region, const struct jp_range *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct jp_code code;
        jp_live_read(blocks[i], &code);
        jp_gdb_image_add(&gdb.image, &code);
    }
    struct jp_buffer object = {0};
    if (!jp_gdb_image_finish(&gdb.image, &object)) {
        jp_buffer_free(&object);
        return false;
    }
    region->lowest = blocks[0]->start;
    region->entry = (struct jp_gdb_entry){.image = object.data, .size = object.size};
    jp_gdb_register(&region->entry);
    return true;
}

static bool rebuild(struct region *region)
{
    static const struct jp_range *blocks[BLOCK_LIMIT + 1];
    size_t count;
    while ((count = list_blocks(region, blocks)) > BLOCK_LIMIT) {
        region->lowest = blocks[BLOCK_LIMIT / 2]->start;
        struct region *lower = add_region(region->lowest);
        if (!lower || !publish(lower, blocks, BLOCK_LIMIT / 2))
            return false;
    }
    if (count)
        return publish(region, blocks, count);
    if (region->end != UINT64_MAX)
        drop_region(region);
    return true;
}

static int flush(void)
{
    /* All of them first, so that GDB never holds two objects for one address. */
    for (struct region *region = gdb.changed; region; region = region->next_changed)
        withdraw(region);
    while (gdb.changed) {
        struct region *region = gdb.changed;
        gdb.changed = region->next_changed;
        region->changed = false;
        if (!rebuild(region))
            return jp_fail_memory(&jp_state.error);
    }
    return 0;
}

static void stop(struct jp_output *output)
{
    (void)output;
    for (const struct jp_range *range; (range = jp_ranges_next(&gdb.regions, 0));)
        drop_region(range->value);
    jp_ranges_free(&gdb.regions);
    jp_gdb_image_free(&gdb.image);
    gdb.changed = NULL;
}

struct jp_output jp_gdb_output = {
    .types = JP_TYPE(JP_EVENT_CODE),
    .start = start,
    .accept = accept_code,
    .stop = stop,
    .retire = touch,
    .flush = flush,
};
