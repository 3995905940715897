/* What this run has seen, apart from what earlier runs left in the file.
 *
 * A thread writes to a lane that it holds. If another thread holds that lane, it moves to the next
 * and stays there, so threads soon share nothing and never wait. Notes never move in memory, and a
 * save reads them without holding any lane. Holding all lanes keeps every writer out. */
#ifndef JP_WARMSTART_NOTES_H
#define JP_WARMSTART_NOTES_H

#include "warmstart/entries.h"

#include <stdatomic.h>

#define JP_WARM_LANES 16
#define JP_WARM_VERSION_LIMIT 16 /* of the code at one place, in one lane */

struct jp_warm_index {
    uint32_t *slots;
    uint32_t mask;
};

struct jp_warm_lane {
    _Alignas(128) atomic_bool held;
    _Atomic uint32_t count;
    _Atomic uint64_t changes, ignored;
    uint64_t last_use;
    struct jp_warm_index index;
    struct jp_warm_index larger;     /* is filled little by little, so that no note takes long */
    uint32_t cleared;                /* slots of `larger` */
    uint32_t moved;                  /* notes that are in `larger` */
    struct jp_warm_note *chunks[19]; /* each twice the size of the one before */
};

struct jp_warm_notes {
    struct jp_warm_lane lanes[JP_WARM_LANES];
    uint64_t start; /* of the run, in microseconds */
};

/* `notes` is zeroed. */
void jp_warm_notes_init(struct jp_warm_notes *notes);

struct jp_warm_lane *jp_warm_hold_lane(struct jp_warm_notes *notes);
void jp_warm_hold_all_lanes(struct jp_warm_notes *notes);
void jp_warm_release_all_lanes(struct jp_warm_notes *notes);

static inline void jp_warm_release_lane(struct jp_warm_lane *lane)
{
    atomic_store_explicit(&lane->held, false, memory_order_release);
}

/* For the counters of a lane that is held. */
static inline void jp_warm_count(_Atomic uint64_t *counter)
{
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, value + 1, memory_order_release);
}

/* Adds the key, tier, heat, mark and flags of `seen`, which is now translated at that tier in this
 * `load` of its module. Returns 0, JITPROF_ENOMEM or JITPROF_ELIMIT. */
int jp_warm_notes_add(const struct jp_warm_notes *notes, struct jp_warm_lane *lane,
                      const struct jp_warm_entry *seen, uint32_t load);

/* The highest tier at the entry's place in that load, or 0. The caller holds no lane. */
unsigned jp_warm_notes_tier(struct jp_warm_notes *notes, const struct jp_warm_entry *place,
                            uint32_t load);

/* Grows whenever there is more to save. What it counts, a later jp_warm_notes_collect sees. */
uint64_t jp_warm_notes_changes(const struct jp_warm_notes *notes);

/* Fills an empty profile with entries, whose age is not known yet. False when out of memory. */
bool jp_warm_notes_collect(const struct jp_warm_notes *notes, struct jp_warm_profile *profile);

/* Frees every note. The caller holds all lanes, and keeps jp_warm_notes_collect out. */
void jp_warm_notes_clear(struct jp_warm_notes *notes);

#endif
