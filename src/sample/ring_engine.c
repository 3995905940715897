#include "sample/ring_engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/table.h"
#include "sample/perf_open.h"
#include "sample/perf_record.h"
#include "sample/proc.h"
#include "sample/ring.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define RING_SIZE_MOST (4 * JP_MIB)
#define RING_SIZE_LEAST (64 * JP_KIB)
#define ALL_RINGS_MOST (32 * JP_MIB)

struct cpu {
    int owner; /* the event that the ring was mapped from; -1 for a CPU that is offline */
    struct jp_ring ring;
    uint64_t next_time; /* of the record at the tail; UINT64_MAX if there is none */
};

struct counter_fd {
    int fd, cpu;
    uint32_t counter;
};

struct jp_ring_engine {
    struct jp_ring_options options;
    struct jp_perf_format format;
    bool sees_kernel;
    int epoll;
    JP_ARRAY(struct cpu) cpus;
    JP_ARRAY(struct counter_fd) fds;
    size_t connected;               /* how many of them write to a ring */
    struct jp_table counters_by_id; /* the kernel's id of each descriptor */
    struct jp_table covered_threads;
    char scratch[JP_RING_RECORD_LIMIT];
};

struct jp_counter_choice jp_cpu_time_counter(uint32_t hertz)
{
    return (struct jp_counter_choice){.name = "cpu-time",
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .period = JP_SECOND / hertz};
}

static struct perf_event_attr attributes_of(const struct jp_ring_engine *engine, uint32_t counter)
{
    const struct jp_counter_choice *choice = &engine->options.counters[counter];
    bool tracks = counter == 0; /* one counter reports on processes and mappings for all */
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = choice->type,
        .config = choice->config,
        .config1 = choice->config1,
        .config2 = choice->config2,
        .sample_period = choice->period,
        .sample_type = engine->format.sample_type,
        .sample_regs_user = engine->format.user_registers,
        .sample_stack_user = engine->options.stack_size,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = engine->options.from_exec,
        .enable_on_exec = engine->options.from_exec,
        .inherit = 1,
        .exclude_kernel = !engine->sees_kernel,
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
}

/* Returns the descriptor, or -1 with errno set. */
static int open_counter(struct jp_ring_engine *engine, uint32_t counter, uint32_t tid, int cpu)
{
    struct perf_event_attr attributes = attributes_of(engine, counter);
    int fd = jp_perf_open(&attributes, tid, cpu);
    if (fd < 0 && (errno == EACCES || errno == EPERM) && engine->fds.count == 0) {
        engine->sees_kernel = false;
        attributes = attributes_of(engine, counter);
        fd = jp_perf_open(&attributes, tid, cpu);
    }
    if (fd < 0)
        return -1;
    uint64_t id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        !jp_table_set(&engine->counters_by_id, id, 0, counter) ||
        !JP_TRY_PUSH(&engine->fds, (struct counter_fd){fd, cpu, counter}))
        jp_close(&fd);
    return fd;
}

/* A thread that has ended meanwhile is no failure. */
static int cover_thread(struct jp_ring_engine *engine, uint32_t tid, struct jp_error *error)
{
    for (uint32_t counter = 0; counter < engine->options.counter_count; counter++) {
        for (size_t cpu = 0; cpu < engine->cpus.count; cpu++) {
            int fd = open_counter(engine, counter, tid, (int)cpu);
            if (fd < 0 && errno == ESRCH)
                return 0;
            if (fd < 0 && !(errno == ENODEV && cpu > 0))
                return jp_perf_explain(errno, engine->options.counters[counter].name,
                                       engine->options.pid, error);
            if (engine->cpus.items[cpu].owner < 0)
                engine->cpus.items[cpu].owner = fd;
        }
    }
    return jp_table_set(&engine->covered_threads, tid, 0, 0) ? 0 : jp_fail_memory(error);
}

static bool map_rings_of_size(struct jp_ring_engine *engine, size_t size)
{
    JP_EACH (cpu, &engine->cpus)
        jp_ring_unmap(&cpu->ring);
    JP_EACH (cpu, &engine->cpus)
        if (cpu->owner >= 0 && !jp_ring_map(&cpu->ring, cpu->owner, size))
            return false;
    return true;
}

/* The rings are as large as the limit on locked memory allows. */
static int map_rings(struct jp_ring_engine *engine, struct jp_error *error)
{
    size_t size = RING_SIZE_MOST;
    while (size > 512 * JP_KIB && size * engine->cpus.count > ALL_RINGS_MOST)
        size /= 2;
    for (; !map_rings_of_size(engine, size); size /= 2)
        if (size == RING_SIZE_LEAST)
            return jp_fail_errno(error, "cannot map the sample buffers (see ulimit -l)");

    /* Edge-triggered, because an event whose thread has ended is for ever "hung up". */
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    engine->epoll = jp_fd_raise(epoll_create1(EPOLL_CLOEXEC));
    JP_EACH (cpu, &engine->cpus)
        if (cpu->owner >= 0 && epoll_ctl(engine->epoll, EPOLL_CTL_ADD, cpu->owner, &wanted) != 0)
            return jp_fail_errno(error, "cannot watch the sample buffers");
    return 0;
}

static int connect_to_rings(struct jp_ring_engine *engine, struct jp_error *error)
{
    int status = engine->epoll < 0 ? map_rings(engine, error) : 0;
    for (; status == 0 && engine->connected < engine->fds.count; engine->connected++) {
        const struct counter_fd *event = &engine->fds.items[engine->connected];
        int owner = engine->cpus.items[event->cpu].owner;
        if (event->fd != owner && ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            status = jp_fail_errno(error, "cannot share a sample buffer");
    }
    return status;
}

/* Whether the rings show that a covered thread started `tid`, which then has inherited counters. */
static bool has_inherited(struct jp_ring_engine *engine, uint32_t tid)
{
    JP_EACH (cpu, &engine->cpus) {
        if (!cpu->ring.control)
            continue;
        jp_ring_refresh(&cpu->ring);
        struct jp_span record;
        for (uint64_t at = 0; (record = jp_ring_record(&cpu->ring, at, engine->scratch)).size;
             at += record.size) {
            uint32_t words[5] = {0}; /* the header, pid, parent pid and tid */
            memcpy(words, record.data, JP_MIN(sizeof words, record.size));
            if (words[0] == PERF_RECORD_FORK && words[4] == tid)
                return true;
        }
    }
    return false;
}

/* Lists the threads until none is new, since those not yet covered may start others meanwhile. */
static int cover_threads(struct jp_ring_engine *engine, struct jp_error *error)
{
    struct jp_tids tids = {0};
    int status = 0;
    size_t before;
    int rounds = 8;
    do {
        before = engine->covered_threads.count;
        jp_proc_threads(engine->options.pid, &tids);
        for (size_t i = 0; status == 0 && i < tids.list.count; i++) {
            uint32_t tid = tids.list.items[i];
            if (jp_table_get(&engine->covered_threads, tid, 0) != JP_NONE ||
                (before && has_inherited(engine, tid)))
                continue;
            status = cover_thread(engine, tid, error);
            if (status == 0 && engine->covered_threads.count)
                status = connect_to_rings(engine, error);
        }
    } while (status == 0 && engine->covered_threads.count > before && --rounds);
    JP_ARRAY_FREE(&tids.list);
    if (status == 0 && engine->covered_threads.count == 0)
        return jp_perf_explain(ESRCH, NULL, engine->options.pid, error);
    return status;
}

int jp_ring_engine_open(struct jp_ring_engine **engine, const struct jp_ring_options *options,
                        struct jp_error *error)
{
    struct jp_ring_engine *made = calloc(1, sizeof *made);
    if (!made)
        return jp_fail_memory(error);
    made->options = *options;
    made->sees_kernel = true;
    made->epoll = -1;
    made->format = (struct jp_perf_format){
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .sample_id_all = true,
        .machine = JP_HOST_MACHINE,
    };
    if (options->stack_size) {
        made->format.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        made->format.user_registers = jp_perf_snapshot_registers(JP_HOST_MACHINE);
    }
    int status = 0;
    for (long left = sysconf(_SC_NPROCESSORS_CONF); status == 0 && left > 0; left--)
        if (!JP_TRY_PUSH(&made->cpus, (struct cpu){.owner = -1}))
            status = jp_fail_memory(error);
    if (status == 0)
        status = cover_threads(made, error);
    if (status)
        jp_ring_engine_close(made);
    *engine = status ? NULL : made;
    return status;
}

void jp_ring_engine_describe(const struct jp_ring_engine *engine, struct jp_sink *sink)
{
    for (uint32_t i = 0; i < engine->options.counter_count; i++) {
        const struct jp_counter_choice *choice = &engine->options.counters[i];
        bool is_time =
            choice->type == PERF_TYPE_SOFTWARE && choice->config <= PERF_COUNT_SW_TASK_CLOCK;
        uint32_t flags =
            (is_time ? JP_COUNTER_TIME : 0U) | (engine->sees_kernel ? JP_COUNTER_SEES_KERNEL : 0U);
        jp_emit(sink, &(struct jp_event){
                          .type = JP_EVENT_COUNTER,
                          .counter = {i, jp_span_of(choice->name), choice->period, flags}});
    }
}

int jp_ring_engine_fd(const struct jp_ring_engine *engine)
{
    return engine->epoll;
}

static void look_ahead(struct jp_ring_engine *engine, struct cpu *cpu)
{
    struct jp_span record = {0};
    if (cpu->ring.control) {
        jp_ring_refresh(&cpu->ring);
        record = jp_ring_record(&cpu->ring, cpu->ring.tail, engine->scratch);
    }
    cpu->next_time = record.size ? jp_perf_record_time(&engine->format, record) : UINT64_MAX;
}

void jp_ring_engine_drain(struct jp_ring_engine *engine, uint64_t until, struct jp_sink *sink)
{
    struct epoll_event woken[16];
    while (epoll_wait(engine->epoll, woken, JP_LENGTH(woken), 0) == JP_LENGTH(woken))
        continue;
    JP_EACH (cpu, &engine->cpus)
        look_ahead(engine, cpu);
    for (;;) {
        struct cpu *first = NULL;
        JP_EACH (cpu, &engine->cpus)
            if (cpu->next_time <= until && (!first || cpu->next_time < first->next_time))
                first = cpu;
        if (!first)
            return;
        struct jp_span record = jp_ring_record(&first->ring, first->ring.tail, engine->scratch);
        uint32_t counter =
            jp_table_get(&engine->counters_by_id, jp_perf_record_id(&engine->format, record), 0);
        engine->format.counter = counter == JP_NONE ? 0 : counter;
        jp_perf_record_emit(&engine->format, record, sink);
        first->ring.tail += record.size;
        look_ahead(engine, first);
    }
}

void jp_ring_engine_stop(struct jp_ring_engine *engine, struct jp_sink *sink)
{
    JP_EACH (event, &engine->fds)
        ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
    uint64_t now = jp_now();
    jp_ring_engine_drain(engine, now, sink);

    for (uint32_t counter = 0; counter < engine->options.counter_count; counter++) {
        struct jp_event total = {
            .type = JP_EVENT_TOTAL, .time = now, .total = {.counter = counter}};
        JP_EACH (event, &engine->fds) {
            uint64_t values[3];
            if (event->counter != counter ||
                read(event->fd, values, sizeof values) != sizeof values)
                continue;
            total.total.count += values[0];
            /* Each CPU's event is enabled while the thread runs anywhere, but runs on its own. */
            total.total.enabled += event->cpu == 0 ? values[1] : 0;
            total.total.running += values[2];
        }
        jp_emit(sink, &total);
    }
}

void jp_ring_engine_close(struct jp_ring_engine *engine)
{
    if (!engine)
        return;
    JP_EACH (cpu, &engine->cpus)
        jp_ring_unmap(&cpu->ring);
    JP_EACH (event, &engine->fds)
        jp_close(&event->fd);
    jp_close(&engine->epoll);
    free(engine->cpus.items);
    free(engine->fds.items);
    jp_table_free(&engine->counters_by_id);
    jp_table_free(&engine->covered_threads);
    free(engine);
}
