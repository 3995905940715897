/* What the commands do to the files that they are given, and to their output. */
#include "support/command.h"

static void record(void)
{
    run_ok("jitprof record -- fakejit dump add guest_00001010 0 run 0 100");
}

TEST(no_output_replaces_an_input)
{
    record();
    run_ok("echo '00001000 T main' >game.map && cp /bin/true program && cksum game.map "
           "profile.jitprof program >sums");
    const char *const commands[] = {
        "record -o program ./program",
        "record -o game.map ./program game.map",
        "record -o game.map --guest-symbols game=game.map true",
        "html -o game.map --guest-symbols game.map",
        "export -f folded -o program --host-symbols program",
        "import profile.jitprof -o game.map --guest-symbols game.map",
    };
    for (size_t i = 0; i < JP_LENGTH(commands); i++)
        assert_refused(run("jitprof %s", commands[i]), 2, "would be overwritten");
    run_ok("cksum game.map profile.jitprof program | cmp - sums");
}

TEST(a_finished_recording_that_is_cut_anywhere_fails_the_check)
{
    record();
    run_ok("jitprof check profile.jitprof");
    const char *const sizes[] = {"-1", "-100", "24"};
    for (size_t i = 0; i < JP_LENGTH(sizes); i++) {
        struct outcome outcome =
            run("head -c %s profile.jitprof >cut; jitprof check cut", sizes[i]);
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.out, "cut short");
        assert_contains(run_ok("jitprof report cut").out, "cut short");
    }
}

TEST(the_librarys_own_names_give_guest_addresses)
{
    record();
    run_ok("echo '00001000 physics,100' >game.sym");
    assert_contains(run_ok("jitprof report --guest-symbols game.sym -f csv").out, "\nphysics,");
}

TEST(a_failure_to_print_has_its_own_cause_and_spares_the_page)
{
    record();
    struct outcome outcome = run("jitprof annotate >/dev/full");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "No space left");
    run_ok("{ sleep 0.2; jitprof diff profile.jitprof profile.jitprof --html page; :; } | true; "
           "test -s page");
}

TEST(a_mistyped_recording_is_not_taken_for_a_function)
{
    record();
    assert_refused(run("jitprof annotate typo.jitprof"), 1, "No such file");
}
