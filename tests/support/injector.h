/* Makes the Nth allocation or call on the system go wrong, in whichever thread makes it, and counts
 * what is held. The linker's --wrap sends the calls here, for a test that uses test_injector. */
#ifndef JP_TESTS_INJECTOR_H
#define JP_TESTS_INJECTOR_H

#include <stdbool.h>

enum fault {
    NO_FAULT,
    KILL,          /* before the call */
    IO_ERROR,      /* of that call alone: one on a file, a mapping, a thread, a timer or an event */
    LASTING_ERROR, /* of that call and all later ones */
    NO_MEMORY,     /* for that allocation alone */
    LASTING_NO_MEMORY
};

/* Steps count from 0, and from now. A write is one step for each 100 bytes. */
void inject(enum fault fault, int step);

/* Ends the injection, and says whether the step was reached. */
bool was_injected(void);

/* The function that was first made to fail since `inject`, or "". */
const char *injected_call(void);

/* The calls that this thread made to change the disk since `inject`, in order, such as
 * "write fsync rename ". */
const char *changes_to_disk(void);

/* Acts like a file system that cannot exchange two files. */
extern bool without_exchange;

/* What the program's own code has taken and not given back. Only differences mean anything. */
struct holdings {
    long allocations, mapped_pages, threads, timers;
};

struct holdings holdings(void);

#endif
