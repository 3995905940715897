/* The perf map as of a chosen time. */
#include "scenes.h"

#include "base/clock.h"
#include "mips/guests.h"

#include <math.h>
#include <stdio.h>

static const char *map(const char *arguments)
{
    return run_ok("jitprof export --format perfmap -o - %s", arguments).out;
}

/* The script's first event is at 1 ms. */
static void go_to(struct script *script, uint64_t seconds)
{
    script->time = seconds * JP_SECOND;
}

static void remove_code(struct script *script, uint64_t offset, uint64_t size, uint32_t owner)
{
    script_emit(script, (struct jp_event){.type = JP_EVENT_REMOVE,
                                          .remove = {ARENA + offset, size, owner}});
}

static void add_line(struct script *script, uint64_t offset, const char *name, uint64_t lateness)
{
    struct jp_code code = game_code(offset, 0x10, name);
    code.source = JP_SOURCE_PERFMAP;
    code.owner = 0;
    code.lateness = lateness;
    script_code(script, code);
}

TEST(an_address_has_the_name_of_its_time)
{
    write_game("profile.jitprof", 300);
    assert_string_equal(map("--at 0.5"),
                        "70000000 20 main\n70000100 6 physics\n70000200 20 read_word\n");
    assert_string_equal(
        map(""), "70000000 20 main\n70000102 40 render\n70000200 20 read_word\n70000300 20 mix\n");
    assert_string_equal(map("--at 0"), "");
    assert_refused(run("jitprof export -f perfmap --at 9 -o -"), 1, "ends after 1.2");
    assert_refused(run("jitprof export -f perfmap --pid 7 -o -"), 1, "has no process 7");
}

TEST(removals_and_moves_count_but_not_the_teardown)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    struct jp_code foreign = game_code(0x20, 0x10, "other handle");
    foreign.owner = 2;
    script_code(&script, game_code(0, 0x10, "a"));
    script_code(&script, foreign);
    script_code(&script, game_code(0x100, 0x10, "mover"));
    go_to(&script, 2);
    remove_code(&script, 8, 0x80, 1);
    script_emit(&script, (struct jp_event){.type = JP_EVENT_MOVE,
                                           .move = {ARENA + 0x100, ARENA + 0x200, 0x10}});
    script_samples(&script, 1, ARENA + 0x200, 0);
    go_to(&script, 4);
    remove_code(&script, 0, 0x1000, 1);
    go_to(&script, 6);
    script_end(&script);
    assert_string_equal(map("--at 1"),
                        "70000000 10 a__\n70000020 10 other handle\n70000100 10 mover\n");
    assert_string_equal(map("--at 3"), "70000020 10 other handle\n70000200 10 mover\n");
    assert_string_equal(map("--at 5"), "70000020 10 other handle\n");
    assert_string_equal(map(""), map("--at 3"));
}

TEST(a_child_has_the_code_of_its_parent_as_of_the_fork)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    script_code(&script, game_code(0, 0x10, "shared"));
    script_emit_as(&script, 200, 200,
                   (struct jp_event){.type = JP_EVENT_FORK, .task = {{0}, 100, 100}});
    script_code(&script, game_code(0x10, 0x10, "parent's"));
    script_emit_as(&script, 200, 200,
                   (struct jp_event){.type = JP_EVENT_CODE, .code = game_code(0x20, 0x10, "own")});
    script_samples(&script, 1, ARENA, 0);
    script_end(&script);
    assert_string_equal(map(""), "70000000 10 shared\n70000010 10 parent's\n");
    assert_string_equal(map("--pid 200"), "70000000 10 shared\n70000020 10 own\n");
}

TEST(what_a_runtimes_own_map_cannot_tell_is_said)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    add_line(&script, 0, "first", 0);
    go_to(&script, 4);
    add_line(&script, 8, "second", 2 * JP_SECOND);
    go_to(&script, 6);
    script_end(&script);
    assert_string_equal(map("--at 1"), "70000000 10 first\n");
    assert_contains(run_ok("jitprof export -f perfmap --at 1 -o -").err, "arrived later");
    assert_string_equal(map("--at 3"), "70000000 8 first\n70000008 10 [ambiguous]\n");
    assert_contains(run_ok("jitprof export -f perfmap --at 3 -o -").err, "[ambiguous]");
    assert_string_equal(map("--at 5"), "70000000 8 first\n70000008 10 second\n");
}

TEST(a_line_in_a_map_neither_renames_nor_revives_a_known_block)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    script_code(&script, game_code(0, 0x10, "known"));
    add_line(&script, 0, "$known", 0);
    go_to(&script, 2);
    remove_code(&script, 0, 0x10, 1);
    go_to(&script, 4);
    add_line(&script, 0, "successor", 0);
    script_end(&script);
    assert_string_equal(map("--at 1"), "70000000 10 known\n");
    assert_string_equal(map("--at 3"), "");
    assert_string_equal(map(""), "70000000 10 successor\n");
}

TEST(code_in_shared_memory_is_the_whole_familys)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    script_emit(&script,
                (struct jp_event){.type = JP_EVENT_MAP,
                                  .map = {.start = ARENA, .size = 0x1000, .flags = JP_MAP_SHARED}});
    script_emit_as(&script, 200, 200,
                   (struct jp_event){.type = JP_EVENT_FORK, .task = {{0}, 100, 100}});
    script_code(&script, game_code(0, 0x10, "parent's"));
    script_emit_as(
        &script, 200, 200,
        (struct jp_event){.type = JP_EVENT_CODE, .code = game_code(0x20, 0x10, "child's")});
    script_end(&script);
    assert_string_equal(map("--pid 100"), "70000000 10 parent's\n70000020 10 child's\n");
    assert_string_equal(map("--pid 200"), map("--pid 100"));
}

enum {
    SLOT = 0x10,
    SLOTS = 16,
    CHANGES = 24
};

/* Slot N gets N + 1 samples at the end. */
static void write_random_changes(uint64_t seed)
{
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    for (int i = 0; i < CHANGES; i++) {
        char name[16];
        snprintf(name, sizeof name, "block%02d", i);
        uint64_t offset = SLOT * (test_random(&seed) % (SLOTS - 2));
        struct jp_code code = game_code(offset, SLOT * (1 + test_random(&seed) % 3), name);
        code.source = (uint32_t)(test_random(&seed) % (JP_SOURCE_PERFMAP + 1));
        code.owner = code.source == JP_SOURCE_PERFMAP ? 0 : code.source + 1;
        bool can_remove = code.source == JP_SOURCE_LIBRARY || code.source == JP_SOURCE_VTUNE;
        if (can_remove && test_random(&seed) % 3 == 0)
            remove_code(&script, offset, code.size, code.owner);
        else
            script_code(&script, code);
    }
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        script_samples(&script, slot + 1, ARENA + slot * SLOT, 0);
    script_end(&script);
}

TEST(the_map_agrees_with_the_report_after_random_changes_from_all_sources)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        write_random_changes(seed);
        json_t *profile = report("--by block");
        double expected[CHANGES] = {0};
        char *rest = (char *)map("");
        while (*rest) {
            uint64_t start = strtoull(rest, &rest, 16) - ARENA, size = strtoull(rest, &rest, 16);
            long block = strtol(rest + strlen(" block"), &rest, 10);
            for (uint64_t slot = start / SLOT; slot < (start + size) / SLOT; slot++)
                expected[block] += (double)slot + 1;
            rest++;
        }
        for (int i = 0; i < CHANGES; i++) {
            char name[16];
            snprintf(name, sizeof name, "block%02d", i);
            double sampled =
                report_share(profile, name, "self") / 100 * report_count(profile, "samples");
            require(fabs(sampled - expected[i]) < 0.5,
                    "seed %d: %s has %g samples, and %g by the map", (int)seed, name, sampled,
                    expected[i]);
        }
    }
}

TEST(a_finished_recording_gives_the_map_that_the_library_wrote)
{
    need_program("mips");
    run_ok("JITPROF=perfmap,record jitprof record -- sh -c 'echo $$ > pid; exec mips \"$0\" "
           "100' " GUEST("maze") " && mv /tmp/perf-$(cat pid).map written");
    run_ok("jitprof export -f perfmap -o exported");
    assert_string_equal(run_ok("grep -vxFf written exported | wc -l").out, "0\n");
    json_t *code = json_object_get(report(""), "code");
    double sampled = report_count(code, "blocks") - report_count(code, "never_sampled");
    assert_true(strtod(run_ok("wc -l < exported").out, NULL) > JP_MAX(sampled, 100));
    assert_contains(test_read_file("exported").data, run_ok("tail -n 1 written").out);
}
