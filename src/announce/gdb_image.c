#include "announce/gdb_image.h"

#include "announce/arenas.h"
#include "base/machine.h"

enum section {
    NO_SECTION,
    NAMES,
    SYMBOLS,
    FRAMES,
    FIRST_TEXT
};

/* Starts the one table that holds both the sections' names and the symbols'. */
static const struct section_names {
    char none[1], names[8], symbols[8], frames[10], text[6];
} section_names = {"", ".strtab", ".symtab", ".eh_frame", ".text"};

#define NAME_OF(section) offsetof(struct section_names, section)

/* GDB ignores a section that overlaps another, so one never spans a page without code of ours,
 * which may be a library's or another JIT's. */
static Elf64_Shdr *text_for(struct jp_gdb_image *image, uint64_t start)
{
    struct jp_buffer *texts = &image->texts;
    Elf64_Shdr *last = texts->size ? (Elf64_Shdr *)(void *)(texts->data + texts->size) - 1 : NULL;
    if (last && start / 4096 <= (last->sh_addr + last->sh_size - 1) / 4096 + 1)
        return last;
    Elf64_Shdr text = {.sh_name = NAME_OF(text),
                       .sh_type = SHT_NOBITS,
                       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                       .sh_addr = start,
                       .sh_addralign = 1};
    jp_put_bytes(texts, &text, sizeof text);
    return texts->failed ? NULL : (Elf64_Shdr *)(void *)(texts->data + texts->size) - 1;
}

void jp_gdb_image_add(struct jp_gdb_image *image, const struct jp_code *code)
{
    Elf64_Shdr *text = text_for(image, code->start);
    if (!text)
        return;
    text->sh_size = code->start + code->size - text->sh_addr;
    Elf64_Sym symbol = {
        .st_name = (uint32_t)(sizeof section_names + image->names.size),
        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
        .st_shndx = (uint16_t)(FIRST_TEXT + image->texts.size / sizeof *text - 1),
        .st_value = code->start - text->sh_addr,
        .st_size = code->size,
    };
    jp_put_bytes(&image->symbols, &symbol, sizeof symbol);
    jp_put_span(&image->names, code->name);
    jp_put_fixed(&image->names, 0, 1);
    struct jp_framed_code framed;
    if (jp_frames_of(code, &framed))
        jp_frames_put_eh_frame(&image->frames, &framed);
}

static Elf64_Ehdr file_header(size_t section_count)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = JP_HOST_MACHINE,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)section_count,
        .e_shstrndx = NAMES,
    };
}

/* Lays out symbols, frames and names, in that order, from `offset` on. Returns their end. */
static size_t describe_sections(const struct jp_gdb_image *image, size_t offset,
                                Elf64_Shdr sections[FIRST_TEXT])
{
    sections[NO_SECTION] = (Elf64_Shdr){0};
    sections[SYMBOLS] = (Elf64_Shdr){.sh_name = NAME_OF(symbols),
                                     .sh_type = SHT_SYMTAB,
                                     .sh_offset = offset,
                                     .sh_size = sizeof(Elf64_Sym) + image->symbols.size,
                                     .sh_link = NAMES,
                                     .sh_info = 1,
                                     .sh_addralign = 8,
                                     .sh_entsize = sizeof(Elf64_Sym)};
    sections[FRAMES] = (Elf64_Shdr){.sh_name = NAME_OF(frames),
                                    .sh_type = SHT_PROGBITS,
                                    .sh_offset = offset += sections[SYMBOLS].sh_size,
                                    .sh_size = image->frames.size,
                                    .sh_addralign = 8};
    sections[NAMES] = (Elf64_Shdr){.sh_name = NAME_OF(names),
                                   .sh_type = SHT_STRTAB,
                                   .sh_offset = offset += image->frames.size,
                                   .sh_size = sizeof section_names + image->names.size,
                                   .sh_addralign = 1};
    return offset + sections[NAMES].sh_size;
}

static void move_part(struct jp_buffer *out, struct jp_buffer *part)
{
    jp_put_span(out, jp_buffer_span(part));
    out->failed |= part->failed;
    jp_buffer_clear(part);
}

bool jp_gdb_image_finish(struct jp_gdb_image *image, struct jp_buffer *out)
{
    Elf64_Shdr sections[FIRST_TEXT];
    Elf64_Ehdr header = file_header(FIRST_TEXT + image->texts.size / sizeof *sections);
    size_t headers_size = sizeof header + sizeof sections + image->texts.size;
    jp_buffer_room(out, describe_sections(image, headers_size, sections));
    jp_put_bytes(out, &header, sizeof header);
    jp_put_bytes(out, sections, sizeof sections);
    move_part(out, &image->texts);
    jp_put_bytes(out, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    move_part(out, &image->symbols);
    move_part(out, &image->frames);
    jp_put_bytes(out, &section_names, sizeof section_names);
    move_part(out, &image->names);
    return !out->failed;
}

void jp_gdb_image_free(struct jp_gdb_image *image)
{
    jp_buffer_free(&image->texts);
    jp_buffer_free(&image->symbols);
    jp_buffer_free(&image->names);
    jp_buffer_free(&image->frames);
}
