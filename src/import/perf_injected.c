#include "import/perf_injected.h"

#include "symbols/dwarf_lines.h"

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

bool jp_injected_emit(int fd, struct jp_event event, struct jp_sink *sink)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint64_t address = elf ? read_sections(elf, &event.code) : 0;
    bool is_sound = event.code.size && event.code.name.size;
    if (is_sound) {
        struct jp_buffer table = {0};
        struct jp_dwarf_lines *lines = jp_dwarf_lines_open(elf);
        jp_dwarf_lines_put(lines, address, event.code.size, &table);
        event.code.lines = jp_buffer_span(&table);
        jp_emit(sink, &event);
        jp_dwarf_lines_close(lines);
        jp_buffer_free(&table);
    }
    elf_end(elf);
    return is_sound;
}
