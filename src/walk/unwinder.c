#include "walk/unwinder.h"

#include "walk/guest_stack.h"
#include "walk/walk.h"

#define LANDMARK_KINDS 2
#define OUT_OF_REACH_NOTE_AFTER 50

struct landmarks {
    uint32_t tid;
    uint64_t addresses[LANDMARK_KINDS]; /* by enum jp_landmark_kind */
};

/* What we keep beside each jp_process. */
struct process_state {
    struct jp_code_map *code;
    JP_ARRAY(struct landmarks) threads; /* those that have any, in no order */
};

struct jp_unwinder {
    struct jp_sink sink;
    struct jp_sink *next;
    struct jp_processes processes;
    JP_ARRAY(struct process_state) states; /* by the process's index */
    struct jp_shapes shapes;
    struct jp_space_cache cache;
    bool ran_out_of_memory;
    uint64_t guest_stacks_out_of_reach;
    uint64_t frames[JP_STACK_LIMIT], guest_frames[JP_STACK_LIMIT];
};

static struct landmarks *landmarks_of(struct process_state *state, uint32_t tid)
{
    JP_EACH (thread, &state->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static bool set_landmark(struct process_state *state, const struct jp_event *event)
{
    if (event->landmark.kind >= LANDMARK_KINDS)
        return true;
    struct landmarks *thread = landmarks_of(state, event->tid);
    if (!thread && !JP_TRY_PUSH(&state->threads, (struct landmarks){.tid = event->tid}))
        return false;
    thread = thread ? thread : &JP_LAST(&state->threads);
    thread->addresses[event->landmark.kind] = event->landmark.address;
    return true;
}

static void forget_thread(struct process_state *state, uint32_t tid)
{
    struct landmarks *thread = landmarks_of(state, tid);
    if (thread)
        *thread = state->threads.items[--state->threads.count];
}

static bool inherit(struct process_state *child, struct process_state *parent,
                    const struct jp_event *fork)
{
    child->code = jp_code_map_share(parent->code);
    const struct landmarks *thread = landmarks_of(parent, fork->task.parent_tid);
    if (!thread)
        return true;
    struct landmarks copy = *thread;
    copy.tid = fork->tid;
    return JP_TRY_PUSH(&child->threads, copy);
}

static void forget_process(struct jp_unwinder *unwinder, struct jp_process *process)
{
    if (process->index < unwinder->states.count) {
        jp_code_map_release(&unwinder->states.items[process->index].code);
        JP_ARRAY_FREE(&unwinder->states.items[process->index].threads);
    }
    jp_ranges_free(&process->mappings);
}

/* NULL when out of memory. */
static struct jp_process *process_of(struct jp_unwinder *unwinder, const struct jp_event *event)
{
    struct jp_process *process = jp_processes_apply(&unwinder->processes, event);
    while (process && unwinder->states.count <= process->index)
        if (!JP_TRY_PUSH(&unwinder->states, (struct process_state){0}))
            return NULL;
    return process;
}

/* False when out of memory. */
static bool watch(struct jp_unwinder *unwinder, const struct jp_event *event)
{
    struct jp_process *process = process_of(unwinder, event);
    if (!process)
        return false;
    struct process_state *state = &unwinder->states.items[process->index];
    switch (event->type) {
    case JP_EVENT_FORK:
    case JP_EVENT_EXEC:
        if (process->previous)
            forget_process(unwinder, process->previous);
        return !process->parent ||
               inherit(state, &unwinder->states.items[process->parent->index], event);
    case JP_EVENT_EXIT:
        forget_thread(state, event->tid);
        if (process->threads == 0)
            forget_process(unwinder, process);
        return true;
    case JP_EVENT_LANDMARK:
        return set_landmark(state, event);
    case JP_EVENT_THREAD:
    case JP_EVENT_MAP:
        return true;
    default: /* a buffered jitdump delivers its blocks after the process has ended */
        return process->threads == 0 || jp_code_map_apply(&state->code, &unwinder->shapes, event);
    }
}

static void walk_sample(struct jp_unwinder *unwinder, const struct jp_process *process,
                        struct jp_event *event)
{
    struct jp_sample *sample = &event->sample;
    struct process_state *state = &unwinder->states.items[process->index];
    const struct landmarks *thread = landmarks_of(state, event->tid);
    struct jp_walk walk = {
        .space = {&unwinder->cache, process, state->code, event->time, {0}},
        .snapshot = sample->snapshot,
        .chain = sample->frames,
        .chain_depth = sample->depth,
        .anchor = thread ? thread->addresses[JP_LANDMARK_ANCHOR] : 0,
        .sought = thread ? thread->addresses[JP_LANDMARK_GUEST_STACK] : 0,
        .frames = unwinder->frames,
    };
    sample->flags |= jp_walk(&walk) ? 0 : JP_SAMPLE_CUT;
    sample->frames = walk.frames;
    sample->depth = walk.depth;
    if (walk.sought &&
        !jp_guest_stack_read(sample->snapshot, walk.sought, unwinder->guest_frames, sample) &&
        ++unwinder->guest_stacks_out_of_reach == OUT_OF_REACH_NOTE_AFTER)
        jp_emit_note(unwinder->next,
                     "Some samples did not reach the guest call stack. It must be a local variable "
                     "on the stack that generated code runs on, within %d KiB of the running code.",
                     JP_SNAPSHOT_STACK_SIZE / 1024);
    sample->guest_owner = sample->guest_depth ? walk.holder : 0;
}

static void emit_walked(struct jp_unwinder *unwinder, const struct jp_event *event)
{
    struct jp_event walked = *event;
    uint32_t machine = unwinder->cache.machine;
    const struct jp_process *process = process_of(unwinder, event);
    if (process && (machine == EM_X86_64 || machine == EM_AARCH64)) {
        walk_sample(unwinder, process, &walked);
    } else {
        walked.sample.frames = &event->sample.snapshot->pc;
        walked.sample.depth = 1;
        walked.sample.flags |= JP_SAMPLE_CUT;
    }
    walked.sample.snapshot = NULL;
    jp_emit(unwinder->next, &walked);
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_unwinder *unwinder = JP_CONTAINER(sink, struct jp_unwinder, sink);
    const uint32_t watched = JP_CODE_TYPES | JP_TYPE(JP_EVENT_FRAMES) | JP_TYPE(JP_EVENT_LANDMARK) |
                             JP_TYPE(JP_EVENT_FORK) | JP_TYPE(JP_EVENT_EXEC) |
                             JP_TYPE(JP_EVENT_THREAD) | JP_TYPE(JP_EVENT_EXIT) |
                             JP_TYPE(JP_EVENT_MAP);
    if (event->type == JP_EVENT_SAMPLE && event->sample.snapshot) {
        emit_walked(unwinder, event);
        return;
    }
    if ((JP_TYPE(event->type) & watched) && !watch(unwinder, event) &&
        !unwinder->ran_out_of_memory) {
        unwinder->ran_out_of_memory = true;
        jp_emit_note(unwinder->next, "The stack walker ran out of memory, so more stacks are cut.");
    }
    jp_emit(unwinder->next, event);
}

struct jp_unwinder *jp_unwinder_new(uint32_t machine, struct jp_sink *next)
{
    struct jp_unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (unwinder) {
        unwinder->sink.accept = accept_event;
        unwinder->next = next;
        unwinder->shapes.machine = unwinder->cache.machine = machine;
    }
    return unwinder;
}

void jp_unwinder_read_code_with(struct jp_unwinder *unwinder, jp_memory_reader *read)
{
    unwinder->cache.read = read;
}

struct jp_sink *jp_unwinder_sink(struct jp_unwinder *unwinder)
{
    return &unwinder->sink;
}

void jp_unwinder_free(struct jp_unwinder *unwinder)
{
    if (!unwinder)
        return;
    JP_EACH (process, &unwinder->processes.all)
        forget_process(unwinder, *process);
    free(unwinder->states.items);
    jp_processes_free(&unwinder->processes);
    jp_shapes_free(&unwinder->shapes);
    jp_space_cache_free(&unwinder->cache);
    free(unwinder);
}
