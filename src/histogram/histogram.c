/* The calls of jitprof/histogram.h. */
#include "announce/state.h"
#include "announce/tap.h"
#include "base/sized.h"
#include "histogram/collection.h"
#include "histogram/names.h"
#include "sample/proc.h"

struct jitprof_histogram {
    struct jitprof_histogram_options options;
    struct jp_collection collection;
    struct jitprof_histogram *next;
};

static struct {
    /* Held for a whole call, and taken first. The collectors share `lock` with the calls. */
    pthread_mutex_t turn, lock;
    struct jitprof_histogram *sets;
    /* Of the call in progress. */
    int saved_errno, cancel;
    struct jp_error error;
} all = {.turn = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_all(void)
{
    pthread_mutex_lock(&all.turn);
    pthread_mutex_lock(&all.lock);
}

static void unlock_all(void)
{
    pthread_mutex_unlock(&all.lock);
    pthread_mutex_unlock(&all.turn);
}

static void in_child(void)
{
    for (struct jitprof_histogram *set = all.sets; set; set = set->next) {
        jp_collection_abandon(&set->collection);
        if (set->collection.only_thread)
            set->collection.only_thread = jp_own_tid();
    }
    unlock_all();
}

/* Calls take the announcer's lock under ours. So does a fork, if we register after it. */
static void prepare_for_forks(void)
{
    jp_state_init();
    pthread_atfork(lock_all, unlock_all, in_child);
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno, cancel = jp_forbid_cancel();
    pthread_once(&once, prepare_for_forks);
    lock_all();
    all.saved_errno = saved_errno;
    all.cancel = cancel;
}

static int leave(const struct jitprof_histogram_options *options, int status)
{
    if (status && options->log)
        options->log(options->log_context, status, all.error.message);
    else if (status)
        jp_tap_log(&all.error);
    int saved_errno = all.saved_errno, cancel = all.cancel;
    unlock_all();
    jp_restore_cancel(cancel);
    errno = saved_errno;
    return status;
}

static int open_set(struct jitprof_histogram **set, const struct jitprof_histogram_options *options)
{
    if (options->flags & ~(uint64_t)JITPROF_HISTOGRAM_THIS_THREAD)
        return jp_fail(&all.error, JITPROF_EINVAL, "a histogram set has no such flag");
    *set = calloc(1, sizeof **set);
    if (!*set)
        return jp_fail_memory(&all.error);
    (*set)->options = *options;
    (*set)->collection.lock = &all.lock;
    (*set)->collection.only_thread =
        options->flags & JITPROF_HISTOGRAM_THIS_THREAD ? jp_own_tid() : 0;
    (*set)->next = all.sets;
    all.sets = *set;
    return 0;
}

int jitprof_histogram_open(struct jitprof_histogram **set,
                           const struct jitprof_histogram_options *options)
{
    if (!set)
        return JITPROF_EINVAL;
    *set = NULL;
    struct jitprof_histogram_options known;
    int status = jp_sized_read(&known, sizeof known, options);
    if (status)
        return status;
    enter();
    return leave(&known, open_set(set, &known));
}

void jitprof_histogram_close(struct jitprof_histogram *set)
{
    if (!set)
        return;
    enter();
    jp_collection_end(&set->collection);
    struct jitprof_histogram **link = &all.sets;
    while (*link != set)
        link = &(*link)->next;
    *link = set->next;
    for (size_t i = 0; i < JITPROF_HISTOGRAM_EVENT_LIMIT; i++)
        jp_tally_free(set->collection.tallies[i]);
    free(set);
    leave(NULL, 0);
}

/* With NULL, a free one. JP_NONE if there is none. */
static uint32_t slot_of(const struct jitprof_histogram *set, const struct jp_counter_choice *choice)
{
    for (uint32_t i = 0; i < JITPROF_HISTOGRAM_EVENT_LIMIT; i++) {
        const struct jp_tally *tally = set->collection.tallies[i];
        if (choice ? tally && jp_same_event(&tally->choice, choice) : !tally)
            return i;
    }
    return JP_NONE;
}

static int find_slot(const struct jitprof_histogram *set, const char *name, uint32_t *slot)
{
    struct jp_counter_choice choice;
    if (!name)
        return jp_fail(&all.error, JITPROF_EINVAL, "the event's name is NULL");
    if (jp_counter_by_name(name, &choice, NULL) != 0 || (*slot = slot_of(set, &choice)) == JP_NONE)
        return jp_fail(&all.error, JITPROF_ENOENT, "the set has no event called \"%s\"", name);
    return 0;
}

static int add(struct jitprof_histogram *set, const struct jitprof_histogram_event *event)
{
    if (set->collection.is_running)
        return jp_fail(&all.error, JITPROF_ESTATE, "stop the set before you add an event");
    struct jp_tally *tally;
    int status = jp_tally_new(&tally, event, &all.error);
    if (status)
        return status;
    uint32_t slot = slot_of(set, &tally->choice);
    if (slot == JP_NONE && (slot = slot_of(set, NULL)) == JP_NONE)
        status = jp_fail(&all.error, JITPROF_ELIMIT, "a set holds at most %d events",
                         JITPROF_HISTOGRAM_EVENT_LIMIT);
    else
        status = jp_collection_put(&set->collection, slot, tally, &all.error);
    if (status)
        jp_tally_free(tally);
    return status;
}

int jitprof_histogram_add(struct jitprof_histogram *set,
                          const struct jitprof_histogram_event *event)
{
    if (!set)
        return 0;
    enter();
    return leave(&set->options, add(set, event));
}

int jitprof_histogram_remove(struct jitprof_histogram *set, const char *name)
{
    if (!set)
        return 0;
    enter();
    uint32_t slot;
    int status = find_slot(set, name, &slot);
    if (status == 0)
        jp_collection_remove(&set->collection, slot);
    return leave(&set->options, status);
}

int jitprof_histogram_start(struct jitprof_histogram *set)
{
    if (!set)
        return 0;
    enter();
    return leave(&set->options, set->collection.is_running
                                    ? jp_fail(&all.error, JITPROF_ESTATE, "the set runs already")
                                    : jp_collection_start(&set->collection, &all.error));
}

static int stop(struct jp_collection *collection)
{
    if (!collection->is_running)
        return 0;
    jp_collection_stop(collection);
    all.error = collection->trouble;
    int status = all.error.status;
    for (size_t i = 0; status == 0 && i < JITPROF_HISTOGRAM_EVENT_LIMIT; i++)
        if (collection->tallies[i])
            status = jp_tally_check_fired(collection->tallies[i], &all.error);
    return status;
}

int jitprof_histogram_stop(struct jitprof_histogram *set)
{
    if (!set)
        return 0;
    enter();
    return leave(&set->options, stop(&set->collection));
}

/* NULL after a failure, which is in all.error. */
static const struct jp_tally *current_tally(struct jitprof_histogram *set, const char *name)
{
    uint32_t slot;
    if (find_slot(set, name, &slot) != 0)
        return NULL;
    jp_collection_update(&set->collection);
    return set->collection.tallies[slot];
}

int jitprof_histogram_read(struct jitprof_histogram *set, const char *name,
                           struct jitprof_histogram_totals *totals)
{
    struct jitprof_histogram_totals ours = {0};
    if (!set)
        return jp_sized_write(totals, &ours, sizeof ours);
    enter();
    const struct jp_tally *tally = current_tally(set, name);
    if (!tally)
        return leave(&set->options, all.error.status);
    ours = jp_tally_totals(tally);
    if (jp_sized_write(totals, &ours, sizeof ours) != 0)
        return leave(&set->options,
                     jp_fail(&all.error, JITPROF_EINVAL, "the totals have a wrong struct_size"));
    all.error = set->collection.trouble;
    return leave(&set->options, set->collection.is_running ? all.error.status : 0);
}

static int visit_blocks(const struct jp_tally *tally, jitprof_histogram_visit_fn *visit,
                        void *context)
{
    if (!visit)
        return jp_fail(&all.error, JITPROF_EINVAL, "the function that visits blocks is NULL");
    if (!tally->blocks.scale)
        return jp_fail(&all.error, JITPROF_EINVAL, "%s has no block scale", tally->name);
    return jp_hit_blocks_visit(&tally->blocks, visit, context) ? 0 : jp_fail_memory(&all.error);
}

int jitprof_histogram_visit_blocks(struct jitprof_histogram *set, const char *name,
                                   jitprof_histogram_visit_fn *visit, void *context)
{
    if (!set)
        return 0;
    enter();
    const struct jp_tally *tally = current_tally(set, name);
    return leave(&set->options, tally ? visit_blocks(tally, visit, context) : all.error.status);
}

/* No thread may outlive the library's code. The buckets of a set that was left running may be gone
 * by now, so nothing more is put in them. */
__attribute__((destructor)) static void end_collectors(void)
{
    if (pthread_mutex_trylock(&all.turn) != 0)
        return;
    pthread_mutex_lock(&all.lock);
    for (struct jitprof_histogram *set = all.sets; set; set = set->next)
        set->collection.is_running = false;
    for (struct jitprof_histogram *set = all.sets; set; set = set->next)
        jp_collection_end(&set->collection);
    unlock_all();
}
