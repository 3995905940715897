/* `jitprof histogram`: a table of addresses by events. */
#ifndef JP_VIEW_HISTOGRAM_VIEW_H
#define JP_VIEW_HISTOGRAM_VIEW_H

#include "profile/addresses.h"

#include <jansson.h>
#include <stdio.h>

/* Text shows the `top` rows that have the largest share of any event; the others have all, with
 * counts of samples. */
void jp_histogram_text(const struct jp_profile *profile, const struct jp_address_rows *rows,
                       size_t top, FILE *out);
void jp_histogram_csv(const struct jp_profile *profile, const struct jp_address_rows *rows,
                      FILE *out);
json_t *jp_histogram_json(const struct jp_profile *profile, const struct jp_address_rows *rows);

#endif
