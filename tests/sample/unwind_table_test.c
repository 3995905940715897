/* Compares our reading of .eh_frame with libdw's, on every row of real libraries. */
#include "base/machine.h"
#include "events/dwarf.h"
#include "support/command.h"
#include "walk/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

struct tally {
    size_t rows, followed, expressions;
};

static enum jp_origin origin_of(struct jp_dwarf_machine cpu, uint64_t number)
{
    return number == cpu.sp ? JP_FROM_SP : number == cpu.fp ? JP_FROM_FP : JP_FROM_UNKNOWN;
}

/* libdw gives every rule as an expression. Ours is compared with it by value, with these for the
 * registers and this for memory. */
enum {
    SP_VALUE = 0x10000000,
    FP_VALUE = 0x20000000,
    TOP_VALUE = 0x30000000,
};
#define UNKNOWN_VALUE 1
#define LOAD(address) ((address)*4096 + 8)

static uint64_t value_of_origin(enum jp_origin origin)
{
    return origin == JP_FROM_SP ? SP_VALUE : origin == JP_FROM_FP ? FP_VALUE : TOP_VALUE;
}

static uint64_t our_value(struct jp_place place)
{
    if (place.origin < JP_FROM_SP)
        return UNKNOWN_VALUE;
    uint64_t value = value_of_origin(place.origin) + (uint64_t)place.offset;
    return place.loaded ? LOAD(value) + (uint64_t)place.addend : value;
}

static uint64_t their_value(const Dwarf_Op *steps, size_t count, struct jp_dwarf_machine cpu,
                            uint64_t pc, bool is_location)
{
    uint64_t stack[16] = {0}, *top = stack + 2;
    for (const Dwarf_Op *step = steps; step < steps + count; step++) {
        unsigned atom = step->atom;
        if (atom == DW_OP_bregx || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)) {
            uint64_t number = atom == DW_OP_bregx ? step->number : atom - DW_OP_breg0;
            bool is_pc = atom == DW_OP_breg16 && cpu.call_size;
            if (!is_pc && origin_of(cpu, number) == JP_FROM_UNKNOWN)
                return UNKNOWN_VALUE;
            *++top = (is_pc ? pc : value_of_origin(origin_of(cpu, number))) +
                     (atom == DW_OP_bregx ? step->number2 : step->number);
        } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            *++top = atom - DW_OP_lit0;
        } else if (atom == DW_OP_call_frame_cfa) {
            *++top = TOP_VALUE;
        } else if (atom == DW_OP_plus_uconst || atom == DW_OP_deref) {
            *top = atom == DW_OP_deref ? LOAD(*top) : *top + step->number;
        } else if (atom == DW_OP_stack_value) {
            is_location = false;
        } else if (atom == DW_OP_and || atom == DW_OP_ge) {
            top--, *top = atom == DW_OP_and ? top[0] & top[1] : top[0] >= top[1];
        } else if (atom == DW_OP_shl || atom == DW_OP_plus) {
            top--, *top = atom == DW_OP_shl ? top[0] << top[1] : top[0] + top[1];
        } else {
            return UNKNOWN_VALUE;
        }
    }
    return count == 0 ? UNKNOWN_VALUE : is_location ? LOAD(*top) : *top;
}

static void compare_register(Dwarf_Frame *frame, int number, struct jp_place ours,
                             struct jp_dwarf_machine cpu, uint64_t pc)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    require_true(dwarf_frame_register(frame, number, room, &steps, &count) == 0);
    require(their_value(steps, count, cpu, pc, true) == our_value(ours),
            "register %d differs at %#lx", number, pc);
    if (count == 0 && number == cpu.return_address) /* no steps at all mean "same value" */
        require(ours.origin == (steps ? JP_FROM_UNDEFINED : JP_FROM_SAME),
                "the return address differs at %#lx", pc);
    else if (count == 0)
        require(ours.origin == JP_FROM_SAME || steps, "fp differs at %#lx", pc);
}

/* Returns whether the row's top is given by an expression. */
static bool compare_row(Dwarf_Frame *frame, const struct jp_rule *ours, uint32_t machine,
                        uint64_t pc)
{
    struct jp_dwarf_machine cpu = jp_dwarf_machine(machine);
    bool is_signal_frame;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    Dwarf_Op *steps;
    size_t count;
    require_true(dwarf_frame_cfa(frame, &steps, &count) == 0);
    require(their_value(steps, count, cpu, pc, false) == our_value(ours->top),
            "the CFA differs at %#lx", pc);
    require_true(is_signal_frame == ours->interrupted);
    compare_register(frame, cpu.fp, ours->fp, cpu, pc);
    compare_register(frame, return_register, ours->pc, cpu, pc);
    return count > 1;
}

static void compare_segment(Dwarf_CFI *cfi, struct jp_unwind_table *table, uint32_t machine,
                            const GElf_Phdr *segment, uint64_t entry_point, struct tally *tally)
{
    uint64_t bias = segment->p_vaddr - segment->p_offset;
    for (uint64_t pc = segment->p_vaddr, end; pc < segment->p_vaddr + segment->p_filesz; pc = end) {
        struct jp_native_rule ours;
        Dwarf_Frame *frame;
        bool is_found = jp_unwind_table_find(table, pc - bias, &ours);
        end = pc + 1;
        if (dwarf_cfi_addrframe(cfi, pc, &frame) != 0) {
            require(!is_found || pc - entry_point < 64, "only we have a rule at %#lx", pc);
            continue;
        }
        require(is_found, "only libdw has a rule at %#lx", pc);
        if (compare_row(frame, &ours.rule, machine, pc)) {
            tally->expressions++;
        } else {
            dwarf_frame_info(frame, NULL, &end, NULL);
            require_true(jp_unwind_table_find(table, end - 1 - bias, &ours));
            compare_row(frame, &ours.rule, machine, end - 1);
        }
        tally->rows++;
        tally->followed += ours.rule.top.origin != JP_FROM_UNKNOWN;
        free(frame);
    }
}

static struct tally compare_file(const char *path, uint32_t machine)
{
    int fd = open(path, O_RDONLY);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
    require(cfi, "libdw cannot read %s", path);
    struct jp_unwind_table *table = jp_unwind_table_open(fd, machine);
    struct tally tally = {0};
    GElf_Ehdr header;
    GElf_Phdr segment;
    require_true(gelf_getehdr(elf, &header));
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            compare_segment(cfi, table, machine, &segment, header.e_entry, &tally);
    printf("%s: %zu rows, %zu can be followed\n", path, tally.rows, tally.followed);
    require_true(tally.rows > 5000 && tally.rows - tally.followed < tally.rows / 200);
    jp_unwind_table_close(table);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    close(fd);
    return tally;
}

static const char *library_path(const char *compiler, const char *name)
{
    const char *line = run_ok("%s -print-file-name=%s", compiler, name).out;
    return test_format("%.*s", (int)strcspn(line, "\n"), line);
}

TEST(agrees_with_libdw_on_libc)
{
    struct tally tally = compare_file(library_path("cc", "libc.so.6"), JP_HOST_MACHINE);
    require_true(tally.expressions > 0 || JP_HOST_MACHINE != EM_X86_64);
}

TEST(agrees_with_libdw_on_libstdcxx)
{
    compare_file(library_path("cc", "libstdc++.so.6"), JP_HOST_MACHINE);
}

TEST(agrees_with_libdw_on_aarch64)
{
    need_program("aarch64-linux-gnu-gcc");
    compare_file(library_path("aarch64-linux-gnu-gcc", "libc.so.6"), EM_AARCH64);
    compare_file(library_path("aarch64-linux-gnu-gcc", "libstdc++.so.6"), EM_AARCH64);
}

TEST(agrees_with_libdw_on_a_static_program_without_a_search_table)
{
    run_ok("echo 'int main(void) {}' | cc -x c - -static -Wl,--no-eh-frame-hdr -o static");
    compare_file("static", JP_HOST_MACHINE);
}

TEST(damaged_files_do_no_harm)
{
    struct jp_span original = test_read_file(LATE_LIBRARY);
    char *bytes = test_keep(malloc(original.size));
    uint64_t seed = 1;
    size_t found = 0;
    for (int round = 0; round < 200; round++) {
        memcpy(bytes, original.data, original.size);
        for (int flips = 0; flips < 200; flips++)
            bytes[test_random(&seed) % original.size] = (char)test_random(&seed);
        test_write_file("damaged", (struct jp_span){bytes, original.size});
        int fd = open("damaged", O_RDONLY);
        struct jp_unwind_table *table = jp_unwind_table_open(fd, JP_HOST_MACHINE);
        for (uint64_t offset = 0; offset < 8192; offset += 8)
            found += jp_unwind_table_find(table, offset, &(struct jp_native_rule){0});
        jp_unwind_table_close(table);
        close(fd);
    }
    require_true(found > 200);
}
