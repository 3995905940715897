/* Event names, and hardware events as far as this machine allows. */
#include "histogram/names.h"
#include "sets.h"

#include <linux/perf_event.h>

#define CACHE(which, operation, result)                                      \
    (PERF_COUNT_HW_CACHE_##which | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

TEST(names_have_the_encodings_of_the_kernels_header)
{
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
    } cases[] = {
        {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        {"PAPI_TOT_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        {"papi_tot_ins", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        {"Cache-Misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
        {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
        {"perf::TASK-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
        {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
        {"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
        {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MISS)},
        {"l1-icache-loads", PERF_TYPE_HW_CACHE, CACHE(L1I, READ, ACCESS)},
        {"LLC-store-misses", PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, MISS)},
        {"dTLB-prefetches", PERF_TYPE_HW_CACHE, CACHE(DTLB, PREFETCH, ACCESS)},
        {"iTLB-load-misses", PERF_TYPE_HW_CACHE, CACHE(ITLB, READ, MISS)},
        {"branch-loads", PERF_TYPE_HW_CACHE, CACHE(BPU, READ, ACCESS)},
        {"node-stores", PERF_TYPE_HW_CACHE, CACHE(NODE, WRITE, ACCESS)},
        {"r4f2e", PERF_TYPE_RAW, 0x4f2e},
        {"r0x1000000C0", PERF_TYPE_RAW, 0x1000000c0},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jp_counter_choice choice;
        assert_int_equal(jp_counter_by_name(cases[i].name, &choice, NULL), 0);
        require(choice.type == cases[i].type && choice.config == cases[i].config,
                "%s has the wrong encoding", cases[i].name);
    }
}

TEST(derived_and_unknown_names_are_refused_with_the_cause)
{
    struct jitprof_histogram *set = open_set(0);
    static const char *const derived[] = {"PAPI_FP_OPS", "PAPI_L2_TCM", "ipc", "cycles+faults",
                                          "instructions/cycles"};
    static const char *const unknown[] = {"", "r", "r12x", "cycle", "r11112222333344445"};
    for (size_t i = 0; i < JP_LENGTH(derived); i++) {
        struct jitprof_histogram_event event = event_over(native_loops, derived[i], 1000, 2, 16);
        assert_int_equal(jitprof_histogram_add(set, &event), JITPROF_EINVAL);
        assert_contains(last_message, "derived");
        event.name = unknown[i];
        assert_int_equal(jitprof_histogram_add(set, &event), JITPROF_ENOENT);
        assert_contains(last_message, "no event is called");
    }
    jitprof_histogram_close(set);
}

/* By the kernel's word, so that neither test below takes ours for it. */
static bool has_hardware_counters(void)
{
    return test_file_exists("/sys/bus/event_source/devices/cpu") ||
           test_file_exists("/sys/bus/event_source/devices/cpu_core") ||
           test_file_exists("/sys/bus/event_source/devices/armv8_pmuv3_0");
}

TEST(hardware_events_get_an_error_where_there_are_no_counters)
{
    if (has_hardware_counters())
        test_skip("this machine has hardware counters");
    struct jitprof_histogram *set = open_set(0);
    static const char *const names[] = {"PAPI_TOT_CYC", "L1-dcache-load-misses", "r4f2e"};
    for (size_t i = 0; i < JP_LENGTH(names); i++) {
        struct jitprof_histogram_event event = event_over(native_loops, names[i], 100000, 2, 16);
        assert_int_equal(jitprof_histogram_add(set, &event), JITPROF_ENOTSUP);
        assert_contains(last_message, test_format("%s: it has no hardware counters", names[i]));
    }
    jitprof_histogram_close(set);
}

TEST(cycles_and_instructions_land_in_the_loop_where_there_are_counters)
{
    if (!has_hardware_counters())
        test_skip("this machine has no hardware counters");
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    struct jitprof_histogram_event events[] = {
        event_over(native_loops, "PAPI_TOT_CYC", 1000003, 131072, 32),
        event_over(native_loops, "PAPI_TOT_INS", 1000003, 131072, 32)};
    for (size_t i = 0; i < JP_LENGTH(events); i++)
        assert_ok(jitprof_histogram_add(set, &events[i]));
    assert_ok(jitprof_histogram_start(set));
    spin(native_loops, 300);
    assert_ok(jitprof_histogram_stop(set));
    for (size_t i = 0; i < JP_LENGTH(events); i++) {
        double expected = (double)totals_of(set, events[i].name).raw_count / 1000003;
        require_true(expected > 20);
        assert_near(bucket_sum(&events[i], SPIN_OFFSET, LOOPS_SIZE), expected, expected / 10);
    }
    jitprof_histogram_close(set);
}
