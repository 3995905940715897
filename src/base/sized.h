/* Public structs start with their size, so that a caller and the library may be of different
 * versions. Fields that the caller lacks are zero; fields that the library lacks must be. */
#ifndef JP_BASE_SIZED_H
#define JP_BASE_SIZED_H

#include "base/util.h"

#include <jitprof/common.h>

/* Copies the caller's struct to `ours`, which has `our_size` bytes. NULL gives all defaults.
 * Returns 0, JITPROF_EINVAL for an impossible size, or JITPROF_ENOTSUP for an unknown field. */
int jp_sized_read(void *ours, size_t our_size, const void *theirs);

/* Fills in the caller's struct as far as its size says. Returns 0 or JITPROF_EINVAL. */
int jp_sized_write(void *theirs, const void *ours, size_t our_size);

#endif
