/* File names, in buffers of PATH_MAX bytes. Failures are explained in jp_state.error. */
#ifndef JP_ANNOUNCE_PATHS_H
#define JP_ANNOUNCE_PATHS_H

#include "base/util.h"

/* `path` may be `result` itself; "" is the working directory. */
int jp_path_absolute(char *result, const char *path);

/* A file in `directory`, which is made absolute in place: a child that has changed its working
 * directory then writes beside its parent. */
int jp_path_in(char *result, char *directory, const char *format, ...) JP_PRINTF(3, 4);

#endif
