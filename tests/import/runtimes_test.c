/* Real runtimes under the real perf. */
#include "import/perf.h"

#include "interop/workload.h"
#include "support/conda.h"

TEST(cpythons_stack_copies_give_python_functions_and_its_corrupt_dump_is_saved)
{
    const char *prefix = conda_prefix("python=3.13");
    need_perf();
    run_ok(PERF_MONO
           "--call-graph dwarf -F 1500 -z -- %s/bin/python -B -X perf_jit " WORKLOADS
           "/split.py fork; "
           "for pid in $(perf script -G -F pid | sort -u); do mv /tmp/jit-$pid.dump .; done",
           prefix);
    assert_60_30_10(report("perf.data"), "total", 80);
    assert_contains(run("jitprof check jit-*.dump").out, "corrupt bytes between records");
}

TEST(phps_counts_equal_perfs)
{
    need_perf();
    need_program("php");
    run_ok(PERF_MONO
           "-- php -d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M -d opcache.jit=tracing "
           "-d opcache.file_update_protection=0 -d opcache.jit_debug=32 " WORKLOADS "/split.php");
    assert_counts_equal_injected(500);
    run_ok("pid=$(perf script -F pid | awk 'NR == 1 { print $1 }'); mv /tmp/jit-$pid.dump .; "
           "rm -f /tmp/jitted-$pid-*.so /tmp/perf-$pid.map");
    assert_60_30_10(report("perf.data"), "self", 60);
}

TEST(javas_counts_equal_perfs)
{
    need_perf();
    need_program("javac");
    run_ok("javac -d . " WORKLOADS "/Split.java && " PERF_MONO
           "-g -- java -XX:-Inline -XX:+PreserveFramePointer "
           "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Split");
    assert_counts_equal_perfs("perf.data", "perf.data", 500);
    run_ok("mv /tmp/perf-$(perf script -G -F pid | awk 'NR == 1 { print $1 }').map .");
    assert_60_30_10(report("perf.data"), "self", 60);
}
