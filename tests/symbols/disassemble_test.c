#include "support/test.h"
#include "symbols/demangle.h"
#include "symbols/disassemble.h"

#define CODE(bytes) ((struct jp_span){bytes, sizeof(bytes) - 1})

TEST(decodes_each_family_and_finds_targets)
{
    const struct {
        const char *arch;
        struct jp_span code;
        const char *mnemonic;
        uint64_t target;
    } cases[] = {
        {"x86_64", CODE("\xe8\xfb\x00\x00\x00"), "call", 0x1100},
        {"X86-64", CODE("\x74\x0e"), "je", 0x1010},
        {"x86_64", CODE("\x0f\xba\xe0\x10"), "bt", 0},
        {"x86_64", CODE("\xff\x60\x10"), "jmp", 0},
        {"x86", CODE("\x40"), "inc", 0},
        {"i8086", CODE("\xb8\x34\x12"), "mov", 0},
        {"aarch64", CODE("\x40\x00\x00\x94"), "bl", 0x1100},
        {"arm", CODE("\x3e\x00\x00\xeb"), "bl", 0x1100},
        {"armeb", CODE("\xe3\xc0\x00\x10"), "bic", 0},
        {"thumb", CODE("\x70\x47"), "bx", 0},
        {"thumbeb", CODE("\x47\x70"), "bx", 0},
        {"mips", CODE("\x0c\x00\x04\x40"), "jal", 0x1100},
        {"mipsel", CODE("\x03\x00\x43\x14"), "bne", 0x1010},
        {"mips64", CODE("\x67\xbd\xff\xf0"), "daddiu", 0},
        {"mips64el", CODE("\xf0\xff\xbd\x67"), "daddiu", 0},
        {"ppc", CODE("\x48\x00\x01\x01"), "bl", 0x1100},
        {"ppc64", CODE("\x4e\x80\x00\x20"), "blr", 0},
        {"ppc64le", CODE("\x20\x00\x80\x4e"), "blr", 0},
        {"m68k", CODE("\x4e\x75"), "rts", 0},
        {"sparc", CODE("\x01\x00\x00\x00"), "nop", 0},
        {"sparc64", CODE("\x01\x00\x00\x00"), "nop", 0},
        {"s390x", CODE("\x07\xfe"), "br", 0},
        {"m6809", CODE("\x39"), "rts", 0},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jp_disassembler *disassembler = jp_disassembler_open(jp_span_of(cases[i].arch));
        struct jp_instruction instruction;
        require(jp_disassemble(disassembler, cases[i].code, 0x1000, &instruction), "%s: %s",
                cases[i].arch, cases[i].mnemonic);
        assert_string_equal(instruction.mnemonic, cases[i].mnemonic);
        assert_int_equal(instruction.size, cases[i].code.size);
        assert_int_equal(instruction.has_target ? instruction.target : 0, cases[i].target);
        jp_disassembler_close(disassembler);
    }
}

TEST(declines_unknown_cpus_and_cut_instructions)
{
    struct jp_instruction instruction;
    assert_null(jp_disassembler_open(jp_span_of("sh4")));
    assert_null(jp_disassembler_open(jp_span_of("")));
    assert_false(jp_disassemble(NULL, CODE("\x90"), 0, &instruction));
    struct jp_disassembler *disassembler = jp_disassembler_open(jp_span_of("x86_64"));
    assert_false(jp_disassemble(disassembler, CODE("\xe8\x00"), 0, &instruction));
    jp_disassembler_close(disassembler);
}

TEST(demangles_cpp_and_rust)
{
    const char *cases[][2] = {
        {"_ZN6Player4jumpEif", "Player::jump(int, float)"},
        {"_Z4stepi.cold", "step(int) [clone .cold]"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_RNvCs1234_4game4tick", "game::tick"},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++)
        assert_string_equal(test_keep(jp_demangle(cases[i][0])), cases[i][1]);
    assert_null(jp_demangle("main"));
    assert_null(jp_demangle("_Reset"));
    assert_null(jp_demangle(""));
}
