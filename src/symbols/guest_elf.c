/* ELF files of either class and byte order, for any CPU. */
#include "symbols/guest_formats.h"

#include <gelf.h>

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
};

struct elf_file {
    struct jp_guest_symbols *symbols;
    GElf_Ehdr header;
    JP_ARRAY(struct section) sections; /* by index */
    const struct section *descriptors; /* .opd, or NULL */
};

static bool holds_code(const struct section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) != 0;
}

static bool holds(const struct section *section, uint64_t address)
{
    return address - section->header.sh_addr < section->header.sh_size;
}

static const struct section *first_of_type(struct elf_file *file, uint32_t type)
{
    JP_EACH (section, &file->sections) {
        if (section->header.sh_type == type)
            return section;
    }
    return NULL;
}

/* Empty if the section is missing or does not lie within the file. */
static struct jp_span contents_of(struct elf_file *file, size_t index)
{
    Elf_Data *data =
        index < file->sections.count ? elf_rawdata(file->sections.items[index].handle, NULL) : NULL;
    return data && data->d_buf ? (struct jp_span){data->d_buf, data->d_size} : (struct jp_span){0};
}

static struct jp_span string_at(struct jp_span strings, size_t offset)
{
    struct jp_cursor cursor = jp_cursor_of(jp_span_after(strings, offset));
    return jp_read_string(&cursor);
}

static bool read_sections(struct elf_file *file)
{
    Elf *elf = file->symbols->elf;
    size_t count;
    size_t names;
    if (!gelf_getehdr(elf, &file->header) || elf_getshdrnum(elf, &count) != 0 ||
        elf_getshdrstrndx(elf, &names) != 0 || (count == 0 && file->header.e_shoff != 0))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct section section = {.handle = elf_getscn(elf, i)};
        if (!gelf_getshdr(section.handle, &section.header))
            return false;
        JP_PUSH(&file->sections, section);
    }
    JP_EACH (section, &file->sections) {
        if (file->header.e_machine == EM_PPC64 &&
            jp_span_is(string_at(contents_of(file, names), section->header.sh_name), ".opd"))
            file->descriptors = section;
    }
    return true;
}

/* In the first ABI of 64-bit PowerPC, a function's symbol is that of a descriptor, which starts
 * with the address of the code. That is 32 bits wide on the PlayStation 3, whose descriptors have
 * 8 bytes instead of 24. */
static void follow_descriptor(struct elf_file *file, struct jp_guest_entry *entry)
{
    const uint8_t cell_os = 0x66;
    bool narrow = file->header.e_ident[EI_OSABI] == cell_os;
    struct jp_cursor cursor = jp_cursor_of(jp_span_after(
        contents_of(file, entry->bank), entry->start - file->descriptors->header.sh_addr));
    cursor.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    entry->start = narrow ? jp_read_u32(&cursor) : jp_read_u64(&cursor);
    /* Older compilers give the size of the descriptor. */
    if (entry->size == (narrow ? 8 : 24))
        entry->size = 0;
    entry->bank = 0;
    JP_EACH (section, &file->sections) {
        if (!cursor.failed && holds_code(section) && holds(section, entry->start))
            entry->bank = (uint32_t)(section - file->sections.items);
    }
}

/* `index` is that of the symbol's section, or 0 for an absolute symbol. */
static void add_symbol(struct elf_file *file, const GElf_Sym *symbol, uint32_t index,
                       struct jp_span name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
    const struct section *section = &file->sections.items[index];
    if (!function && !(holds_code(section) && (type == STT_NOTYPE || type == STT_OBJECT)))
        return;

    struct jp_guest_entry entry = {
        .start = symbol->st_value, .size = symbol->st_size, .name = name, .bank = index};
    entry.rank = type == STT_OBJECT     ? JP_RANK_DATA
                 : binding == STB_LOCAL ? JP_RANK_LOCAL
                 : binding == STB_WEAK  ? JP_RANK_WEAK
                                        : JP_RANK_GLOBAL;
    if (file->header.e_type == ET_REL)
        entry.start += section->header.sh_addr;
    /* Bit 0 selects Thumb, MIPS16 or microMIPS. */
    if (function && (file->header.e_machine == EM_ARM || file->header.e_machine == EM_MIPS))
        entry.start &= ~UINT64_C(1);
    if (section == file->descriptors) {
        follow_descriptor(file, &entry);
        if (entry.bank == 0)
            return;
        section = &file->sections.items[entry.bank];
    }
    if (entry.size == 0 && entry.bank != 0) {
        if (!holds(section, entry.start))
            return;
        entry.extent = JP_EXTENT_AT_MOST;
        entry.size = section->header.sh_addr + section->header.sh_size - entry.start;
    }
    jp_guest_table_add(file->symbols, entry);
}

static bool read_symbols(struct elf_file *file, const struct section *table)
{
    Elf_Data *data = elf_getdata(table->handle, NULL);
    struct jp_span names = contents_of(file, table->header.sh_link);
    if (!data || !names.size)
        return false;
    const struct section *extension = first_of_type(file, SHT_SYMTAB_SHNDX);
    Elf_Data *indexes = extension ? elf_getdata(extension->handle, NULL) : NULL;
    GElf_Sym symbol;
    Elf32_Word wide_index = 0;
    for (int i = 1; gelf_getsymshndx(data, indexes, i, &symbol, &wide_index); i++) {
        uint32_t index = symbol.st_shndx == SHN_XINDEX      ? wide_index
                         : symbol.st_shndx >= SHN_LORESERVE ? 0
                                                            : symbol.st_shndx;
        if (symbol.st_shndx != SHN_UNDEF && index < file->sections.count)
            add_symbol(file, &symbol, index, string_at(names, symbol.st_name));
    }
    return true;
}

static int read_functions(struct elf_file *file, struct jp_error *error)
{
    const char *path = file->symbols->path;
    if (read_sections(file)) {
        const struct section *table = first_of_type(file, SHT_SYMTAB);
        table = table ? table : first_of_type(file, SHT_DYNSYM);
        if (!table)
            return jp_fail(error, JITPROF_EFORMAT,
                           "%s is a stripped ELF file; give the unstripped one, or its link map",
                           path);
        if (read_symbols(file, table))
            return 0;
    }
    return jp_fail(error, JITPROF_EFORMAT, "%s is a damaged or incomplete ELF file", path);
}

int jp_guest_read_elf(struct jp_guest_symbols *symbols, struct jp_error *error)
{
    struct elf_file file = {.symbols = symbols};
    int status = read_functions(&file, error);
    /* The lines of an object file lack their relocations. */
    if (status == 0 && file.header.e_type != ET_REL)
        symbols->dwarf = jp_dwarf_lines_open(symbols->elf);
    JP_ARRAY_FREE(&file.sections);
    return status;
}
