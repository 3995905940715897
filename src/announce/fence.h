/* Keeps a descriptor at a number that the kernel gives to no other file: one beyond the process's
 * limit on descriptors. The host can still close it, but then a write merely fails. */
#ifndef JP_ANNOUNCE_FENCE_H
#define JP_ANNOUNCE_FENCE_H

#include "base/util.h"

/* Returns the number to use from now on, which is `fd` if it cannot be moved. Where the hard limit
 * leaves no room, the soft limit is left a few lower. */
int jp_fence_off(int fd);

/* The host may have raised its limit since. */
bool jp_is_fenced_off(int fd);

#endif
