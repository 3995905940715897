/* The generated code that is not a block: the way in, the way out and the dispatcher. Blocks jump
 * to one another and never call, so they all run in the one stack frame that `enter` makes. */
#ifndef MIPS_STUBS_H
#define MIPS_STUBS_H

#include "cache.h"

#include <jitprof/frames.h>

/* The host registers that generated code keeps these two in. */
#define MACHINE RBX
#define GUEST_STACK R15

#define MACHINE_FIELD(field) x86_memory(MACHINE, offsetof(struct machine, field))
#define GUEST_STACK_FIELD(field) \
    x86_memory(GUEST_STACK, offsetof(struct jitprof_guest_stack, field))

/* Runs from machine->pc, until the machine stops or a block must be compiled. */
typedef void enter_fn(struct machine *machine, struct jitprof_guest_stack *calls);

struct stub {
    uint8_t *code;
    size_t size;
    struct jitprof_frame_rule rules[8]; /* for a stub that moves the stack pointer */
    size_t rule_count;
};

struct stubs {
    struct stub enter, leave, dispatcher;
    struct jitprof_frame_rule frame; /* between `enter` and `leave` */
    /* Ways into the dispatcher, with a guest address in EAX. The second ends a guest call. */
    uint8_t *dispatch, *dispatch_return;
};

void stubs_generate(struct stubs *stubs, struct cache *cache, bool keeps_calls);

#endif
