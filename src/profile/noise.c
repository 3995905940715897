#include "profile/noise.h"

#include <math.h>

/* A tail is summed until its terms fall below this part of the sum. */
#define NEGLIGIBLE 1e-9
/* Beyond this many samples, sums would be slow and the logarithms coarse. Scaling the counts down
 * errs towards calling a change noise. */
#define LARGEST_COUNT 1e10

/* How `drawn` samples split between two runs. With wholes it is hypergeometric, else binomial. */
struct split {
    double drawn;
    double chance; /* of a sample being in the second run */
    double first_whole, second_whole;
};

static double log_choose(double n, double k)
{
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

static double chance_of(const struct split *split, double second)
{
    double first = split->drawn - second;
    if (first < 0 || second < 0)
        return 0;
    if (split->first_whole == 0)
        return exp(log_choose(split->drawn, second) + second * log(split->chance) +
                   first * log1p(-split->chance));
    if (first > split->first_whole || second > split->second_whole)
        return 0;
    return exp(log_choose(split->first_whole, first) + log_choose(split->second_whole, second) -
               log_choose(split->first_whole + split->second_whole, split->drawn));
}

static double p_value(const struct split *split, double second)
{
    double step = second > split->drawn * split->chance ? 1 : -1;
    double tail = 0;
    double term = chance_of(split, second);
    while (term > tail * NEGLIGIBLE) {
        tail += term;
        second += step;
        term = chance_of(split, second);
    }
    return fmin(1, 2 * tail);
}

static double shrink_for(double count)
{
    return fmin(1, LARGEST_COUNT / count);
}

double jp_compare_rates(uint64_t first, uint64_t second, double ratio)
{
    double shrink = shrink_for((double)first + (double)second + 1);
    double in_second = round((double)second * shrink);
    struct split split = {.drawn = round((double)first * shrink) + in_second,
                          .chance = ratio / (1 + ratio)};
    return p_value(&split, in_second);
}

double jp_compare_shares(uint64_t first, uint64_t first_whole, uint64_t second,
                         uint64_t second_whole)
{
    double shrink = shrink_for((double)first_whole + (double)second_whole + 1);
    double in_second = round((double)second * shrink);
    struct split split = {.drawn = round((double)first * shrink) + in_second,
                          .first_whole = round((double)first_whole * shrink),
                          .second_whole = round((double)second_whole * shrink)};
    if (split.first_whole == 0 || split.second_whole == 0)
        return 1;
    split.chance = split.second_whole / (split.first_whole + split.second_whole);
    return p_value(&split, in_second);
}

double jp_deviations_for(double chance)
{
    double low = 0;
    double high = 40;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
    }
    return low;
}
