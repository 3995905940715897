/* Opens handles in the test's own folder, and reads back what the outputs wrote. The readers are
 * strict: anything that is not a whole, well-formed line or record fails the test. */
#ifndef JP_TESTS_ANNOUNCE_FIXTURE_H
#define JP_TESTS_ANNOUNCE_FIXTURE_H

#include "base/array.h"
#include "events/jitdump.h"
#include "support/test.h"

#include <jitprof/jitprof.h>
#include <unistd.h>

#define FILE_OUTPUTS (JITPROF_PERFMAP | JITPROF_JITDUMP | JITPROF_RECORD)

/* The lowest output in FILE_OUTPUTS above `output`, or 0. */
static inline uint32_t next_file_output(uint32_t output)
{
    return output == JITPROF_JITDUMP ? JITPROF_RECORD : 2 * output & FILE_OUTPUTS;
}

/* What the log callback has received, a line each. */
extern char logged[4096];

/* JITPROF_RECORD stands for the recording that `jitprof record` would follow, which has no sampler
 * beside it. This sets the environment to match. */
struct jitprof_options options_for(uint32_t outputs, const char *prefix);
struct jitprof *open_with(uint32_t outputs, const char *prefix);

/* Readable and writable pages, whose bytes differ from place to place. */
char *make_cache(size_t size);

const char *path_of(uint32_t output, pid_t pid);

struct sighting {
    uint64_t start, size;
    struct jp_span name, bytes; /* a perf map has no bytes */
};

struct sightings {
    struct sighting *items;
    size_t count;
};

/* The blocks in one file, in its order. */
struct sightings blocks_in(uint32_t output, const char *path);

/* Their names in this process's file, with a space after each. */
const char *names_in(uint32_t output);

struct dump_record {
    struct jp_jitdump_prefix prefix;
    struct jp_span body;
};

/* Ends with a record of size 0. */
const struct dump_record *dump_records(const char *path);

/* A recording's events as text, a line each, with host addresses counted from `base`. Sampling
 * events are left out. */
const char *trace_of(const char *path, const void *base);

/* Runs `body` in a child, which must exit with 0 or die of `signal_number`. Returns its PID. */
pid_t in_child(void (*body)(void *), void *argument, int signal_number);

#endif
