/* Several events in `report`, `annotate` and `histogram`, from a recording that the test writes. */
#include "base/clock.h"
#include "support/report.h"
#include "support/script.h"

static void add_samples(struct script *script, uint32_t counter, uint64_t count, uint64_t offset)
{
    script->sample.counter = counter;
    script_samples(script, count, ARENA + offset, 0);
}

static void add_block(struct script *script, const char *name, uint64_t guest_pc)
{
    script_code(script, (struct jp_code){ARENA, 64, jp_span_of(name), .flags = JP_CODE_HAS_GUEST_PC,
                                         .guest_pc = guest_pc});
}

/* Cache misses had the hardware for a quarter of the time. Both blocks ran at one address. */
static void write_game(void)
{
    struct script script;
    script_begin(&script, "game.jitprof", JP_MILLISECOND);
    struct jp_counter misses = {1, jp_span_of("cache-misses"), 1000, 0};
    script_emit(&script, (struct jp_event){JP_EVENT_COUNTER, .counter = misses});
    add_block(&script, "physics", 0x80003100);
    add_samples(&script, 0, 60, 4);
    add_samples(&script, 0, 15, 9);
    add_samples(&script, 1, 2, 9);
    add_block(&script, "render", 0x80005200);
    add_samples(&script, 0, 25, 4);
    add_samples(&script, 1, 18, 32);
    script_emit(&script, (struct jp_event){JP_EVENT_TOTAL, .total = {1, 20500, 400000, 100000}});
    script_end(&script);
}

TEST(the_report_has_a_column_for_each_event_scaled_and_marked)
{
    write_game();
    const char *text = run_ok("jitprof report game.jitprof | tr -s ' '").out;
    assert_contains(text, "of the ~82,000 counted (multiplexed: it ran 25.0% of the time)");
    assert_contains(text, " self total cpu-clock cache-misses function\n"
                          " 75.0% 75.0% 75.0 ms ~8,000 physics\n"
                          " 25.0% 25.0% 25.0 ms ~72,000 render\n");
    assert_contains(text, "cache-misses was multiplexed");
    assert_contains(run_ok("jitprof report --top 1 game.jitprof").out, "render");
}

TEST(the_event_option_sorts_every_view)
{
    write_game();
    assert_contains(run_ok("jitprof report -e CACHE-MISSES game.jitprof | tr -s ' '").out,
                    "function\n 90.0% 90.0% ~72,000 25.0 ms render\n");
    assert_contains(run_ok("jitprof report -e cache-misses --tree callees game.jitprof").out,
                    "90.0%");
    assert_contains(run_ok("jitprof report -e task-clock game.jitprof").out, "Sorted by cpu-clock");
    const char *listing = run_ok("jitprof annotate -e cache-misses game.jitprof").out;
    assert_contains(listing, "render");
    assert_contains(listing, "cpu-clock");
    assert_contains(listing, "cache-misses");
    assert_contains(run_ok("jitprof annotate game.jitprof").out, "physics");
    assert_refused(
        run("jitprof report -e cycles game.jitprof"), 1,
        "game.jitprof: no event is called \"cycles\"; there are cpu-clock, cache-misses");
}

TEST(json_and_csv_have_the_samples_of_each_event)
{
    write_game();
    json_t *profile = report("game.jitprof");
    json_t *misses = json_array_get(json_object_get(profile, "events"), 1);
    assert_near(report_count(misses, "scale"), 4, 0);
    assert_near(report_count(misses, "counted"), 82000, 0);
    require_true(json_is_true(json_object_get(misses, "multiplexed")));
    json_t *render = json_array_get(json_object_get(profile, "rows"), 1);
    assert_near(report_count(json_array_get(json_object_get(render, "events"), 1), "self"), 18, 0);
    const char *table = run_ok("jitprof report -f csv game.jitprof").out;
    assert_contains(table, "total,self cache-misses,helpers cache-misses,total cache-misses");
    assert_contains(table, "render,guest,,,25,0,25,18,0,18");
}

static const char *histogram_rows(const char *options)
{
    return run_ok("jitprof histogram game.jitprof -f csv %s | tr -d '\\r' | tail -n +2 | cut -d, "
                  "-f1-4,8-",
                  options)
        .out;
}

TEST(the_histogram_keeps_apart_the_blocks_that_shared_an_address)
{
    write_game();
    assert_string_equal(histogram_rows(""), "0x70000004,0x80003100,physics,0x4,60,0\n"
                                            "0x70000004,0x80005200,render,0x4,25,0\n"
                                            "0x70000009,0x80003100,physics,0x9,15,2\n"
                                            "0x70000020,0x80005200,render,0x20,0,18\n");
    assert_string_equal(histogram_rows("--bucket 16 --sort address --focus REND"),
                        "0x70000000,0x80005200,render,0x0,25,0\n"
                        "0x70000020,0x80005200,render,0x20,0,18\n");
    assert_string_equal(histogram_rows("--bucket 1000 --focus render"),
                        "0x6fffff40,0x80005200,render,,25,18\n");
    assert_string_equal(histogram_rows("--by guest -e cache-misses"),
                        ",0x80005200,render,,18,25\n,0x80003100,physics,,2,75\n");
    json_t *document = parse_json(run_ok("jitprof histogram game.jitprof -f json").out);
    json_t *row = json_array_get(json_object_get(document, "rows"), 3);
    assert_string_equal(json_string_value(json_object_get(row, "address")), "0x70000020");
    assert_int_equal(json_integer_value(json_array_get(json_object_get(row, "samples"), 1)), 18);
    assert_contains(run_ok("jitprof histogram game.jitprof --top 2").out, "render+0x20");
    assert_refused(run("jitprof histogram game.jitprof --focus audio"), 1, "audio");
    assert_refused(run("jitprof histogram game.jitprof game.jitprof"), 2, "one file");
}

static const char *report_with_losses(uint64_t counted, uint64_t lost, const char *options)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    add_block(&script, "physics", 0x80003100);
    add_samples(&script, 0, 100, 4);
    script_emit(&script, (struct jp_event){JP_EVENT_LOST, .lost = {.count = lost}});
    script_emit(&script,
                (struct jp_event){JP_EVENT_TOTAL, .total = {.count = counted * JP_MILLISECOND}});
    script_end(&script);
    return run_ok("jitprof report %s", options).out;
}

TEST(missing_time_is_put_down_to_one_cause_and_a_filter_shows_in_the_heading)
{
    assert_contains(report_with_losses(150, 0, ""), "50.0 ms of the 150.0 ms");
    assert_lacks(report_with_losses(110, 0, ""), "in no sample");
    const char *text = report_with_losses(150, 50, "--to 0.05");
    assert_contains(text, "50 samples were lost because those of cpu-clock");
    assert_lacks(text, "in no sample");
    assert_contains(text, " of 100 samples of cpu-clock");
}

TEST(the_manual_shows_what_is_printed)
{
    write_game();
    const char *command = "jitprof histogram game.jitprof";
    assert_contains(test_read_file(JP_SOURCE_DIR "/docs/counters.md").data,
                    run_ok("%s | sed -n '/address/,/^$/{/./p}'", command).out);
}
