#include "import/perf_injected.h"

#include "events/tables.h"

#include <elfutils/libdw.h>
#include <gelf.h>

bool jp_is_injected(struct jp_span path, uint64_t *pid)
{
    struct jp_span name = jp_span_basename(path);
    uint64_t index;
    return jp_take_prefix(&name, "jitted-") && jp_take_decimal(&name, pid) &&
           jp_take_prefix(&name, "-") && jp_take_decimal(&name, &index) &&
           (name.size == 0 || jp_span_is(name, ".so"));
}

/* Returns the address that the file gives the code. */
static uint64_t read_sections(Elf *elf, struct jp_code *code)
{
    size_t names = 0;
    uint64_t address = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        Elf_Data *data = elf_getdata(section, NULL);
        if (!gelf_getshdr(section, &header) || !data || !data->d_buf)
            continue;
        struct jp_span name = jp_span_of(elf_strptr(elf, names, header.sh_name));
        if (jp_span_is(name, ".text")) {
            code->bytes = (struct jp_span){data->d_buf, data->d_size};
            address = header.sh_addr;
        } else if (jp_span_is(name, ".eh_frame")) {
            code->eh_frame = (struct jp_span){data->d_buf, data->d_size};
        } else if (header.sh_type == SHT_SYMTAB && gelf_getsym(data, 1, &symbol)) {
            code->name = jp_span_of(elf_strptr(elf, header.sh_link, symbol.st_name));
        }
    }
    code->size = code->bytes.size;
    return address;
}

/* There is one unit. It has no address range, by which symbols/dwarf_lines.h would find it. */
static void put_lines(Elf *elf, uint64_t start, uint64_t size, struct jp_buffer *table)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Off next;
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t count;
    if (!dwarf || dwarf_next_lines(dwarf, 0, &next, &unit, NULL, NULL, &rows, &count) != 0)
        count = 0;
    struct jp_line previous = {0};
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        int line;
        if (dwarf_lineaddr(row, &address) == 0 && dwarf_lineno(row, &line) == 0 &&
            address - start < size && address - start >= previous.offset)
            jp_line_put(table, &previous,
                        (struct jp_line){address - start, (uint32_t)line, 0,
                                         jp_span_of(dwarf_linesrc(row, NULL, NULL))});
    }
    dwarf_end(dwarf);
}

bool jp_injected_emit(int fd, struct jp_event event, struct jp_sink *sink)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint64_t address = elf ? read_sections(elf, &event.code) : 0;
    bool is_sound = event.code.size && event.code.name.size;
    if (is_sound) {
        struct jp_buffer table = {0};
        put_lines(elf, address, event.code.size, &table);
        event.code.lines = jp_buffer_span(&table);
        jp_emit(sink, &event);
        jp_buffer_free(&table);
    }
    elf_end(elf);
    return is_sound;
}
