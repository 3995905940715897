/* What generated code tells the stack walker: how it keeps its frames, and which guest calls are in
 * progress. The calls that take these structs are in jitprof.h. Nothing here needs the library, and
 * generated code may rely on every layout. */
#ifndef JITPROF_FRAMES_H
#define JITPROF_FRAMES_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define JITPROF_INLINE static inline __attribute__((always_inline, unused))
/* A sample interrupts the thread that it reads, so only the compiler could reorder stores. */
#define JITPROF_KEEP_ORDER() __asm__ __volatile__("" ::: "memory")
#else
#define JITPROF_INLINE static inline
#define JITPROF_KEEP_ORDER() ((void)0)
#endif

/* ---- Host frames ---- */

/* Where the walker finds the caller. "fp" is rbp on x86-64 and x29 on AArch64. */
enum jitprof_frame_base {
    JITPROF_FRAME_UNKNOWN = 0, /* nowhere: the stack is marked as cut */
    JITPROF_FRAME_SP = 1,      /* sp is `pushed` bytes below the entry sp */
    JITPROF_FRAME_FP = 2,      /* fp is `pushed` bytes below the entry sp */
    /* Every function begins with `push rbp; mov rbp, rsp`, or with `stp x29, x30, [sp, #-16]!;
     * mov x29, sp`, and undoes that just before it returns. One such rule covers a whole arena:
     * the walker recognises those instructions, or marks the stack as cut. */
    JITPROF_FRAME_CHAIN = 3,
    /* At the thread's jitprof_anchor. Generated callers on the way there are left out. */
    JITPROF_FRAME_ANCHOR = 4,
    JITPROF_FRAME_OUTERMOST = 5 /* there is none, as at the start of a fibre */
};

/* Describes the frame from `offset` up to the next rule's. A block or an arena has an array of
 * these, in ascending order; of two with one offset, the later holds.
 *
 * Distances are in bytes below the entry sp: the stack pointer just after the call that made the
 * frame. A block that is jumped to, and runs in the dispatcher's frame, describes that frame.
 * For stacks that are exact at every instruction, add a rule after each one that moves sp, or that
 * saves or restores fp or x30:
 *
 *     0: push rbp        jitprof_frame_sp(0, 0, 0, 0)
 *     1: sub rsp, 32     jitprof_frame_sp(1, 8, 8, 0)
 *     5: ...             jitprof_frame_sp(5, 40, 8, 0)
 *    60: add rsp, 32
 *    64: pop rbp         jitprof_frame_sp(64, 8, 8, 0)
 *    65: ret             jitprof_frame_sp(65, 0, 0, 0) */
struct jitprof_frame_rule {
    uint32_t offset;    /* from the start of the block or arena */
    uint32_t base;      /* enum jitprof_frame_base; the fields below are for SP and FP, else 0 */
    uint32_t pushed;    /* a multiple of 8, like the slots, and below 1 GiB */
    uint32_t fp_slot;   /* where the caller's fp is saved; 0 if this frame has not saved it */
    uint32_t link_slot; /* AArch64: where x30 is saved; 0 while it holds the return address */
};

JITPROF_INLINE struct jitprof_frame_rule jitprof_frame_sp(uint32_t offset, uint32_t pushed,
                                                          uint32_t fp_slot, uint32_t link_slot)
{
    struct jitprof_frame_rule rule = {offset, JITPROF_FRAME_SP, pushed, fp_slot, link_slot};
    return rule;
}

/* A rule for any base but SP and FP, such as jitprof_frame_by(0, JITPROF_FRAME_CHAIN). */
JITPROF_INLINE struct jitprof_frame_rule jitprof_frame_by(uint32_t offset,
                                                          enum jitprof_frame_base base)
{
    struct jitprof_frame_rule rule = {offset, (uint32_t)base, 0, 0, 0};
    return rule;
}

/* ---- The anchor ---- */

/* A live anchor or guest stack starts with its own address XOR this, so that the walker does not
 * take other data for one. */
#define JITPROF_SEAL UINT64_C(0x6a70a7c35e1d94b1)

/* For generated code whose frames follow no rule: the state of the native function that entered
 * it. It must be a local variable of that function, because a sample sees only the stack. */
struct jitprof_anchor {
    uint64_t seal;
    uint64_t pc, sp, fp;
    uint64_t outer; /* the address of the anchor that this one is nested in, or 0 */
};

/* Call it in the function that enters generated code, at any time before it does so. `outer` is
 * NULL, unless a helper of generated code has entered that function again. */
JITPROF_INLINE void jitprof_anchor_save(struct jitprof_anchor *anchor,
                                        const struct jitprof_anchor *outer)
{
    uint64_t pc = 0;
    anchor->sp = anchor->fp = 0;
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__ __volatile__("{movq %%rsp, %1|mov %1, rsp}\n\t{movq %%rbp, %2|mov %2, rbp}\n\t"
                         "{leaq 0(%%rip), %0|lea %0, [rip]}"
                         : "=a"(pc), "=m"(anchor->sp), "=m"(anchor->fp));
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ __volatile__("mov x30, sp\n\tstr x30, %1\n\tstr x29, %2\n\tadr %0, . + 4"
                         : "=r"(pc), "=m"(anchor->sp), "=m"(anchor->fp)
                         :
                         : "x30");
#endif
    anchor->pc = pc;
    anchor->outer = (uintptr_t)outer;
    anchor->seal = (uintptr_t)anchor ^ JITPROF_SEAL;
    JITPROF_KEEP_ORDER();
}

/* ---- The guest call stack ---- */

#define JITPROF_GUEST_SLOTS 128
#define JITPROF_NO_GUEST_PC UINT64_MAX

/* The guest calls in progress on one thread. It must be a local variable of the run loop, or of a
 * function near it: each sample then captures it with the host stack, at no further cost.
 *
 * Calls beyond `capacity` are counted and not stored. Meanwhile samples show the outermost calls
 * and the current guest code, and are marked as incomplete; all is right again once those calls
 * have returned. On x86-64, with the struct at rbx:
 *
 *     push:  mov eax, [rbx + 8]                         pop:  sub dword [rbx + 8], 1
 *            cmp eax, JITPROF_GUEST_SLOTS                     adc dword [rbx + 8], 0
 *            jae full
 *            mov [rbx + 24 + 8 * rax], CALL_PC
 *     full:  inc dword [rbx + 8]
 *
 * Where the guest switches tasks or unwinds, set `depth`, and `calls` if you know them. */
struct jitprof_guest_stack {
    uint64_t seal;
    uint32_t depth;
    uint32_t capacity;
    /* An interpreter stores the address of each instruction, or of each block, here. It is
     * JITPROF_NO_GUEST_PC while generated code runs, whose guest address is known from its block.
     */
    uint64_t pc;
    uint64_t calls[JITPROF_GUEST_SLOTS]; /* of each call instruction, outermost first */
};

JITPROF_INLINE void jitprof_guest_stack_init(struct jitprof_guest_stack *stack)
{
    stack->depth = 0;
    stack->capacity = JITPROF_GUEST_SLOTS;
    stack->pc = JITPROF_NO_GUEST_PC;
    JITPROF_KEEP_ORDER();
    stack->seal = (uintptr_t)stack ^ JITPROF_SEAL;
}

JITPROF_INLINE void jitprof_guest_push(struct jitprof_guest_stack *stack, uint64_t call_pc)
{
    uint32_t depth = stack->depth;
    if (depth < JITPROF_GUEST_SLOTS)
        *(volatile uint64_t *)&stack->calls[depth] = call_pc;
    *(volatile uint32_t *)&stack->depth = depth + 1;
}

/* A return without a call leaves the stack empty. */
JITPROF_INLINE void jitprof_guest_pop(struct jitprof_guest_stack *stack)
{
    *(volatile uint32_t *)&stack->depth = stack->depth - (stack->depth != 0);
}

JITPROF_INLINE void jitprof_guest_at(struct jitprof_guest_stack *stack, uint64_t pc)
{
    *(volatile uint64_t *)&stack->pc = pc;
}

#endif
