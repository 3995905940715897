/* The warm-up: offering remembered entries, and hearing what became of them. */
#include "warmstart/handle.h"

#include "base/sized.h"

enum {
    DESK_LIMIT = 1024
};

/* The warm-up goes on without the journal; only a crash would not be remembered. */
static void report_journal(struct jitprof_warm *warm, struct jp_error *error)
{
    if (warm->journal_failed)
        return;
    warm->journal_failed = true;
    jp_error_set(error, error->status, "%s; a crash in the warm-up may repeat", error->message);
    jp_warm_log(warm, error);
}

static void write_slot(struct jitprof_warm *warm, struct jp_warm_desk *desk, uint64_t place,
                       enum jp_warm_mark mark)
{
    if (!desk->slot || jp_warm_journal_write(&warm->journal, desk->slot, place, mark))
        return;
    struct jp_error error;
    jp_error_set_errno(&error, errno, "cannot write %s", warm->journal.path);
    report_journal(warm, &error);
}

static enum jp_warm_mark mark_for_crash(const struct jp_warm_entry *entry)
{
    return entry->mark == JP_WARM_PROBATION ? JP_WARM_BARRED : JP_WARM_SUSPECT;
}

static uint64_t place_of(const struct jitprof_warm *warm, const struct jp_warm_entry *entry)
{
    struct jp_span name = jp_strings_get(&warm->remembered.names, entry->module);
    return jp_warm_place_id(name, entry->offset, entry->mode);
}

static int record(struct jitprof_warm *warm, const struct jp_warm_desk *desk, uint8_t flags,
                  enum jp_warm_mark mark)
{
    struct jp_warm_entry seen = desk->entry;
    seen.heat = 0;
    seen.flags = flags;
    seen.mark = (uint8_t)mark;
    struct jp_warm_lane *lane = jp_warm_hold_lane(&warm->notes);
    int status = jp_warm_notes_add(&warm->notes, lane, &seen, desk->load);
    jp_warm_release_lane(lane);
    /* The host's code cache is what matters; a full lane costs some statistics at most. */
    return status == JITPROF_ELIMIT ? 0 : status;
}

static bool is_checked(const struct jp_warm_module *module, const struct jp_warm_entry *entry)
{
    return entry->size && jp_warm_has_code(module);
}

static bool code_matches(const struct jp_warm_module *module, const struct jp_warm_entry *entry)
{
    uint64_t size = module->declared.size;
    if (entry->offset >= size || entry->size > size - entry->offset)
        return false;
    uint32_t hash;
    return !is_checked(module, entry) ||
           (jp_warm_hash_code(module, entry->offset, entry->size, &hash) && hash == entry->hash);
}

static bool has_crashed(const struct jitprof_warm *warm, const struct jp_warm_entry *entry)
{
    return jp_warm_is_skipped(entry->mark) ||
           (warm->journal.crashes.count &&
            jp_warm_journal_find(&warm->journal, place_of(warm, entry)));
}

/* Whether to offer the desk's entry. If not, counts the reason. */
static bool examine(struct jitprof_warm *warm, struct jp_warm_desk *desk)
{
    struct jp_warm_entry *entry = &desk->entry;
    bool placed = !(entry->flags & JP_WARM_ABSOLUTE) || jp_warm_anchor(&warm->modules, entry);
    const struct jp_warm_module *module = jp_warm_module_of(&warm->modules, entry->module);
    if (!module || !module->present)
        return false;
    desk->load = module->load;
    if (!placed || !code_matches(module, entry)) {
        warm->stats.rejected++;
    } else if (has_crashed(warm, entry)) {
        warm->stats.crashed++;
    } else if (jp_warm_notes_tier(&warm->notes, entry, module->load) >= entry->tier) {
        warm->stats.present++;
        /* If an entry without a hash got there first, the next save joins it to this one. */
        if (is_checked(module, entry))
            record(warm, desk, JP_WARM_MATCHED, JP_WARM_CLEAN);
    } else {
        return true;
    }
    return false;
}

static int take(struct jitprof_warm *warm, uint32_t *rank)
{
    int status = jp_warm_queue_take(&warm->queue, &warm->remembered, rank);
    if (status != JITPROF_ENOENT || !warm->load.reader.left)
        return status;
    struct jp_error error;
    if (jp_warm_read_block(&warm->load.reader, &warm->remembered, &error)) {
        warm->must_save = true; /* which replaces a malformed file */
        return jp_warm_log(warm, &error);
    }
    if (!warm->load.reader.left)
        jp_warm_load_free(&warm->load);
    return jp_warm_queue_take(&warm->queue, &warm->remembered, rank);
}

/* Fills in the desk's entry, rank and load. */
static int find_best(struct jitprof_warm *warm, struct jp_warm_desk *desk)
{
    for (;;) {
        int status = take(warm, &desk->rank);
        if (status)
            return status;
        desk->entry = warm->remembered.entries.items[desk->rank];
        if (examine(warm, desk))
            return 0;
    }
}

static int find_free_desk(struct jitprof_warm *warm, size_t *number)
{
    for (*number = 0; *number < warm->desks.count; ++*number)
        if (!warm->desks.items[*number].ticket)
            return 0;
    if (*number == DESK_LIMIT)
        return JITPROF_ELIMIT;
    return JP_TRY_PUSH(&warm->desks, (struct jp_warm_desk){0}) ? 0 : JITPROF_ENOMEM;
}

static struct jitprof_warm_offer hand_out(struct jitprof_warm *warm, size_t number)
{
    struct jp_warm_desk *desk = &warm->desks.items[number];
    const struct jp_warm_entry *entry = &desk->entry;
    const struct jp_warm_module *module = &warm->modules.by_id.items[entry->module];
    struct jp_error error;
    if (!desk->slot && !warm->journal_failed &&
        jp_warm_journal_claim(&warm->journal, &desk->slot, &error))
        report_journal(warm, &error);
    write_slot(warm, desk, place_of(warm, entry), mark_for_crash(entry));
    warm->budget--;
    warm->stats.unchecked += !is_checked(module, entry);
    desk->ticket = ++warm->stats.offered * DESK_LIMIT + number;
    return (struct jitprof_warm_offer){
        .module = jp_strings_get(&warm->remembered.names, entry->module).data,
        .address = module->declared.base + entry->offset,
        .mode = entry->mode,
        .tier = entry->tier,
        .size = entry->size,
        .heat = entry->heat,
        .ticket = desk->ticket};
}

/* Gives the number of a desk with the next entry on it. */
static int prepare(struct jitprof_warm *warm, size_t *number)
{
    int status = warm->budget ? find_free_desk(warm, number) : JITPROF_ENOENT;
    if (status)
        return status;
    struct jp_warm_desk *desk = &warm->desks.items[*number];
    if ((status = find_best(warm, desk)))
        return status;
    /* From here on, another entry for the same place finds it taken. */
    if ((status = record(warm, desk, 0, JP_WARM_CLEAN)))
        jp_warm_queue_put_back(&warm->queue, desk->rank);
    return status;
}

static bool has_ticket(const struct jitprof_warm_offer *offer)
{
    return offer &&
           offer->struct_size >= offsetof(struct jitprof_warm_offer, ticket) + sizeof offer->ticket;
}

int jitprof_warm_next(struct jitprof_warm *warm, struct jitprof_warm_offer *result)
{
    if (!warm)
        return JITPROF_ENOENT;
    struct jitprof_warm_offer offer = {0};
    if (!has_ticket(result) || jp_sized_write(result, &offer, sizeof offer))
        return JITPROF_EINVAL;
    size_t number;
    pthread_mutex_lock(&warm->mutex);
    int status = prepare(warm, &number);
    if (!status)
        offer = hand_out(warm, number);
    pthread_mutex_unlock(&warm->mutex);
    return status ? status : jp_sized_write(result, &offer, sizeof offer);
}

static int record_outcome(struct jitprof_warm *warm, const struct jp_warm_desk *desk,
                          enum jitprof_warm_outcome outcome)
{
    /* Clearing leaves no entries, and offers that were open then are forgotten as well. */
    if (outcome == JITPROF_WARM_DECLINED || desk->rank >= warm->remembered.entries.count)
        return 0;
    if (outcome == JITPROF_WARM_TRANSLATED)
        return record(warm, desk, JP_WARM_WARMED, JP_WARM_CLEAN);
    enum jp_warm_mark mark = mark_for_crash(&desk->entry);
    warm->remembered.entries.items[desk->rank].mark = (uint8_t)mark;
    return record(warm, desk, 0, mark);
}

int jitprof_warm_done(struct jitprof_warm *warm, const struct jitprof_warm_offer *offer,
                      enum jitprof_warm_outcome outcome)
{
    if (!warm)
        return 0;
    if (!has_ticket(offer) || !offer->ticket || (unsigned)outcome > JITPROF_WARM_FAILED)
        return JITPROF_EINVAL;
    size_t number = offer->ticket % DESK_LIMIT;
    pthread_mutex_lock(&warm->mutex);
    int status = JITPROF_EINVAL;
    if (number < warm->desks.count && warm->desks.items[number].ticket == offer->ticket) {
        struct jp_warm_desk *desk = &warm->desks.items[number];
        desk->ticket = 0;
        write_slot(warm, desk, 0, JP_WARM_CLEAN);
        status = record_outcome(warm, desk, outcome);
    }
    pthread_mutex_unlock(&warm->mutex);
    jp_warm_expect_save(warm);
    return status;
}

void jitprof_warm_budget(struct jitprof_warm *warm, uint64_t count)
{
    if (!warm)
        return;
    pthread_mutex_lock(&warm->mutex);
    warm->budget = count;
    pthread_mutex_unlock(&warm->mutex);
}
