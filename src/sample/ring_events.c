#include "sample/ring_events.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/machine.h"
#include "sample/perf_open.h"
#include "sample/proc.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define RING_SIZE_MOST (4 * JP_MIB)
#define RING_SIZE_USUAL (512 * JP_KIB) /* what any user may lock for each CPU */
#define RING_SIZE_LEAST (64 * JP_KIB)
#define ALL_RINGS_MOST (32 * JP_MIB)
#define LISTING_ROUNDS 8

/* The attribute that came with Linux 5.13 is not in every header that we build with. */
static void keep_to_threads(struct perf_event_attr *attributes)
{
    char *flags = (char *)&attributes->read_format + sizeof attributes->read_format;
    flags[4] |= 1 << 3; /* bit 35, inherit_thread */
}

static struct perf_event_attr attributes_of(const struct jp_ring_events *events, uint32_t counter)
{
    static const struct jp_counter_choice dummy = {.type = PERF_TYPE_SOFTWARE,
                                                   .config = PERF_COUNT_SW_DUMMY};
    const struct jp_engine_options *options = &events->options;
    const struct jp_counter_choice *choice =
        counter == JP_TRACKER ? &dummy : &options->counters[counter];
    bool tracks = counter == (options->chosen_only ? JP_TRACKER : 0);
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = choice->type,
        .config = choice->config,
        .config1 = choice->config1,
        .config2 = choice->config2,
        .sample_period = choice->period,
        .sample_type = events->format.sample_type,
        .sample_regs_user = events->format.user_registers,
        .sample_stack_user = options->stack_size,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = options->from_exec || events->is_paused,
        .enable_on_exec = options->from_exec,
        .inherit = tracks || !options->chosen_only,
        .exclude_kernel = !events->sees_kernel,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .mmap = tracks,
        .mmap2 = tracks,
        .comm = tracks,
        .comm_exec = tracks,
        .task = tracks,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    if (attributes.inherit && !events->follows_children)
        keep_to_threads(&attributes);
    return attributes;
}

/* The first event finds out what this kernel has, and what this user may do. */
static bool settle_for_less(struct jp_ring_events *events)
{
    if (events->all.count)
        return false;
    if ((errno == EACCES || errno == EPERM) && events->sees_kernel)
        events->sees_kernel = false;
    else if (errno == EINVAL && !events->follows_children)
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

/* False with errno set. */
static bool open_event(struct jp_ring_events *events, struct jp_ring_event event)
{
    if (!may_take_descriptor(events))
        return false;
    do {
        struct perf_event_attr attributes = attributes_of(events, event.counter);
        event.fd = jp_perf_open(&attributes, event.tid, event.cpu);
    } while (event.fd < 0 && settle_for_less(events));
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
    size_t size = RING_SIZE_MOST;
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

/* Opens the counters in [first, end) for a thread, on every CPU, or none of them. */
static int cover_thread(struct jp_ring_events *events, uint32_t tid, uint32_t first, uint32_t end,
                        struct jp_error *error)
{
    size_t before = events->all.count;
    int status = 0;
    for (uint32_t counter = first; status == 0 && counter < end; counter++) {
        const char *name = events->options.counters[counter == JP_TRACKER ? 0 : counter].name;
        for (int cpu = 0; status == 0 && cpu < (int)events->cpus.count; cpu++)
            if (!open_event(events, (struct jp_ring_event){-1, cpu, tid, counter, 0}) &&
                !(errno == ENODEV && cpu > 0))
                status = jp_perf_explain(errno, name, events->options.pid, error);
    }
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
    events->format = (struct jp_perf_format){
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .machine = JP_HOST_MACHINE,
    };
    if (options->stack_size) {
        events->format.sample_type |=
            PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        events->format.user_registers = jp_perf_snapshot_registers(JP_HOST_MACHINE);
    }
    for (long left = sysconf(_SC_NPROCESSORS_CONF); left > 0; left--)
        if (!JP_TRY_PUSH(&events->cpus, (struct jp_ring_cpu){.owner = -1}))
            return jp_fail_memory(error);
    return cover_process(events, error);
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

static void add_count(const struct jp_ring_event *event, struct jp_total *total)
{
    uint64_t values[3];
    if (!is_still_ours(event) || read(event->fd, values, sizeof values) != sizeof values)
        return;
    total->count += values[0];
    /* Each CPU's event is enabled while the thread runs anywhere, but runs on its own. */
    total->enabled += event->cpu == 0 ? values[1] : 0;
    total->running += values[2];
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
            add_count(event, &events->totals[event->counter]);
            close_event(event);
            *event = events->all.items[--events->all.count];
        }
    }
}

void jp_ring_events_pause(struct jp_ring_events *events, bool is_paused)
{
    events->is_paused = is_paused;
    JP_EACH (event, &events->all)
        if (is_still_ours(event))
            ioctl(event->fd, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

struct jp_total jp_ring_events_total(struct jp_ring_events *events, uint32_t counter)
{
    struct jp_total total = events->totals[counter];
    total.counter = counter;
    JP_EACH (event, &events->all)
        if (event->counter == counter)
            add_count(event, &total);
    return total;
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
