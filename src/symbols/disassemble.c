#include "symbols/disassemble.h"

#include "base/must.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>
#include <strings.h>

/* cs_mode is a set of flags, one of which does not fit an int. */
#define BIG UINT32_C(0x80000000)

struct arch {
    const char *names; /* separated by spaces */
    cs_arch family;
    uint32_t mode;
    uint32_t width;
};

/* Names and byte orders are those of compilers' target triples. */
static const struct arch archs[] = {
    {"x86_64 x86-64 amd64 x64", CS_ARCH_X86, CS_MODE_64, 0},
    {"x86 i386 i686", CS_ARCH_X86, CS_MODE_32, 0},
    {"i8086 8086", CS_ARCH_X86, CS_MODE_16, 0},
    {"aarch64 arm64", CS_ARCH_ARM64, 0, 4},
    {"arm arm32", CS_ARCH_ARM, CS_MODE_ARM, 4},
    {"armeb", CS_ARCH_ARM, CS_MODE_ARM | BIG, 4},
    {"thumb", CS_ARCH_ARM, CS_MODE_THUMB, 0},
    {"thumbeb", CS_ARCH_ARM, CS_MODE_THUMB | BIG, 0},
    {"mips mipseb", CS_ARCH_MIPS, CS_MODE_MIPS32 | BIG, 4},
    {"mipsel", CS_ARCH_MIPS, CS_MODE_MIPS32, 4},
    {"mips64", CS_ARCH_MIPS, CS_MODE_MIPS64 | BIG, 4},
    {"mips64el", CS_ARCH_MIPS, CS_MODE_MIPS64, 4},
    {"ppc powerpc", CS_ARCH_PPC, CS_MODE_32 | BIG, 4},
    {"ppc64 powerpc64", CS_ARCH_PPC, CS_MODE_64 | BIG, 4},
    {"ppc64le powerpc64le", CS_ARCH_PPC, CS_MODE_64, 4},
    {"m68k", CS_ARCH_M68K, CS_MODE_M68K_040 | BIG, 0},
    {"sparc", CS_ARCH_SPARC, BIG, 4},
    {"sparc64 sparcv9", CS_ARCH_SPARC, CS_MODE_V9 | BIG, 4},
    {"s390x", CS_ARCH_SYSZ, BIG, 0},
    {"m6809", CS_ARCH_M680X, CS_MODE_M680X_6809, 0},
};

struct jp_disassembler {
    const struct arch *arch;
    csh handle;
    cs_insn *decoded;
};

static const struct arch *arch_named(struct jp_span name)
{
    for (size_t i = 0; i < JP_LENGTH(archs); i++) {
        for (struct jp_span names = jp_span_of(archs[i].names); names.size;) {
            struct jp_span known = jp_take_word(&names);
            if (known.size == name.size && strncasecmp(known.data, name.data, name.size) == 0)
                return &archs[i];
        }
    }
    return NULL;
}

struct jp_disassembler *jp_disassembler_open(struct jp_span arch)
{
    struct jp_disassembler *disassembler = jp_alloc(1, sizeof *disassembler);
    const struct arch *known = disassembler->arch = arch_named(arch);
    if (!known ||
        cs_open(known->family, (cs_mode)known->mode, &disassembler->handle) != CS_ERR_OK) {
        free(disassembler);
        return NULL;
    }
    cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->decoded = cs_malloc(disassembler->handle);
    jp_must(disassembler->decoded);
    return disassembler;
}

struct jp_span jp_arch_of_machine(uint32_t machine)
{
    switch (machine) {
    case EM_X86_64:
        return jp_span_of("x86_64");
    case EM_AARCH64:
        return jp_span_of("aarch64");
    case EM_386:
        return jp_span_of("x86");
    case EM_ARM:
        return jp_span_of("arm");
    default:
        return (struct jp_span){0};
    }
}

/* Capstone 4 leaves many branches of MIPS and PowerPC out of its groups. */
static bool is_branch(const struct jp_disassembler *disassembler)
{
    const cs_insn *decoded = disassembler->decoded;
    cs_arch family = disassembler->arch->family;
    if (family == CS_ARCH_MIPS || family == CS_ARCH_PPC)
        return strchr("bj", decoded->mnemonic[0]) && strcmp(decoded->mnemonic, "break") != 0 &&
               !strstr(decoded->mnemonic, "lr") && !strstr(decoded->mnemonic, "ctr");
    return cs_insn_group(disassembler->handle, decoded, CS_GRP_JUMP) ||
           cs_insn_group(disassembler->handle, decoded, CS_GRP_CALL) ||
           cs_insn_group(disassembler->handle, decoded, CS_GRP_BRANCH_RELATIVE);
}

/* A fixed target is a branch's last operand, which Capstone prints as an address. */
static bool read_target(const char *operands, uint64_t *target)
{
    const char *blank = strrchr(operands, ' ');
    struct jp_span last = jp_span_of(blank ? blank + 1 : operands);
    jp_take_prefix(&last, "#");
    return jp_span_starts(last, "0x") && jp_take_hex(&last, target) && !last.size;
}

bool jp_disassemble(struct jp_disassembler *disassembler, struct jp_span bytes, uint64_t address,
                    struct jp_instruction *instruction)
{
    const uint8_t *code = (const uint8_t *)bytes.data;
    size_t size = bytes.size;
    if (!disassembler || size < JP_MAX(disassembler->arch->width, 1) ||
        !cs_disasm_iter(disassembler->handle, &code, &size, &address, disassembler->decoded) ||
        disassembler->decoded->size > bytes.size || disassembler->decoded->size == 0)
        return false;
    const cs_insn *decoded = disassembler->decoded;
    instruction->size = decoded->size;
    snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "%s", decoded->mnemonic);
    snprintf(instruction->operands, sizeof instruction->operands, "%.*s",
             JP_SPAN_ARGS(jp_span_trim(jp_span_of(decoded->op_str))));
    instruction->has_target =
        is_branch(disassembler) && read_target(instruction->operands, &instruction->target);
    return true;
}

uint32_t jp_instruction_width(const struct jp_disassembler *disassembler)
{
    return disassembler ? disassembler->arch->width : 0;
}

void jp_disassembler_close(struct jp_disassembler *disassembler)
{
    if (!disassembler)
        return;
    cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->handle);
    free(disassembler);
}
