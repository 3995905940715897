#include "sample/ring_events.h"

#include "base/file.h"
#include "sample/perf_open.h"
#include "sample/proc.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define RING_SIZE_MOST (4 * JP_MIB)
#define RING_SIZE_SAMPLES_ONLY JP_MIB  /* they are small, and a process may have several engines */
#define RING_SIZE_USUAL (512 * JP_KIB) /* what any user may lock for each CPU */
#define RING_SIZE_LEAST (64 * JP_KIB)
#define ALL_RINGS_MOST (32 * JP_MIB)
#define LISTING_ROUNDS 8

/* The first events find out what this kernel has, and what this user may do. */
static bool settle_for_less(struct jp_ring_events *events, const struct jp_ring_event *event)
{
    bool is_first_thread = events->ring_size == 0;
    bool may_be_too_new = errno == EINVAL && events->all.count == 0 && !event->is_poller;
    if ((errno == EACCES || errno == EPERM) && is_first_thread && events->sees_kernel)
        events->sees_kernel = false;
    else if (may_be_too_new && events->counts_losses)
        events->counts_losses = false;
    else if (may_be_too_new && !events->follows_children)
        events->follows_children = true;
    else
        return false;
    return true;
}

/* A host must not run short of descriptors on our account. */
static bool may_take_descriptor(const struct jp_ring_events *events)
{
    struct rlimit limit;
    errno = EMFILE;
    return !events->options.collector || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
           events->all.count < limit.rlim_cur / 3;
}

static int open_descriptor(const struct jp_ring_events *events, const struct jp_ring_event *event)
{
    struct perf_event_attr attributes;
    jp_ring_attributes(&attributes, events, event);
    int cpu = events->options.only_thread ? -1 : event->cpu;
    bool is_polled = events->all.count && JP_LAST(&events->all).is_poller;
    return jp_perf_open_in_group(&attributes, event->tid, cpu,
                                 is_polled ? JP_LAST(&events->all).fd : -1);
}

/* False with errno set. */
static bool open_event(struct jp_ring_events *events, struct jp_ring_event event)
{
    if (!may_take_descriptor(events))
        return false;
    do {
        event.fd = open_descriptor(events, &event);
    } while (event.fd < 0 && settle_for_less(events, &event));
    if (event.fd >= 0 && ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id) == 0 &&
        (event.counter == 0 || jp_table_set(&events->counters_by_id, event.id, 0, event.counter)) &&
        JP_TRY_PUSH(&events->all, event))
        return true;
    jp_close(&event.fd);
    return false;
}

static bool map_rings_of_size(struct jp_ring_events *events, size_t size)
{
    JP_EACH (cpu, &events->cpus)
        jp_ring_unmap(&cpu->ring);
    JP_EACH (cpu, &events->cpus)
        if (cpu->owner >= 0 && !jp_ring_map(&cpu->ring, cpu->owner, size))
            return false;
    events->ring_size = size;
    return true;
}

/* The rings are as large as the limit on locked memory allows. */
static int map_rings(struct jp_ring_events *events, struct jp_error *error)
{
    JP_EACH (event, &events->all)
        if (events->cpus.items[event->cpu].owner < 0)
            events->cpus.items[event->cpu].owner = event->fd;
    size_t size = events->options.samples_only ? RING_SIZE_SAMPLES_ONLY : RING_SIZE_MOST;
    while (size > RING_SIZE_USUAL && size * events->cpus.count > ALL_RINGS_MOST)
        size /= 2;
    for (; !map_rings_of_size(events, size); size /= 2)
        if (size == RING_SIZE_LEAST)
            return jp_fail_errno(error, "cannot map the sample buffers (see ulimit -l)");
    if (events->options.collector)
        return 0;

    /* Edge-triggered, because an event whose thread has ended is for ever "hung up". */
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    events->epoll = jp_fd_raise(epoll_create1(EPOLL_CLOEXEC));
    JP_EACH (cpu, &events->cpus)
        if (cpu->owner >= 0 && epoll_ctl(events->epoll, EPOLL_CTL_ADD, cpu->owner, &wanted) != 0)
            return jp_fail_errno(error, "cannot watch the sample buffers");
    return 0;
}

/* Leads the events from `first` on to the rings, which the first thread's events own. */
static int connect_to_rings(struct jp_ring_events *events, size_t first, struct jp_error *error)
{
    int status = events->ring_size ? 0 : map_rings(events, error);
    for (size_t i = first; status == 0 && i < events->all.count; i++) {
        const struct jp_ring_event *event = &events->all.items[i];
        int owner = events->cpus.items[event->cpu].owner;
        if (event->fd != owner && ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            status = jp_fail_errno(error, "cannot share a sample buffer");
    }
    return status;
}

/* A CPU may be offline, or be of a kind that lacks the counter, which then runs part of the time.
 */
static int cover_cpu(struct jp_ring_events *events, struct jp_ring_event event,
                     struct jp_error *error)
{
    const struct jp_counter_choice *choice =
        &events->options.counters[event.counter == JP_TRACKER ? 0 : event.counter];
    struct jp_ring_event poller = event;
    poller.is_poller = choice->poll_interval;
    bool can_poll = !poller.is_poller || open_event(events, poller);
    if (can_poll && open_event(events, event))
        return 0;
    if (can_poll && poller.is_poller)
        jp_close(&events->all.items[--events->all.count].fd);
    if (event.cpu > 0 && (errno == ENODEV || errno == ENOENT))
        return 0;
    if (!can_poll && errno == EINVAL)
        return jp_fail(error, JITPROF_ENOTSUP,
                       "before Linux 6.12, %s can be polled in a single thread only", choice->name);
    return jp_perf_explain(errno, choice->name, events->options.pid, error);
}

/* Opens the counters in [first, end) for a thread, on every CPU, or none of them. */
static int cover_thread(struct jp_ring_events *events, uint32_t tid, uint32_t first, uint32_t end,
                        struct jp_error *error)
{
    size_t before = events->all.count;
    int status = 0;
    for (uint32_t counter = first; status == 0 && counter < end; counter++)
        for (int cpu = 0; status == 0 && cpu < (int)events->cpus.count; cpu++)
            status =
                cover_cpu(events, (struct jp_ring_event){-1, cpu, tid, counter, 0, false}, error);
    if (status == 0)
        status = connect_to_rings(events, before, error);
    while (status && events->all.count > before)
        jp_close(&events->all.items[--events->all.count].fd);
    return status;
}

int jp_ring_events_add(struct jp_ring_events *events, uint32_t tid, struct jp_error *error)
{
    return cover_thread(events, tid, 0, events->options.counter_count, error);
}

/* Adds the threads that covered ones have started, and that have therefore inherited counters. */
static bool note_inherited(struct jp_ring_events *events, struct jp_table *covered)
{
    JP_EACH (cpu, &events->cpus) {
        if (!cpu->ring.control)
            continue;
        jp_ring_refresh(&cpu->ring);
        struct jp_span record;
        for (uint64_t at = 0; (record = jp_ring_record(&cpu->ring, at, events->scratch)).size;
             at += record.size) {
            uint32_t words[5] = {0}; /* the header, pid, parent pid and tid */
            memcpy(words, record.data, JP_MIN(sizeof words, record.size));
            if (words[0] == PERF_RECORD_FORK && !jp_table_set(covered, words[4], 0, 0))
                return false;
        }
    }
    return true;
}

/* A thread that has ended meanwhile is no failure. */
static int cover_listed(struct jp_ring_events *events, struct jp_tids *tids,
                        struct jp_table *covered, struct jp_error *error)
{
    JP_EACH (tid, &tids->list) {
        if (*tid == events->options.collector || jp_table_get(covered, *tid, 0) != JP_NONE)
            continue;
        int status = events->options.chosen_only
                         ? cover_thread(events, *tid, JP_TRACKER, JP_TRACKER + 1, error)
                         : jp_ring_events_add(events, *tid, error);
        if (status && status != JITPROF_ENOENT)
            return status;
        if (!jp_table_set(covered, *tid, 0, 0))
            return jp_fail_memory(error);
    }
    return 0;
}

/* Lists the threads until none is new, since those not yet covered may start others meanwhile. */
static int cover_process(struct jp_ring_events *events, struct jp_error *error)
{
    struct jp_tids tids = {0};
    struct jp_table covered = {0};
    int status = 0;
    size_t before = SIZE_MAX;
    for (int round = 0; status == 0 && round < LISTING_ROUNDS && events->all.count != before;
         round++) {
        before = events->all.count;
        jp_proc_threads(events->options.pid, &tids);
        status = note_inherited(events, &covered) ? cover_listed(events, &tids, &covered, error)
                                                  : jp_fail_memory(error);
    }
    JP_ARRAY_FREE(&tids.list);
    jp_table_free(&covered);
    if (status == 0 && events->all.count == 0)
        return jp_perf_explain(ESRCH, NULL, events->options.pid, error);
    return status;
}

int jp_ring_events_open(struct jp_ring_events *events, const struct jp_engine_options *options,
                        struct jp_error *error)
{
    events->options = *options;
    events->sees_kernel = true;
    events->follows_children = !options->collector;
    events->epoll = -1;
    events->counts_losses = true;
    events->is_paused = options->samples_only;
    for (uint32_t i = 0; i < options->counter_count; i++)
        events->formats[i] = jp_ring_format(options, i);
    /* Events that no thread inherits can follow theirs from CPU to CPU, and need one ring. */
    for (long left = options->only_thread ? 1 : sysconf(_SC_NPROCESSORS_CONF); left > 0; left--)
        if (!JP_TRY_PUSH(&events->cpus, (struct jp_ring_cpu){.owner = -1}))
            return jp_fail_memory(error);
    return options->only_thread ? jp_ring_events_add(events, options->only_thread, error)
                                : cover_process(events, error);
}

/* A host may have closed the descriptor, and opened something else under its number. */
static bool is_still_ours(const struct jp_ring_event *event)
{
    uint64_t id = 0;
    return ioctl(event->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id;
}

bool jp_ring_events_were_closed(struct jp_ring_events *events)
{
    JP_EACH (event, &events->all)
        if (!is_still_ours(event))
            return true;
    return false;
}

static void add_count(struct jp_ring_events *events, const struct jp_ring_event *event,
                      struct jp_ring_count *count)
{
    struct {
        uint64_t count, enabled, running, lost;
    } values = {0};
    if (event->is_poller)
        return;
    if (!is_still_ours(event) || read(event->fd, &values, sizeof values) <= 0) {
        events->failure = errno ? errno : EBADF;
        return;
    }
    count->lost += values.lost;
    if (event->counter == JP_TRACKER)
        return;
    count->total.count += values.count;
    /* Each CPU's event is enabled while the thread runs anywhere, but runs on its own. Software
     * counters never have to take turns. */
    if (events->options.counters[event->counter].type == PERF_TYPE_SOFTWARE)
        count->total.enabled += values.running;
    else if (event->cpu == 0)
        count->total.enabled += values.enabled;
    count->total.running += values.running;
}

static void close_event(struct jp_ring_event *event)
{
    if (is_still_ours(event))
        jp_close(&event->fd);
}

void jp_ring_events_drop(struct jp_ring_events *events, uint32_t tid)
{
    for (size_t i = events->all.count; i-- > 0;) {
        struct jp_ring_event *event = &events->all.items[i];
        if (event->tid == tid && event->counter != JP_TRACKER) {
            add_count(events, event, &events->dropped[event->counter]);
            close_event(event);
            *event = events->all.items[--events->all.count];
        }
    }
}

static void switch_event(struct jp_ring_events *events, const struct jp_ring_event *event, bool on)
{
    if (!is_still_ours(event) ||
        ioctl(event->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) != 0)
        events->failure = errno ? errno : EBADF;
}

void jp_ring_events_pause(struct jp_ring_events *events, bool is_paused)
{
    events->is_paused = is_paused;
    /* Backwards: a polled counter that is enabled after its poller waits for a context switch. */
    for (size_t i = events->all.count; i-- > 0;)
        switch_event(events, &events->all.items[i], !is_paused);
}

void jp_ring_events_disable(struct jp_ring_events *events, uint32_t counter)
{
    JP_EACH (event, &events->all)
        if (event->counter == counter)
            switch_event(events, event, false);
}

struct jp_ring_count jp_ring_events_count(struct jp_ring_events *events, uint32_t counter)
{
    struct jp_ring_count count = events->dropped[counter];
    JP_EACH (event, &events->all)
        if (event->counter == counter || (event->counter == JP_TRACKER && counter == 0))
            add_count(events, event, &count);
    return count;
}

void jp_ring_events_close(struct jp_ring_events *events)
{
    /* A child does not inherit the rings, and may have mapped something else there. */
    bool is_child = events->options.collector && events->options.pid != (uint32_t)getpid();
    JP_EACH (cpu, &events->cpus)
        if (!is_child)
            jp_ring_unmap(&cpu->ring);
    JP_EACH (event, &events->all)
        close_event(event);
    jp_close(&events->epoll);
    free(events->cpus.items);
    free(events->all.items);
    jp_table_free(&events->counters_by_id);
}
