/* Profiles in the formats of other tools. Each function appends a whole file to `out`. Names are
 * escaped as for a terminal, since that is where several of those tools print them. */
#ifndef JP_VIEW_EXPORT_H
#define JP_VIEW_EXPORT_H

#include "base/buffer.h"
#include "profile/occupancy.h"

/* One line for each stack of functions, with its count of the first counter's samples. */
void jp_export_folded(const struct jp_profile *profile, struct jp_buffer *out);

/* Gzipped protobuf, with every counter. Readers show the first by default. */
void jp_export_pprof(const struct jp_profile *profile, struct jp_buffer *out);

/* Gecko JSON with the first counter's samples. Fails if it would be too large for a browser. */
int jp_export_firefox(const struct jp_profile *profile, struct jp_buffer *out,
                      struct jp_error *error);

void jp_export_perfmap(const struct jp_occupancy *occupancy, struct jp_buffer *out);

#endif
