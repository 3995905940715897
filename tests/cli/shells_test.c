/* Completion in the shells that are not installed everywhere. */
#include "support/command.h"

TEST(fish_completes_commands_and_choices)
{
    need_program("fish");
    const char *offered =
        run_ok("jitprof generate fish >jitprof.fish; HOME=$PWD fish -c 'source jitprof.fish; "
               "complete -C \"jitprof rep\"; complete -C \"jitprof report --by op\"; complete -C "
               "\"jitprof warm me\"'")
            .out;
    assert_contains(offered, "report\t");
    assert_contains(offered, "opcode");
    assert_contains(offered, "merge");
}

TEST(zsh_completes_commands_and_choices)
{
    need_program("zsh");
    test_write_file("type",
                    jp_span_of("zmodload zsh/zpty\n"
                               "zpty shell zsh -f\n"
                               "zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit "
                               "-u; jitprof() { echo \"ran: $*;\"; }; echo re$(echo)ady'\n"
                               "zpty -r shell line '*ready*'\n"
                               "zpty -w shell $'jitprof rep\\t--b\\top\\t'\n"
                               "zpty -r shell line '*ran:*;*'\n"
                               "echo $line\n"));
    assert_contains(
        run_ok("jitprof generate zsh >_jitprof; HOME=$PWD TERM=xterm timeout 60 zsh -f type").out,
        "ran: report --by opcode;");
}
