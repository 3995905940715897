/* A process that does nothing but stay in our process group. A signal that it gets too went to the
 * whole group, so the command has had it already; nothing else tells that from one sent to us. */
#ifndef JP_RECORDER_WITNESS_H
#define JP_RECORDER_WITNESS_H

#include <stdbool.h>

struct jp_witness {
    int pid; /* 0 or less if there is none */
    int channel;
};

/* The signals in question must be blocked. If it cannot start, it sees nothing. */
void jp_witness_start(struct jp_witness *witness);

/* Whether it has had the signal since it was last asked. */
bool jp_witness_saw(const struct jp_witness *witness, int number);

void jp_witness_end(struct jp_witness *witness);

#endif
