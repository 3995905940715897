/* A save adds this run's notes to the profile that is on disk at that moment. Adding the same notes
 * again changes nothing, so neither a repeated save nor another process's can lose or double any.
 */
#include "warmstart/handle.h"

#include "warmstart/commit.h"

#include <unistd.h>

/* Gives a profile without modules the handle's, under the same ids. */
static bool copy_module_names(struct jitprof_warm *warm, struct jp_warm_profile *profile)
{
    bool good = true;
    pthread_mutex_lock(&warm->mutex);
    for (uint32_t id = 0; good && id < warm->remembered.bases.count; id++) {
        struct jp_span name = jp_strings_get(&warm->remembered.names, id);
        good = jp_warm_intern_module(profile, name, 0) != JP_NONE;
    }
    pthread_mutex_unlock(&warm->mutex);
    return good;
}

/* Applies what this run knows of the modules with ids below `known`: their bases, and with those
 * the offsets of absolute entries. Returns whether any of these are left. */
static bool place_entries(struct jitprof_warm *warm, struct jp_warm_profile *profile, size_t known)
{
    bool absolute = false, left = false;
    JP_EACH (entry, &profile->entries)
        absolute |= entry->flags & JP_WARM_ABSOLUTE;
    pthread_mutex_lock(&warm->mutex);
    for (uint32_t id = 0; id < known; id++) {
        const struct jp_warm_module *module = jp_warm_module_of(&warm->modules, id);
        if (module)
            profile->bases.items[id] = module->declared.base;
    }
    for (size_t i = 0; absolute && i < profile->entries.count; i++) {
        struct jp_warm_entry *entry = &profile->entries.items[i], anchored = *entry;
        if (!(entry->flags & JP_WARM_ABSOLUTE))
            continue;
        if (jp_warm_anchor(&warm->modules, &anchored) && anchored.module < known)
            *entry = anchored;
        else
            left = true;
    }
    pthread_mutex_unlock(&warm->mutex);
    return left;
}

static void mark_crashes(struct jp_warm_journal *journal, struct jp_warm_profile *profile)
{
    if (!journal->crashes.count)
        return;
    JP_EACH (entry, &profile->entries) {
        struct jp_span name = jp_strings_get(&profile->names, entry->module);
        struct jp_warm_crash *crash =
            jp_warm_journal_find(journal, jp_warm_place_id(name, entry->offset, entry->mode));
        if (crash) {
            entry->mark = (uint8_t)JP_MAX(entry->mark, crash->slot.mark);
            crash->applied = true;
        }
    }
}

/* A crash that matched no entry may belong to an absolute one whose module this run lacks. */
static void forget_crashes(struct jitprof_warm *warm, bool absolute_left)
{
    pthread_mutex_lock(&warm->mutex);
    JP_EACH (crash, &warm->journal.crashes)
        if (!absolute_left || jp_warm_journal_find(&warm->journal, crash->slot.place)->applied)
            jp_warm_journal_forget(&warm->journal, crash);
    pthread_mutex_unlock(&warm->mutex);
}

static void grow_older(struct jp_warm_profile *profile, size_t first)
{
    for (size_t i = first; i < profile->entries.count; i++)
        if (profile->entries.items[i].age < JP_WARM_AGE_LIMIT)
            profile->entries.items[i].age++;
}

/* Turns what this run saw into ages and marks, and drops what has expired. */
static void settle(const struct jitprof_warm_options *options, struct jp_warm_profile *profile)
{
    unsigned use = JP_WARM_NOTED | (options->flags & JITPROF_WARM_NOTES_USE ? 0 : JP_WARM_WARMED);
    size_t kept = 0;
    JP_EACH (entry, &profile->entries) {
        if (entry->flags & use)
            entry->age = 0;
        if (entry->mark == JP_WARM_SUSPECT && entry->flags & JP_WARM_NOTED)
            entry->mark = JP_WARM_PROBATION;
        else if (entry->mark == JP_WARM_PROBATION && entry->flags & JP_WARM_WARMED)
            entry->mark = JP_WARM_CLEAN;
        if (entry->age < options->max_age || options->max_age == JP_WARM_AGE_LIMIT)
            profile->entries.items[kept++] = *entry;
    }
    profile->entries.count = kept;
}

/* `profile` holds this run's notes, and gains the old entries. */
static int merge_and_commit(struct jitprof_warm *warm, struct jp_warm_commit *commit,
                            struct jp_warm_profile *profile, struct jp_error *error)
{
    size_t noted = profile->entries.count, known = profile->bases.count;
    struct jp_warm_load old = {0};
    jp_warm_load(&old, &warm->files, JP_WARM_WHOLLY, profile);
    if (warm->cleared) {
        profile->entries.count = noted;
        profile->ryujinx_version = 0;
    }
    if (!warm->aged)
        grow_older(profile, noted);
    bool absolute_left = place_entries(warm, profile, known);
    mark_crashes(&warm->journal, profile);
    int status = 0;
    if (profile->entries.count > noted && !jp_warm_combine(profile, false))
        status = jp_fail_memory(error);
    if (!status) {
        settle(&warm->options, profile);
        status = jp_warm_commit(commit, &old, profile, error);
    }
    if (!status)
        forget_crashes(warm, absolute_left);
    jp_warm_load_free(&old);
    return status;
}

static int save(struct jitprof_warm *warm, struct jp_error *error)
{
    struct jp_warm_commit commit = {0};
    struct jp_warm_profile profile = {0};
    /* In this order, every note's module has its name. */
    int status = jp_warm_notes_collect(&warm->notes, &profile) && copy_module_names(warm, &profile)
                     ? jp_warm_commit_begin(&commit, &warm->files, true, error)
                     : jp_fail_memory(error);
    if (!status)
        status = merge_and_commit(warm, &commit, &profile, error);
    jp_warm_commit_end(&commit);
    jp_warm_profile_free(&profile);
    if (!status || commit.replaced) {
        warm->aged = true;
        warm->cleared = false;
    }
    pthread_mutex_lock(&warm->mutex);
    warm->stats.saves += !status && commit.replaced;
    warm->stats.failed_saves += status != 0;
    pthread_mutex_unlock(&warm->mutex);
    return status;
}

int jitprof_warm_save(struct jitprof_warm *warm)
{
    if (!warm)
        return 0;
    if (getpid() != warm->owner)
        return JITPROF_ESTATE;
    struct jp_error error;
    pthread_mutex_lock(&warm->saving);
    uint64_t changes = jp_warm_notes_changes(&warm->notes);
    bool wanted = atomic_exchange(&warm->must_save, false) || changes != warm->saved_changes;
    int status = wanted ? save(warm, &error) : 0;
    warm->saved_changes = changes;
    if (status)
        warm->must_save = true;
    pthread_mutex_unlock(&warm->saving);
    if (status) {
        jp_error_set(&error, status, "cannot save the warm-start profile: %s", error.message);
        jp_warm_log(warm, &error);
    }
    return status;
}
