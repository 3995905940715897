/* A profile's tables, packed so that the page can read a million samples in a moment. */
#ifndef JP_VIEW_HTML_TABLES_H
#define JP_VIEW_HTML_TABLES_H

#include "base/buffer.h"
#include "profile/profile.h"

#include <jansson.h>

/* Sets "kinds", "strings", and "tables": a list of [name, number of rows, [column...]]. Each
 * table's columns are put in `out`. A value is the zigzag varint of its difference from the one
 * above it. Times are in microseconds, and JP_NONE is -1. `first_copy` is the annotator's. */
void jp_html_tables(json_t *document, struct jp_profile *profile, const uint32_t *first_copy,
                    struct jp_buffer *out);

#endif
