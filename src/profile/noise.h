/* Whether two counts of samples differ by more than sampling alone explains. The tests are exact,
 * so they hold for a handful of samples too, and give two-sided p-values. */
#ifndef JP_PROFILE_NOISE_H
#define JP_PROFILE_NOISE_H

#include "base/util.h"

/* For two Poisson counts that, without a change, are expected in the ratio 1 to `ratio`. */
double jp_compare_rates(uint64_t first, uint64_t second, double ratio);

/* Fisher's test, for two parts of two wholes. */
double jp_compare_shares(uint64_t first, uint64_t first_whole, uint64_t second,
                         uint64_t second_whole);

/* How many standard deviations from its mean a normal variable strays with this chance. */
double jp_deviations_for(double chance);

#endif
