/* Adds inputs to a profile. After a failure the profile can only be freed. */
#ifndef JP_PROFILE_LOAD_H
#define JP_PROFILE_LOAD_H

#include "import/input.h"
#include "profile/profile.h"

struct jp_load_options {
    /* Unstripped copies, debug files and link maps of stripped binaries. */
    const char *const *host_symbols;
    size_t host_symbol_count;
    const struct jp_binaries *binaries; /* optional: the files that a recorder holds open */
    bool trusts_held_only; /* no other file is taken for a binary that has no build id */
    bool is_forgiving;     /* host symbols that do not fit get a note, and are no failure */
    bool native_details;   /* read the bytes and source lines of native functions */
    /* Optional: receives the input's events as a recording that stands alone. It has every name
     * that the samples need, and the details of sampled blocks only. */
    struct jp_sink *standalone;
};

/* Add guest symbol files (profile/guest_names.h) before the first input. */
int jp_profile_add(struct jp_profile *profile, struct jp_input *input,
                   const struct jp_load_options *options, struct jp_error *error);

#endif
