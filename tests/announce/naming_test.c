/* From the library's calls, through `jitprof record`, to the names in the report. */
#include "support/report.h"

static json_t *profile_of(const char *scenario)
{
    run_ok("jitprof record -F 2000 -- announce_subject %s", scenario);
    json_t *profile = report("--by block");
    assert_near(report_count(profile, "ambiguous"), 0, 0);
    return profile;
}

static double unnamed_share(json_t *profile)
{
    return 100 * report_unannounced(profile) / report_count(profile, "samples");
}

static void assert_reuse_split(json_t *profile)
{
    assert_split(profile, "self", 3, 90, (struct share[]){{"first", 25}, {"second", 75}, {0}});
}

TEST(a_reused_address_has_each_name_in_its_time)
{
    assert_reuse_split(profile_of("reuse 400"));
}

TEST(the_same_holds_with_the_sampler_in_the_process)
{
    run_ok("JITPROF=record announce_subject reuse 400 && mv profile-*.jitprof profile.jitprof");
    assert_reuse_split(report("--by block"));
}

TEST(removed_code_loses_its_name_and_other_handles_keep_theirs)
{
    json_t *profile = profile_of("removal");
    assert_split(profile, "self", 3, 60, (struct share[]){{"removed", 50}, {"untouched", 50}, {0}});
    assert_near(unnamed_share(profile), 33.3, 3);
}

TEST(no_sample_goes_to_a_neighbouring_generation)
{
    json_t *profile = profile_of("generations 100000");
    assert_true(report_share(profile, "runs", "self") > 80);
    assert_near(report_sum(profile, "idle", "self"), 0, 0);
    assert_near(report_unannounced(profile), 0, 0);
}

TEST(code_keeps_its_name_and_bytes_in_any_memory)
{
    const struct share shares[] = {{"protected", 20}, {"grown", 20},   {"shared", 20},
                                   {"memfd", 20},     {"in_file", 20}, {0}};
    assert_split(profile_of("memories"), "self", 3, 90, shares);
    for (const struct share *block = shares; block->part; block++)
        assert_contains(run_ok("jitprof annotate profile.jitprof %s", block->part).out, "ret");
}

TEST(a_moved_block_keeps_its_name)
{
    assert_split(profile_of("moves"), "self", 3, 90,
                 (struct share[]){{"mover", 50}, {"successor", 50}, {0}});
}

TEST(children_have_inherited_and_own_code_and_the_parent_none_of_theirs)
{
    json_t *profile = profile_of("forks");
    assert_split(profile, "self", 3, 70,
                 (struct share[]){
                     {"for_silent", 25}, {"for_active", 25}, {"childs", 25}, {"parents", 25}, {0}});
    assert_near(unnamed_share(profile), 20, 3);
}

TEST(a_child_that_announces_samples_itself)
{
    const char *pid = run_ok("JITPROF=record announce_subject forks | tr -d '\\n'").out;
    run_ok("rm profile-%s.jitprof && mv profile-*.jitprof profile.jitprof", pid);
    assert_split(report("--by block"), "self", 5, 80,
                 (struct share[]){{"for_active", 50}, {"childs", 50}, {0}});
}

TEST(pid_1_of_its_own_namespaces_is_named)
{
    const char *unshare = "unshare --map-root-user --pid --fork --mount-proc";
    if (run("%s true", unshare).status != 0)
        test_skip("this system does not allow new namespaces");
    const char *pid = run_ok("jitprof record -- %s announce_subject reuse 300", unshare).out;
    assert_string_equal(pid, "1\n");
    assert_reuse_split(report("--by block"));
}

TEST(half_a_million_blocks_make_one_file_that_grows_linearly)
{
    profile_of("many 50000");
    size_t small = test_read_file("profile.jitprof").size;
    json_t *profile = profile_of("many 500000");
    assert_true(report_sum(profile, "guest_ABC", "self") > 600);
    assert_near(report_unannounced(profile), 0, 0);
    assert_true(test_read_file("profile.jitprof").size < 12 * small);
    assert_string_equal(run_ok("ls -A | grep -v '\\.old$'").out, "profile.jitprof\n");
}
