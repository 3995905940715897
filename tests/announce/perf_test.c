/* Linux perf and samply read what we write. */
#include "base/machine.h"
#include "fixture.h"
#include "support/conda.h"
#include "support/report.h"

#include <stdio.h>

static const char *shared_map;

static void remove_shared_map(void)
{
    unlink(shared_map);
}

/* Records a scenario in perf.data, and returns its PID. perf keeps its cache in the test's folder.
 */
static int record(const char *outputs, const char *options, const char *scenario)
{
    need_program("perf");
    setenv("HOME", test_keep(getcwd(NULL, 0)), 1);
    setenv("DEBUGINFOD_URLS", "", 1);
    if (run("perf record -q -e cpu-clock:u -o probe.data true").status != 0)
        test_skip("this system does not let perf record");
    const char *out = run_ok("JITPROF=%s perf record -q -e cpu-clock:u -F 2000 -k mono %s "
                             "announce_subject %s",
                             outputs, options, scenario)
                          .out;
    static char path[64];
    int pid = (int)strtol(out, NULL, 10);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    shared_map = path;
    atexit(remove_shared_map);
    return pid;
}

static int record_and_inject(const char *options, const char *scenario)
{
    int pid = record("jitdump", options, scenario);
    run_ok("perf inject --jit -i perf.data -o injected.data && mv injected.data perf.data");
    return pid;
}

/* The sum of the first column over the lines of `perf report` that hold `part`. */
static double share_in(const char *table, const char *part)
{
    double share = 0;
    for (struct jp_span rest = jp_span_of(table); rest.size;) {
        const char *line =
            test_format("%.*s", JP_SPAN_ARGS(jp_span_head(rest, strcspn(rest.data, "\n"))));
        jp_take_until(&rest, '\n');
        share += strstr(line, part) ? strtod(line, NULL) : 0;
    }
    return share;
}

static const char *perf_report(const char *options)
{
    return run_ok("perf report --stdio -q -g none %s", options).out;
}

TEST(perf_names_blocks_from_the_map_with_no_setting)
{
    record("", "", "lines");
    const char *table = perf_report("--sort symbol");
    assert_near(share_in(table, "] three lines"), 60, 5);
    assert_near(share_in(table, "] q__"), 20, 5);
    assert_near(share_in(table, "] huge__xxx"), 20, 5);
}

TEST(perf_gives_names_code_and_exact_lines_from_the_jitdump)
{
    int pid = record_and_inject("", "lines");
    const struct dump_record *record = dump_records(path_of(JITPROF_JITDUMP, pid));
    while (record[1].prefix.size)
        record++;
    assert_int_equal(record->prefix.type, JP_JITDUMP_CLOSE);
    const char *table = perf_report("--sort symbol,srcline");
    assert_near(share_in(table, "] three lines"), 60, 5);
    assert_near(share_in(table, "] huge__xxx"), 20, 5);
    for (int line = 10; line <= 30; line += 10)
        assert_near(share_in(table, test_format("guest.c:%d", line)), 20, 10);
    const char *listing = run_ok("perf annotate --stdio -s 'three lines'").out;
    assert_contains(listing, JP_HOST_MACHINE == EM_X86_64 ? "dec    %rax" : "subs");

    const char *edges = run_ok("addr2line -s -j .text -e $(grep -l 'three lines' jitted-*.so) "
                               "0 f 10 1f 20 2f")
                            .out;
    assert_string_equal(edges, "guest.c:10\nguest.c:10\nguest.c:20\nguest.c:20\n"
                               "guest.c:30\nguest.c:30\n");
}

TEST(perf_follows_a_move)
{
    record_and_inject("", "moves");
    const char *table = perf_report("--sort symbol");
    assert_near(share_in(table, "] mover"), 50, 5);
    assert_near(share_in(table, "] successor"), 50, 5);
}

TEST(perf_unwinds_through_blocks_and_sees_their_neighbours)
{
    record_and_inject("--call-graph dwarf,2048 --user-callchains", "unwinding");
    assert_near(share_in(perf_report("--no-children --sort symbol"), "] neighbour"), 50, 6);
    const char *stacks = run_ok("perf script --no-inline -F ip,sym | awk '{print $2}' | xargs").out;
    assert_contains(stacks, "native_helper spacious run_calling");
}

static void assert_samply_names(const char *outputs)
{
    const char *prefix = conda_prefix("samply");
    record(outputs, "", "lines");
    run_ok("%s/bin/samply import --save-only --unstable-presymbolicate -o out.json perf.data",
           prefix);
    const char *profile = run_ok("cat out*.json").out;
    assert_contains(profile, "\"three lines\"");
    assert_contains(profile, "\"huge__xxx");
    assert_contains(profile, "\"q");
}

TEST(samply_names_blocks_from_the_map)
{
    assert_samply_names("perfmap");
}

TEST(samply_names_blocks_from_the_jitdump)
{
    assert_samply_names("jitdump");
}

TEST(a_block_costs_one_write_and_the_recording_none)
{
    need_program("strace");
    if (run("strace -o probe true").status != 0)
        test_skip("this system does not let strace trace");
    const char *const settings[] = {"JITPROF=jitdump", "JITPROF=perfmap", "JITPROF_RECORDER=."};
    for (size_t i = 0; i < JP_LENGTH(settings); i++) {
        /* Only writes are stopped for, since the checks beside them are rationed by time. */
        const char *pid = run_ok("%s strace -f --seccomp-bpf -e 'trace=/write' -o calls "
                                 "announce_subject many 2000",
                                 settings[i])
                              .out;
        unlink(test_format("/tmp/perf-%ld.map", strtol(pid, NULL, 10)));
        assert_near(strtod(run_ok("wc -l <calls").out, NULL), i < 2 ? 2005 : 5, 5);
    }
}
