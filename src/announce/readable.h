/* Asks the kernel whether code can be read, so that copying it does not fault in the host. */
#ifndef JP_ANNOUNCE_READABLE_H
#define JP_ANNOUNCE_READABLE_H

#include "base/util.h"

/* One system call per page. Only a range's first page is ever taken on trust: in a burst of calls,
 * if it was readable within the last millisecond and the range follows another there. `size` is not
 * 0. */
bool jp_readable(const void *start, size_t size, uint64_t now);

#endif
