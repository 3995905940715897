/* The lines of a listing as text, and which of them are worth showing. */
#ifndef JP_VIEW_ANNOTATION_LINES_H
#define JP_VIEW_ANNOTATION_LINES_H

#include "profile/annotation.h"

struct jp_listing_line {
    const struct jp_step *step;
    bool starts_step;
    const struct jp_listed *host; /* NULL for a guest instruction without host code */
    bool shown;
};

struct jp_listing_lines {
    const struct jp_listing *listing;
    size_t counters;
    JP_ARRAY(struct jp_listing_line) list; /* the caller's to free */
};

/* Every line starts as shown. */
void jp_listing_lines_make(struct jp_listing_lines *lines, const struct jp_listing *listing,
                           size_t counters);

/* Hides the cold parts of a long listing and, if it has hot code of the guest function `function`,
 * all other code. */
void jp_listing_lines_fold(struct jp_listing_lines *lines, struct jp_span function);

#endif
