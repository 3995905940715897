#include "walk/unwind_table.h"

#include "base/array.h"
#include "base/file.h"
#include "walk/cfi.h"

#define READ_LIMIT (256 * JP_MIB)
#define ENTRY_GUESS 256 /* few FDEs are longer, so one read is enough */
#define ENTRY_POINT_SIZE 64

/* As in .eh_frame_hdr: both count from the table's `base`. */
struct index_entry {
    int32_t start, entry;
};

struct jp_unwind_table {
    int fd;
    uint32_t machine;
    uint64_t read_limit; /* so that a damaged size costs no more memory than the file has bytes */
    uint64_t entry_point, base;
    JP_ARRAY(Elf64_Phdr) loads;
    JP_ARRAY(struct index_entry) index;
    struct jp_buffer entry, common;
    uint64_t common_address; /* of the bytes in `common` */
};

static struct jp_span read_bytes(const struct jp_unwind_table *table, uint64_t offset,
                                 uint64_t size, struct jp_buffer *buffer)
{
    jp_buffer_clear(buffer);
    char *room = size <= table->read_limit ? jp_buffer_room(buffer, size) : NULL;
    ssize_t got = room ? jp_read_at(table->fd, room, size, offset) : 0;
    buffer->size = got < 0 ? 0 : (size_t)got;
    return jp_buffer_span(buffer);
}

static bool read_exactly(int fd, void *bytes, size_t size, uint64_t offset)
{
    return jp_read_at(fd, bytes, size, offset) == (ssize_t)size;
}

/* Linkers write the search table in one encoding only. */
static void read_index(struct jp_unwind_table *table, const Elf64_Phdr *segment)
{
    struct {
        uint8_t version, section_encoding, count_encoding, table_encoding;
        uint32_t section, count;
    } header;
    if (!read_exactly(table->fd, &header, sizeof header, segment->p_offset) ||
        header.version != 1 || (header.section_encoding & 7) != JP_EH_U32 ||
        header.count_encoding != JP_EH_U32 ||
        header.table_encoding != (JP_EH_FROM_HEADER | JP_EH_S32))
        return;
    size_t size = header.count * sizeof(struct index_entry);
    if (size <= JP_MIN(segment->p_filesz, table->read_limit) &&
        JP_TRY_RESERVE(&table->index, header.count) &&
        read_exactly(table->fd, table->index.items, size, segment->p_offset + sizeof header)) {
        table->index.count = header.count;
        table->base = segment->p_vaddr;
    }
}

static bool find_eh_frame(int fd, const Elf64_Ehdr *file, Elf64_Shdr *section)
{
    Elf64_Shdr names;
    if (!read_exactly(fd, &names, sizeof names, file->e_shoff + file->e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < file->e_shnum; i++) {
        char name[sizeof ".eh_frame"];
        if (!read_exactly(fd, section, sizeof *section, file->e_shoff + i * sizeof *section))
            return false;
        if (read_exactly(fd, name, sizeof name, names.sh_offset + section->sh_name) &&
            memcmp(name, ".eh_frame", sizeof name) == 0)
            return true;
    }
    return false;
}

static int compare_starts(const void *a, const void *b)
{
    return JP_ORDER(((const struct index_entry *)a)->start, ((const struct index_entry *)b)->start);
}

/* For files without a search table, as GCC's static programs are. */
static void build_index(struct jp_unwind_table *table, const Elf64_Ehdr *file)
{
    Elf64_Shdr header;
    if (!find_eh_frame(table->fd, file, &header))
        return;
    struct jp_buffer contents = {0};
    struct jp_cfi_bytes section = {read_bytes(table, header.sh_offset, header.sh_size, &contents),
                                   header.sh_addr};
    table->base = section.address;
    struct jp_cfi_function function;
    size_t offset = 0;
    for (uint64_t entry; (entry = jp_cfi_next_function(section, &offset, &function));)
        if (!JP_TRY_PUSH(&table->index,
                         (struct index_entry){(int32_t)(function.start - table->base),
                                              (int32_t)(entry - table->base)}))
            break;
    JP_SORT(&table->index, compare_starts);
    jp_buffer_free(&contents);
}

struct jp_unwind_table *jp_unwind_table_open(int fd, uint32_t machine)
{
    struct jp_unwind_table *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->fd = fd;
    table->machine = machine;
    Elf64_Ehdr file;
    struct stat status;
    if (!read_exactly(fd, &file, sizeof file, 0) || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_machine != machine || fstat(fd, &status) != 0)
        return table;
    table->read_limit = JP_MIN((uint64_t)status.st_size + ENTRY_GUESS, READ_LIMIT);
    table->entry_point = file.e_entry;
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!read_exactly(fd, &segment, sizeof segment, file.e_phoff + i * sizeof segment) ||
            (segment.p_type == PT_LOAD && !JP_TRY_PUSH(&table->loads, segment)))
            break;
        if (segment.p_type == PT_GNU_EH_FRAME)
            read_index(table, &segment);
    }
    if (table->index.count == 0)
        build_index(table, &file);
    return table;
}

void jp_unwind_table_close(struct jp_unwind_table *table)
{
    if (!table)
        return;
    free(table->loads.items);
    free(table->index.items);
    jp_buffer_free(&table->entry);
    jp_buffer_free(&table->common);
    free(table);
}

static struct jp_cfi_bytes read_entry(struct jp_unwind_table *table, uint64_t address,
                                      struct jp_buffer *buffer)
{
    struct jp_cfi_bytes entry = {.address = address};
    jp_buffer_clear(buffer);
    JP_EACH (load, &table->loads) {
        if (address - load->p_vaddr >= load->p_filesz)
            continue;
        uint64_t offset = address - load->p_vaddr + load->p_offset, common;
        entry.span = read_bytes(table, offset, ENTRY_GUESS, buffer);
        uint64_t size = jp_cfi_entry_size(entry, &common);
        if (size > ENTRY_GUESS)
            entry.span = read_bytes(table, offset, size, buffer);
    }
    return entry;
}

/* The last function that starts at or below `address`, if it reaches that far. */
static bool find_function(struct jp_unwind_table *table, uint64_t address,
                          struct jp_cfi_function *function)
{
    size_t low = 0, high = table->index.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->index.items[middle].start <= (int64_t)(address - table->base))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    struct jp_cfi_bytes entry =
        read_entry(table, table->base + (uint64_t)table->index.items[low - 1].entry, &table->entry);
    uint64_t common;
    if (jp_cfi_entry_size(entry, &common) == 0)
        return false;
    if (common != table->common_address)
        read_entry(table, table->common_address = common, &table->common);
    return jp_cfi_parse(function, (struct jp_cfi_bytes){jp_buffer_span(&table->common), common},
                        entry) &&
           function->start <= address && address < function->end;
}

static bool find_by_address(struct jp_unwind_table *table, uint64_t address,
                            struct jp_native_rule *found)
{
    struct jp_cfi_function function;
    if (!find_function(table, address, &function)) {
        /* The entry points of the dynamic loader and of musl have no rules, and no caller. */
        found->rule.pc.origin = JP_FROM_UNDEFINED;
        return table->entry_point && address - table->entry_point < ENTRY_POINT_SIZE;
    }
    struct jp_cfi_rows rows;
    jp_cfi_rows_begin(&rows, &function, table->machine, address);
    while (jp_cfi_rows_next(&rows) && rows.end <= address)
        continue;
    *found = (struct jp_native_rule){rows.state.rule, rows.state.deepest_slot,
                                     (uint32_t)(function.end - function.start),
                                     (uint32_t)(address - function.start)};
    return true;
}

bool jp_unwind_table_find(struct jp_unwind_table *table, uint64_t offset,
                          struct jp_native_rule *found)
{
    *found = (struct jp_native_rule){0};
    JP_EACH (load, &table->loads)
        if (offset - load->p_offset < load->p_filesz)
            return find_by_address(table, offset - load->p_offset + load->p_vaddr, found);
    return false;
}
