/* The guest function and source line at a guest address. Symbol files that the user names come
 * first, then those that the program named, then the symbols that it gave one by one. Within each
 * of those, an address has the name that it was given last before the time, or else first. */
#ifndef JP_PROFILE_GUEST_NAMES_H
#define JP_PROFILE_GUEST_NAMES_H

#include "profile/period.h"
#include "profile/profile.h"
#include "symbols/guest_symbols.h"

/* Whose guest address it is, and when. */
struct jp_guest_scope {
    uint32_t run, pid;
    struct jp_span module;
    uint64_t time;           /* on the clock of the run's events */
    struct jp_period *holds; /* optional: each look-up narrows it to when the answer is the same */
};

static inline struct jp_guest_scope jp_block_scope(const struct jp_profile *profile,
                                                   const struct jp_block *block)
{
    return (struct jp_guest_scope){
        block->run, block->pid,
        jp_profile_text(profile, profile->functions.items[block->function].module),
        block->sampled_at, NULL};
}

/* Adds a file for all runs; with an empty `module`, for all modules. */
int jp_guest_names_add_file(struct jp_profile *profile, const char *path, struct jp_span module,
                            struct jp_guest_placement placement, struct jp_error *error);

/* Takes a GUEST_SYMBOL or GUEST_FILE of the last run. */
void jp_guest_names_add(struct jp_profile *profile, const struct jp_event *event);

/* The function's name, which is NULL if there is none; and its line, which is 0 if there is none.
 * The text lives as long as the profile. */
const char *jp_guest_name(const struct jp_profile *profile, struct jp_guest_scope scope,
                          uint64_t address, struct jp_line *line);

/* The guest function called `symbol` or, if that is NULL, named after the address. */
uint32_t jp_guest_function(struct jp_profile *profile, struct jp_guest_scope scope,
                           const char *symbol, uint64_t address);

/* Emits a GUEST_SYMBOL for each function that jp_guest_name has given. */
void jp_guest_names_emit(const struct jp_profile *profile, struct jp_sink *sink);

/* Adds a note for each file that fits the samples badly. Call it after the last run. */
void jp_guest_names_advise(struct jp_profile *profile);

void jp_guest_names_free(struct jp_guest_names *names);

#endif
