/* Records the programs in workloads/, whose true split is known. */
#ifndef JP_TESTS_WORKLOAD_H
#define JP_TESTS_WORKLOAD_H

#include "support/report.h"

#define WORKLOADS "'" JP_SOURCE_DIR "/tests/interop/workloads'"

/* Enough samples from a second or two for chance to stay well within 3 points. */
#define DENSE "-F 5000"

/* Wraps a command that never ends, so that it gets a signal after that much CPU time. */
static inline const char *for_cpu_time(int seconds, const char *signal, const char *command)
{
    return test_format("bash " WORKLOADS "/for-cpu-time.sh %d %s %s", seconds, signal, command);
}

/* Records with no flags but `options`, and checks that the recording is all that is left: nothing
 * else here, and nothing in /tmp under the pid of a process that ran. */
static inline json_t *record_tidily(const char *options, const char *command)
{
    const char *before = run_ok("touch profile.jitprof; ls -A").out;
    run_ok("jitprof record %s -- %s", options, command);
    assert_string_equal(run_ok("ls -A").out, before);
    assert_string_equal(run_ok("for pid in $(jitprof report --by thread -f csv | sed -n "
                               "'s/.*(\\([0-9]*\\)).*/\\1/p'); do "
                               "find /tmp -maxdepth 1 -mmin -2 \\( -name perf*-$pid.map -o -name "
                               "jit-$pid.dump \\); done")
                            .out,
                        "");
    return report("");
}

static inline void assert_60_30_10(json_t *profile, const char *column, double coverage)
{
    assert_split(profile, column, 3, coverage,
                 (struct share[]){{"physics", 60}, {"render", 30}, {"audio", 10}, {0}});
}

#endif
