/* Which block has an address that several were announced at. profile/claims.h applies these rules
 * to sampled addresses at any time, and profile/occupancy.h to all addresses at one time. */
#ifndef JP_PROFILE_PRECEDENCE_H
#define JP_PROFILE_PRECEDENCE_H

#include "events/processes.h"

enum {
    JP_SOURCES = JP_SOURCE_PERFMAP + 1
};

/* A source that only a newer version knows ranks with the perf map. */
static inline uint32_t jp_source_of(const struct jp_code *code)
{
    return JP_MIN(code->source, (uint32_t)JP_SOURCE_PERFMAP);
}

/* When the block of a CODE event may first have been there. */
static inline uint64_t jp_earliest_of(const struct jp_event *event)
{
    return event->time - JP_MIN(event->code.lateness, event->time);
}

/* Whether the source promises that a new block ends the whole of each of its own that it overlaps.
 * A move does so in any source. */
static inline bool jp_ends_overlapped(uint32_t source)
{
    return source == JP_SOURCE_LIBRARY || source == JP_SOURCE_VTUNE;
}

/* What one source says of a block. */
struct jp_telling {
    uint64_t time;     /* the block had arrived by then */
    uint64_t earliest; /* and not before then */
    uint64_t end;      /* when it was removed; UINT64_MAX if it never was */
    uint64_t start, size;
    struct jp_span name;
};

/* A lesser source wins only with other code that surely came later, as when a killed runtime has
 * lost the end of its jitdump but not of its map. */
bool jp_supersedes(struct jp_telling lesser, struct jp_telling better);

/* Whether `process` shares the memory of `mapping` with its parent, instead of having a copy. */
static inline bool jp_shares_with_parent(const struct jp_process *process,
                                         const struct jp_mapping *mapping)
{
    return process->parent && mapping && mapping->flags & JP_MAP_SHARED &&
           mapping->creator != process;
}

/* The process whose code a CODE, MOVE or REMOVE event changes, or NULL. Code in shared memory is
 * the whole family's, and goes by its eldest. */
const struct jp_process *jp_holder_of(const struct jp_processes *processes,
                                      const struct jp_event *event);

#endif
