/* The threads that the host has added to a sampler, with their names. Start from {0}. */
#ifndef JP_SAMPLE_ROSTER_H
#define JP_SAMPLE_ROSTER_H

#include "base/array.h"
#include "base/span.h"

struct jp_member {
    uint32_t tid;
    uint64_t birth; /* tells it from a later thread with the same id */
    char *name;     /* or NULL */
};

struct jp_roster {
    JP_ARRAY(struct jp_member) members;
};

struct jp_member *jp_roster_find(struct jp_roster *roster, uint32_t tid);

/* Adds or renames. JITPROF_ENOENT unless the thread is one of this process, or JITPROF_ENOMEM. */
int jp_roster_add(struct jp_roster *roster, uint32_t tid, const char *name);
void jp_roster_remove(struct jp_roster *roster, uint32_t tid);

/* Removes the threads that have ended. */
void jp_roster_prune(struct jp_roster *roster);

void jp_roster_free(struct jp_roster *roster);

#endif
