/* Describes the emulator and its generated code to jitprof. */
#ifndef MIPS_PROFILING_H
#define MIPS_PROFILING_H

#include "translator.h"

/* `module` is the guest's name in reports, and `path` its ELF file. */
struct jitprof *profiling_open(const char *module, const char *path);

/* For both of jitprof's libraries. */
jitprof_log_fn log_to_stderr;

void profiling_add_stubs(struct jitprof *jp, const struct stubs *stubs, const struct cache *cache);

/* Announces the translator's latest block. */
void profiling_add_block(struct jitprof *jp, const struct translator *translator,
                         const struct machine *machine);
void profiling_remove_block(struct jitprof *jp, const struct block *block);

#endif
