/* Runs the walker on this very process, with snapshots that the test takes itself. It needs neither
 * perf_event nor process_vm_readv, so it works under an emulator too. */
#ifndef JP_TESTS_WALKING_H
#define JP_TESTS_WALKING_H

#include "events/event.h"
#include "sample/assembler.h"
#include "support/test.h"
#include "walk/snapshot.h"

#include <signal.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

struct stack {
    uint64_t frames[JP_STACK_LIMIT], guest_frames[JP_STACK_LIMIT];
    uint32_t depth, guest_depth, guest_owner, flags;
};

/* A fresh walker that knows the present mappings. */
void walking_begin(bool reads_code);
void walking_find_mappings(void);

/* An event of the calling thread, unless it names a process. */
void walking_emit(struct jp_event event);

/* Announces the function, with its rules or without. */
void walking_announce(const struct generated *function, bool declares);
void walking_declare_arena(enum jitprof_frame_base base);
void walking_set_landmark(enum jp_landmark_kind kind, const void *address);

/* How the next snapshots are taken; a test may change it. */
extern struct snapshot_settings {
    size_t stack_size;
    bool lacks_registers;
    uint32_t pid; /* that they claim to be from, if not 0 */
} snapshot_settings;

/* The result is valid until the next walk. */
const struct stack *walk_context(const ucontext_t *context);
const struct stack *walk_snapshot(const struct jp_snapshot *snapshot);

/* Stops `entry` at the instruction, and walks from there. Unless it is NULL, `callers` becomes what
 * lies above the function that called `entry`. */
const struct stack *walk_at(uint8_t *instruction, generated_fn *entry, struct stack *callers);

/* The compiler's own unwinder, from the caller's caller outwards. */
void trace_callers(struct stack *stack);

/* Checks that the frames from `first` on are `expected`, or the start of them in a cut stack. */
void assert_right_or_cut(const struct stack *stack, uint32_t first, const struct stack *expected);

static inline bool is_whole(const struct stack *stack)
{
    return !(stack->flags & JP_SAMPLE_CUT);
}

void handle_signal(int number, void (*handler)(int, siginfo_t *, void *));

#endif
