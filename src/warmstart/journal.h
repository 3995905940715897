/* Which entries are being translated right now, kept where the death of the process leaves it.
 *
 * The lock file holds slots. A process locks each slot that it uses, so a filled slot without a
 * lock is a crash. Such a slot stays filled until a save has carried its mark into the profile. */
#ifndef JP_WARMSTART_JOURNAL_H
#define JP_WARMSTART_JOURNAL_H

#include "warmstart/entries.h"
#include "warmstart/lock_file.h"

struct jp_warm_slot {
    uint64_t place; /* jp_warm_place_id */
    uint32_t mark;  /* what a crash earns it */
    uint32_t check;
};

struct jp_warm_crash {
    struct jp_warm_slot slot;
    uint32_t number; /* of the slot */
    bool applied;    /* to an entry */
};

struct jp_warm_journal {
    const char *path; /* borrowed */
    struct jp_warm_lock_file lock;
    uint32_t claimed;                       /* no slot above this number is ours */
    JP_ARRAY(struct jp_warm_crash) crashes; /* as found at the start */
};

/* The same in every run and version. */
uint64_t jp_warm_place_id(struct jp_span module, uint64_t offset, uint32_t mode);

/* Collects the crashes, if there is a file. Call jp_warm_journal_close in any case. */
int jp_warm_journal_open(struct jp_warm_journal *journal, const char *path, struct jp_error *error);
void jp_warm_journal_close(struct jp_warm_journal *journal);

/* The crash with the highest mark at that place, or NULL. */
struct jp_warm_crash *jp_warm_journal_find(const struct jp_warm_journal *journal, uint64_t place);

/* Makes a slot ours until the journal is closed, and gives its number, from 1. */
int jp_warm_journal_claim(struct jp_warm_journal *journal, uint32_t *number,
                          struct jp_error *error);

/* Fills one of our slots, or with JP_WARM_CLEAN empties it. False, with errno set, on failure. */
bool jp_warm_journal_write(const struct jp_warm_journal *journal, uint32_t number, uint64_t place,
                           enum jp_warm_mark mark);

/* Empties the crash's slot, unless another process has done so. */
void jp_warm_journal_forget(const struct jp_warm_journal *journal,
                            const struct jp_warm_crash *crash);

#endif
