#include "base/clock.h"
#include "support/report.h"
#include "support/script.h"

struct function {
    const char *name;
    uint64_t samples;
};

struct run {
    uint64_t period; /* 0: a millisecond */
    const char *module;
    uint32_t pid;   /* 0: the usual one */
    bool is_script; /* its names are a runtime's */
    unsigned frames;
    uint64_t start_up;            /* samples before the first frame */
    struct function functions[6]; /* each but the first is called by the first */
};

static void write_run(const char *path, struct run run)
{
    struct script script;
    script_begin(&script, path, run.period ? run.period : JP_MILLISECOND);
    if (run.pid) {
        script.pid = run.pid;
        script_emit(&script, (struct jp_event){JP_EVENT_THREAD, .task.name = jp_span_of("cpu")});
    }
    const struct jp_event frame = {.type = JP_EVENT_MARK, .mark.kind = JP_MARK_FRAME};
    script_samples(&script, run.start_up, ARENA, 0);
    script_emit(&script, frame);
    for (size_t i = 0; run.functions[i].name; i++) {
        uint64_t start = ARENA + 64 * i;
        script_code(&script, (struct jp_code){.start = start,
                                              .size = 64,
                                              .name = jp_span_of(run.functions[i].name),
                                              .module = jp_span_of(run.module),
                                              .source = run.is_script ? JP_SOURCE_JITDUMP
                                                                      : JP_SOURCE_LIBRARY});
        script_samples(&script, run.functions[i].samples, start, i ? ARENA + 8 : 0);
    }
    while (run.frames--)
        script_emit(&script, frame);
    script_end(&script);
}

static void write_regression(void)
{
    write_run("old.jitprof",
              (struct run){
                  .frames = 600,
                  .functions = {{"main", 100}, {"physics", 1000}, {"render", 700}, {"sort", 200}}});
    write_run("new.jitprof",
              (struct run){
                  .frames = 600,
                  .functions = {{"main", 110}, {"physics", 1400}, {"render", 680}, {"hash", 60}}});
}

static json_t *row_of(const char *options, const char *name)
{
    json_t *diff =
        parse_json(run_ok("jitprof diff old.jitprof new.jitprof --format json %s", options).out);
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(diff, "rows"), index, row) {
        if (strcmp(json_string_value(json_object_get(row, "name")), name) == 0)
            return row;
    }
    test_fail(__FILE__, __LINE__, "no row is called %s", name);
}

static void check_row(const char *options, const char *name, const char *verdict, double change)
{
    json_t *row = row_of(options, name);
    assert_string_equal(json_string_value(json_object_get(row, "verdict")), verdict);
    assert_near(report_count(row, "change"), change, 0.01);
}

TEST(changes_are_told_from_noise)
{
    write_regression();
    check_row("", "physics", "grew", 400e6);
    check_row("", "render", "noise", -20e6);
    check_row("", "sort", "shrank", -200e6);
    check_row("", "hash", "grew", 60e6);
    check_row("", "main", "noise", 10e6);
    check_row("--total", "main", "grew", 250e6);
    check_row("--by kind", "guest", "grew", 250e6);
    check_row("--measure share", "physics", "grew", 100.0 * 1400 / 2250 - 50);
    assert_contains(run_ok("jitprof diff old.jitprof new.jitprof --format csv").out,
                    "\nphysics,,,guest,grew,nanoseconds,1000000000.000,1400000000.000,");
}

TEST(functions_of_scripts_are_paired_after_they_move)
{
    write_run("old.jitprof", (struct run){.is_script = true,
                                          .functions = {{"JS:*step /old/game.js:10:3", 1000},
                                                        {"JS:* /old/game.js:20:3", 300},
                                                        {"JS:* /old/game.js:30:3", 200},
                                                        {"py::draw:/old/ui.py", 500},
                                                        {"JS:*step /old/other.js:10:3", 100}}});
    write_run("new.jitprof", (struct run){.is_script = true,
                                          .functions = {{"JS:*step /new/game.js:12:3", 1010},
                                                        {"JS:* /new/game.js:22:3", 305},
                                                        {"JS:* /new/game.js:32:3", 200},
                                                        {"py::draw:/new/ui.py", 900}}});
    check_row("", "step /new/game.js:12:3", "noise", 10e6);
    check_row("", "game.js (2 that moved)", "noise", 5e6);
    check_row("", "py::draw:/new/ui.py", "grew", 400e6);
    check_row("", "step /old/other.js:10:3", "shrank", -100e6);
    check_row("--by block", "JS:*step /new/game.js:12:3", "noise", 10e6);
    check_row("--by module", "/new/game.js", "noise", 15e6);
}

TEST(threads_are_paired_by_name)
{
    write_run("old.jitprof", (struct run){.pid = 200, .functions = {{"main", 1000}}});
    write_run("new.jitprof", (struct run){.pid = 300, .functions = {{"main", 1010}}});
    check_row("--by thread", "cpu", "noise", 10e6);
}

TEST(the_manual_shows_what_is_printed)
{
    write_regression();
    const char *manual = test_read_file(JP_SOURCE_DIR "/docs/annotate-and-diff.md").data;
    assert_contains(manual, test_format("$ jitprof diff old.jitprof new.jitprof\n%s",
                                        run_ok("jitprof diff old.jitprof new.jitprof").out));
    const char *gate = "jitprof diff old.jitprof new.jitprof --measure frame --threshold 5";
    assert_contains(manual, gate);
    assert_int_equal(run("%s", gate).status, 1);
}

TEST(the_threshold_sets_the_status)
{
    write_regression();
    struct outcome failed = run("jitprof diff old.jitprof new.jitprof --threshold 15");
    assert_int_equal(failed.status, 1);
    assert_contains(failed.err, "physics grew by 20.0% of the old run");
    assert_lacks(failed.err, "hash");
    run_ok("jitprof diff old.jitprof new.jitprof --threshold 21");
    run_ok("jitprof diff new.jitprof old.jitprof --threshold 10");
    run_ok("jitprof diff old.jitprof old.jitprof --threshold 0");
}

TEST(noise_never_passes_the_threshold_but_a_blind_gate_is_named)
{
    write_run("old.jitprof", (struct run){.functions = {{"main", 10}}});
    write_run("new.jitprof", (struct run){.functions = {{"main", 16}}});
    assert_contains(run_ok("jitprof diff old.jitprof new.jitprof --threshold 5").err,
                    "too few samples");
}

TEST(many_small_losses_add_up_in_the_whole_run)
{
    write_run("old.jitprof",
              (struct run){.functions = {{"a", 900}, {"b", 900}, {"c", 900}, {"d", 900}}});
    write_run("new.jitprof",
              (struct run){.functions = {{"a", 990}, {"b", 990}, {"c", 990}, {"d", 990}}});
    check_row("", "a", "noise", 90e6);
    struct outcome outcome = run("jitprof diff old.jitprof new.jitprof --threshold 5");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "[whole run] grew");
}

TEST(another_rate_or_file_name_is_no_change)
{
    write_run("old.jitprof", (struct run){.module = "game-1", .functions = {{"main", 1000}}});
    write_run("new.jitprof",
              (struct run){JP_MILLISECOND / 4, "game-2", .functions = {{"main", 4000}}});
    check_row("", "main", "noise", 0);
}

TEST(runs_of_different_lengths_are_compared_by_frame)
{
    write_run("old.jitprof",
              (struct run){.frames = 100, .start_up = 500, .functions = {{"main", 1000}}});
    write_run("new.jitprof",
              (struct run){.frames = 200, .start_up = 500, .functions = {{"main", 2000}}});
    assert_contains(run_ok("jitprof diff old.jitprof new.jitprof").err, "Use --measure frame");
    check_row("--measure frame", "main", "noise", 0);
    run_ok("jitprof diff new.jitprof old.jitprof --measure frame --threshold 1");
}

TEST(names_stay_text)
{
    write_run("old.jitprof", (struct run){.functions = {{"=1+1\x1b[2J", 100}}});
    write_run("new.jitprof", (struct run){.functions = {{"=1+1\x1b[2J", 900}}});
    struct outcome outcome = run("jitprof diff old.jitprof new.jitprof --threshold 1");
    assert_lacks(outcome.out, "\x1b");
    assert_lacks(outcome.err, "\x1b");
    assert_lacks(run_ok("jitprof diff old.jitprof new.jitprof --format csv").out, "\n=");
}

TEST(refusals_name_the_cause)
{
    write_run("old.jitprof", (struct run){.functions = {{"main", 10}}});
    write_run("empty.jitprof", (struct run){0});
    assert_refused(run("jitprof diff old.jitprof"), 2, "two");
    assert_refused(run("jitprof diff old.jitprof missing"), 1, "missing");
    assert_refused(run("jitprof diff old.jitprof empty.jitprof"), 1,
                   "empty.jitprof has no samples");
    assert_refused(run("jitprof diff old.jitprof old.jitprof --measure frame"), 1,
                   "no frame marks");
    assert_refused(run("jitprof diff old.jitprof old.jitprof --threshold much"), 2, "threshold");
}
