/* Profiles of guests whose true answer is known. Each guest's source says what that answer is. */
#include "guests.h"
#include "support/report.h"

#define TOLERANCE 3

/* In a sanitized build, the search for leaks at exit would be part of the profile. */
#define MIPS "env LSAN_OPTIONS=detect_leaks=0 mips "

enum way {
    RECORDER,
    IN_PROCESS
};

static const char *text_of(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *find(json_t *list, const char *key, const char *value)
{
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item)
        if (strcmp(text_of(item, key), value) == 0)
            return item;
    test_fail(__FILE__, __LINE__, "nothing has the %s '%s'", key, value);
}

static json_t *row_of(json_t *profile, const char *name)
{
    return find(json_object_get(profile, "rows"), "name", name);
}

static double percent(json_t *profile, json_t *object, const char *key)
{
    return 100 * report_count(object, key) / report_count(profile, "samples");
}

static double share(json_t *profile, const char *name, const char *column)
{
    return percent(profile, row_of(profile, name), column);
}

/* Leaves profile.jitprof, and returns its report. `engine` is "perf_event" or "signal". */
static json_t *profile_with(enum way way, const char *engine, const char *arguments)
{
    const char *wrapper = strcmp(engine, "signal") == 0 ? "noperf" : "";
    if (way == RECORDER)
        run_ok("%s jitprof record -- " MIPS "%s", wrapper, arguments);
    else
        run_ok("JITPROF=record %s mips %s && mv profile-*.jitprof profile.jitprof", wrapper,
               arguments);
    json_t *profile = report("");
    const char *used = text_of(json_array_get(json_object_get(profile, "runs"), 0), "engine");
    if (!*wrapper && strcmp(used, "signal") == 0)
        test_skip("perf_event_open is refused here");
    assert_string_equal(used, engine);
    assert_near(100 * report_unannounced(profile) / report_count(profile, "samples"), 0, 1);
    assert_near(percent(profile, profile, "ambiguous"), 0, 0);
    assert_near(percent(profile, profile, "cut_stacks"), 0, 2);
    return profile;
}

static void check_split(json_t *profile)
{
    static const struct {
        const char *name;
        double self, total;
    } truth[] = {{"guest_main", 0, 100},
                 {"update", 10, 60},
                 {"physics", 30, 30},
                 {"render", 25, 40},
                 {"transform", 35, 35}};
    for (size_t i = 0; i < JP_LENGTH(truth); i++) {
        assert_string_equal(text_of(row_of(profile, truth[i].name), "kind"), "guest");
        assert_near(share(profile, truth[i].name, "self"), truth[i].self, TOLERANCE);
        assert_near(share(profile, truth[i].name, "total"), truth[i].total, TOLERANCE);
    }
}

static void check_guest_shares(enum way way, const char *engine)
{
    json_t *profile = profile_with(way, engine, GUEST("split") " 15");
    check_split(profile);
    assert_near(share(profile, "main", "total"), 100, TOLERANCE);
}

TEST(guest_shares_under_record_with_perf_event)
{
    check_guest_shares(RECORDER, "perf_event");
}

TEST(guest_shares_under_record_with_signals)
{
    check_guest_shares(RECORDER, "signal");
}

TEST(guest_shares_in_process_with_perf_event)
{
    check_guest_shares(IN_PROCESS, "perf_event");
}

TEST(guest_shares_in_process_with_signals)
{
    check_guest_shares(IN_PROCESS, "signal");
}

TEST(guest_shares_in_the_interpreter)
{
    run_ok("jitprof record -- " MIPS "--interpret " GUEST("split") " 15");
    check_split(report("--guest"));
}

static void check_activities(enum way way, const char *engine)
{
    json_t *profile = profile_with(way, engine, GUEST("phases") " 20");
    json_t *overview = json_object_get(profile, "overview");
    assert_near(percent(profile, overview, "guest"), 40, TOLERANCE);
    assert_near(percent(profile, overview, "helpers"), 30, TOLERANCE);
    assert_near(percent(profile, overview, "dispatch"), 20, TOLERANCE);
    assert_near(percent(profile, overview, "compiling"), 10, TOLERANCE);

    assert_near(share(profile, "blitter_fill", "self"), 30, TOLERANCE);
    assert_near(share(profile, "console_fill", "helpers"), 30, TOLERANCE);
    assert_near(share(profile, "in_helper", "total"), 30, TOLERANCE);
    assert_near(share(profile, "in_blocks", "helpers"), 0, TOLERANCE);
    assert_near(share(report("--by opcode"), "syscall", "helpers"), 30, TOLERANCE);
}

TEST(blocks_helpers_dispatch_and_compiling_under_record)
{
    check_activities(RECORDER, "perf_event");
}

TEST(blocks_helpers_dispatch_and_compiling_with_signals)
{
    check_activities(IN_PROCESS, "signal");
}

TEST(a_followed_call_is_charged_to_the_callee)
{
    /* The two alternate in nanoseconds, so only many samples bring the noise down. */
    run_ok("jitprof record -F 10000 -- " MIPS GUEST("followed") " 1000");
    json_t *profile = report("");
    if (report_count(json_array_get(json_object_get(profile, "events"), 0), "achieved_hz") < 5000)
        test_skip("this machine cannot sample 5,000 times a second");
    assert_split(profile, "self", TOLERANCE, 85,
                 (struct share[]){{"three_quarters", 75}, {"one_quarter", 25}, {0}});
    require_true(share(profile, "caller", "self") < 10 && share(profile, "caller", "total") > 90);

    json_t *blocks = report("--by block"),
           *hottest = json_array_get(json_object_get(blocks, "rows"), 0);
    assert_string_equal(text_of(hottest, "function"), "caller");
    require_true(percent(blocks, hottest, "self") > 85);
}

/* Over the guest rows whose `key` contains `part`. */
static double guest_sum(json_t *profile, const char *key, const char *part, const char *column)
{
    double sum = 0;
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(profile, "rows"), index, row)
        if (strcmp(text_of(row, "kind"), "guest") == 0 && strstr(text_of(row, key), part))
            sum += report_count(row, column);
    return sum;
}

static size_t blocks_compiled_twice(json_t *profile, const char *function)
{
    size_t index, count = 0;
    json_t *block;
    json_array_foreach (json_object_get(json_object_get(profile, "code"), "most_recompiled"), index,
                        block)
        count += strcmp(text_of(block, "function"), function) == 0 &&
                 report_count(block, "compiles") == 2;
    return count;
}

TEST(every_grouping_gives_the_same_totals)
{
    run_ok("jitprof record -- " MIPS GUEST("three_blocks") " 1000");
    json_t *functions = report(""), *work = row_of(functions, "work");
    assert_int_equal(blocks_compiled_twice(functions, "work"), 3);
    /* Helpers are called from cold parts only. */
    require_true(report_count(work, "self") > 0 && percent(functions, work, "helpers") > 25);

    static const char *const groupings[] = {"module", "block", "line", "opcode", "tier"};
    static const char *const columns[] = {"self", "helpers"};
    for (size_t i = 0; i < JP_LENGTH(groupings); i++) {
        json_t *other = report(test_format("--by %s", groupings[i]));
        assert_near(report_sum(other, "", "self"), report_count(functions, "samples"), 0);
        for (size_t j = 0; j < JP_LENGTH(columns); j++)
            assert_near(guest_sum(other, "name", "", columns[j]),
                        guest_sum(functions, "name", "", columns[j]), 0);
    }
    json_t *blocks = report("--by block");
    for (size_t j = 0; j < JP_LENGTH(columns); j++)
        assert_near(guest_sum(blocks, "function", "work", columns[j]),
                    report_count(work, columns[j]), 0);
}

static json_t *slow_frame(json_t *profile, double number)
{
    size_t index;
    json_t *frame;
    json_array_foreach (json_object_get(json_object_get(profile, "frames"), "slowest"), index,
                        frame)
        if (report_count(frame, "frame") == number)
            return frame;
    test_fail(__FILE__, __LINE__, "frame %g is not among the slowest", number);
}

TEST(a_stutter_is_explained)
{
    run_ok("jitprof record -- " MIPS GUEST("stutter"));
    json_t *profile = report(""), *frame = slow_frame(profile, 300);
    assert_near(report_count(json_object_get(profile, "frames"), "count"), 600, 0);
    assert_string_equal(text_of(frame, "flush_reason"), "the guest flushed its instruction cache");
    assert_near(report_count(frame, "invalidations"), 1, 0);
    assert_string_equal(text_of(frame, "invalidation_reason"), "the guest overwrote its code");
    /* The long function is 782 blocks, and the frame loop a few more. */
    assert_near(report_count(frame, "compiles"), 792, 10);
    double compiling = report_count(frame, "compile_ns") / report_count(frame, "duration_ns");
    require(compiling > 0.2 && compiling <= 1, "%g of the frame was compiling", compiling);

    json_t *recompiled = json_object_get(json_object_get(profile, "code"), "most_recompiled");
    assert_near(report_count(find(recompiled, "guest_pc", "0x100000"), "compiles"), 600, 0);

    run_ok(
        "jitprof report >text; grep -E '^ +300 .*flushed its instruction cache.* ms compiling' text"
        " && grep -E '600 times +guest_00100000' text");
}

TEST(a_cache_that_is_too_small_is_shown_as_the_cause)
{
    json_t *profile = profile_with(RECORDER, "perf_event", "--cache 256 " GUEST("crowd") " 35");
    json_t *slowest =
        json_array_get(json_object_get(json_object_get(profile, "frames"), "slowest"), 0);
    assert_string_equal(text_of(slowest, "flush_reason"), "the code cache is full");
    require_true(percent(profile, json_object_get(profile, "overview"), "compiling") > 30);
}

TEST(a_recording_gives_a_warm_start)
{
    run_ok("jitprof record -- " MIPS GUEST(
        "split") " 3 && jitprof warm from profile.jitprof -o split.warm");
    struct outcome cold = run_ok("mips --stats " GUEST("split") " 3");
    struct outcome warm = run_ok("mips --stats --warm split.warm " GUEST("split") " 3");
    /* Each of the four busy functions has one loop. */
    require_true(statistic(warm, "optimized blocks ahead") >= 4);
    require_true(statistic(warm, "optimized blocks in frames") <
                 statistic(cold, "optimized blocks in frames"));
}
