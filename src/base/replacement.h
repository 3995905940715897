/* An output file that takes its name only when it is ready, so that a failure leaves an earlier
 * file of that name as it was. A symbolic link is followed; a device or pipe is written directly.
 */
#ifndef JP_BASE_REPLACEMENT_H
#define JP_BASE_REPLACEMENT_H

#include "base/error.h"

#include <sys/types.h>

struct jp_replacement {
    int fd;           /* write here; readable too, unless it is a device or pipe */
    const char *name; /* borrowed */
    char *target;
    char *temporary; /* NULL once committed, and for a device or pipe */
};

/* `mode` is as for open(). Fails now if the commit is sure to. On failure there is nothing to
 * close. */
int jp_replacement_open(struct jp_replacement *file, const char *path, mode_t mode,
                        struct jp_error *error);

/* Gives the file its name. It stays open. */
int jp_replacement_commit(struct jp_replacement *file, struct jp_error *error);

/* Closes the file, and removes it unless it was committed. */
void jp_replacement_close(struct jp_replacement *file);

#endif
