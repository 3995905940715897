#include "sample/signal_handler.h"

#include "base/clock.h"

#include <sys/syscall.h>
#include <ucontext.h>

static struct jp_slots *current;
static uint32_t running;

/* libc's wrappers set errno, and may have to be bound on first use, which takes much stack. */
JP_ALWAYS_INLINE long call_kernel(long number, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

static void copy_registers(struct jp_snapshot *snapshot, const mcontext_t *machine)
{
#if defined(__x86_64__)
    snapshot->pc = (uint64_t)machine->gregs[REG_RIP];
    snapshot->sp = (uint64_t)machine->gregs[REG_RSP];
    snapshot->fp = (uint64_t)machine->gregs[REG_RBP];
#else
    snapshot->pc = machine->pc;
    snapshot->sp = machine->sp;
    snapshot->fp = machine->regs[29];
    snapshot->link = machine->regs[30];
#endif
}

/* The lowest that is free, so that few of the stacks' pages are ever touched. */
static uint32_t claim_slot(struct jp_slots *slots)
{
    for (uint32_t i = 0; i < slots->count; i++) {
        uint32_t *state = &slots->items[i].state, expected = JP_SLOT_FREE;
        if (__atomic_load_n(state, __ATOMIC_RELAXED) == expected &&
            __atomic_compare_exchange_n(state, &expected, JP_SLOT_FILLING, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return i;
    }
    return JP_NONE;
}

static void take_sample(struct jp_slots *slots, const siginfo_t *info, const ucontext_t *context)
{
    uint32_t index = claim_slot(slots);
    if (index == JP_NONE) {
        __atomic_fetch_add(&slots->lost, 1 + (uint64_t)info->si_overrun, __ATOMIC_RELAXED);
        return;
    }
    struct jp_slot *slot = &slots->items[index];
    struct timespec now = {0};
    call_kernel(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0, 0);
    slot->time = jp_nanoseconds(now);
    slot->tid = (uint32_t)info->si_value.sival_int;
    slot->overruns = (uint64_t)info->si_overrun;
    copy_registers(&slot->snapshot, &context->uc_mcontext);

    /* The kernel copies, since nothing says where this stack ends. */
    struct iovec to = {slots->stacks + index * JP_SLOT_STACK_SIZE, slots->stack_size};
    long count = (long)jp_list_pages(slot->pages, slot->snapshot.sp, to.iov_len);
    long copied =
        count ? call_kernel(SYS_process_vm_readv, slot->tid, (long)&to, 1, (long)slot->pages, count)
              : 0;
    slot->snapshot.stack.size = copied < 0 ? 0 : (size_t)copied;
    __atomic_store_n(&slot->state, JP_SLOT_FULL, __ATOMIC_RELEASE);
}

void jp_signal_handler(int number, siginfo_t *info, void *context)
{
    (void)number;
    __atomic_fetch_add(&running, 1, __ATOMIC_SEQ_CST);
    struct jp_slots *slots = __atomic_load_n(&current, __ATOMIC_SEQ_CST);
    if (slots && info->si_code == SI_TIMER)
        take_sample(slots, info, context);
    __atomic_fetch_sub(&running, 1, __ATOMIC_SEQ_CST);
}

bool jp_signal_handler_switch(struct jp_slots *from, struct jp_slots *to)
{
    return __atomic_compare_exchange_n(&current, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

bool jp_signal_handler_is_running(void)
{
    return __atomic_load_n(&running, __ATOMIC_SEQ_CST);
}

void jp_signal_handler_reset(void)
{
    running = 0;
}
