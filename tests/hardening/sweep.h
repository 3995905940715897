/* Runs a host's whole use of a library again and again, each time in a new process, with one more
 * of its steps left to succeed before a fault. */
#ifndef JP_TESTS_HARDENING_SWEEP_H
#define JP_TESTS_HARDENING_SWEEP_H

#include "support/injector.h"
#include "support/test.h"

struct scenario {
    void (*prepare)(void); /* optional; without faults */
    /* From the first open to the last close. It passes each status to `called`. */
    void (*live)(void);
    /* Without faults. `is_silent`: no call failed and nothing was logged, so all must be there. */
    void (*inspect)(bool is_silent);
    const char *const *files; /* patterns for all that may be left in the folder; NULL ends them */
};

/* After each fault the host must live, have been told, and hold no more memory, descriptors,
 * mappings, threads, timers or signal handlers than before. The fault comes once at each step, and
 * then for good from each of up to 64 steps. Fails unless there are at least `least_steps`. */
void sweep(const struct scenario *scenario, enum fault fault, int least_steps);

/* Returns whether the call succeeded. A failure must have been logged. */
bool called(int status);
jitprof_log_fn log_fault;

/* For checks within a scenario. */
#define expect(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *expectation);

#endif
