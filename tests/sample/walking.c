#include "sample/walking.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/pages.h"
#include "events/frames.h"
#include "sample/proc.h"
#include "walk/binaries.h"
#include "walk/unwinder.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#define KERNEL_CHAIN_LIMIT 127

struct snapshot_settings snapshot_settings;
static struct jp_unwinder *unwinder;
static struct jp_binaries binaries;
static struct stack walked;
static int pipe_ends[2];
static uint64_t now;

/* A pipe says which bytes can be read, without a fault. */
static size_t read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    (void)pid;
    size_t done = 0;
    while (done < size) {
        size_t part = JP_MIN(size - done, JP_SMALLEST_PAGE - (address + done) % JP_SMALLEST_PAGE);
        if (syscall(SYS_write, pipe_ends[1], address + done, part) != (long)part)
            break;
        done += (size_t)syscall(SYS_read, pipe_ends[0], (char *)bytes + done, part);
    }
    return done;
}

static void keep_sample(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    const struct jp_sample *sample = &event->sample;
    if (event->type != JP_EVENT_SAMPLE)
        return;
    require_true(!sample->snapshot && sample->depth >= 1 && sample->depth <= JP_STACK_LIMIT);
    memcpy(walked.frames, sample->frames, sample->depth * sizeof(uint64_t));
    for (uint32_t i = 0; i < sample->guest_depth; i++)
        walked.guest_frames[i] = sample->guest_frames[i];
    walked.depth = sample->depth;
    walked.guest_depth = sample->guest_depth;
    walked.guest_owner = sample->guest_owner;
    walked.flags = sample->flags;
}

void walking_find_mappings(void)
{
    jp_proc_describe((uint32_t)getpid(), 0, &binaries.sink);
}

void walking_begin(bool reads_code)
{
    static struct jp_sink sink = {keep_sample};
    if (!unwinder)
        require_true(pipe(pipe_ends) == 0);
    jp_unwinder_free(unwinder);
    jp_binaries_free(&binaries);
    require_true(unwinder = jp_unwinder_new(JP_HOST_MACHINE, &sink));
    if (reads_code)
        jp_unwinder_read_code_with(unwinder, read_memory);
    jp_binaries_init(&binaries, jp_unwinder_sink(unwinder));
    snapshot_settings = (struct snapshot_settings){.stack_size = 64 * JP_KIB};
    arena_start();
    walking_find_mappings();
}

void walking_emit(struct jp_event event)
{
    event.tid = event.pid ? event.pid : jp_own_tid();
    event.pid = event.pid ? event.pid : (uint32_t)getpid();
    event.time = now += JP_MICROSECOND;
    jp_emit(&binaries.sink, &event);
}

static struct jp_span pack(const struct jitprof_frame_rule *rules, size_t count, size_t size)
{
    struct jp_buffer packed = {0};
    struct jp_error error;
    require(jp_frames_pack(&packed, rules, count, size, &error) == 0, "%s", error.message);
    test_keep(packed.data);
    return jp_buffer_span(&packed);
}

void walking_announce(const struct generated *function, bool declares)
{
    struct jp_span frames =
        pack(function->rules, declares ? function->rule_count : 0, function->size);
    walking_emit((struct jp_event){
        JP_EVENT_CODE, .code = {(uintptr_t)function->start, function->size, .frames = frames}});
}

void walking_declare_arena(enum jitprof_frame_base base)
{
    struct jitprof_frame_rule rule = jitprof_frame_by(0, base);
    walking_emit((struct jp_event){JP_EVENT_FRAMES, .frames = {(uintptr_t)arena_start(), ARENA_SIZE,
                                                               pack(&rule, 1, ARENA_SIZE)}});
}

void walking_set_landmark(enum jp_landmark_kind kind, const void *address)
{
    walking_emit(
        (struct jp_event){JP_EVENT_LANDMARK, .landmark = {(uintptr_t)address, .kind = kind}});
}

/* With the chain that the kernel would add: it follows fp, whatever that holds. */
const struct stack *walk_snapshot(const struct jp_snapshot *snapshot)
{
    uint64_t chain[KERNEL_CHAIN_LIMIT] = {snapshot->pc}, record[2] = {snapshot->fp};
    uint32_t depth = 1;
    while (depth < JP_LENGTH(chain) && read_memory(0, record[0], record, 16) == 16)
        chain[depth++] = record[1];
    walking_emit((struct jp_event){JP_EVENT_SAMPLE, snapshot_settings.pid,
                                   .sample = {chain, depth, .snapshot = snapshot}});
    return &walked;
}

const struct stack *walk_context(const ucontext_t *context)
{
    static char copy[64 * JP_KIB];
    const mcontext_t *machine = &context->uc_mcontext;
#if defined(__x86_64__)
    struct jp_snapshot snapshot = {(uint64_t)machine->gregs[REG_RIP],
                                   (uint64_t)machine->gregs[REG_RSP],
                                   .fp = (uint64_t)machine->gregs[REG_RBP]};
#else
    struct jp_snapshot snapshot = {machine->pc, machine->sp, machine->regs[29],
                                   .link = machine->regs[30]};
#endif
    snapshot.lacks_registers = snapshot_settings.lacks_registers;
    if (snapshot.lacks_registers)
        snapshot.fp = snapshot.link = 0;
    snapshot.stack =
        (struct jp_span){copy, read_memory(0, snapshot.sp, copy, snapshot_settings.stack_size)};
    return walk_snapshot(&snapshot);
}

void handle_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    require_true(sigaction(number, &action, NULL) == 0);
}

static void walk_from_breakpoint(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    clear_breakpoint(context);
    walk_context(context);
}

NOINLINE const struct stack *walk_at(uint8_t *instruction, generated_fn *entry,
                                     struct stack *callers)
{
    if (callers)
        trace_callers(callers);
    walked.depth = 0;
    handle_signal(SIGTRAP, walk_from_breakpoint);
    set_breakpoint(instruction);
    entry(2);
    require(walked.depth, "the breakpoint was not reached");
    return &walked;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct stack *stack = argument;
    int is_interrupted = 0;
    uint64_t pc = _Unwind_GetIPInfo(context, &is_interrupted);
    if (pc && stack->depth < JP_STACK_LIMIT)
        stack->frames[stack->depth++] = pc + (uint64_t)is_interrupted;
    return _URC_NO_REASON;
}

NOINLINE void trace_callers(struct stack *stack)
{
    stack->depth = 0;
    _Unwind_Backtrace(add_frame, stack);
    stack->depth -= 2;
    memmove(stack->frames, stack->frames + 2, stack->depth * sizeof *stack->frames);
}

void assert_right_or_cut(const struct stack *stack, uint32_t first, const struct stack *expected)
{
    for (uint32_t i = first; i < stack->depth; i++) {
        uint64_t wanted = i - first < expected->depth ? expected->frames[i - first] : 0;
        require(stack->frames[i] == wanted, "at pc %#lx, frame %u is %#lx and not %#lx",
                stack->frames[0], i, stack->frames[i], wanted);
    }
    require(!is_whole(stack) || stack->depth == first + expected->depth,
            "at pc %#lx, %u frames are taken for all %u", stack->frames[0], stack->depth,
            first + expected->depth);
}
