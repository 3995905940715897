/* Every time in jitprof is in nanoseconds and, unless stated, on CLOCK_MONOTONIC. */
#ifndef JP_BASE_CLOCK_H
#define JP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define JP_MICROSECOND UINT64_C(1000)
#define JP_MILLISECOND UINT64_C(1000000)
#define JP_SECOND UINT64_C(1000000000)

static inline uint64_t jp_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * JP_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec jp_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / JP_SECOND), (long)(time % JP_SECOND)};
}

static inline double jp_seconds(uint64_t time)
{
    return (double)time / (double)JP_SECOND;
}

/* 0 if the clock cannot be read. */
static inline uint64_t jp_clock(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? jp_nanoseconds(time) : 0;
}

static inline uint64_t jp_now(void)
{
    return jp_clock(CLOCK_MONOTONIC);
}

#endif
