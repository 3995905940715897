#include "warmstart/notes.h"

#include "base/clock.h"

#include <sched.h>

#define GET(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define SET(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* A save reads the atomic fields while they change. */
struct jp_warm_note {
    uint64_t offset;
    uint32_t module, mode, size, hash;
    _Atomic uint64_t first_use;
    _Atomic uint32_t heat;
    uint32_t load;
    _Atomic uint8_t tier, mark, flags;
    uint8_t tier_in_load;
};

enum {
    FIRST_CHUNK_BITS = 6,
    FIRST_INDEX_SIZE = 2048,
    INDEX_GROWTH = 4,
    CLEARS_PER_NOTE = 1024, /* slots */
    MOVES_PER_NOTE = 16,
    /* An index slot holds a note's number plus one, below the top bits of its place's hash. */
    NUMBER_MASK = 0xffffff
};

_Static_assert(JP_WARM_ENTRY_LIMIT < NUMBER_MASK, "a note's number must fit its slot");

static _Thread_local unsigned usual_lane;

/* The coarse clock costs a few nanoseconds. Within one of its ticks, each lane counts upwards. */
static uint64_t now_in_microseconds(void)
{
    return jp_clock(CLOCK_MONOTONIC_COARSE) / JP_MICROSECOND;
}

void jp_warm_notes_init(struct jp_warm_notes *notes)
{
    notes->start = now_in_microseconds();
}

static bool try_to_hold(struct jp_warm_lane *lane)
{
    return !GET(lane->held) && !atomic_exchange_explicit(&lane->held, true, memory_order_acquire);
}

/* Ends up sleeping, since yielding never lets a holder of lower priority run. */
static void back_off(unsigned attempt)
{
    struct timespec pause = jp_timespec(20 * JP_MICROSECOND);
    if (attempt < 16)
        sched_yield();
    else
        nanosleep(&pause, NULL);
}

struct jp_warm_lane *jp_warm_hold_lane(struct jp_warm_notes *notes)
{
    for (unsigned attempt = 1;; attempt++) {
        struct jp_warm_lane *lane = &notes->lanes[usual_lane];
        if (try_to_hold(lane))
            return lane;
        usual_lane = (usual_lane + 1) % JP_WARM_LANES;
        if (attempt % JP_WARM_LANES == 0)
            back_off(attempt / JP_WARM_LANES);
    }
}

static void hold(struct jp_warm_lane *lane)
{
    for (unsigned attempt = 0; !try_to_hold(lane); attempt++)
        back_off(attempt);
}

void jp_warm_hold_all_lanes(struct jp_warm_notes *notes)
{
    for (size_t i = 0; i < JP_WARM_LANES; i++)
        hold(&notes->lanes[i]);
}

void jp_warm_release_all_lanes(struct jp_warm_notes *notes)
{
    for (size_t i = 0; i < JP_WARM_LANES; i++)
        jp_warm_release_lane(&notes->lanes[i]);
}

static unsigned chunk_of(uint32_t number)
{
    return 31U - (unsigned)__builtin_clz((number >> FIRST_CHUNK_BITS) + 1);
}

static uint32_t chunk_size(unsigned chunk)
{
    return UINT32_C(1) << (FIRST_CHUNK_BITS + chunk);
}

static struct jp_warm_note *note_at(const struct jp_warm_lane *lane, uint32_t number)
{
    unsigned chunk = chunk_of(number);
    return &lane->chunks[chunk][number + chunk_size(0) - chunk_size(chunk)];
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)NUMBER_MASK;
}

/* Steps through the notes at one place. At the end, `at` is the empty slot for a new one. */
struct search {
    const struct jp_warm_entry *place;
    uint32_t tag, at;
};

static struct search search_for(const struct jp_warm_lane *lane, const struct jp_warm_entry *place)
{
    uint64_t hash = jp_warm_hash_place(place->module, place->offset, place->mode);
    return (struct search){place, tag_of(hash), (uint32_t)hash & lane->index.mask};
}

JP_ALWAYS_INLINE struct jp_warm_note *next_at_place(const struct jp_warm_lane *lane,
                                                    struct search *search)
{
    for (uint32_t slot; (slot = lane->index.slots[search->at]);) {
        search->at = (search->at + 1) & lane->index.mask;
        if ((slot & ~(uint32_t)NUMBER_MASK) != search->tag)
            continue;
        struct jp_warm_note *note = note_at(lane, (slot & NUMBER_MASK) - 1);
        if (note->offset == search->place->offset && note->module == search->place->module &&
            note->mode == search->place->mode)
            return note;
    }
    return NULL;
}

static bool allocate_index(struct jp_warm_index *index, uint32_t size)
{
    *index = (struct jp_warm_index){malloc(size * sizeof *index->slots), size - 1};
    return index->slots;
}

static void move_to_larger(struct jp_warm_lane *lane, uint32_t count)
{
    uint64_t hashes[MOVES_PER_NOTE];
    for (uint32_t i = 0; i < count; i++) {
        const struct jp_warm_note *note = note_at(lane, lane->moved + i);
        hashes[i] = jp_warm_hash_place(note->module, note->offset, note->mode);
        __builtin_prefetch(&lane->larger.slots[hashes[i] & lane->larger.mask], 1);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = (uint32_t)hashes[i] & lane->larger.mask;
        while (lane->larger.slots[at])
            at = (at + 1) & lane->larger.mask;
        lane->larger.slots[at] = tag_of(hashes[i]) | ++lane->moved;
    }
}

/* From half full on, each new note clears a piece of a larger index, or then moves a few old notes
 * to it, until it takes over. With calloc, each page would fault twice: when read, and when
 * written.
 */
static void continue_growing(struct jp_warm_lane *lane, uint32_t count)
{
    if (lane->cleared <= lane->larger.mask) {
        memset(lane->larger.slots + lane->cleared, 0, CLEARS_PER_NOTE * sizeof(uint32_t));
        lane->cleared += CLEARS_PER_NOTE;
        return;
    }
    move_to_larger(lane, JP_MIN(count - lane->moved, MOVES_PER_NOTE));
    if (lane->moved < count)
        return;
    free(lane->index.slots);
    lane->index = lane->larger;
    lane->larger.slots = NULL;
    lane->moved = lane->cleared = 0;
}

static bool make_room(struct jp_warm_lane *lane, uint32_t count)
{
    unsigned chunk = chunk_of(count);
    if (JP_UNLIKELY(!lane->chunks[chunk]) &&
        !(lane->chunks[chunk] = malloc(chunk_size(chunk) * sizeof(struct jp_warm_note))))
        return false;
    return count <= lane->index.mask / 2 || lane->larger.slots ||
           allocate_index(&lane->larger, (lane->index.mask + 1) * INDEX_GROWTH);
}

static struct jp_warm_note *append(struct jp_warm_lane *lane, const struct search *search)
{
    uint32_t count = GET(lane->count);
    if (!make_room(lane, count))
        return NULL;
    const struct jp_warm_entry *key = search->place;
    struct jp_warm_note *note = note_at(lane, count);
    *note = (struct jp_warm_note){.offset = key->offset,
                                  .module = key->module,
                                  .mode = key->mode,
                                  .size = key->size,
                                  .hash = key->hash,
                                  .first_use = JP_WARM_NEVER,
                                  .tier = 1};
    lane->index.slots[search->at] = search->tag | ++count;
    atomic_store_explicit(&lane->count, count, memory_order_release);
    if (lane->larger.slots)
        continue_growing(lane, count);
    return note;
}

static void update(const struct jp_warm_notes *notes, struct jp_warm_lane *lane,
                   struct jp_warm_note *note, const struct jp_warm_entry *seen)
{
    uint8_t tier = GET(note->tier), mark = GET(note->mark), flags = GET(note->flags);
    if (!seen->heat && seen->tier <= tier && seen->mark <= mark && !(seen->flags & ~flags))
        return;
    if (seen->flags & ~flags & JP_WARM_NOTED) {
        uint64_t now = now_in_microseconds() - notes->start;
        lane->last_use = JP_MAX(lane->last_use + 1, now);
        SET(note->first_use, lane->last_use);
    }
    SET(note->heat, jp_warm_add_heat(GET(note->heat), seen->heat));
    SET(note->tier, JP_MAX(tier, seen->tier));
    SET(note->mark, JP_MAX(mark, seen->mark));
    SET(note->flags, flags | seen->flags);
    if (seen->flags & ~JP_WARM_MATCHED || seen->mark)
        jp_warm_count(&lane->changes);
}

int jp_warm_notes_add(const struct jp_warm_notes *notes, struct jp_warm_lane *lane,
                      const struct jp_warm_entry *seen, uint32_t load)
{
    if (JP_UNLIKELY(!lane->index.slots)) {
        if (!allocate_index(&lane->index, FIRST_INDEX_SIZE))
            return JITPROF_ENOMEM;
        memset(lane->index.slots, 0, FIRST_INDEX_SIZE * sizeof *lane->index.slots);
    }
    struct search search = search_for(lane, seen);
    struct jp_warm_note *note;
    unsigned versions = 0;
    while ((note = next_at_place(lane, &search)) &&
           (note->size != seen->size || note->hash != seen->hash))
        versions++;
    if (!note && (versions >= JP_WARM_VERSION_LIMIT || GET(lane->count) >= JP_WARM_ENTRY_LIMIT))
        return JITPROF_ELIMIT;
    if (!note && !(note = append(lane, &search)))
        return JITPROF_ENOMEM;
    note->tier_in_load = note->load == load ? JP_MAX(note->tier_in_load, seen->tier) : seen->tier;
    note->load = load;
    update(notes, lane, note, seen);
    return 0;
}

unsigned jp_warm_notes_tier(struct jp_warm_notes *notes, const struct jp_warm_entry *place,
                            uint32_t load)
{
    unsigned tier = 0;
    for (struct jp_warm_lane *lane = notes->lanes; lane < notes->lanes + JP_WARM_LANES; lane++) {
        if (!GET(lane->count))
            continue;
        hold(lane);
        struct search search = search_for(lane, place);
        for (const struct jp_warm_note *note; (note = next_at_place(lane, &search));)
            if (note->load == load)
                tier = JP_MAX(tier, note->tier_in_load);
        jp_warm_release_lane(lane);
    }
    return tier;
}

uint64_t jp_warm_notes_changes(const struct jp_warm_notes *notes)
{
    uint64_t changes = 0;
    for (size_t i = 0; i < JP_WARM_LANES; i++)
        changes += atomic_load_explicit(&notes->lanes[i].changes, memory_order_acquire);
    return changes;
}

static struct jp_warm_entry entry_of(const struct jp_warm_note *note)
{
    return (struct jp_warm_entry){.offset = note->offset,
                                  .first_use = GET(note->first_use),
                                  .module = note->module,
                                  .mode = note->mode,
                                  .size = note->size,
                                  .hash = note->hash,
                                  .heat = GET(note->heat),
                                  .tier = GET(note->tier),
                                  .age = JP_WARM_AGE_LIMIT,
                                  .mark = GET(note->mark),
                                  .flags = GET(note->flags)};
}

bool jp_warm_notes_collect(const struct jp_warm_notes *notes, struct jp_warm_profile *profile)
{
    size_t used_lanes = 0, hashed = 0;
    for (size_t i = 0; i < JP_WARM_LANES; i++) {
        const struct jp_warm_lane *lane = &notes->lanes[i];
        uint32_t count = atomic_load_explicit(&lane->count, memory_order_acquire);
        if (!JP_TRY_RESERVE(&profile->entries, profile->entries.count + count))
            return false;
        used_lanes += count > 0;
        for (uint32_t number = 0; number < count; number++) {
            struct jp_warm_entry entry = entry_of(note_at(lane, number));
            if (entry.flags || entry.mark) {
                profile->entries.items[profile->entries.count++] = entry;
                hashed += entry.size != 0;
            }
        }
    }
    /* Heat adds up where one function has notes in two lanes, or with and without a hash. */
    bool may_repeat = used_lanes > 1 || (hashed && hashed < profile->entries.count);
    return !may_repeat || jp_warm_combine(profile, true);
}

void jp_warm_notes_clear(struct jp_warm_notes *notes)
{
    for (struct jp_warm_lane *lane = notes->lanes; lane < notes->lanes + JP_WARM_LANES; lane++) {
        for (size_t i = 0; i < JP_LENGTH(lane->chunks); i++) {
            free(lane->chunks[i]);
            lane->chunks[i] = NULL;
        }
        free(lane->index.slots);
        free(lane->larger.slots);
        lane->index.slots = lane->larger.slots = NULL;
        lane->moved = lane->cleared = 0;
        SET(lane->count, 0);
    }
}
