/* The interactive page: one file that needs no network. Its sources are in view/page/. */
#ifndef JP_VIEW_HTML_H
#define JP_VIEW_HTML_H

#include "base/buffer.h"
#include "profile/diff.h"
#include "view/sources.h"

#define JP_HTML_BLOCKS 500

struct jp_html_options {
    size_t blocks;              /* how many of the hottest to list, as far as their size allows */
    struct jp_sources *sources; /* NULL leaves out the text of source lines */
};

/* Both append the whole page to `out`. They leave the profiles' samples as they were, and add to
 * their other tables. Load a profile with native details to list native functions too. */
void jp_html_page(struct jp_profile *profile, const struct jp_html_options *options,
                  struct jp_buffer *out);
/* `profiles` are those of the comparison, the old one first. */
void jp_html_diff_page(const struct jp_diff *diff, struct jp_profile *profiles,
                       const struct jp_html_options *options, struct jp_buffer *out);

#endif
