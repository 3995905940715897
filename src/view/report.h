/* `jitprof report`, and the summary that ends `jitprof record`. */
#ifndef JP_VIEW_REPORT_H
#define JP_VIEW_REPORT_H

#include "profile/rows.h"
#include "profile/stutter.h"
#include "profile/tree.h"
#include "view/grid.h"

#include <jansson.h>

struct jp_report_options {
    enum jp_grouping grouping;
    size_t top; /* the most rows in text; SIZE_MAX for all */
    bool as_tree;
    struct jp_tree_options tree;
};

#define JP_SLOWEST_FRAMES 5

void jp_report_text(struct jp_profile *profile, const struct jp_report_options *options, FILE *out);
void jp_report_csv(struct jp_profile *profile, const struct jp_report_options *options, FILE *out);
json_t *jp_report_json(struct jp_profile *profile, const struct jp_report_options *options);

/* How every JSON document about one profile begins: its quality, runs and events. */
json_t *jp_profile_json(const struct jp_profile *profile);

/* The top functions and the caveats that matter most. */
void jp_report_summary(struct jp_profile *profile, FILE *out);

/* Parts of the text report. */
void jp_print_title(const char *title, FILE *out);
void jp_print_heading(const struct jp_profile *profile, FILE *out);
void jp_print_overview(const struct jp_profile *profile, FILE *out);
void jp_print_code_totals(const struct jp_profile *profile, double expansion, FILE *out);
void jp_print_frames(const struct jp_profile *profile, FILE *out);

enum jp_style jp_kind_style(enum jp_kind kind);

/* What made a frame slow, in a few words; for free(). */
char *jp_frame_cause(const struct jp_profile *profile, const struct jp_guest_frame *frame);

/* The frame's process, and its input if there are several, for free(). */
char *jp_frame_origin(const struct jp_profile *profile, const struct jp_guest_frame *frame);

#endif
