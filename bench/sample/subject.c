/* usage: sample_subject DEPTH MILLISECONDS THREADS [ENGINE HERTZ]
 *
 * Reads the clock in a loop, DEPTH frames deep, and takes each jump in it for a pause. With an
 * engine's number it samples itself. It prints the median pause in nanoseconds, the samples taken,
 * those lost, the CPU time of the sampler's thread, and its growth in kilobytes. The samples, time
 * and growth leave out a warm-up of a fifth of the run. */
#include "base/clock.h"
#include "sample/proc.h"

#include <jitprof/sampler.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SHORTEST_PAUSE 1000
#define LONGEST_PAUSE 200000 /* a longer one is another process's turn */
#define STEP 50
#define THREAD_LIMIT 64

static uint64_t pauses[LONGEST_PAUSE / STEP], duration, thread_time;
static long depth;

__attribute__((noinline)) static void watch_clock(void)
{
    for (uint64_t last = jp_now(), end = last + duration, now; (now = jp_now()) < end; last = now)
        if (now - last >= SHORTEST_PAUSE && now - last < LONGEST_PAUSE)
            __atomic_fetch_add(&pauses[(now - last) / STEP], 1, __ATOMIC_RELAXED);
}

/* A frame of 64 bytes. */
__attribute__((noinline)) static void descend(long levels)
{
    volatile long locals[6];
    locals[levels % 6] = levels;
    if (levels > 1)
        descend(levels - 1);
    else
        watch_clock();
    (void)locals[levels % 6];
}

static void *run_thread(void *unused)
{
    descend(depth);
    __atomic_fetch_add(&thread_time, jp_clock(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
    return unused;
}

static void run(uint64_t time, long count)
{
    pthread_t threads[THREAD_LIMIT];
    duration = time;
    for (long i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_thread, NULL) != 0)
            exit(1);
    descend(depth);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Half of the paused time is in longer pauses. By count, the machine's many brief hiccups could
 * win. */
static uint64_t median_pause(void)
{
    uint64_t time = 0, below = 0;
    for (size_t i = 0; i < JP_LENGTH(pauses); i++)
        time += pauses[i] * i;
    size_t at = 0;
    while (at + 1 < JP_LENGTH(pauses) && (below += pauses[at] * at) < time / 2)
        at++;
    return at * STEP;
}

struct reading {
    struct jitprof_sampler_status status;
    uint64_t sampler_time;
    long anonymous_kilobytes; /* without the file, whose pages the kernel can drop */
};

static struct reading take_reading(struct jitprof_sampler *sampler)
{
    struct reading reading = {.status = {.struct_size = sizeof reading.status}};
    jitprof_sampler_get_status(sampler, &reading.status);
    reading.sampler_time = jp_clock(CLOCK_PROCESS_CPUTIME_ID) - thread_time;
    reading.sampler_time -= jp_clock(CLOCK_THREAD_CPUTIME_ID);
    struct jp_buffer text = {0};
    struct jp_span status = jp_proc_read((uint32_t)getpid(), "status", &text);
    reading.anonymous_kilobytes = strtol(jp_proc_field(status, "RssAnon:").data, NULL, 10);
    jp_buffer_free(&text);
    return reading;
}

int main(int count, char **arguments)
{
    long numbers[6] = {0};
    for (int i = 1; i < count && i < 6; i++)
        numbers[i] = strtol(arguments[i], NULL, 10);
    depth = numbers[1];
    uint64_t time = (uint64_t)numbers[2] * JP_MILLISECOND;
    struct jitprof_sampler *sampler = NULL;
    struct jitprof_sampler_options options = {sizeof options, (uint32_t)numbers[5],
                                              .engine = (uint32_t)numbers[4]};
    if (numbers[3] > THREAD_LIMIT ||
        (options.engine && (jitprof_sampler_open(&sampler, &options) != 0 ||
                            jitprof_sampler_start(sampler, "subject.jitprof") != 0)))
        return 1;
    run(time / 5, 1);
    struct reading before = take_reading(sampler);
    run(time - time / 5, numbers[3]);
    struct reading after = take_reading(sampler);
    printf("pause %lu samples %lu lost %lu time %ld growth %ld\n", median_pause(),
           after.status.samples - before.status.samples, after.status.lost,
           (long)(after.sampler_time - before.sampler_time),
           after.anonymous_kilobytes - before.anonymous_kilobytes);
    jitprof_sampler_close(sampler);
    return 0;
}
