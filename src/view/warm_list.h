/* `jitprof warm show`. */
#ifndef JP_VIEW_WARM_LIST_H
#define JP_VIEW_WARM_LIST_H

#include "view/grid.h"
#include "warmstart/entries.h"

/* Text has a summary and the `top` best entries; JSON and CSV have every entry. */
void jp_warm_list(const struct jp_warm_profile *profile, enum jp_format format, size_t top,
                  FILE *out);

#endif
