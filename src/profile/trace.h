/* The first pass over an input: everything but code. It reduces the samples to a tree of stacks
 * over the distinct addresses in them, so that the second pass can ignore all code that was never
 * hit. */
#ifndef JP_PROFILE_TRACE_H
#define JP_PROFILE_TRACE_H

#include "events/processes.h"
#include "profile/marks.h"

/* An address of a process that is in some stack. */
struct jp_site {
    uint64_t address;
    const struct jp_process *process;
    const struct jp_mapping *mapping; /* NULL if there was none */
};

struct jp_trace_node {
    uint32_t parent; /* JP_NONE for a root, which is no frame */
    uint32_t site;   /* in a root: whether the stacks under it are cut */
};

struct jp_guest_node {
    uint64_t pc;
    uint32_t parent; /* JP_NONE for an outermost call */
    uint32_t thread;
};

/* A sample's guest stack, and where it meets the host's. */
struct jp_join {
    uint32_t host, guest; /* nodes */
    uint32_t owner;       /* as in jp_sample */
};

/* Until the samples are resolved, their times are the input's, and each `stack` is a node of the
 * trace or, with this bit, a join. */
#define JP_JOINED (UINT32_C(1) << 31)

struct jp_trace {
    struct jp_sink sink;
    struct jp_profile *profile;
    struct jp_sink *symbols;                       /* receives the events about symbols */
    size_t first_sample, first_mark, first_thread; /* this input's, in the profile */
    struct jp_processes processes;
    JP_ARRAY(struct jp_site) sites;
    JP_ARRAY(struct jp_trace_node) nodes;
    JP_ARRAY(struct jp_guest_node) guest_nodes;
    JP_ARRAY(struct jp_join) joins;
    struct jp_table guest_modules; /* the string that a thread's LANDMARK gave, by thread */
    struct jp_marks marks;
    struct jp_trace_scratch *scratch;
};

/* Adds a run to the profile. Then emit the input's events into `trace->sink`, and end it. */
void jp_trace_begin(struct jp_trace *trace, struct jp_profile *profile, const char *path,
                    struct jp_sink *symbols);
void jp_trace_end(struct jp_trace *trace);

static inline uint32_t jp_trace_host_node(const struct jp_trace *trace, uint32_t stack)
{
    return stack & JP_JOINED ? trace->joins.items[stack & ~JP_JOINED].host : stack;
}

/* Once the samples are resolved: applies the compiles, and counts times from the run's start. */
void jp_trace_finish(struct jp_trace *trace);

void jp_trace_free(struct jp_trace *trace);

#endif
