/* A signal of our own, and a timer on the CPU clock of each sampled thread that sends it. */
#ifndef JP_SAMPLE_TIMERS_H
#define JP_SAMPLE_TIMERS_H

#include "base/error.h"

/* Installs jp_signal_handler for a signal that the host does not use. Returns its number, or 0. */
int jp_signal_claim(void);

/* Whether that would be one which does not kill a host that resets its action. */
bool jp_harmless_signal_is_free(void);

/* Whether the host has left the handler in place. */
bool jp_signal_is_ours(int number);

/* Puts back the earlier action, unless the host has taken over, and discards pending signals. */
void jp_signal_release(int number);

struct jp_timer {
    int id;        /* the kernel's; negative if there is none */
    uint64_t left; /* until the next signal, while the timer does not run */
};

/* Makes a timer that does not run yet. False with errno set; EINVAL if the thread has ended. */
bool jp_timer_create(struct jp_timer *timer, uint32_t tid, int signal, uint64_t period);

/* Runs the timer with this period; 0 holds it. */
void jp_timer_run(struct jp_timer *timer, uint64_t period);
void jp_timer_delete(struct jp_timer *timer);

/* The CPU time of a thread of this process; 0 if it has ended. */
uint64_t jp_thread_cpu_time(uint32_t tid);

#endif
