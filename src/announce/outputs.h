/* Turns outputs on and off, and hands events to all that are on. One that fails is reported and
 * turned off alone. */
#ifndef JP_ANNOUNCE_OUTPUTS_H
#define JP_ANNOUNCE_OUTPUTS_H

#include "announce/output.h"

/* Sets of outputs hold enum jitprof_output, and these. */
enum {
    JP_HANDOVER = 64,  /* the recording that `jitprof record` follows */
    JP_LISTENER = 128, /* the tap's */
    JP_PUBLIC_OUTPUTS = 63,
    JP_ALL_OUTPUTS = 255,
    JP_RECORDINGS = JITPROF_RECORD | JP_HANDOVER,
    JP_WANT_BYTES = JP_RECORDINGS | JITPROF_JITDUMP,
    JP_WANT_TIMES = JP_WANT_BYTES | JP_LISTENER,
};

/* Each output that was off receives all that is live. */
void jp_outputs_start(uint32_t set);

/* Once none is left, all that was remembered is freed. */
void jp_outputs_stop(uint32_t set);

/* `one` has a single bit. */
struct jp_output *jp_output_of(uint32_t one);

void jp_outputs_accept(uint32_t set, const struct jp_event *event, uint64_t serial);
void jp_outputs_retire(uint32_t set, uint64_t start, uint64_t serial);
void jp_outputs_flush(uint32_t set);

/* Those that take events of this type. */
uint32_t jp_outputs_taking(enum jp_event_type type);

/* Stamps an event with the present, and hands it to every output. */
void jp_outputs_tell(struct jp_event *event);

/* Fills in the code's bytes from `view` if an output in `set` needs them. False if they cannot be
 * read. */
bool jp_outputs_fetch_bytes(uint32_t set, struct jp_event *event, const void *view);

void jp_outputs_after_fork(void);
void jp_outputs_finish(void);

#endif
