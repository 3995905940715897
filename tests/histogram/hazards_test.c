/* Histograms where things go wrong around them. */
#include "sample/proc.h"
#include "sets.h"
#include "support/command.h"

#include <jitprof/jitprof.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t meeting;

/* A visit holds the lock that the collector needs. */
static void stall(void *context, const struct jitprof_histogram_block *block)
{
    (void)context, (void)block;
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
}

static void *hold_up_collector(void *set)
{
    jitprof_histogram_visit_blocks(set, "page-faults", stall, NULL);
    return NULL;
}

TEST(overflows_that_do_not_fit_are_counted_as_lost_for_their_own_event)
{
    struct jitprof *jp;
    assert_int_equal(jitprof_open(&jp, NULL), 0);
    const char *loops = generate_loops();
    struct jitprof_histogram_event events[] = {event_over(loops, "page-faults", 1, 2, 32),
                                               event_over(loops, "minor-faults", 3, 2, 32)};
    events[0].block_scale = 2;
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    for (size_t i = 0; i < JP_LENGTH(events); i++)
        assert_ok(jitprof_histogram_add(set, &events[i]));
    assert_ok(jitprof_histogram_start(set));
    jitprof_add(jp, loops, LOOPS_SIZE, "block");
    fault(loops, 1);
    pthread_t thread;
    pthread_barrier_init(&meeting, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, hold_up_collector, set), 0);
    pthread_barrier_wait(&meeting);
    for (int i = 0; i < 6; i++)
        fault(loops, 10000);
    pthread_barrier_wait(&meeting);
    pthread_join(thread, NULL);
    assert_ok(jitprof_histogram_stop(set));
    if (run("printf '6.0\\n%%s\\n' $(uname -r) | sort -VC").status != 0)
        test_skip("before Linux 6.0, the kernel does not say whose records were lost");
    for (size_t i = 0; i < JP_LENGTH(events); i++) {
        struct jitprof_histogram_totals totals = totals_of(set, events[i].name);
        require_true(totals.lost > 10000);
        assert_int_equal(totals.overflows, totals.count / events[i].threshold);
    }
    jitprof_histogram_close(set);
    jitprof_close(jp);
}

TEST(a_child_starts_stopped_and_leaves_its_parent_alone)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", 1, 131072, 32);
    event.block_scale = 2;
    for (uint64_t flags = 0; flags <= JITPROF_HISTOGRAM_THIS_THREAD; flags++) {
        struct jitprof_histogram *set = open_set(flags);
        assert_ok(jitprof_histogram_add(set, &event));
        assert_ok(jitprof_histogram_start(set));
        pid_t child = fork();
        if (child == 0) {
            fault(loops, 50);
            int status = jitprof_histogram_start(set);
            fault(loops, 7);
            jitprof_histogram_close(set);
            _exit(status ? 255 : (int)(bucket_value(&event, STORE_OFFSET) % 100));
        }
        int status;
        waitpid(child, &status, 0);
        assert_int_equal(status, 7 << 8);
        fault(loops, 100);
        jitprof_histogram_close(set);
        assert_int_equal(bucket_value(&event, STORE_OFFSET), 100 + flags * 100);
    }
}

TEST(closing_leaves_no_thread_or_descriptor)
{
    const char *before = run_ok("ls /proc/%d/fd | wc -l", getpid()).out;
    struct jitprof_histogram_event event = event_over(native_loops, "page-faults", 1, 2, 32);
    event.mode = JITPROF_HISTOGRAM_POLLED;
    for (int i = 0; i < 20; i++)
        count_faults(&event, native_loops, 10);
    usleep(50000); /* a thread that has been joined stays listed for a moment */
    struct jp_tids tids = {0};
    jp_proc_threads((uint32_t)getpid(), &tids);
    assert_int_equal(tids.list.count, 1);
    free(tids.list.items);
    assert_string_equal(run_ok("ls /proc/%d/fd | wc -l", getpid()).out, before);
}

TEST(a_host_that_closes_every_descriptor_is_told_and_can_start_again)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", 1, 131072, 32);
    struct jitprof_histogram *set = open_set(0);
    assert_ok(jitprof_histogram_add(set, &event));
    assert_ok(jitprof_histogram_start(set));
    for (int fd = 3; fd < sysconf(_SC_OPEN_MAX) && fd < 100000; fd++)
        close(fd);
    assert_int_equal(jitprof_histogram_stop(set), JITPROF_EIO);
    assert_contains(last_message, "closed");
    assert_ok(jitprof_histogram_start(set));
    fault(loops, 100);
    assert_ok(jitprof_histogram_stop(set));
    assert_int_equal(bucket_value(&event, STORE_OFFSET), 100);
    jitprof_histogram_close(set);
}

TEST(two_sets_do_not_keep_a_process_alive)
{
    struct jitprof_histogram_event event = event_over(native_loops, "page-faults", 1, 2, 32);
    struct jitprof_histogram *sets[] = {open_set(0), open_set(0)};
    pid_t child = fork();
    if (child == 0) {
        for (size_t i = 0; i < JP_LENGTH(sets); i++)
            if (jitprof_histogram_add(sets[i], &event) || jitprof_histogram_start(sets[i]))
                _exit(1);
        pthread_exit(NULL);
    }
    int status = -1;
    for (int tries = 0; tries < 400 && waitpid(child, &status, WNOHANG) == 0; tries++)
        usleep(50000);
    if (status == -1)
        kill(child, SIGKILL);
    assert_int_equal(status, 0);
}

TEST(without_perf_event_time_is_sampled_by_signals_and_the_rest_is_refused)
{
    const char *out = run_ok("noperf histogram_workload count task-clock 4000000").out;
    assert_contains(out, "by signals");
    assert_near(strtod(strstr(out, "spinning ") + 9, NULL), 50, 12);
    assert_refused(run("noperf histogram_workload count page-faults 1"), 1, "seccomp");
}

TEST(an_ordinary_user_loses_no_fault)
{
    jitprof_histogram_close(open_set(0));
    need_program("setpriv");
    run_ok("cp $(command -v histogram_workload) . && chmod 755 .");
    const char *user = geteuid() ? "" : "setpriv --reuid 65534 --regid 65534 --clear-groups";
    assert_contains(run_ok("%s ./histogram_workload count page-faults 1", user).out,
                    "faulting 10000, spinning 0, lost 0");
    if (strtol(test_read_file("/proc/sys/kernel/perf_event_paranoid").data, NULL, 10) == 2)
        assert_refused(run("%s ./histogram_workload count cs 1", user), 1, "would never fire");
}
