/* How each runtime is asked, through its environment, to name its code. */
#ifndef JP_RECORDER_RUNTIMES_H
#define JP_RECORDER_RUNTIMES_H

#include "base/span.h"

/* What a runtime may leave on disk. */
enum jp_output {
    JP_OUTPUT_MAP,
    JP_OUTPUT_DUMP,
    JP_OUTPUT_LITTER,
    JP_OUTPUTS
};

enum jp_joining {
    JP_JOIN_OPTIONS, /* ours go before the user's, which so take precedence */
    JP_JOIN_NONE,    /* set only if the user has not */
    JP_JOIN_FOLDERS, /* ours goes after the user's, or after the default that an empty entry means
                      */
};

struct jp_setting {
    const char *variable;
    const char *value; /* NULL: the recorder's private folder */
    enum jp_joining joining;
    const char *alias; /* optional: another variable by which the user may have set it */
    unsigned outputs;  /* a bit for each jp_output that it causes */
};

/* Lists end at their first NULL. */
struct jp_runtime {
    const char *programs[4]; /* patterns for the name of a file that its processes map */
    struct jp_setting settings[3];
    /* Patterns for words, in a command line or in the user's part of a setting, that ask for an
     * output themselves. */
    const char *user_words[JP_OUTPUTS][12];
    const char *litter;           /* a pattern for another file that it writes; # is its pid */
    const char *settings_file[2]; /* the name and contents of a file for the private folder */
    /* Its jitdump goes to the working directory, not to /tmp, so it is asked only if that can be
     * written. */
    bool uses_working_folder;
    /* For one that may ignore our request, and hosts other JITs: how each of its names starts. It
     * writes a jitdump or a map, never both. */
    const char *name_prefix;
    const char *caveat; /* what its names cannot tell */
    const char *advice; /* for when it ran, and named nothing */
};

extern const struct jp_runtime jp_runtimes[];
extern const size_t jp_runtime_count;

#endif
