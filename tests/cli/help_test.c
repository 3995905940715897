/* What the tool says about itself. */
#include "support/command.h"

#define COMMANDS "$(jitprof --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p')"

TEST(the_version_and_help_go_to_standard_output_and_wrong_usage_does_not)
{
    assert_string_equal(run_ok("jitprof --version").out, "jitprof " JITPROF_VERSION "\n");
    assert_contains(run_ok("jitprof --help").out, "record");
    assert_string_equal(run_ok("jitprof help report").out, run_ok("jitprof report -h").out);
    assert_int_equal(run("jitprof").status, 2);
    assert_string_equal(run("jitprof").out, "");
    assert_refused(run("jitprof frobnicate"), 2, "frobnicate");
    assert_refused(run("jitprof report --top"), 2, "--top needs a value");
    assert_refused(run("jitprof help frobnicate"), 2, "frobnicate");
    assert_refused(run("jitprof --help >/dev/full"), 1, "No space left");
    assert_refused(run("jitprof report --help >/dev/full"), 1, "No space left");
}

TEST(every_command_has_examples_and_fits_a_terminal)
{
    assert_string_equal(
        run_ok("for c in " COMMANDS
               "; do jitprof $c --help | grep -A1 ^Examples: | grep -q jitprof || echo $c; "
               "jitprof $c --help | awk 'length > 100'; done")
            .out,
        "");
}

TEST(the_command_line_page_is_current)
{
    run_ok("jitprof generate markdown | diff '%s/docs/command-line.md' -", JP_SOURCE_DIR);
}

TEST(the_man_page_formats_without_warnings_and_has_every_command)
{
    need_program("groff");
    struct outcome page =
        run_ok("jitprof generate man | groff -man -ww -Tascii -P-cbou | tee page");
    assert_string_equal(page.err, "");
    assert_contains(page.out, "--guest-symbols FILE");
    run_ok("for c in " COMMANDS "; do grep -qx \"   $c\" page || exit 1; done");
}

static const char *complete(const char *words)
{
    return run_ok("source <(jitprof generate bash); COMP_WORDS=(jitprof %s); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                  "_jitprof jitprof \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo "
                  "\"${COMPREPLY[@]}\"",
                  words)
        .out;
}

TEST(bash_completes_commands_options_and_choices)
{
    assert_string_equal(complete("re"), "record report\n");
    assert_string_equal(complete("record --freq"), "--frequency\n");
    assert_string_equal(complete("report --by t"), "tier thread\n");
    assert_string_equal(complete("warm sh"), "show\n");
    assert_string_equal(complete("generate ma"), "man markdown\n");
    assert_string_equal(complete("record -- fakej"), "fakejit\n");
}

/* The symbols come through a pipe that takes its time. */
TEST(slow_work_shows_progress_on_a_terminal_only)
{
    run_ok("jitprof record true");
    test_write_file("slow", jp_span_of("{ sleep 1.5; echo '00001000 T main'; } | jitprof report "
                                       "--guest-symbols /dev/stdin\n"));
    const char *screen = run_ok("TERM=xterm SHELL=/bin/sh script -qec 'sh slow' /dev/null").out;
    assert_contains(screen, "\rjitprof: reading guest symbols (1.");
    assert_contains(screen, "\r\033[K\033[1mtrue");
    assert_string_equal(run_ok("sh slow").err, "");
}
