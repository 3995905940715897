/* A comparison of two profiles as text, JSON or CSV. */
#ifndef JP_VIEW_DIFF_VIEW_H
#define JP_VIEW_DIFF_VIEW_H

#include "profile/diff.h"
#include "view/json.h"

/* At most `limit` rows, and of those within the noise only the first few. 0 prints every row. */
void jp_diff_print_text(const struct jp_diff *diff, size_t limit, FILE *out);

void jp_diff_print_csv(const struct jp_diff *diff, FILE *out);
json_t *jp_diff_json(const struct jp_diff *diff);

#endif
