/* Keeps an input's marks in memory that follows its length in time, and not the number of compiles,
 * which has no bound in a cache that thrashes. Start from {0}. */
#ifndef JP_PROFILE_MARKS_H
#define JP_PROFILE_MARKS_H

#include "base/clock.h"
#include "profile/profile.h"

/* So many marks are kept one by one. Later ones of one thread, kind, reason and frame become one if
 * they start within JP_MARK_BURST. Counts and times still add up exactly. */
#define JP_SINGLE_MARKS 65536
#define JP_MARK_BURST (10 * JP_MILLISECOND)

struct jp_marks {
    size_t singles;
    bool has_compiles;
    struct jp_table frames; /* how many each pid has marked */
    struct jp_table bursts; /* the latest mark, by thread, kind and reason */
    JP_ARRAY(struct jp_compile_span) sampled;
};

/* Adds a MARK to the profile. */
void jp_marks_add(struct jp_marks *marks, struct jp_profile *profile, const struct jp_event *event,
                  uint32_t thread);

/* Give it each MARK again once the samples from `first_sample` on are in order. It remembers the
 * compiles during which a sample was taken. */
void jp_marks_revisit(struct jp_marks *marks, const struct jp_profile *profile, size_t first_sample,
                      const struct jp_event *event);

/* Sets the activity of the samples that their thread's compiles cover. */
void jp_marks_charge(struct jp_marks *marks, struct jp_profile *profile, size_t first_sample);

void jp_marks_free(struct jp_marks *marks);

#endif
