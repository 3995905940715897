/* Both sides of Intel's JIT interface. VTune itself is not run. */
#include "announce/vtune_api.h"
#include "base/machine.h"
#include "fixture.h"
#include "support/conda.h"
#include "support/report.h"

#include <dlfcn.h>

#define OUR_COLLECTOR JP_LIB_DIR "/jitprof/libjitprof-vtune.so"
#define MOCK JP_VTUNE_VARIABLE "=" JP_LIB_DIR "/libannounce_mock_collector.so "

static const char expected[] =
    "initialize\n"
    "event 21 method 0 EE_first 0x20000000+48 - a.c game 4:0 16:10 32:20 48:0\n"
    "event 21 method 1 EE_second 0x20000040+8 - - EE\n"
    "event 14 method 0\n"
    "event 14 method 1\n"
    "event 21 method 1 EE_second 0x20000080+8 - - EE\n"
    "event 14 method 1\n"
    "event 2\n";

TEST(a_collector_gets_loads_lines_unloads_and_a_shutdown)
{
    assert_string_equal(run_ok(MOCK "announce_vtune_client").out, expected);
}

TEST(a_missing_or_idle_collector_is_explained)
{
    assert_contains(run_ok(JP_VTUNE_VARIABLE "= announce_vtune_client").out, "is not set");
    assert_contains(run_ok(JP_VTUNE_VARIABLE "=./absent.so announce_vtune_client").out,
                    "cannot load VTune's collector: ./absent.so");
    assert_contains(run_ok(JP_VTUNE_VARIABLE "=libm.so.6 announce_vtune_client").out,
                    "libm.so.6 is not a VTune collector");
    const char *idle = run_ok("MOCK_IS_IDLE=1 " MOCK "announce_vtune_client").out;
    assert_contains(idle, "does not listen");
    assert_lacks(idle, "event");
}

/* The events of a client that is given our collector, in the one file that has any. */
static const char *handed_over(const char *client)
{
    run_ok("JITPROF_RECORDER=. " JP_VTUNE_VARIABLE "=" OUR_COLLECTOR " %s && "
           "cat $(grep -l EE_first *.jitprof) >all && test $(grep -ao EE_first all | wc -l) = 1",
           client);
    return trace_of("all", (void *)0x20000000);
}

TEST(intels_stub_sends_the_same_and_our_collector_understands_it)
{
    const char *prefix = conda_prefix("ittapi-static");
    run_ok("cc -DINTEL -I%s/include " JP_SOURCE_DIR "/tests/announce/vtune_client.c "
           "%s/lib/libittnotify.a -ldl -o intel",
           prefix, prefix);
    assert_string_equal(run_ok(MOCK "./intel").out, expected);
    assert_string_equal(handed_over("./intel"),
                        "code 0+30 EE_first source=2 module=game line=0:a.c:0 line=4:a.c:10 "
                        "line=10:a.c:20 line=20:a.c:0\n"
                        "code 40+8 EE_second source=2 module=EE\nremove 0+1\nremove 40+1\n"
                        "code 80+8 EE_second source=2 module=EE\nremove 80+1\n");
}

TEST(the_library_does_not_feed_itself)
{
    assert_lacks(handed_over("announce_vtune_client"), "source=");
}

TEST(the_collector_copes_with_pieces_shared_ids_and_odd_events)
{
    options_for(JITPROF_RECORD, NULL);
    void *collector = dlopen(OUR_COLLECTOR, RTLD_NOW);
    require(collector, "%s", dlerror());
    jp_vtune_notify_fn *notify = dlsym(collector, "NotifyEvent");
    char *cache = make_cache(4096);
    const struct jp_vtune_line lines[] = {{0, 1}, {4, 2}, {2, 3}, {6, 4}};
    struct jp_vtune_method loads[] = {
        {1, "split", cache, 8, 4, lines, .v1.file = "a.c"},
        {.id = 1, .name = "split", .start = cache + 0x10, .size = 8},
        {.id = 2, .name = "over", .start = cache + 0x14, .size = 8},
        {.id = 2, .name = "another stub's", .start = cache + 0x20, .size = 8},
    };
    for (size_t i = 0; i < JP_LENGTH(loads); i++) {
        assert_int_equal(notify(JP_VTUNE_LOAD, &loads[i]), 1);
        assert_int_equal(notify(JP_VTUNE_SHUTDOWN, NULL), 1);
    }
    assert_int_equal(notify(JP_VTUNE_UNLOAD, &(uint32_t){2}), 1);
    assert_int_equal(notify(99, cache), 1);
    assert_int_equal(notify(JP_VTUNE_LOAD, NULL), 0);
    assert_int_equal(notify(JP_VTUNE_LOAD, &(struct jp_vtune_method){.id = 3}), 0);
    assert_string_equal(trace_of(path_of(JITPROF_RECORD, getpid()), cache),
                        "code 0+8 split source=2 line=0:a.c:2 line=4:a.c:4 line=6:a.c:0\n"
                        "code 10+8 split source=2\nremove 0+1\nremove 10+1\n"
                        "code 14+8 over source=2\ncode 20+8 another stub's source=2\n");
}

TEST(the_recorder_names_onednn_kernels)
{
    if (JP_HOST_MACHINE != EM_X86_64)
        test_skip("oneDNN speaks to VTune on x86-64 only");
    test_write_file(
        "gemm.c",
        jp_span_of("#include <dnnl.h>\n#include <time.h>\n"
                   "static float a[65536], b[65536], c[65536];\n"
                   "int main(void) { while (clock() < CLOCKS_PER_SEC)\n"
                   "dnnl_sgemm('N', 'N', 256, 256, 256, 1, a, 256, b, 256, 0, c, 256); }"));
    if (run("cc gemm.c -ldnnl -o gemm").status != 0)
        test_skip("oneDNN (libdnnl-dev) is not installed");
    run_ok("OMP_NUM_THREADS=1 jitprof record -- ./gemm");
    assert_true(report_share(report(""), "gemm", "self") > 60);
}
