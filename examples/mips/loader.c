#include "host.h"
#include "machine.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool read_at(FILE *file, uint64_t offset, void *bytes, size_t size)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
}

static bool is_guest(const Elf32_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS32 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_machine == EM_MIPS && header->e_type == ET_EXEC;
}

static void load_segment(struct machine *machine, FILE *file, const char *path, uint64_t offset)
{
    Elf32_Phdr segment;
    if (!read_at(file, offset, &segment, sizeof segment))
        die("%s: the file is cut short", path);
    if (segment.p_type != PT_LOAD)
        return;
    uint8_t *memory = machine_memory(machine, segment.p_vaddr, segment.p_memsz);
    if (!memory || segment.p_filesz > segment.p_memsz)
        die("%s: the segment at %08x does not fit in memory", path, segment.p_vaddr);
    if (!read_at(file, segment.p_offset, memory, segment.p_filesz))
        die("%s: the file is cut short", path);
}

void machine_load(struct machine *machine, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        die("%s: %s", path, strerror(errno));
    Elf32_Ehdr header;
    if (!read_at(file, 0, &header, sizeof header) || !is_guest(&header))
        die("%s: not a 32-bit little-endian MIPS executable", path);
    for (uint64_t i = 0; i < header.e_phnum; i++)
        load_segment(machine, file, path, header.e_phoff + i * header.e_phentsize);
    fclose(file);

    machine->pc = header.e_entry;
    machine->reg[SP] = RAM_SIZE - 64;
}
