/* The bytes of a warm-start file, as docs/warm-start.md lays them out. Entries are stored best
 * first, in blocks that start small, so that the first can be offered before the rest is unpacked.
 */
#ifndef JP_WARMSTART_FORMAT_H
#define JP_WARMSTART_FORMAT_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "warmstart/entries.h"

#define JP_WARM_FORMAT_VERSION 1
#define JP_WARM_FILE_LIMIT (1024 * JP_MIB)

/* Appends the file for a ranked profile to an empty buffer, which fails when out of memory. */
void jp_warm_encode(const struct jp_warm_profile *profile, struct jp_buffer *file);

/* Checks the version, size and checksums. Returns 0, JITPROF_EFORMAT, JITPROF_ENEWER or, for an
 * empty file, JITPROF_ENOENT. */
int jp_warm_verify(struct jp_span file, const char *path, struct jp_error *error);

/* Verifies a file, and adds all of it to the profile. */
int jp_warm_decode(struct jp_span file, const char *path, struct jp_warm_profile *profile,
                   struct jp_error *error);

/* Start from {0}. It borrows the file's bytes and path. */
struct jp_warm_reader {
    const char *path;
    struct jp_cursor cursor;
    uint64_t count, left;       /* entries */
    JP_ARRAY(uint32_t) modules; /* the profile's id for each of the file's */
    struct jp_buffer columns;
};

/* Starts on a verified file, and adds its modules to the profile. */
int jp_warm_read_start(struct jp_warm_reader *reader, struct jp_span file, const char *path,
                       struct jp_warm_profile *profile, struct jp_error *error);

/* Appends the next block's entries to the same profile. After a failure no entries are left. */
int jp_warm_read_block(struct jp_warm_reader *reader, struct jp_warm_profile *profile,
                       struct jp_error *error);

void jp_warm_reader_free(struct jp_warm_reader *reader);

#endif
