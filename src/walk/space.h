/* An address space as the walker sees it: which addresses hold code, and what is known of the
 * frames there. */
#ifndef JP_WALK_SPACE_H
#define JP_WALK_SPACE_H

#include "events/processes.h"
#include "walk/code_map.h"
#include "walk/instructions.h"
#include "walk/unwind_table.h"
#include "walk/unwinder.h"

#include <jitprof/frames.h>

/* What a binary says about one address, and what walks through it have shown. */
struct jp_site {
    const struct jp_mapping *mapping;
    uint64_t address;
    struct jp_native_rule native;
    int32_t frame_size; /* from sp to fp; negative if it varies; valid if `is_measured` */
    bool has_rule, is_measured;
    bool is_chained; /* fp has been seen to point at this frame's saved fp */
};

struct jp_window_copy {
    uint64_t address, time;
    uint32_t process, replacements;
    int32_t frame_size; /* as jp_space_last_frame_size gives it, if `is_measured` */
    bool is_measured;
    uint8_t behind, ahead;
    char bytes[JP_CODE_BEHIND + JP_CODE_AHEAD];
};

/* What all address spaces have in common. Start from zeros, the machine and the reader. */
struct jp_space_cache {
    uint32_t machine;
    jp_memory_reader *read; /* NULL unless the processes are running */
    JP_ARRAY(struct jp_unwind_table *) tables;
    struct jp_table tables_by_binary;
    struct jp_site sites[8192];
    struct jp_window_copy windows[1024];
};

/* One process at the time of one sample. */
struct jp_space {
    struct jp_space_cache *cache;
    const struct jp_process *process;
    const struct jp_code_map *code; /* may be NULL */
    uint64_t time;
    struct jp_range mapped; /* the last mapping that was looked up; start from {0} */
};

bool jp_space_has_code(struct jp_space *space, uint64_t address);

/* NULL unless a binary has a rule for the address. Valid until the next call. */
struct jp_site *jp_space_site(struct jp_space *space, uint64_t address);

/* False unless the address's block or arena declares its frames. */
bool jp_space_declared(const struct jp_space *space, uint64_t address,
                       struct jitprof_frame_rule *rule);

/* Valid until the next call. Empty where code cannot be read. */
struct jp_code_window jp_space_window(struct jp_space *space, uint64_t address);

/* The announced block that holds the address, or NULL. */
static inline const struct jp_range *jp_space_block(const struct jp_space *space, uint64_t address)
{
    return space->code ? jp_ranges_find(&space->code->blocks, address) : NULL;
}

/* Whether the address is in a block that has set up a frame pointer by then. */
bool jp_space_is_framed(struct jp_space *space, uint64_t address);

/* From sp to fp, by the prologue that last precedes the address, within its block if that is known;
 * negative if there is none. */
int64_t jp_space_last_frame_size(struct jp_space *space, uint64_t address);

/* From sp to fp at a site whose rule counts from fp; negative if that is not known. */
int64_t jp_space_frame_size(const struct jp_space *space, struct jp_site *site);

void jp_space_cache_free(struct jp_space_cache *cache);

#endif
