/* The files that make up one profile, and loading it with a fallback. */
#ifndef JP_WARMSTART_FILES_H
#define JP_WARMSTART_FILES_H

#include "warmstart/format.h"

#include <jitprof/warmstart.h>

/* Absolute paths, so that the host may change its directory. */
struct jp_warm_files {
    const char *main, *backup, *lock, *folder;
    struct jp_buffer text;
};

/* If `path` is a symbolic link, the files lie beside its target. */
int jp_warm_files_init(struct jp_warm_files *files, const char *path, struct jp_error *error);
void jp_warm_files_free(struct jp_warm_files *files);

/* Replaces `bytes` with a verified file. One that is missing or empty gives JITPROF_ENOENT. */
int jp_warm_fetch(const char *path, struct jp_buffer *bytes, struct jp_error *error);

/* Start from {0}. It borrows the paths. */
struct jp_warm_load {
    enum jitprof_warm_source source;
    struct jp_error main, backup; /* why each was passed over; else the status is 0 */
    struct jp_buffer bytes;       /* of the one in use */
    struct jp_warm_reader reader;
};

enum jp_warm_extent {
    JP_WARM_LAZILY, /* the modules only; the reader has the entries */
    JP_WARM_WHOLLY
};

/* Adds the main file to `profile`, or else the backup, or nothing. */
void jp_warm_load(struct jp_warm_load *load, const struct jp_warm_files *files,
                  enum jp_warm_extent extent, struct jp_warm_profile *profile);

/* Appends one line that says which file was used, and why. */
void jp_warm_explain_load(const struct jp_warm_load *load, struct jp_buffer *text);

void jp_warm_load_free(struct jp_warm_load *load);

#endif
