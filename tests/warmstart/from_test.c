/* `jitprof warm from`, on recordings whose true answer is known. */
#include "base/clock.h"
#include "support/manual.h"
#include "support/report.h"
#include "support/script.h"
#include "warmstart/host.h"

#define FROM "jitprof warm from made.jitprof -o " PROFILE

struct block {
    uint32_t function, tier, samples;
    const char *module, *architecture;
    uint32_t flags, kind;
};

/* Each block runs in turn at the same host address, sampled every millisecond. */
static void make_recording(const struct block *blocks, size_t count)
{
    struct script script;
    script_begin(&script, "made.jitprof", JP_MILLISECOND);
    for (const struct block *block = blocks; block < blocks + count; block++) {
        uint32_t flags = block->flags | (block->kind ? 0 : JP_CODE_HAS_GUEST_PC);
        script_code(&script, (struct jp_code){.start = ARENA,
                                              .size = 64,
                                              .name = jp_span_of("block"),
                                              .owner = 1,
                                              .flags = flags,
                                              .guest_pc = address_of(block->function),
                                              .kind = block->kind,
                                              .tier = block->tier,
                                              .module = jp_span_of(block->module),
                                              .guest_arch = jp_span_of(block->architecture)});
        script_samples(&script, block->samples, ARENA, 0);
    }
    script_end(&script);
}

static void record_game(void)
{
    const struct block blocks[] = {
        {.function = 2, .tier = 1, .samples = 30, .module = "game"},
        {.function = 4, .tier = 1, .samples = 10, .module = "game"},
        {.function = 6, .tier = 1, .samples = 0, .module = "game"},
        {.function = 4, .tier = 2, .samples = 15, .module = "game"},
        {.function = 4, .tier = 2, .samples = 15, .module = "game", .flags = JP_CODE_COLD},
        {.function = 8, .samples = 5},
        {.function = 9, .tier = 1, .samples = 99, .module = "other"},
        {.samples = 26, .kind = JP_CODE_DISPATCHER}};
    make_recording(blocks, JP_LENGTH(blocks));
}

TEST(entries_rank_by_sampled_time_and_are_offered_back)
{
    record_game();
    const char *said = run_ok(FROM).err;
    assert_contains(said, "174 of 200 samples");
    assert_contains(said, "no CPU modes");
    assert_contains(said, "now have tier 1: 1");
    assert_contains(said, "loads the code there: 4");
    struct offers offers = peek(NULL);
    assert_string_equal(numbers_of(offers), "4 2 8");
    assert_int_equal(offers.items[0].heat, 40000);
    assert_int_equal(offers.items[0].tier, 2);
    assert_int_equal(offers.items[1].heat, 30000);
    assert_int_equal(offers.items[1].tier, 1);
}

TEST(a_base_and_a_module_name_carry_entries_to_another_layout)
{
    record_game();
    run_ok(FROM " --module game");
    assert_remembered("9 4 2 8");
    run_ok(FROM " --base game=80000010");
    assert_remembered("3 1 8");
}

TEST(two_architectures_need_their_modes)
{
    const struct block blocks[] = {{.function = 1, .samples = 2, .architecture = "arm"},
                                   {.function = 3, .samples = 1, .architecture = "thumb"}};
    make_recording(blocks, JP_LENGTH(blocks));
    assert_refused(run(FROM), 1, "--mode ARCH=N");
    assert_lacks(run_ok(FROM " --mode thumb=0x10 --mode 7").err, "no CPU modes");
    struct offers offers = peek(NULL);
    assert_string_equal(numbers_of(offers), "1 3");
    assert_int_equal(offers.items[0].mode, 7);
    assert_int_equal(offers.items[1].mode, 16);
}

TEST(a_recording_without_guest_addresses_is_refused)
{
    make_recording(&(struct block){.samples = 5, .kind = JP_CODE_STUB}, 1);
    assert_refused(run(FROM), 1, "made.jitprof has no sample in a block with a guest address");
    assert_false(test_file_exists(PROFILE));
}

TEST(merged_with_a_hosts_profile_it_ranks_that_and_keeps_its_hashes)
{
    record_game();
    run_ok(FROM " && mv " PROFILE " sampled.warm");
    remember(0, 10);
    run_ok("jitprof warm merge -o " PROFILE " " PROFILE " sampled.warm");
    struct jitprof_warm *warm = open_game();
    assert_string_equal(numbers_of(warm_up(warm)), "4 2 8 0-1 3 5-7 9");
    assert_ok(jitprof_warm_close(warm));
    guest_code[2 * FUNCTION_SIZE] ^= 1;
    struct jitprof_warm_stats stats;
    assert_string_equal(numbers_of(peek(&stats)), "4 8 0-1 3 5-7 9");
    assert_int_equal(stats.unchecked, 0);
}

TEST(the_commands_in_the_manual_work)
{
    record_game();
    run_ok("mv made.jitprof profile.jitprof && warm_example");
    assert_contains(run_manual_commands("docs/warm-start.md").out, "Entries: 100,");
    assert_contains(run_ok("jitprof warm show ryujinx.warm").out, "Entries: 104,");
}

TEST(the_example_emulator_compiles_what_was_sampled_in_it)
{
    need_program("mips");
    const char *guest = JP_BUILD_DIR "/guests/split.elf";
    run_ok("jitprof record -- mips %s 3 && jitprof warm from profile.jitprof -o " PROFILE, guest);
    json_t *shown = parse_json(run_ok("jitprof warm show -f json " PROFILE).out);
    size_t count = json_array_size(json_object_get(shown, "entries"));
    require_true(count > 0);
    const char *ahead =
        run_ok("mips --stats --warm " PROFILE
               " %s 2>&1 | grep ahead | tr -dc '0-9\\n' | awk '{n += $1} END {print n}'",
               guest)
            .out;
    assert_int_equal(strtoul(ahead, NULL, 10), count);
}
