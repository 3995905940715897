/* usage: sample_workload SCENARIO [auto|perf_event|signal [chosen] [wall] [fast]]
 * With an engine, it samples itself into profile.jitprof. */
#include "sample/workload.h"

#include "base/clock.h"
#include "base/util.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct jitprof *jp;
struct jitprof_sampler *sampler;

void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    exit(1);
}

/* Nearly all of the time is spent in libc, and next to none in the kernel. */
NAMED void burn(uint64_t milliseconds)
{
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + milliseconds * JP_MILLISECOND;
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 1000; i++)
            CHECK(strtod("1234.5678e-3", NULL) > 1);
}

struct task {
    pthread_t thread;
    void (*body)(uint64_t);
    uint64_t argument;
};

static void *run_task(void *task)
{
    ((struct task *)task)->body(((struct task *)task)->argument);
    return NULL;
}

void run_threads(size_t count, void (*body)(uint64_t))
{
    struct task tasks[64];
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (struct task){.body = body, .argument = i};
        CHECK(pthread_create(&tasks[i].thread, NULL, run_task, &tasks[i]) == 0);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(tasks[i].thread, NULL);
}

static void show_message(void *context, int status, const char *message)
{
    (void)context, (void)status;
    fprintf(stderr, "%s\n", message);
}

static void open_sampler(char **words)
{
    struct jitprof_sampler_options options = {sizeof options, .log = show_message};
    for (; *words; words++) {
        options.engine |= strcmp(*words, "perf_event") == 0 ? JITPROF_ENGINE_PERF_EVENT : 0;
        options.engine |= strcmp(*words, "signal") == 0 ? JITPROF_ENGINE_SIGNAL : 0;
        options.flags |= strcmp(*words, "chosen") == 0 ? JITPROF_SAMPLE_CHOSEN : 0;
        options.flags |= strcmp(*words, "wall") == 0 ? JITPROF_SAMPLE_WALL : 0;
        options.hertz |= strcmp(*words, "fast") == 0 ? 10000 : 0;
    }
    CHECK(jitprof_sampler_open(&sampler, &options) == 0);
    if (jitprof_sampler_start(sampler, "profile.jitprof") != 0)
        exit(1);
}

int main(int count, char **arguments)
{
#define SCENARIO(name)         \
    {                          \
#name, scenario_##name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(split),       SCENARIO(guest),     SCENARIO(shares),    SCENARIO(crowd),
        SCENARIO(deep),        SCENARIO(waits),     SCENARIO(chosen),    SCENARIO(pauses),
        SCENARIO(late),        SCENARIO(long),      SCENARIO(killed),    SCENARIO(forked),
        SCENARIO(masked),      SCENARIO(churn),     SCENARIO(fastmem),   SCENARIO(hostile),
        SCENARIO(blocked),     SCENARIO(spawn),     SCENARIO(daemon),    SCENARIO(restarts),
        SCENARIO(last_thread), SCENARIO(fatal_log), SCENARIO(redirects), SCENARIO(resets),
        SCENARIO(paced),
    };
    for (size_t i = 0; count > 1 && i < JP_LENGTH(scenarios); i++) {
        if (strcmp(arguments[1], scenarios[i].name) != 0)
            continue;
        struct jitprof_options options = {sizeof options, .outputs = JITPROF_STANDBY,
                                          .log = show_message};
        CHECK(jitprof_open(&jp, &options) == 0);
        if (count > 2)
            open_sampler(arguments + 2);
        scenarios[i].run();
        jitprof_sampler_close(sampler);
        jitprof_close(jp);
        return 0;
    }
    return 2;
}
