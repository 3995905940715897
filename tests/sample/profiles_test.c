/* Known profiles, by each engine, from within and from outside. */
#include "sample/sampled.h"

#include <stdio.h>
#include <unistd.h>

static void assert_known_split(json_t *profile)
{
    assert_split(profile, "total", 3, 97,
                 (struct share[]){{"outer60", 60}, {"outer30", 30}, {"outer10", 10}, {0}});
    assert_split(profile, "total", 3, 97,
                 (struct share[]){{"inner60", 60}, {"inner30", 30}, {"inner10", 10}, {0}});
    assert_split(profile, "total", 3, 97,
                 (struct share[]){{"work_a", 60}, {"work_b", 30}, {"work_c", 10}, {0}});
    require_true(report_share(profile, "scenario_split", "total") >= 97);
    assert_whole(profile, 99);
}

TEST(stacks_through_two_blocks_and_libc_are_whole)
{
    EACH_WAY(way)
    assert_known_split(profile_of(way, "split"));
}

TEST(the_environment_alone_starts_it_and_picks_the_engine)
{
    run_ok("JITPROF=record noperf sample_workload split");
    json_t *profile = report("profile-*.jitprof");
    assert_known_split(profile);
    assert_string_equal(engine_of(profile), "signal");
    assert_contains(notes_of(profile), "refused by a seccomp filter");
    assert_near(event_count(profile, "achieved_hz"), 545, 455); /* the kernel's tick */
    assert_contains(run_ok("jitprof report profile-*.jitprof").out, "signal");
    assert_refused(run("noperf sample_workload split perf_event"), 1, "seccomp");
}

TEST(an_ordinary_user_gets_the_same_split)
{
    need_perf();
    need_program("setpriv");
    const char *as_user = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups";
    run_ok("cp " JP_BIN_DIR "/sample_workload " JP_BIN_DIR "/jitprof . && chmod 777 .");
    run_ok("%s ./sample_workload split auto", as_user);
    assert_known_split(report(""));
    run_ok("%s ./jitprof record -- ./sample_workload split", as_user);
    assert_known_split(report(""));
}

TEST(guest_stacks_are_captured_past_an_anchor)
{
    EACH_WAY(way)
    {
        json_t *profile = profile_of(way, "guest");
        assert_split(profile, "total", 3, 96,
                     (struct share[]){{"caller75", 75}, {"caller25", 25}, {0}});
        require_true(report_share(profile, "shared_leaf", "total") >= 96);
        assert_whole(profile, 99);
    }
}

static void check_shares(enum way way)
{
    json_t *profile = profile_of(way, "shares");
    assert_near(event_count(profile, "sampled") / 3e9, 1, 0.05);
    require_true(event_count(profile, "achieved_hz") >= 90);
    assert_split(
        report("--by thread"), "self", 2, 98,
        (struct share[]){{"share1", 10}, {"share2", 20}, {"share3", 30}, {"share4", 40}, {0}});
}

TEST(later_threads_get_their_shares_and_names_by_perf_event)
{
    check_shares(API_RING);
}

TEST(later_threads_get_their_shares_and_names_by_signals)
{
    check_shares(API_SIGNAL);
}

TEST(no_sample_is_lost_with_64_threads)
{
    EACH_ENGINE(way)
    {
        json_t *profile = profile_of(way, "crowd");
        require_true(report_count(profile, "lost") == 0);
        require_true(event_count(profile, "sampled") >= 64 * 30e6 * (way == API_RING ? 0.9 : 0.4));
    }
}

TEST(deep_stacks_are_right_or_cut)
{
    EACH_ENGINE(way)
    {
        json_t *profile = profile_of(way, "deep");
        assert_split(
            profile, "total", 3, 95,
            (struct share[]){{"chained_leaf", 33.3}, {"work_b", 33.3}, {"work_c", 33.3}, {0}});
        assert_near(report_share(profile, "below_frame_pointers", "total"), 33.3, 3);
        assert_near(report_share(profile, "below_plain_frames", "total"), 0, 0);
        /* The kernel's chain ends at the first caller without a frame pointer. */
        assert_near(report_count(profile, "cut_stacks") / report_count(profile, "samples"),
                    way == API_RING ? 0.67 : 0.33, 0.04);
    }
}

TEST(wall_clock_time_shows_waits_without_interrupting_them)
{
    EACH_WAY(way)
    {
        struct outcome outcome = run_scenario(way, "waits", "wall");
        double polling, sleeping, working;
        require(outcome.status == 0 &&
                    sscanf(outcome.out, "%lf %lf %lf", &polling, &sleeping, &working) == 3,
                "%s", outcome.err);
        double all = polling + sleeping + working;
        json_t *profile = report("");
        assert_split(profile, "total", 6, 90,
                     (struct share[]){{"waiting_block", 100 * polling / all},
                                      {"wait_in_sleep", 100 * sleeping / all},
                                      {"work_a", 100 * working / all},
                                      {0}});
        assert_near(event_count(profile, "sampled") / 1e9 / all, 1, 0.1);
        assert_whole(profile, 95);
    }
}

TEST(only_chosen_threads_are_sampled_under_their_names)
{
    EACH_ENGINE(way)
    {
        require_true(run_scenario(way, "chosen", "chosen").status == 0);
        json_t *profile = report("");
        require_true(report_share(profile, "work_a", "total") >= 97);
        assert_near(event_count(profile, "sampled") / 300e6, 1, 0.15);
        assert_near(report_share(report("--by thread"), "GPU thread, with a long name", "self"),
                    100, 0);
    }
}

TEST(a_sampler_that_was_given_no_thread_says_so)
{
    require_true(run_scenario(API_SIGNAL, "late", "chosen").status == 0);
    assert_contains(notes_of(report("")), "jitprof_sampler_add_thread");
    require_true(run_scenario(API_SIGNAL, "chosen", "chosen").status == 0);
    require_true(!strstr(notes_of(report("")), "jitprof_sampler_add_thread"));
}

TEST(pauses_are_left_out_and_it_starts_again)
{
    EACH_ENGINE(way)
    {
        json_t *profile = profile_of(way, "pauses");
        require_true(report_share(profile, "work_a", "total") >= 90);
        require_true(report_share(profile, "work_b", "total") == 0);
        assert_near(event_count(profile, "sampled") / 500e6, 1, 0.25);
        profile = report("second.jitprof");
        require_true(report_share(profile, "earlier_block", "total") >= 95);
        assert_whole(profile, 97);
        require_true(!test_file_exists("never.jitprof"));
    }
}

TEST(a_library_that_is_loaded_later_is_walked)
{
    EACH_WAY(way)
    {
        json_t *profile = profile_of(way, "late");
        require_true(report_share(profile, "recurse_in_library", "total") >= 75);
    }
}

TEST(the_file_is_usable_after_sigkill)
{
    EACH_ENGINE(way)
    {
        assert_int_equal(run_scenario(way, "killed", "").status, 128 + 9);
        json_t *profile = report("");
        require_true(report_share(profile, "doomed_block", "total") >= 95);
        assert_near(event_count(profile, "sampled") / 500e6, 1, 0.1);
    }
}

TEST(a_forked_child_is_sampled_by_the_recorder_only)
{
    EACH_WAY(way)
    {
        json_t *profile = profile_of(way, "forked");
        double child = way >= RECORD_RING ? 75 : 0;
        assert_split(profile, "total", 3, 94,
                     (struct share[]){{"in_child", child}, {"in_parent", 100 - child}, {0}});
        assert_whole(profile, 98);
    }
}

TEST(a_forked_child_that_announces_gets_a_recording_of_its_own)
{
    run_ok("JITPROF=record sample_workload forked");
    assert_string_equal(run_ok("ls profile-*.jitprof | wc -l").out, "2\n");
    assert_split(report("profile-*.jitprof"), "total", 3, 94,
                 (struct share[]){{"in_child", 75}, {"in_parent", 25}, {0}});
}

TEST(time_under_a_blocked_signal_is_reported_and_not_misplaced)
{
    json_t *profile = profile_of(API_SIGNAL, "masked");
    require_true(report_share(profile, "work_b", "total") >= 90);
    assert_contains(notes_of(profile), "block its signal");
}

TEST(frames_that_keep_time_with_the_clock_get_their_shares)
{
    assert_split(profile_of(RECORD_RING, "paced"), "total", 8, 95,
                 (struct share[]){{"first55", 55}, {"second30", 30}, {"third15", 15}, {0}});
}

TEST(the_signal_engine_says_that_it_cannot_tell_those)
{
    assert_contains(notes_of(profile_of(RECORD_SIGNAL, "late")), "paced by the clock");
    assert_contains(notes_of(profile_of(API_SIGNAL, "late")), "paced by the clock");
    require_true(!strstr(notes_of(profile_of(API_RING, "late")), "paced by the clock"));
}

TEST(memory_is_flat_over_a_long_run)
{
    EACH_ENGINE(way)
    {
        struct outcome outcome = run_scenario(way, "long", "fast");
        require(outcome.status == 0 && *outcome.out, "%s", outcome.err);
        require(strtol(outcome.out, NULL, 10) < 6000, "it grew by %s KB", outcome.out);
    }
}

TEST(without_perf_event_the_recorder_says_what_it_cannot_do)
{
    run_ok("echo 'int main(void) {}' | cc -x c - -static -o static");
    assert_refused(run("noperf jitprof record -- ./static"), 1, "statically linked");
    assert_refused(run("noperf jitprof record -p $$"), 1, "only a command that jitprof starts");
    require_true(!test_file_exists("profile.jitprof"));
}
