#include "sample/signal_threads.h"

#include "base/clock.h"
#include "base/table.h"

#define NAME_LIFE (200 * JP_MILLISECOND)

static uint64_t period_of(const struct jp_timed_threads *threads)
{
    return threads->options->counters[0].period;
}

static void renew_timer(struct jp_timed_threads *threads, struct jp_timed_thread *thread)
{
    jp_timer_delete(&thread->timer);
    if (!thread->is_wanted || !threads->signal)
        return;
    if (!jp_timer_create(&thread->timer, (uint32_t)thread->tid, threads->signal,
                         period_of(threads)))
        threads->refusal = errno == EINVAL ? threads->refusal : errno;
    else if (!threads->is_paused)
        jp_timer_run(&thread->timer, period_of(threads));
}

static struct jp_timed_thread *known_thread(struct jp_timed_threads *threads, uint32_t tid)
{
    size_t at = JP_COUNT_BELOW(&threads->known, tid, tid);
    return at < threads->known.count && threads->known.items[at].tid == tid
               ? &threads->known.items[at]
               : NULL;
}

static struct jp_timed_thread *add_thread(struct jp_timed_threads *threads, uint32_t tid)
{
    size_t at = JP_COUNT_BELOW(&threads->known, tid, tid);
    if (!JP_TRY_RESERVE(&threads->known, threads->known.count + 1))
        return NULL;
    struct jp_timed_thread *thread = &threads->known.items[at];
    memmove(thread + 1, thread, (threads->known.count++ - at) * sizeof *thread);
    *thread =
        (struct jp_timed_thread){tid, {.id = -1}, .is_wanted = !threads->options->chosen_only};
    renew_timer(threads, thread);
    return thread;
}

bool jp_timed_threads_find(struct jp_timed_threads *threads)
{
    size_t known_before = threads->known.count;
    jp_proc_threads(threads->options->pid, &threads->listed);
    JP_EACH (thread, &threads->known)
        thread->is_listed = false;
    JP_EACH (tid, &threads->listed.list) {
        struct jp_timed_thread *thread = known_thread(threads, *tid);
        if (!thread && *tid != threads->options->collector)
            thread = add_thread(threads, *tid);
        if (thread)
            thread->is_listed = true;
    }
    /* A listing skips threads when others end meanwhile, and fails when descriptors run out. */
    JP_EACH (thread, &threads->known)
        thread->is_listed = thread->is_listed || jp_thread_cpu_time((uint32_t)thread->tid);
    return threads->known.count > known_before;
}

void jp_timed_threads_announce(struct jp_timed_threads *threads, uint32_t tid, uint64_t time,
                               struct jp_sink *sink)
{
    struct jp_timed_thread *thread = known_thread(threads, tid);
    if (!thread || (thread->name_time && time < thread->name_time + NAME_LIFE))
        return;
    uint32_t pid = threads->options->pid;
    struct jp_span name = jp_proc_thread_name(pid, tid, &threads->text);
    if (!thread->name_time || (name.size && jp_hash(name) != thread->name_hash))
        jp_emit(sink, &(struct jp_event){JP_EVENT_THREAD, pid, tid, time, .task = {.name = name}});
    /* Threads name themselves soon after they start, so the first reading does not last. */
    thread->name_time = thread->name_time ? time : 1;
    thread->name_hash = jp_hash(name);
}

void jp_timed_threads_report(struct jp_timed_threads *threads, uint64_t time, struct jp_sink *sink)
{
    size_t kept = 0;
    JP_EACH (thread, &threads->known)
        if (!thread->name_time)
            jp_timed_threads_announce(threads, (uint32_t)thread->tid, time, sink);
    JP_EACH (thread, &threads->known) {
        if (thread->is_listed) {
            threads->known.items[kept++] = *thread;
            continue;
        }
        jp_timer_delete(&thread->timer);
        jp_emit(sink, &(struct jp_event){JP_EVENT_EXIT, threads->options->pid,
                                         (uint32_t)thread->tid, .time = time});
    }
    threads->known.count = kept;
}

int jp_timed_threads_choose(struct jp_timed_threads *threads, uint32_t tid, bool is_chosen,
                            struct jp_error *error)
{
    if (!known_thread(threads, tid))
        jp_timed_threads_find(threads);
    struct jp_timed_thread *thread = known_thread(threads, tid);
    if (!thread)
        return jp_fail(error, JITPROF_ENOENT, "this process has no thread %u", tid);
    thread->is_wanted = is_chosen;
    thread->cpu_time = jp_thread_cpu_time(tid);
    renew_timer(threads, thread);
    if (is_chosen && thread->timer.id < 0)
        return jp_fail_errno(error, "cannot make a timer for thread %u", tid);
    return 0;
}

void jp_timed_threads_pause(struct jp_timed_threads *threads, bool is_paused)
{
    threads->is_paused = is_paused;
    JP_EACH (thread, &threads->known)
        jp_timer_run(&thread->timer, is_paused ? 0 : period_of(threads));
}

void jp_timed_threads_set_signal(struct jp_timed_threads *threads, int signal)
{
    threads->signal = signal;
    JP_EACH (thread, &threads->known)
        renew_timer(threads, thread);
}

uint64_t jp_timed_threads_count(struct jp_timed_threads *threads)
{
    uint64_t sum = 0;
    JP_EACH (thread, &threads->known) {
        uint64_t time = thread->is_wanted ? jp_thread_cpu_time((uint32_t)thread->tid) : 0;
        if (time > thread->cpu_time) {
            sum += time - thread->cpu_time;
            thread->cpu_time = time;
        }
    }
    return sum;
}

void jp_timed_threads_free(struct jp_timed_threads *threads)
{
    jp_timed_threads_set_signal(threads, 0);
    JP_ARRAY_FREE(&threads->known);
    JP_ARRAY_FREE(&threads->listed.list);
    jp_buffer_free(&threads->text);
}
