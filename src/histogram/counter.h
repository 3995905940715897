/* Whether a counter can work here. */
#ifndef JP_HISTOGRAM_COUNTER_H
#define JP_HISTOGRAM_COUNTER_H

#include "sample/engine.h"

/* The kernel runs no clock faster than this, and says nothing when it slows one down. */
#define JP_CLOCK_PERIOD_LEAST 10000

/* Tries the counter on the calling thread. Fails with the cause if this machine lacks it, this user
 * may not use it, or it could never fire. */
int jp_counter_probe(const struct jp_counter_choice *choice, struct jp_error *error);

#endif
