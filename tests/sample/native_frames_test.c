/* Compares the walk through compiled code with that of the compiler's own unwinder. */
#include "base/clock.h"
#include "sample/recursion.h"
#include "sample/walking.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static struct stack expected;
static uint64_t outermost;
static pid_t pid;
static volatile unsigned walks, whole_walks, deepest;

/* `expected` has the signal trampoline, and then the interrupted pc. */
static void compare_walks(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    trace_callers(&expected);
    const struct stack *stack = walk_context(context);
    require_true(stack->frames[0] + 1 == expected.frames[1]);
    expected.depth -= 2;
    memmove(expected.frames, expected.frames + 2, expected.depth * sizeof *expected.frames);
    if (expected.depth)
        assert_right_or_cut(stack, 1, &expected);
    else /* the oracle gives up in a PLT without rules */
        require_true(!is_whole(stack) || stack->frames[stack->depth - 1] == outermost);
    walks++;
    whole_walks += is_whole(stack);
    deepest = stack->depth;
}

/* Not by raise, which may use fp for something else, and so break the kernel's chain. */
static void walk_now(uint64_t unused)
{
    (void)unused;
    syscall(SYS_tgkill, pid, pid, SIGUSR1);
    KEEP_FRAME();
}

static void begin(void)
{
    trace_callers(&expected); /* loads and binds what the handler needs */
    outermost = expected.frames[expected.depth - 1];
    walking_begin(true);
    pid = getpid();
    handle_signal(SIGUSR1, compare_walks);
}

static int compare_and_walk(const void *a, const void *b)
{
    walk_now(0);
    return *(const int *)a - *(const int *)b;
}

static NOINLINE void sort_on_a_realigned_stack(size_t count)
{
    _Alignas(64) volatile char aligned[64] = {0};
    int *numbers = __builtin_alloca(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int)(i * 7 % count) + aligned[i];
    qsort(numbers, count, sizeof *numbers, compare_and_walk);
}

TEST(through_libc_alloca_and_a_realigned_stack)
{
    begin();
    volatile size_t count = 20;
    sort_on_a_realigned_stack(count);
    require_true(walks >= 19 && whole_walks == walks);
}

static void walk_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    walk_now(0);
    KEEP_FRAME();
}

TEST(through_a_signal_frame)
{
    begin();
    handle_signal(SIGUSR2, walk_in_handler);
    raise(SIGUSR2);
    require_true(walks == 1 && whole_walks == 1);
}

TEST(through_a_library_that_is_loaded_later)
{
    begin();
    void *library = dlopen(LATE_LIBRARY, RTLD_NOW);
    require(library, "%s", dlerror());
    recursion_fn *recurse = (recursion_fn *)dlsym(library, "recurse_in_library");
    recurse(3, walk_now, 0);
    require_true(walks == 1 && whole_walks == 0);
    walking_find_mappings();
    recurse(3, walk_now, 0);
    require_true(whole_walks == 1);
}

TEST(past_the_copy_only_frame_pointers_lead_on)
{
    begin();
    snapshot_settings.stack_size = 2048;
    recurse_with_fp(100, walk_now, 0);
    require(deepest > 100, "%u frames", deepest);
    recurse_without_fp(100, walk_now, 0);
    require(deepest > 5 && whole_walks == 0, "%u frames", deepest);
}

static void recurse_further(uint64_t depth)
{
    recurse_with_fp((unsigned)depth, walk_now, 0);
    KEEP_FRAME();
}

TEST(the_frame_limit_cuts)
{
    static uint64_t words[8 * JP_STACK_LIMIT * 2];
    walking_begin(false);
    struct generated function = generate(STYLE_BARE, walk_now);
    walking_announce(&function, true);
    for (size_t i = 0; i < JP_LENGTH(words); i++)
        words[i] = function.return_address;
    const struct stack *stack = walk_snapshot(&(struct jp_snapshot){
        function.return_address, 0x10000, .stack = {(char *)words, sizeof words}});
    require_true(stack->depth == JP_STACK_LIMIT && !is_whole(stack));
}

static void walk_without_registers(uint64_t unused)
{
    (void)unused;
    struct generated function = generate(STYLE_BARE, NULL);
    walking_announce(&function, true);
    snapshot_settings.lacks_registers = true;
    const struct stack *stack =
        walk_at(function.start + function.offsets[2], function.call, &expected);
    assert_right_or_cut(stack, 2, &expected);
    require(is_whole(stack), "cut after %u frames", stack->depth);
}

TEST(a_blocked_thread_needs_only_pc_and_sp)
{
    begin();
    recurse_with_fp(5, walk_without_registers, 0);
}

TEST(a_frame_without_frame_pointer_is_not_skipped_past_the_copy)
{
    begin();
    snapshot_settings.stack_size = 1024;
    recurse_without_fp(5, recurse_further, 50);
    require_true(walks == 1 && deepest > 50);
}

static NOINLINE void use_libraries(void)
{
    volatile double sum = strtod("2.5e-3", NULL);
    sum += (double)jp_now();
    char text[64];
    snprintf(text, sizeof text, "%s %d", "text", (int)sum);
}

#if defined(__x86_64__)
/* The trap flag raises SIGTRAP after each instruction. */
static NOINLINE void toggle_stepping(void)
{
    __asm__ volatile("pushf; .cfi_adjust_cfa_offset 8; xorl $0x100, (%%rsp); popf;"
                     ".cfi_adjust_cfa_offset -8" ::
                         : "memory", "cc");
}

static void interrupt_everywhere(void)
{
    handle_signal(SIGTRAP, compare_walks);
    toggle_stepping();
    use_libraries();
    toggle_stepping();
}
#else
static void interrupt_everywhere(void)
{
    handle_signal(SIGALRM, compare_walks);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    while (walks < 500)
        use_libraries();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
#endif

TEST(at_every_instruction_of_the_plt_the_vdso_and_libc)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("the handler would interrupt AddressSanitizer's own code");
#endif
    begin();
    use_libraries();
    interrupt_everywhere();
    require(walks >= 500 && whole_walks >= walks * 0.99, "%u of %u are whole", whole_walks, walks);
}

TEST(random_registers_and_stacks_do_no_harm)
{
    begin();
    struct generated function = generate(STYLE_CHAIN, NULL);
    uint64_t seed = 1, words[256], base = 0x10000;
    const uint64_t places[] = {(uintptr_t)qsort, (uintptr_t)begin, (uintptr_t)function.start, base};
    unsigned cut = 0;
    for (int round = 0; round < 5000; round++) {
        for (size_t i = 0; i < JP_LENGTH(words); i++)
            words[i] = places[test_random(&seed) % 4] + test_random(&seed) % 256 * 8;
        struct jp_snapshot snapshot = {words[0], base, words[1], words[2],
                                       .stack = {(char *)words, test_random(&seed) % sizeof words}};
        const struct stack *stack = walk_snapshot(&snapshot);
        require_true(stack->frames[0] == snapshot.pc);
        cut += !is_whole(stack);
    }
    require(cut > 4500, "%u of 5000 are cut", cut);
}
