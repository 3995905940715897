#include "profile/load.h"
#include "profile/marks.h"
#include "timeline.h"

#define COMPILES_IN_A_FRAME 40000

/* A frame of a second. In each 25 microseconds of it, the first 10 are a compile. A sample falls
 * in the first compile of each millisecond, and three between compiles. */
static void thrash(double start)
{
    timeline_emit(start, (struct jp_event){JP_EVENT_MARK, .mark = {.kind = JP_MARK_FRAME}});
    for (int i = 0; i < COMPILES_IN_A_FRAME; i++) {
        double time = start + i * 0.025;
        timeline_emit(time, (struct jp_event){JP_EVENT_MARK,
                                              .mark = {JP_MARK_COMPILE, 10000, .guest_pc = 4}});
        timeline_emit(time,
                      (struct jp_event){JP_EVENT_MARK,
                                        .mark = {JP_MARK_FLUSH, .reason = jp_span_of("full")}});
        if (i % 10 == 0)
            timeline_samples(time + (i % 40 ? 0.015 : 0.005), 1, 0);
    }
}

TEST(endless_compiles_take_little_memory_and_are_counted_exactly)
{
    timeline_begin();
    timeline_block(0, "block", 0, 16);
    for (int frame = 0; frame < 5; frame++)
        thrash(1000 * frame);
    timeline_emit(5000, (struct jp_event){JP_EVENT_MARK, .mark = {.kind = JP_MARK_FRAME}});
    timeline_end();

    json_t *whole = report("");
    assert_near(report_count(json_object_get(whole, "overview"), "compiling"), 5000, 0);
    assert_near(report_count(json_object_get(whole, "overview"), "guest"), 15000, 0);
    json_t *slowest = json_object_get(json_object_get(whole, "frames"), "slowest");
    for (size_t i = 0; i < 5; i++) {
        json_t *frame = json_array_get(slowest, i);
        assert_near(report_count(frame, "compiles"), COMPILES_IN_A_FRAME, 0);
        assert_near(report_count(frame, "flushes"), COMPILES_IN_A_FRAME, 0);
        assert_near(report_count(frame, "compile_ns"), 10000.0 * COMPILES_IN_A_FRAME, 0);
    }

    struct jp_profile profile = {0};
    struct jp_input input;
    assert_int_equal(jp_input_open(&input, "profile.jitprof", NULL), 0);
    assert_int_equal(jp_profile_add(&profile, &input, &(struct jp_load_options){0}, NULL), 0);
    assert_in_range(profile.marks.count, JP_SINGLE_MARKS, JP_SINGLE_MARKS + 1000);
    jp_input_close(&input);
    jp_profile_free(&profile);
}

static void play(uint32_t pid, int frames, int milliseconds)
{
    timeline.pid = pid;
    timeline_block(0, "steady", 0, 16);
    for (int frame = 0; frame <= frames; frame++) {
        timeline_emit(frame * milliseconds,
                      (struct jp_event){JP_EVENT_MARK, .mark = {.kind = JP_MARK_FRAME}});
        timeline_samples(frame * milliseconds + 0.5, frame < frames ? (size_t)milliseconds : 0, 0);
    }
}

static void assert_no_cause(const char *inputs, const char *origin)
{
    json_t *slowest = json_object_get(json_object_get(report(inputs), "frames"), "slowest");
    json_t *frame = json_array_get(slowest, 0);
    assert_string_equal(json_string_value(json_object_get(frame, "cause")), "nothing stands out");
    assert_string_equal(json_string_value(json_object_get(frame, "in")), origin);
    assert_contains(run_ok("jitprof report %s", inputs).out, origin);
}

TEST(a_frame_is_held_against_those_of_its_own_process)
{
    timeline_begin();
    play(1, 20, 30);
    play(2, 100, 10);
    timeline_end();
    assert_no_cause("", "process 1");
    run_ok("cp profile.jitprof copy.jitprof");
    assert_no_cause("profile.jitprof copy.jitprof", "profile.jitprof, process 1");
}

TEST(a_block_that_several_runs_recompile_is_listed_once)
{
    timeline_begin();
    for (int i = 0; i < 4; i++)
        timeline_code(i, (struct jp_code){.size = 16,
                                          .name = jp_span_of("block"),
                                          .flags = JP_CODE_HAS_GUEST_PC,
                                          .guest_pc = 4});
    timeline_samples(5, 10, 0);
    timeline_end();
    run_ok("cp profile.jitprof copy.jitprof");
    json_t *code = json_object_get(report("profile.jitprof copy.jitprof"), "code");
    json_t *list = json_object_get(code, "most_recompiled");
    assert_int_equal(json_array_size(list), 1);
    assert_near(report_count(json_array_get(list, 0), "compiles"), 4, 0);
}
