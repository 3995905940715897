/* Says in words what a profile does not know, why, and what to do about it. */
#ifndef JP_VIEW_CAVEATS_H
#define JP_VIEW_CAVEATS_H

#include "profile/quality.h"

#include <stdio.h>

struct jp_caveats {
    JP_ARRAY(char *) list; /* each a sentence or a few; they may hold users' text */
};

/* What the samples show, then the profile's own notes. */
void jp_caveats_make(struct jp_caveats *caveats, const struct jp_profile *profile,
                     const struct jp_quality *quality);
void jp_caveats_free(struct jp_caveats *caveats);

/* Prints a label such as "  -", and then the text, in lines that are indented by four. */
void jp_print_wrapped(const char *label, const char *text, FILE *out);

/* Prints the counts of unnamed, ambiguous and lost samples, and then the caveats, wrapped. */
void jp_print_caveats(const struct jp_profile *profile, FILE *out);

/* The same, with only the notes and what makes the profile unusable. */
void jp_print_main_caveats(const struct jp_profile *profile, FILE *out);

/* Why an event other than time has no sample at all, for free(); NULL if it has any. */
char *jp_describe_silence(const struct jp_profile *profile,
                          const struct jp_profile_counter *counter);

#endif
