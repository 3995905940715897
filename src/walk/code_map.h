/* What the walker needs to know of a process's generated code: 24 bytes for each live block, and
 * its frame rules, which equal blocks share. */
#ifndef JP_WALK_CODE_MAP_H
#define JP_WALK_CODE_MAP_H

#include "base/buffer.h"
#include "base/ranges.h"
#include "events/event.h"

#define JP_ENTRY_UNSEEN UINT8_MAX

/* The value of a range. */
struct jp_shape {
    uint32_t references;
    uint32_t size; /* of `frames` */
    uint32_t owner;
    uint16_t source;
    uint16_t entry_size; /* as in jp_instructions; JP_ENTRY_UNSEEN if its bytes were not given */
    char frames[];       /* events/frames.h */
};

/* A child shares its parent's map until either changes it. NULL is the empty map. */
struct jp_code_map {
    uint32_t references;
    uint32_t replacements; /* counts the times that code has gone */
    struct jp_ranges blocks, arenas;
};

/* What the maps of all processes have in common. Start from zeros and the machine. */
struct jp_shapes {
    uint32_t machine;
    struct jp_shape *recent[4096]; /* by hash */
    struct jp_buffer converted;
};

/* Applies a CODE, MOVE, REMOVE or FRAMES event. False when out of memory; `*map` is empty then. */
bool jp_code_map_apply(struct jp_code_map **map, struct jp_shapes *shapes,
                       const struct jp_event *event);

struct jp_code_map *jp_code_map_share(struct jp_code_map *map);
void jp_code_map_release(struct jp_code_map **map);
void jp_shapes_free(struct jp_shapes *shapes);

static inline struct jp_span jp_shape_frames(const struct jp_shape *shape)
{
    return (struct jp_span){shape->frames, shape->size};
}

#endif
