/* What `export` and `html` write, and refuse, as far as no other tool is needed to tell. */
#include "scenes.h"

#include "support/manual.h"

static const char *folded(const char *arguments)
{
    return run_ok("jitprof export --format folded -o - %s", arguments).out;
}

TEST(folded_stacks_have_exact_counts)
{
    write_game("profile.jitprof", 300);
    assert_string_equal(folded(""),
                        "main;physics 500\nmain;physics;read_word 100\nmain;render 300\nmix 100\n");
    assert_string_equal(folded("--guest --to 0.7"), "main;physics 600\n");
    assert_string_equal(folded("--thread audio"), "mix 100\n");
    assert_string_equal(folded("--event misses"), "main;physics 40\nmain;render 10\n");
    assert_string_equal(folded("--thread audio profile.jitprof profile.jitprof"), "mix 200\n");
}

TEST(folded_stacks_keep_equal_names_of_two_modules_apart)
{
    struct script script;
    script_begin(&script, "profile.jitprof", 1000000);
    struct jp_code other = game_code(0x100, 16, "main");
    other.module = jp_span_of("sound");
    script_code(&script, game_code(0, 16, "main"));
    script_code(&script, other);
    script_samples(&script, 3, ARENA, 0);
    script_samples(&script, 2, other.start, 0);
    script_end(&script);
    assert_string_equal(folded(""), "main [game] 3\nmain [sound] 2\n");
}

TEST(a_profile_without_samples_says_so)
{
    struct script script;
    script_begin(&script, "profile.jitprof", 1000000);
    script_end(&script);
    assert_contains(run_ok("jitprof export -f folded -o out").err, "There are no samples");
    assert_int_equal(test_read_file("out").size, 0);
    json_t *gecko = parse_json(run_ok("jitprof export -f firefox -o -").out);
    assert_int_equal(json_array_size(json_object_get(gecko, "threads")), 0);
    run_ok("jitprof export -f pprof -o - | gzip -t");
    assert_contains(run_ok("jitprof export -f perfmap -o -").err, "0 lines");
}

TEST(firefox_refuses_more_samples_than_it_can_load)
{
    struct script script;
    script_begin(&script, "profile.jitprof", 1000000);
    script.sample.missed = 4000000000;
    script_samples(&script, 1, ARENA, 0);
    script_end(&script);
    assert_refused(run("jitprof export -f firefox -o out"), 1, "4,000,000,001 samples are more");
    assert_false(test_file_exists("out"));
}

TEST(wrong_usage_is_named)
{
    write_game("profile.jitprof", 300);
    assert_refused(run("jitprof export -o out"), 2, "--format folded|pprof|firefox|perfmap");
    assert_refused(run("jitprof export -f pprof"), 2, "-o FILE");
    assert_refused(run("jitprof html"), 2, "-o FILE");
    assert_refused(run("jitprof export -f pprof --at 1 -o out"), 2, "--at does not apply");
    assert_refused(run("jitprof export -f perfmap --guest -o out"), 2, "--guest does not apply");
    assert_refused(run("jitprof export -f perfmap a b -o out"), 2, "one file");
    assert_refused(run("jitprof export -f folded -e cycles -o out"), 1, "cpu-clock, misses");
    assert_refused(run("jitprof diff profile.jitprof profile.jitprof --html -"), 2, "needs a file");
    assert_false(test_file_exists("out"));
}

TEST(no_file_is_lost)
{
    write_game("profile.jitprof", 300);
    run_ok("cp profile.jitprof copy && ln -s profile.jitprof link && echo earlier > out");
    static const char *const commands[] = {"html -o", "export -f pprof -o", "export -f perfmap -o",
                                           "diff copy profile.jitprof --html"};
    for (size_t i = 0; i < JP_LENGTH(commands); i++) {
        assert_refused(run("jitprof %s link", commands[i]), 2, "link is an input");
        assert_int_equal(run("jitprof %s /dev/full", commands[i]).status, 1);
        assert_contains(run("jitprof %s no/folder", commands[i]).err, "cannot write no/folder");
    }
    assert_refused(run("jitprof html missing -o out"), 1, "missing");
    /* The limit is in blocks of 512 bytes, and a page needs more. */
    assert_refused(run("trap '' XFSZ; ulimit -f 8; jitprof html -o out"), 1, "cannot write out");
    assert_span(test_read_file("out"), "earlier\n");
    run_ok("cmp copy profile.jitprof");
    assert_lacks(run_ok("ls -A").out, ".jitprof-");
}

/* The JSON at the head of a page's data. */
static const char *data_of_page(const char *arguments)
{
    return run_ok("jitprof html %s -o - | grep -A1 'id=\"data\"' | tail -n 1 | tr -d ' ' | "
                  "base64 -d | gzip -d | sed -n 1p",
                  arguments)
        .out;
}

TEST(a_page_holds_code_and_source_text_only_as_asked)
{
    record_maze("profile.jitprof");
    const char *usual = data_of_page("");
    assert_contains(usual, "\"text\":\"lw ");
    assert_lacks(usual, "\"source\":");
    assert_contains(data_of_page("--source-dir '" JP_SOURCE_DIR "'"), "\"source\":");
    const char *bare = data_of_page("--blocks 0");
    assert_contains(bare, "draw_column");
    assert_lacks(bare, "\"steps\":");
}

TEST(every_command_in_the_manual_runs)
{
    write_game("profile.jitprof", 300);
    write_game("old.jitprof", 300);
    write_game("new.jitprof", 600);
    run_manual_commands("docs/viewing.md");
    run_ok("test -s profile.html -a -s diff.html -a -s profile.pb.gz -a -s perf.map");
}
