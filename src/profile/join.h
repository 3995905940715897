/* Joins a sample's guest calls to its host stack, as one path of the tree. */
#ifndef JP_PROFILE_JOIN_H
#define JP_PROFILE_JOIN_H

#include "profile/trace.h"

struct jp_joiner;

/* Call it once the host stacks are resolved: the blocks tell which module a guest call is in. */
struct jp_joiner *jp_joiner_new(const struct jp_trace *trace, size_t first_block);

/* `host` is the resolved node of join->host. With `is_cut`, the innermost guest calls are missing.
 */
uint32_t jp_join(struct jp_joiner *joiner, const struct jp_join *join, uint32_t host, bool is_cut,
                 uint64_t time);

void jp_joiner_free(struct jp_joiner *joiner);

#endif
