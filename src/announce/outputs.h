/* Turns outputs on and off, and hands events to all that are on. One that fails is reported and
 * turned off alone. */
#ifndef JP_ANNOUNCE_OUTPUTS_H
#define JP_ANNOUNCE_OUTPUTS_H

#include "announce/output.h"
#include "announce/readable.h"

/* Sets of outputs hold enum jitprof_output, and these. */
enum {
    JP_HANDOVER = 64,  /* the recording that `jitprof record` follows */
    JP_LISTENER = 128, /* the tap's */
    JP_WATCHERS = 256,
    JP_PUBLIC_OUTPUTS = 63,
    JP_ALL_OUTPUTS = 511,
    JP_RECORDINGS = JITPROF_RECORD | JP_HANDOVER,
    JP_WANT_BYTES = JP_RECORDINGS | JITPROF_JITDUMP,
    JP_WANT_RETIREMENTS = JITPROF_VTUNE | JITPROF_GDB,
    JP_WANT_TIMES = JP_WANT_BYTES | JP_LISTENER | JP_WATCHERS,
};

/* Each output that was off receives all that is live. */
void jp_outputs_start(uint32_t set);

/* Hands all that is live to outputs that are on. */
void jp_outputs_replay(uint32_t set);

/* Once none is left, all that was remembered is freed. */
void jp_outputs_stop(uint32_t set);

#define JP_OUTPUT_COUNT 9

extern struct jp_output *const jp_outputs[JP_OUTPUT_COUNT];

/* The first in a set that is not empty. */
static inline struct jp_output *jp_output_of(uint32_t set)
{
    return jp_outputs[__builtin_ctz(set)];
}

/* Reports the failure of the first in the set, and turns it off. */
void jp_outputs_fail(uint32_t set, int status);

JP_ALWAYS_INLINE void jp_outputs_accept(uint32_t set, const struct jp_event *event, uint64_t serial)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1) {
        struct jp_output *output = jp_output_of(rest);
        int status =
            output->types & JP_TYPE(event->type) ? output->accept(output, event, serial) : 0;
        if (JP_UNLIKELY(status))
            jp_outputs_fail(rest, status);
    }
}

static inline void jp_outputs_retire(uint32_t set, uint64_t start, uint64_t serial)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1)
        if (jp_output_of(rest)->retire)
            jp_output_of(rest)->retire(start, serial);
}

/* Inline, because each return that follows a system call is mispredicted. */
JP_ALWAYS_INLINE void jp_outputs_flush(uint32_t set)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1) {
        int status = jp_output_of(rest)->flush ? jp_output_of(rest)->flush() : 0;
        if (JP_UNLIKELY(status))
            jp_outputs_fail(rest, status);
    }
}

/* Those that take events of this type. */
uint32_t jp_outputs_taking(enum jp_event_type type);

/* Stamps an event with the present, and hands it to every output. */
void jp_outputs_tell(struct jp_event *event);

/* Fills in the code's bytes from `view` if an output in `set` needs them. False if they cannot be
 * read. */
static inline bool jp_outputs_fetch_bytes(uint32_t set, struct jp_event *event, const void *view)
{
    bool wanted = set & jp_state.on & JP_WANT_BYTES;
    bool readable = wanted && jp_readable(view, event->code.size, event->time);
    event->code.bytes = (struct jp_span){view, readable ? event->code.size : 0};
    return readable == wanted;
}

void jp_outputs_after_fork(void);
void jp_outputs_finish(void);

#endif
