/* Independent readers accept each export, offline, and see our counts. */
#include "scenes.h"

#include "support/conda.h"

#define FLAMEGRAPH "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

/* pprof's table with one space between the words: "FLAT FLAT% SUM% CUM CUM% NAME". */
static const char *pprof(const char *arguments)
{
    need_program("go");
    return run_ok("HOME=$PWD go tool pprof -nodefraction=0 %s out > text && tr -s ' ' < text",
                  arguments)
        .out;
}

static void assert_pprof_row(const char *table, const char *name, json_int_t self, json_int_t total)
{
    const char *line = strstr(table, test_format("%% %s\n", name));
    require(line, "pprof lacks %s:\n%s", name, table);
    while (line[-1] != '\n')
        line--;
    char *rest;
    assert_int_equal(strtoll(line, &rest, 10), self);
    assert_int_equal(strtoll(strchr(strchr(rest, '%') + 1, '%') + 1, NULL, 10), total);
}

/* The answers of profiler-cli about `out`. Each query is one word for the shell. */
static json_t *firefox(const char *queries)
{
    const char *node = conda_prefix("nodejs=24");
    need_node_packages();
    return parse_json(
        run_ok("PATH='%s/bin':$PATH '" TESTS_VIEW "/ask-firefox.sh' out %s", node, queries).out);
}

#define FUNCTIONS(thread) " 'thread functions --thread " thread " --limit 10000'"

static json_t *find_entry(json_t *answer, const char *list, const char *key, const char *name)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(answer, list), i, entry) {
        if (strcmp(json_string_value(json_object_get(entry, key)), name) == 0)
            return entry;
    }
    test_fail(__FILE__, __LINE__, "no %s in %s", name, json_dumps(answer, 0));
}

static void assert_firefox_row(json_t *answer, const char *name, json_int_t self, json_int_t total)
{
    json_t *function = find_entry(answer, "functions", "name", name);
    assert_int_equal(report_count(function, "selfSamples"), self);
    assert_int_equal(report_count(function, "totalSamples"), total);
}

TEST(pprof_sees_counts_times_and_labels)
{
    write_game("profile.jitprof", 300);
    run_ok("jitprof export -f pprof -o out");
    const char *table = pprof("-top -sample_index=samples");
    assert_pprof_row(table, "physics", 500, 600);
    assert_pprof_row(table, "main", 0, 900);
    assert_pprof_row(table, "render", 300, 300);
    assert_pprof_row(table, "mix", 100, 100);
    assert_contains(pprof("-top"), "Type: cpu\n");
    assert_pprof_row(pprof("-top -unit=us"), "physics", 500000, 600000);
    assert_pprof_row(pprof("-top -sample_index=misses"), "physics", 40000, 40000);
    assert_pprof_row(pprof("-top -unit=ms -tagfocus=thread=audio"), "mix", 100, 100);
    const char *tags = pprof("-tags -sample_index=samples");
    assert_contains(tags, "100.0 (10.00%): helpers\n");
    assert_contains(tags, "500.0 ( 100%): tier 2\n");
    run_ok("jitprof export -f pprof --event misses -o out");
    assert_contains(pprof("-top"), "Type: misses\n");
}

TEST(firefox_sees_counts_categories_and_markers)
{
    write_game("profile.jitprof", 300);
    run_ok("jitprof export -f firefox -o out");
    json_t *answers = firefox(FUNCTIONS("t-0") FUNCTIONS(
        "t-1") " 'thread markers --thread t-0' 'thread samples --thread t-0'");
    assert_firefox_row(json_array_get(answers, 0), "physics", 500, 600);
    assert_firefox_row(json_array_get(answers, 0), "main", 0, 900);
    assert_firefox_row(json_array_get(answers, 1), "mix", 100, 100);

    json_t *markers = json_array_get(answers, 2);
    json_t *compile = find_entry(markers, "byType", "markerName", "Compile");
    assert_near(report_count(json_object_get(compile, "durationStats"), "max"), 5, 1e-6);
    assert_int_equal(report_count(find_entry(markers, "byType", "markerName", "Frame"), "count"),
                     2);
    json_t *flush = find_entry(markers, "byType", "markerName", "Flush");
    assert_contains(test_keep(json_dumps(flush, 0)), "cache full");
    const char *summary = test_keep(json_dumps(json_array_get(answers, 3), 0));
    assert_contains(summary, "\"tier 2\"");
    assert_contains(summary, "\"Stub\"");
}

TEST(a_real_run_has_the_counts_of_the_report_everywhere)
{
    record_maze("profile.jitprof");
    run_ok("jitprof export -f pprof -o out");
    const char *table = pprof("-top -sample_index=samples");
    run_ok("jitprof export -f firefox -o out");
    json_t *gecko = json_array_get(firefox(FUNCTIONS("t-0")), 0);
    run_ok("jitprof export -f folded -o out");
    json_t *folded = json_array_get(firefox(FUNCTIONS("t-0")), 0);

    size_t i, compared = 0;
    json_t *row;
    json_array_foreach (json_object_get(report(""), "rows"), i, row) {
        const char *name = json_string_value(json_object_get(row, "name"));
        json_int_t self = json_integer_value(json_object_get(row, "self"));
        json_int_t total = json_integer_value(json_object_get(row, "total"));
        if (!jp_span_is(jp_span_of(json_string_value(json_object_get(row, "kind"))), "guest"))
            continue;
        assert_pprof_row(table, name, self, total);
        assert_firefox_row(gecko, name, self, total);
        assert_firefox_row(folded, name, self, total);
        compared++;
    }
    assert_true(compared >= 5);
}

TEST(hostile_names_keep_their_samples)
{
    static const struct {
        const char *name;
        json_int_t samples;
    } expected[] = {{"</script><img src=x onerror=alert(1)>\\x1b]0;title\\x07", 10},
                    {"two\\x0alines\\x0d;and, a \"comma\"", 60},
                    {"bad \\xff\\xfe bytes %s%n", 80},
                    {"{lambda} (in paren) 12", 90},
                    {"std::vector<int>::at(unsigned long)", 100}};
    write_hostile("profile.jitprof");
    run_ok("jitprof export -f pprof -o out");
    const char *table = pprof("-top -sample_index=samples");
    assert_lacks(table, "\033");
    run_ok("jitprof export -f firefox -o out");
    json_t *gecko = json_array_get(firefox(FUNCTIONS("t-0")), 0);
    for (size_t i = 0; i < JP_LENGTH(expected); i++) {
        assert_pprof_row(table, expected[i].name, expected[i].samples, expected[i].samples);
        assert_firefox_row(gecko, expected[i].name, expected[i].samples, expected[i].samples);
    }
    assert_pprof_row(table, "0x1234", 110, 110);
    assert_firefox_row(gecko, "at 0x1234", 110, 110);
    run_ok("jitprof export -f folded -o out");
    assert_firefox_row(json_array_get(firefox(FUNCTIONS("t-0")), 0), "\\x7blambda} (in paren)_12",
                       90, 90);
}

TEST(flamegraph_pl_reads_folded_stacks)
{
    if (!test_file_exists(FLAMEGRAPH))
        test_skip("there is no " FLAMEGRAPH);
    write_game("profile.jitprof", 300);
    const char *picture = run_ok("jitprof export -f folded -o - | perl " FLAMEGRAPH).out;
    assert_contains(picture, "<title>physics (600 samples, 60.00%)</title>");
    write_hostile("profile.jitprof");
    picture = run_ok("jitprof export -f folded -o - | perl " FLAMEGRAPH).out;
    assert_contains(picture, "<title>all (780 samples, 100%)</title>");
    assert_contains(picture, "(in paren)_12 (90 samples");
}
