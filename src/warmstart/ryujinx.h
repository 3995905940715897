/* Ryujinx's PTC profile (.info): absolute addresses, each with a CPU mode, whether it reached the
 * optimising tier and, in later forks, whether it is blacklisted. */
#ifndef JP_WARMSTART_RYUJINX_H
#define JP_WARMSTART_RYUJINX_H

#include "base/buffer.h"
#include "warmstart/entries.h"

/* Version 1866 had guest code this much lower. Entries hold the later addresses. */
#define JP_RYUJINX_OLD_VERSION 1866
#define JP_RYUJINX_SHIFT 0x500000

bool jp_ryujinx_is_known(uint32_t version);

/* Whether the bytes start as one of these files does. */
bool jp_ryujinx_has_magic(struct jp_span file);

/* Fills an empty profile with absolute entries in `module`, which may be empty. They are in the
 * file's order, and may repeat. An unknown version is read if it has a known layout. */
int jp_ryujinx_decode(struct jp_span file, const char *path, struct jp_span module,
                      struct jp_warm_profile *profile, struct jp_error *error);

/* The version that the profile came from, if that can be written; else the most widely read one
 * that holds all its marks. */
uint32_t jp_ryujinx_best_version(const struct jp_warm_profile *profile);

/* Entries that the file has no room for. */
struct jp_ryujinx_losses {
    size_t repeated; /* a better entry has the same address */
    size_t crashed;  /* this version has no blacklist */
};

/* Appends a file of a known version to an empty buffer, which fails when out of memory. The profile
 * is ranked, and its modules lie at its `bases`. */
struct jp_ryujinx_losses jp_ryujinx_encode(const struct jp_warm_profile *profile, uint32_t version,
                                           struct jp_buffer *file);

#endif
