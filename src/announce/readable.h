/* Asks the kernel whether code can be read, so that copying it does not fault in the host. */
#ifndef JP_ANNOUNCE_READABLE_H
#define JP_ANNOUNCE_READABLE_H

#include "base/util.h"

/* One system call per page. A burst of calls (ration.h) takes the page in which the last range
 * ended on trust, if this range lies further on. `size` is not 0. */
bool jp_readable(const void *start, size_t size, uint64_t now);

#endif
