/* `jitprof warm show` and `merge`, and what all of its actions do to their output. */
#include "support/report.h"
#include "warmstart/host.h"

#include <stdio.h>

#define FIXTURE JP_SOURCE_DIR "/tests/warmstart/fixtures/v1.warm"

static json_t *entries_of(const char *path)
{
    return json_object_get(parse_json(run_ok("jitprof warm show %s --format json", path).out),
                           "entries");
}

static const char *text_at(json_t *entries, size_t index, const char *key)
{
    return json_string_value(json_object_get(json_array_get(entries, index), key));
}

TEST(show_lists_the_best_first_in_each_format)
{
    const char *text = run_ok("jitprof warm show " FIXTURE " --top 3").out;
    assert_contains(text, "202, of which 200 with a code hash, 1 at a fixed address, 2 skipped");
    assert_contains(text, "0x80000960");
    assert_contains(text, "and 199 more");

    json_t *entries = entries_of(FIXTURE);
    assert_int_equal(json_array_size(entries), 202);
    assert_string_equal(text_at(entries, 0, "module"), "game");
    assert_string_equal(text_at(entries, 0, "offset"), "0x960");
    assert_int_equal(json_integer_value(json_object_get(json_array_get(entries, 0), "tier")), 3);
    assert_string_equal(text_at(entries, 1, "address"), "0x800012c0");
    assert_null(text_at(entries, 1, "offset"));

    const char *csv = run_ok("jitprof warm show " FIXTURE " --format csv").out;
    assert_contains(csv, "address,offset,mode,tier,heat,age,size,hash,first_use_us,mark,module");
    assert_contains(csv, "\n0x80000960,0x960,0,3,77,0,3000,");
    assert_contains(csv, ",barred,game");
}

TEST(module_names_stay_text)
{
    struct jitprof_warm *warm = open_game();
    add_module(warm, "=a\"\033[2J\n\xff", BASE);
    note_range(warm, 0, 1);
    assert_ok(jitprof_warm_close(warm));
    assert_string_equal(text_at(entries_of(PROFILE), 0, "module"), "=a\"\033[2J\n\xef\xbf\xbd");
    assert_lacks(run_ok("jitprof warm show " PROFILE).out, "\033");
    assert_lacks(run_ok("jitprof warm show " PROFILE " -f csv").out, ",=a");
    assert_lacks(run_ok("jitprof warm export " PROFILE " -o out.info").err, "\033");
}

/* A few runs whose modules, bases, functions, versions of code and failures overlap at random. */
static void make_random_profile(const char *path, uint64_t *seed)
{
    for (int run = 0; run < 3; run++) {
        struct jitprof_warm *warm = open_game();
        add_module(warm, test_format("module %d", (int)(test_random(seed) % 2)),
                   BASE * (1 + test_random(seed) % 2));
        jitprof_warm_budget(warm, 3);
        answer_all(warm, JITPROF_WARM_FAILED);
        for (int i = 0; i < 150; i++) {
            uint64_t bits = test_random(seed);
            note(warm, (struct jitprof_warm_function){.address = address_of(bits % 60) +
                                                                 BASE * (bits >> 8 & 1),
                                                      .mode = bits >> 9 & 1,
                                                      .tier = bits >> 10 & 3,
                                                      .size = (bits >> 12 & 3) * 8,
                                                      .heat = bits >> 14 & 3});
        }
        assert_ok(jitprof_warm_close(warm));
    }
    assert_ok(rename(PROFILE, path));
    assert_ok(remove(BACKUP));
}

TEST(merging_in_either_order_gives_equal_bytes)
{
    for (uint64_t round = 0; round < 10; round++) {
        uint64_t seed = round * 100000;
        make_random_profile("a", &seed);
        make_random_profile("b", &seed);
        run_ok("jitprof warm merge -o ab a b && jitprof warm merge -o ba b a && cmp ab ba");
        run_ok(
            "jitprof warm merge -o again ab ab && cmp ab again && ! cmp -s ab a && ! cmp -s ab b");
    }
}

TEST(a_merge_has_the_best_of_both_and_no_code)
{
    remember(0, 100);
    assert_ok(rename(PROFILE, "other"));
    struct jitprof_warm *warm = open_game();
    note_range(warm, 50, 100);
    note(warm, (struct jitprof_warm_function){.address = address_of(60), .tier = 2, .heat = 5});
    assert_ok(jitprof_warm_close(warm));
    struct jp_span before = test_read_file(PROFILE);
    run_ok("jitprof warm merge -o " PROFILE " " PROFILE " other");
    assert_file_is(BACKUP, before);
    struct offers offers = peek(NULL);
    assert_int_equal(offers.count, 150);
    assert_int_equal(offers.items[0].address, address_of(60));
    assert_int_equal(offers.items[0].tier, 2);

    /* The code is random, so not even half of it could hide in a file of this size. */
    struct jp_span merged = test_read_file(PROFILE);
    assert_true(merged.size < 150 * FUNCTION_SIZE / 2);
    for (size_t at = 0; at < 150 * FUNCTION_SIZE; at++)
        assert_null(memmem(merged.data, merged.size, guest_code + at, 4));
}

TEST(bad_input_is_named_with_its_cause)
{
    remember(0, 10);
    remember(0, 20);
    run_ok("head -c 60 " PROFILE " > cut && cp " BACKUP
           " cut.bak && echo hello > notes && : > empty");
    run_ok("jitprof warm export " PROFILE " -o game.info");
    assert_refused(run("jitprof warm show cut"), 1,
                   "cut is damaged: it is cut short; the backup cut.bak is whole");
    assert_refused(run("jitprof warm show notes"), 1, "notes is not a warm-start profile");
    assert_refused(run("jitprof warm show empty"), 1, "empty is empty");
    assert_refused(run("jitprof warm show missing"), 1, "missing: No such file");
    assert_refused(run("jitprof warm show game.info"), 1, "use `jitprof warm import`");
    assert_refused(run("jitprof warm merge -o out " PROFILE " cut"), 1, "cut is damaged");
    assert_refused(run("jitprof warm merge -o nowhere/out " PROFILE), 1,
                   "nowhere/out: No such file");
    assert_string_equal(run_ok("ls | grep -c ^out || true").out, "0\n");
}

TEST(only_a_whole_profile_is_ever_replaced)
{
    remember(0, 10);
    run_ok("head -c 60 " PROFILE " > cut && echo hello > notes && cp " PROFILE " same");
    run_ok("jitprof warm export " PROFILE
           " -o game.info && mkfifo fifo && cksum cut notes same game.info > sums");
    const char *const commands[] = {"merge " PROFILE " -o cut",  "merge " PROFILE " -o notes",
                                    "merge " PROFILE " -o fifo", "import game.info -o game.info",
                                    "export same -o same",       "export " PROFILE " -o notes"};
    for (size_t i = 0; i < JP_LENGTH(commands); i++)
        assert_refused(run("jitprof warm %s", commands[i]), 1, "it is left as it is");
    run_ok("cksum cut notes same game.info | cmp - sums && test -p fifo");
    run_ok(": > empty && jitprof warm merge -o empty " PROFILE " && cmp empty " PROFILE);
}

TEST(wrong_usage_is_refused)
{
    remember(0, 1);
    const char *const cases[][2] = {{"", "show, merge, from, import or export"},
                                    {"list a", "show, merge, from, import or export"},
                                    {"show", "needs a file"},
                                    {"show a b", "one file only"},
                                    {"show a -o b", "does not take --output"},
                                    {"merge a b", "needs -o FILE"},
                                    {"merge a -o -", "not standard output"},
                                    {"from a -o b --mode x", "--mode wants"},
                                    {"export " PROFILE " -o b --base 1000", "MODULE=HEX"},
                                    {"export " PROFILE " -o b --base gaem=1", "no entry is in"}};
    for (size_t i = 0; i < JP_LENGTH(cases); i++)
        assert_refused(run("jitprof warm %s", cases[i][0]), 2, cases[i][1]);
}
