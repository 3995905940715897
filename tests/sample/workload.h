/* The parts of bin/sample_workload, a host whose true profile is known. It is built without frame
 * pointers. A scenario that finds the host harmed says how, and exits with status 1. */
#ifndef JP_TESTS_WORKLOAD_H
#define JP_TESTS_WORKLOAD_H

#include <jitprof/jitprof.h>
#include <jitprof/sampler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps a function whole, and under its own name. */
#if defined(__clang__)
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noipa))
#endif
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))

/* Defines a function that uses as many milliseconds of CPU time as its argument says. */
#define BURNER(name)                              \
    static NAMED void name(uint64_t milliseconds) \
    {                                             \
        burn(milliseconds);                       \
        KEEP_FRAME();                             \
    }

extern struct jitprof *jp;
extern struct jitprof_sampler *sampler; /* NULL unless the process samples itself by the API */

__attribute__((noreturn)) void give_up(const char *condition, const char *file, int line);
void burn(uint64_t milliseconds);

/* Runs `body` on `count` threads at once, with arguments from 0 on, and waits for them. */
void run_threads(size_t count, void (*body)(uint64_t));

void scenario_split(void), scenario_guest(void), scenario_shares(void), scenario_crowd(void),
    scenario_deep(void), scenario_waits(void), scenario_chosen(void), scenario_pauses(void),
    scenario_late(void), scenario_long(void), scenario_killed(void), scenario_forked(void),
    scenario_masked(void), scenario_paced(void);
void scenario_churn(void), scenario_fastmem(void), scenario_hostile(void), scenario_blocked(void),
    scenario_spawn(void), scenario_restarts(void), scenario_daemon(void),
    scenario_last_thread(void);
void scenario_fatal_log(void), scenario_redirects(void), scenario_resets(void);
void throw_and_catch(void);

#ifdef __cplusplus
}
#endif

#endif
