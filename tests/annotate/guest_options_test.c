/* The commands of docs/guest-symbols.md, on blocks that are named as Dolphin names them. */
#include "base/clock.h"
#include "support/manual.h"
#include "support/report.h"
#include "support/script.h"

static void write_profile_and_symbols(void)
{
    need_program("powerpc-linux-gnu-ld");
    test_write_file("game.s", jp_span_of(".globl physics, render\n.skip 0x120\n"
                                         "physics: .skip 0x34\nrender: .skip 0x34\n"));
    run_ok("powerpc-linux-gnu-as game.s -o game.o &&"
           "powerpc-linux-gnu-ld game.o -e physics -Ttext=0x80003000 -o game.elf &&"
           "powerpc-linux-gnu-ld game.o -e physics -Ttext=0 -o module.elf -Map module.map");
    struct script script;
    script_begin(&script, "profile.jitprof", JP_MILLISECOND);
    const char *const names[] = {"JIT_PPC_00003120", "JIT_PPC_00003130", "JIT_PPC_00003154"};
    for (size_t i = 0; i < JP_LENGTH(names); i++) {
        script_code(&script, (struct jp_code){.start = ARENA + 64 * i,
                                              .size = 64,
                                              .source = JP_SOURCE_PERFMAP,
                                              .name = jp_span_of(names[i])});
        script_samples(&script, 100, ARENA + 64 * i, 0);
    }
    script_end(&script);
}

static const char *from_manual(const char *text)
{
    assert_contains(test_read_file(JP_SOURCE_DIR "/docs/guest-symbols.md").data, text);
    return text;
}

static void check_names(const char *command)
{
    json_t *profile = parse_json(run_ok("%s --format json", command).out);
    assert_int_equal(report_sum(profile, "physics", "self"), 200);
    assert_int_equal(report_sum(profile, "render", "self"), 100);
}

TEST(symbols_that_match_nothing_get_the_mask_that_would)
{
    write_profile_and_symbols();
    const char *command = from_manual("jitprof report --guest-symbols game.elf");
    assert_contains(run_ok("%s --format json", command).out,
                    from_manual("With --guest-mask 0x7fffffff they would name 100%."));
    check_names(from_manual("jitprof report --guest-symbols game.elf --guest-mask 0x7fffffff"));
}

TEST(a_base_moves_symbols_up_or_down)
{
    write_profile_and_symbols();
    assert_contains(run_ok("jitprof report --guest-symbols module.map --format json").out,
                    "With --guest-base 0x3000 they");
    check_names(from_manual("jitprof report --guest-symbols module.map --guest-base 0x3000"));
    check_names("jitprof report --guest-symbols game.elf --guest-base -0x80000000");
}

TEST(a_module_that_is_not_there_is_named)
{
    write_profile_and_symbols();
    assert_contains(run_ok("jitprof report --guest-symbols gaem=game.elf --format json").out,
                    "of a module called \\\"gaem\\\"");
}

TEST(every_command_in_the_manual_works)
{
    write_profile_and_symbols();
    assert_contains(run_manual_commands("docs/guest-symbols.md").out, "physics");
}

TEST(symbols_may_come_from_a_pipe)
{
    write_profile_and_symbols();
    check_names("jitprof report --guest-mask ffff --guest-symbols <(cat game.elf)");
    check_names(
        "jitprof report --guest-mask ffff --guest-symbols <(powerpc-linux-gnu-nm game.elf)");
}
