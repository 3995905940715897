/* What the commands that read a profile share: their options, and loading it by them. */
#ifndef JP_CLI_ANALYSIS_H
#define JP_CLI_ANALYSIS_H

#include "cli/command.h"
#include "profile/load.h"

#define JP_DEFAULT_FILE "profile.jitprof"

/* For jp_command.shared_options: all of them; all but --guest; and only those about symbols. */
extern const struct jp_option jp_analysis_options[];
#define JP_FILTER_OPTIONS (jp_analysis_options + 1)
#define JP_SYMBOL_OPTIONS (jp_analysis_options + 5)

/* Loads the guest symbols that the options name into an empty profile, and sets the host symbols in
 * `options`, whose list lives until the program ends. */
int jp_apply_symbol_options(const struct jp_arguments *arguments, struct jp_profile *profile,
                            struct jp_load_options *options, struct jp_error *error);

/* Merges the files, or JP_DEFAULT_FILE if `count` is 0, into an empty profile, and applies the
 * filters. After a failure there is nothing to free. */
int jp_load_profile(struct jp_profile *profile, const struct jp_arguments *arguments,
                    char *const *files, size_t count, bool native_details, struct jp_error *error);

/* The FILE in a value of --guest-symbols, which may be MODULE=FILE. */
const char *jp_guest_file_path(const char *given);

#endif
