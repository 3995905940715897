/* The native function at each site: from a finished recording itself, or from the binaries. */
#ifndef JP_PROFILE_NATIVE_NAMES_H
#define JP_PROFILE_NATIVE_NAMES_H

#include "profile/load.h"
#include "profile/trace.h"

struct jp_native_names;

struct jp_native_names *jp_native_names_new(struct jp_profile *profile);

/* Takes a MAP or a SYMBOL from the input. */
void jp_native_names_add(struct jp_native_names *names, const struct jp_event *event);

/* Reads the binaries that the sites lie in, as far as the input and the options call for it. Fails
 * only if a file of host symbols that the user named is unusable. */
int jp_native_names_complete(struct jp_native_names *names, const struct jp_trace *trace,
                             bool is_named, const struct jp_load_options *options,
                             struct jp_error *error);

/* The function's block, which the caller may hand to the profile by giving it a function; or NULL.
 */
struct jp_block *jp_native_names_find(const struct jp_native_names *names,
                                      const struct jp_site *site);

/* Emits a SYMBOL, without details, for each function. */
void jp_native_names_emit(const struct jp_native_names *names, struct jp_sink *sink);

void jp_native_names_free(struct jp_native_names *names);

/* Whether a mapping can hold native functions, as opposed to generated code. */
bool jp_is_file_mapping(const struct jp_mapping *mapping);

#endif
