/* Which row of the old profile is which of the new one. */
#ifndef JP_PROFILE_DIFF_PAIRS_H
#define JP_PROFILE_DIFF_PAIRS_H

#include "profile/diff.h"

/* Merges rows that each have the samples of one side. Names that it makes join `names`. */
void jp_diff_pair_rows(struct jp_diff *diff, struct jp_profile *names);

/* Of two struct jp_diff_row: by name, tier and module. */
int jp_diff_row_order(const void *left, const void *right);

#endif
