/* Names come from other people's programs, and stay text in every output. The page in a browser and
 * the exports in their readers are in page_test.c and readers_test.c. */
#include "scenes.h"

static void assert_harmless(const char *command, const char *text)
{
    for (struct jp_span rest = jp_span_of(text); rest.size;) {
        size_t size = jp_utf8_size(rest);
        const uint8_t *at = (const uint8_t *)rest.data;
        bool is_control = (*at < 0x20 && *at != '\n' && !jp_span_starts(rest, "\r\n")) ||
                          (*at == 0xc2 && at[1] < 0xa0) || jp_span_starts(rest, "\xe2\x80\xae");
        require(size && !is_control, "%s printed byte %#x at %td", command, *at, rest.data - text);
        rest = jp_span_after(rest, size);
    }
}

TEST(nothing_that_is_printed_can_drive_a_terminal)
{
    write_hostile("profile.jitprof");
    static const char *const commands[] = {
        "report",
        "report --tree callees",
        "report --by thread",
        "report --by module --format csv",
        "report --format json",
        "annotate profile.jitprof reversed",
        "annotate profile.jitprof reversed --format json",
        "diff profile.jitprof profile.jitprof --top 0",
        "diff profile.jitprof profile.jitprof --format csv",
        "export -f folded -o -",
        "export -f firefox -o -",
        "export -f perfmap -o -",
        "report --thread none",
    };
    for (size_t i = 0; i < JP_LENGTH(commands); i++) {
        const char *text = run("jitprof %s 2>&1", commands[i]).out;
        assert_contains(text, "]0;title");
        assert_harmless(commands[i], text);
    }
}

TEST(csv_holds_no_formula)
{
    write_hostile("profile.jitprof");
    static const char *const commands[] = {"report", "report --tree callers",
                                           "diff profile.jitprof profile.jitprof"};
    for (size_t i = 0; i < JP_LENGTH(commands); i++) {
        const char *text = run_ok("jitprof %s --format csv", commands[i]).out;
        assert_contains(text, "'=HYPERLINK(\"\"x\"\",\"\"y\"\")");
        size_t rows = 0;
        for (struct jp_span rest = jp_span_of(text); rest.size; rows++) {
            struct jp_span line = jp_take_until(&rest, '\n');
            jp_take_prefix(&line, "\"");
            require(!strchr("=+-@", *line.data), "a formula: %.*s", JP_SPAN_ARGS(line));
        }
        assert_int_equal(rows, 1 + 12);
    }
}

TEST(each_name_is_one_frame_or_line)
{
    write_hostile("profile.jitprof");
    run_ok("jitprof export -f folded -o folded && jitprof export -f perfmap -o map");
    assert_string_equal(run_ok("wc -l < folded && wc -l < map").out, "12\n12\n");
    const char *stacks = test_read_file("folded").data;
    assert_lacks(stacks, ";");
    assert_contains(stacks, "\ntwo\\x0alines\\x0d:and, a \"comma\" 60\n");
    assert_true(jp_span_starts(jp_span_of(stacks), "\\x7blambda} (in paren)_12 90\n"));
}

TEST(no_name_reaches_the_markup_of_a_page)
{
    write_hostile("hostile");
    write_game("plain", 300);
    const char *markup = "jitprof html $f -o - | sed '/id=\"data\"/{n;s|[A-Za-z0-9+/=]||g}'";
    assert_string_equal(run_ok("f=hostile; %s", markup).out, run_ok("f=plain; %s", markup).out);
    assert_contains(run_ok("f=plain; %s", markup).out, "</html>");
}
