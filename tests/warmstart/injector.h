/* Makes the Nth file call or allocation go wrong. The linker's --wrap sends those calls here. */
#ifndef JP_TESTS_WARMSTART_INJECTOR_H
#define JP_TESTS_WARMSTART_INJECTOR_H

#include <stdbool.h>

enum fault {
    NO_FAULT,
    KILL,          /* before the call */
    IO_ERROR,      /* of that call alone */
    LASTING_ERROR, /* of that call and all later ones */
    NO_MEMORY
};

/* Steps count from 0, and from now. A write is one step for each 100 bytes. */
void inject(enum fault fault, int step);

/* Ends the injection, and says whether the step was reached. */
bool was_injected(void);

/* The calls that changed the disk since `inject`, in order, such as "write fsync rename ". */
const char *changes_to_disk(void);

/* Acts like a file system that cannot exchange two files. */
extern bool without_exchange;

#endif
