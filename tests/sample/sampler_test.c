/* The sampler's calls, in this process, so that the sanitizers see them. */
#include "base/clock.h"
#include "events/reader.h"
#include "sample/assembler.h"
#include "sample/perf_open.h"
#include "support/test.h"

#include <fcntl.h>
#include <jitprof/jitprof.h>
#include <jitprof/sampler.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static struct jitprof *jp;
static struct jitprof_sampler *sampler;
static char logged[1024];
static uint64_t events[JP_EVENT_TYPE_LIMIT];

static void keep_message(void *context, int status, const char *message)
{
    (void)context, (void)status;
    strncpy(logged, message, sizeof logged - 1);
}

static void count_event(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink;
    events[event->type]++;
}

static void count_events(const char *path)
{
    static struct jp_reader reader;
    int fd = open(path, O_RDONLY);
    require_true(jp_reader_init(&reader, fd, path, NULL) == 0);
    require_true(jp_reader_read(&reader, UINT64_MAX, &(struct jp_sink){count_event}, NULL) == 0);
    jp_reader_free(&reader);
    close(fd);
}

static struct jitprof_sampler_status status_now(void)
{
    struct jitprof_sampler_status status = {.struct_size = sizeof status};
    require_true(jitprof_sampler_get_status(sampler, &status) == 0);
    return status;
}

TEST(bad_options_are_refused_and_null_means_off)
{
    struct jitprof_sampler_options options = {sizeof options, .hertz = 20001, .log = keep_message};
    assert_int_equal(jitprof_sampler_open(&sampler, &options), JITPROF_ELIMIT);
    assert_contains(logged, "20001 Hz");
    options = (struct jitprof_sampler_options){sizeof options, .flags = 4};
    assert_int_equal(jitprof_sampler_open(&sampler, &options), JITPROF_EINVAL);
    require_true(!sampler && !jitprof_sampler_start(sampler, "file") && !test_file_exists("file"));
    require_true(!jitprof_sampler_add_thread(sampler, 0, "") && !jitprof_sampler_pause(sampler));
    require_true(status_now().state == JITPROF_SAMPLER_STOPPED && !*status_now().path);
    jitprof_sampler_close(sampler);
}

static void *announce_and_run(void *function)
{
    const struct generated *made = function;
    struct jitprof_block block = {
        sizeof block, made->start,           made->size,
        "block",      .frames = made->rules, .frame_count = made->rule_count};
    int failures = 0;
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < 150 * JP_MILLISECOND) {
        failures |=
            jitprof_sampler_add_thread(sampler, 0, "worker") | jitprof_add_blocks(jp, &block, 1);
        made->call(2000000);
        failures |= jitprof_sampler_pause(sampler) | jitprof_sampler_resume(sampler);
        made->call(2000000);
    }
    return failures ? function : NULL;
}

static void call_from_many_threads(uint32_t engine, uint64_t flags)
{
    struct jitprof_sampler_options options = {sizeof options, .engine = engine, .flags = flags};
    require_true(!jitprof_open(&jp, NULL) && !jitprof_sampler_open(&sampler, &options) &&
                 !jitprof_sampler_start(sampler, "file"));
    struct generated functions[3];
    pthread_t threads[3];
    for (size_t i = 0; i < JP_LENGTH(threads); i++) {
        functions[i] = generate(STYLE_SP, NULL);
        require_true(pthread_create(&threads[i], NULL, announce_and_run, &functions[i]) == 0);
    }
    for (size_t i = 0; i < JP_LENGTH(threads); i++) {
        void *failed;
        require_true(pthread_join(threads[i], &failed) == 0 && !failed);
    }
    require_true(jitprof_sampler_stop(sampler) == 0);
    struct jitprof_sampler_status status = status_now();
    count_events(status.path);
    require_true(status.engine == engine && status.samples == events[JP_EVENT_SAMPLE]);
    require_true(status.samples > 0 && events[JP_EVENT_SESSION] == events[JP_EVENT_END]);
    jitprof_sampler_close(sampler);
    jitprof_close(jp);
}

TEST(many_threads_may_call_it_at_once_by_perf_event)
{
    if (jp_perf_is_refused())
        test_skip("perf_event_open is refused here");
    call_from_many_threads(JITPROF_ENGINE_PERF_EVENT, JITPROF_SAMPLE_CHOSEN | JITPROF_SAMPLE_WALL);
}

TEST(many_threads_may_call_it_at_once_by_signals)
{
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer holds signals back, and cannot see the handler's atomics");
#endif
    call_from_many_threads(JITPROF_ENGINE_SIGNAL, 0);
}

static void *wait_for_pipe(void *fd)
{
    char byte;
    return (void *)read(*(int *)fd, &byte, 1);
}

TEST(it_takes_to_signals_before_it_takes_the_descriptors_of_its_host)
{
    int ends[2];
    pthread_t threads[24];
    require_true(pipe(ends) == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    for (size_t i = 0; i < JP_LENGTH(threads); i++)
        require_true(pthread_create(&threads[i], NULL, wait_for_pipe, &ends[0]) == 0);
    require_true(!jitprof_sampler_open(&sampler, NULL) && !jitprof_sampler_start(sampler, "file"));
    assert_int_equal(status_now().engine, JITPROF_ENGINE_SIGNAL);
    jitprof_sampler_close(sampler);
    count_events("file");
    assert_int_equal(events[JP_EVENT_NOTE], 2); /* why signals, and what they cannot do */
    require_true(events[JP_EVENT_THREAD] >= JP_LENGTH(threads));
    close(ends[1]);
    for (size_t i = 0; i < JP_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}
