/* The signal engine's handler, and the slots that it copies samples into. The handler may interrupt
 * anything: the allocator, another handler on a small stack, or generated code that has replaced
 * the thread pointer. So it calls no function, touches no thread-local variable, and cannot fault.
 */
#ifndef JP_SAMPLE_SIGNAL_HANDLER_H
#define JP_SAMPLE_SIGNAL_HANDLER_H

#include "base/pages.h"
#include "walk/snapshot.h"

#include <signal.h>

/* The kernel gives no chain of frame pointers here, so the copy is larger than a ring's. */
#define JP_SLOT_STACK_SIZE (64 * JP_KIB)

enum jp_slot_state {
    JP_SLOT_FREE,
    JP_SLOT_FILLING,
    JP_SLOT_FULL,
};

struct jp_slot {
    uint32_t state; /* enum jp_slot_state; atomic */
    uint32_t tid;
    uint64_t time, overruns;
    struct jp_snapshot snapshot; /* the collector sets where its stack is */
    struct iovec pages[JP_PAGE_LIST_LIMIT];
};

struct jp_slots {
    struct jp_slot *items;
    char *stacks; /* JP_SLOT_STACK_SIZE bytes for each slot */
    uint32_t count;
    uint32_t stack_size; /* how much to copy */
    uint64_t lost;       /* atomic; periods for which no slot was free */
};

/* Has the handler put samples in `to` from now on, if it has put them in `from` so far. NULL is
 * nowhere. */
bool jp_signal_handler_switch(struct jp_slots *from, struct jp_slots *to);

/* Whether a handler may still be at the slots that were in use before. */
bool jp_signal_handler_is_running(void);

/* For a forked child, in which the threads that were in the handler are gone. */
void jp_signal_handler_reset(void);

/* The timer's sival_int is the id of its thread. */
void jp_signal_handler(int number, siginfo_t *info, void *context);

#endif
