#include "workload.h"

static void build_gamecube_guest(const char *flags)
{
    need_program("dolphin-emu-nogui");
    need_program("powerpc-linux-gnu-gcc");
    run_ok("powerpc-linux-gnu-gcc %s -O1 -g -mcpu=750 -ffreestanding -nostdlib -static -fno-pic "
           "-fno-stack-protector "
           "-fno-asynchronous-unwind-tables -Wl,--build-id=none,-n,-Ttext=0x80003100 -o "
           "guest.elf " WORKLOADS "/gamecube.c",
           flags);
    run_ok("mkdir -p user/Config");
    /* Nothing that would use the network, a sound card or a dialogue. */
    test_write_file(
        "user/Config/Dolphin.ini",
        jp_span_of(
            "[Analytics]\nPermissionAsked = True\nEnabled = False\n[General]\nUseDiscordPresence = "
            "False\n"
            "[Core]\nEmulationSpeed = 0\nCPUThread = False\n[DSP]\nBackend = No Audio Output\n"
            "[Interface]\nUsePanicHandlers = False\n"));
}

static json_t *record_dolphin(const char *guest)
{
    return record_tidily(
        DENSE,
        for_cpu_time(3, "TERM",
                     test_format("dolphin-emu-nogui -u user -p headless -v Null -e %s", guest)));
}

TEST(dolphins_blocks_add_up_to_guest_functions)
{
    build_gamecube_guest("");
    assert_60_30_10(record_dolphin("guest.elf"), "self", 30);
    assert_true(report_sum(report("--by block"), "JIT_PPC_physics_000031", "self") > 0);
    assert_contains(run_ok("jitprof report").out, "JITFollowBranch");
}

TEST(a_stripped_guest_is_named_afterwards_with_the_suggested_mask)
{
    build_gamecube_guest("");
    run_ok("powerpc-linux-gnu-strip -o stripped.elf guest.elf");
    assert_true(report_share(record_dolphin("stripped.elf"), "JIT_PPC_000031", "self") > 30);
    assert_contains(run_ok("jitprof report --guest-symbols guest.elf").out, "--guest-");
    assert_60_30_10(report("--guest-symbols guest.elf --guest-mask 0x1ffffff"), "self", 30);
}

TEST(dolphins_overlays_at_one_host_address_keep_their_shares)
{
    build_gamecube_guest("-DOVERLAYS");
    assert_split(record_dolphin("guest.elf"), "self", 3, 30,
                 (struct share[]){{"JIT_PPC_0010", 75}, {"JIT_PPC_0020", 25}, {0}});
}

TEST(dynarmic_with_and_without_flushes)
{
    if (run("echo '#include <dynarmic/interface/A32/a32.h>' | g++ -std=c++20 -E -x c++ - "
            ">/dev/null")
            .status != 0)
        test_skip("dynarmic is not installed");
    run_ok("g++ -std=c++20 -O1 " WORKLOADS "/dynarmic.cpp -ldynarmic -o arm");
    const struct share shares[] = {{"a32_a0001", 60}, {"a32_a0002", 30}, {"a32_a0003", 10}, {0}};
    assert_split(record_tidily(DENSE, "./arm"), "self", 3, 70, shares);
    assert_split(record_tidily(DENSE, "./arm flush"), "self", 3, 70, shares);
    test_write_file(
        "guest.sym",
        jp_span_of("00010000 physics,0020\n00020000 render,0020\n00030000 audio,0020\n"));
    assert_60_30_10(report("--guest-symbols guest.sym"), "self", 70);
}
