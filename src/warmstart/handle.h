/* The state behind the public calls.
 *
 * What earlier runs left (`remembered`) is only ever offered. What this run sees goes to `notes`,
 * and a save adds those to whatever is on disk by then. Locks nest in this order: `saving`,
 * `mutex`, lanes. */
#ifndef JP_WARMSTART_HANDLE_H
#define JP_WARMSTART_HANDLE_H

#include "warmstart/files.h"
#include "warmstart/journal.h"
#include "warmstart/modules.h"
#include "warmstart/notes.h"
#include "warmstart/queue.h"
#include "warmstart/timer.h"

/* Holds one offer at a time, from jitprof_warm_next to jitprof_warm_done. */
struct jp_warm_desk {
    struct jp_warm_entry entry; /* with its offset in a named module */
    uint32_t rank, load;
    uint32_t slot;   /* 0 if the journal has failed */
    uint64_t ticket; /* 0 unless an offer is open */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the lanes are aligned on purpose */
struct jitprof_warm {
    struct jp_warm_notes notes;
    struct jp_warm_modules modules; /* changed with `mutex` and all lanes; either allows reading */
    atomic_bool stopped;
    atomic_bool wants_timer;
    atomic_bool must_save; /* even if the notes have not changed */

    /* Constant. */
    pid_t owner;
    struct jitprof_warm_options options;
    struct jp_warm_files files;
    struct jp_buffer load_message;

    pthread_mutex_t mutex;
    struct jp_warm_load load;
    struct jp_warm_profile remembered; /* as far as it is unpacked; its names give modules ids */
    struct jp_warm_queue queue;
    struct jp_warm_journal journal; /* its crashes change with `saving` held too */
    JP_ARRAY(struct jp_warm_desk) desks;
    uint64_t budget;
    struct jitprof_warm_stats stats;
    bool journal_failed;

    pthread_mutex_t saving;
    uint64_t saved_changes;
    bool aged;    /* the file has counted this run */
    bool cleared; /* the next save starts from nothing */

    struct jp_warm_timer timer;
};

/* Passes a failure to the host's log, and returns its status. */
static inline int jp_warm_log(const struct jitprof_warm *warm, const struct jp_error *error)
{
    if (warm->options.log)
        warm->options.log(warm->options.log_context, error->status, error->message);
    return error->status;
}

/* Starts the background thread, unless it runs or is not wanted. */
int jp_warm_start_timer(struct jitprof_warm *warm);

static inline void jp_warm_expect_save(struct jitprof_warm *warm)
{
    if (JP_UNLIKELY(atomic_load_explicit(&warm->wants_timer, memory_order_relaxed)))
        jp_warm_start_timer(warm);
}

#endif
