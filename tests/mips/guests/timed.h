/* Guests whose true profile is known, because they watch the host's CPU clock. */
#ifndef GUEST_TIMED_H
#define GUEST_TIMED_H

#include "console.h"

static uint32_t deadline;

/* Repeats the statement that follows. Any overshoot is taken from the next such loop. */
#define FOR_MILLISECONDS(count)                                                      \
    for (deadline = (deadline ? deadline : console_microseconds()) + 1000 * (count); \
         console_microseconds() < deadline;)

/* Long enough to make the cost of reading the clock vanish. */
#define SPIN()                               \
    for (int turn = 0; turn < 50000; turn++) \
    __asm__ volatile("mul $8, $8, $8" ::: "$8", "hi", "lo")

#endif
