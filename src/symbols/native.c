#include "symbols/native.h"

#include "base/file.h"
#include "base/must.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_lines.h"
#include "walk/binaries.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>

/* Larger "functions" are tables or blobs, and are not worth listing. */
#define BYTES_LIMIT (4 * JP_MIB)

struct symbol {
    const char *name; /* NULL: none */
    uint64_t start, size;
    unsigned binding;
    bool is_demangled;
    const char *file; /* the source file of a local symbol, or NULL */
};

struct point {
    uint64_t address; /* as the ELF file counts them */
    uint64_t offset;
    struct symbol covering;
    struct symbol nearest; /* the last to start at or below it */
    uint32_t next_of_name; /* another point whose symbol may have the same name */
    bool has_namesake, shares_file;
};

struct search {
    const struct jp_native_query *query;
    Dwfl_Module *module;
    Elf *elf;
    uint64_t bias; /* what libdwfl adds to addresses */
    JP_ARRAY(struct point) points;
    struct jp_table by_name;
};

static int open_checked(const char *path, struct jp_span expected, int fd, struct jp_error *error)
{
    struct stat status;
    if (fd >= 0)
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    else if (strcmp(path, "[vdso]") == 0 && expected.size)
        fd = jp_open_vdso();
    else
        fd = jp_open_regular(AT_FDCWD, path, O_RDONLY, &status);
    if (fd < 0)
        return jp_fail_errno(error, "cannot open %s", path);
    char room[JP_BUILD_ID_LIMIT];
    struct jp_span build_id;
    bool is_elf = jp_read_build_id(fd, room, &build_id);
    if (is_elf && (!expected.size || jp_span_equal(expected, build_id)))
        return fd;
    jp_close(&fd);
    if (expected.size)
        return jp_fail(error, JITPROF_ESTATE,
                       "%s is not the file that was recorded: its build id differs", path);
    return jp_fail(error, JITPROF_EFORMAT, "%s is not an ELF file", path);
}

static int find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word link_checksum,
                           char **found)
{
    const struct jp_native_query *query = *user_data;
    int fd = query->unstripped ? open_checked(query->unstripped, query->build_id, -1, NULL) : -1;
    if (fd < 0)
        return dwfl_standard_find_debuginfo(module, user_data, name, base, path, link,
                                            link_checksum, found);
    *found = strdup(query->unstripped);
    return fd;
}

static int compare_points(const void *a, const void *b)
{
    return JP_ORDER(((const struct point *)a)->address, ((const struct point *)b)->address);
}

static void locate_points(struct search *search)
{
    const struct jp_native_query *query = search->query;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(search->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        for (size_t at =
                 jp_count_below(query->offsets, query->count, sizeof(uint64_t), segment.p_offset);
             at < query->count && query->offsets[at] - segment.p_offset < segment.p_filesz; at++)
            JP_PUSH(&search->points, (struct point){.address = query->offsets[at] -
                                                               segment.p_offset + segment.p_vaddr,
                                                    .offset = query->offsets[at]});
    }
    JP_SORT(&search->points, compare_points);
}

/* Of aliases, the one that a programmer would have written: "read", not "__libc_read". */
static bool is_better(const struct symbol *new, const struct symbol *old)
{
    if (!old->name || new->start != old->start)
        return !old->name || new->start > old->start;
    if (!new->size != !old->size)
        return new->size;
    size_t new_underscores = strspn(new->name, "_"), old_underscores = strspn(old->name, "_");
    if (new_underscores != old_underscores)
        return new_underscores < old_underscores;
    if ((new->binding == STB_LOCAL) != (old->binding == STB_LOCAL))
        return old->binding == STB_LOCAL;
    size_t new_length = strlen(new->name), old_length = strlen(old->name);
    return new_length != old_length ? new_length < old_length : strcmp(new->name, old->name) < 0;
}

static void offer(struct search *search, const struct symbol *symbol)
{
    size_t first = JP_COUNT_BELOW(&search->points, address, symbol->start);
    for (size_t i = first; i < search->points.count; i++) {
        struct point *point = &search->points.items[i];
        if (i == first && is_better(symbol, &point->nearest))
            point->nearest = *symbol;
        if (point->address - symbol->start >= symbol->size)
            break;
        if (is_better(symbol, &point->covering))
            point->covering = *symbol;
    }
}

static void each_symbol(struct search *search,
                        void (*visit)(struct search *search, const struct symbol *symbol))
{
    int count = dwfl_module_getsymtab(search->module);
    const char *file = NULL;
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(search->module, i, &entry, &address, &section, NULL, NULL);
        if (!name)
            continue;
        unsigned type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
        if (type == STT_FILE)
            file = name;
        /* Arm marks the kind of code with "$x" and the like. */
        if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
            section != SHN_UNDEF && section < SHN_LORESERVE && name[0] && name[0] != '$')
            visit(search, &(struct symbol){name, address - search->bias, entry.st_size, binding,
                                           false, binding == STB_LOCAL ? file : NULL});
    }
}

/* Static functions of different files may have one name, and must not add up. */
static void find_namesake(struct search *search, const struct symbol *symbol)
{
    uint32_t index = jp_table_get(&search->by_name, jp_hash(jp_span_of(symbol->name)), 0);
    for (; index != JP_NONE; index = search->points.items[index].next_of_name) {
        struct point *point = &search->points.items[index];
        if (symbol->start != point->covering.start &&
            strcmp(symbol->name, point->covering.name) == 0) {
            point->has_namesake = true;
            point->shares_file |=
                jp_span_equal(jp_span_of(symbol->file), jp_span_of(point->covering.file));
        }
    }
}

static void find_namesakes(struct search *search)
{
    for (uint32_t i = 0; i < search->points.count; i++) {
        struct point *point = &search->points.items[i];
        if (!point->covering.name || point->covering.binding != STB_LOCAL)
            continue;
        uint64_t key = jp_hash(jp_span_of(point->covering.name));
        point->next_of_name = jp_table_get(&search->by_name, key, 0);
        jp_must(jp_table_set(&search->by_name, key, 0, i));
    }
    if (search->by_name.count)
        each_symbol(search, find_namesake);
    jp_table_free(&search->by_name);
}

static void offer_linkage_tables(struct search *search)
{
    size_t names;
    if (elf_getshdrstrndx(search->elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(search->elf, section)) && gelf_getshdr(section, &header);)
        if (jp_span_starts(jp_span_of(elf_strptr(search->elf, names, header.sh_name)), ".plt"))
            offer(search, &(struct symbol){"[PLT]", header.sh_addr, header.sh_size, STB_GLOBAL,
                                           true, NULL});
}

/* With only .dynsym, what follows an exported label may be any number of hidden functions. */
static bool has_all_symbols(const struct search *search)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(search->elf, section)) && gelf_getshdr(section, &header);)
        if (header.sh_type == SHT_SYMTAB)
            return true;
    const char *debug_file;
    dwfl_module_info(search->module, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
    return debug_file;
}

static bool has_unwind_rules(const struct search *search, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(search->module, &bias);
    Dwarf_Frame *frame = NULL;
    bool is_found = rules && dwarf_cfi_addrframe(rules, address + search->bias - bias, &frame) == 0;
    free(frame);
    return is_found;
}

/* Otherwise the address is in a function whose own symbol was stripped. The C runtime's last label
 * precedes the first function of many a program. */
static bool may_reach(const struct search *search, const struct symbol *label, uint64_t address)
{
    Dwarf_Addr first = label->start + search->bias, second = address + search->bias, bias;
    return strcmp(label->name, "frame_dummy") != 0 &&
           dwfl_module_address_section(search->module, &first, &bias) ==
               dwfl_module_address_section(search->module, &second, &bias) &&
           has_unwind_rules(search, label->start) == has_unwind_rules(search, address);
}

/* Hand-written assembly often has labels without sizes, which reach to the next symbol. */
static void extend_labels(struct search *search)
{
    struct symbol nearest = {0};
    size_t first = 0;
    for (size_t i = 0; i < search->points.count; i++) {
        struct point *point = &search->points.items[i];
        if (point->nearest.name) {
            nearest = point->nearest;
            first = i;
        }
        if (point->covering.name || !nearest.name || nearest.size ||
            !may_reach(search, &nearest, point->address))
            continue;
        point->covering = nearest;
        search->points.items[first].covering.size = point->covering.size =
            point->address - nearest.start + 1;
    }
}

static void apply_link_map(struct search *search)
{
    struct jp_guest_function function;
    JP_EACH (point, &search->points)
        if (!point->covering.name &&
            jp_guest_symbols_find(search->query->link_map, point->address, &function))
            point->covering = (struct symbol){function.name, function.start, function.size,
                                              STB_GLOBAL,    true,           NULL};
}

static struct jp_dwarf_lines *open_lines(const struct search *search)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = search->query->details ? dwfl_module_getdwarf(search->module, &bias) : NULL;
    return dwarf ? jp_dwarf_lines_open(dwarf_getelf(dwarf)) : NULL;
}

/* For free(). A version, as in "memcpy@@GLIBC_2.14", says nothing about the function. */
static char *display_name(const struct symbol *symbol)
{
    struct jp_span rest = jp_span_of(symbol->name);
    char *plain = jp_copy(symbol->is_demangled ? rest : jp_take_until(&rest, '@'));
    char *demangled = symbol->is_demangled ? NULL : jp_demangle(plain);
    if (!demangled)
        return plain;
    free(plain);
    return demangled;
}

/* Takes over `name`. */
static char *qualify(char *name, const struct point *point)
{
    if (!point->has_namesake)
        return name;
    struct jp_span file = jp_span_of(point->covering.file);
    char *longer = file.size && !point->shares_file
                       ? jp_format("%s [%s]", name, file.data)
                       : jp_format("%s [0x%" PRIx64 "]", name, point->covering.start);
    free(name);
    return longer;
}

static void emit_symbols(const struct search *search, struct jp_sink *sink)
{
    const struct jp_native_query *query = search->query;
    struct jp_dwarf_lines *dwarf_lines = open_lines(search);
    struct jp_span file = {0};
    file.data = elf_rawfile(search->elf, &file.size);
    struct jp_buffer lines = {0};
    struct jp_table emitted = {0};
    JP_EACH (point, &search->points) {
        const struct symbol *symbol = &point->covering;
        size_t known = emitted.count;
        if (!symbol->name || jp_intern(&emitted, symbol->start, 0, known) != known)
            continue;
        char *name = qualify(display_name(symbol), point);
        struct jp_event event = {.type = JP_EVENT_SYMBOL};
        event.symbol = (struct jp_symbol){.start = point->offset - (point->address - symbol->start),
                                          .size = symbol->size,
                                          .name = jp_span_of(name),
                                          .module = jp_span_of(query->path),
                                          .build_id = query->build_id};
        if (query->details && symbol->size <= BYTES_LIMIT) {
            jp_buffer_clear(&lines);
            jp_dwarf_lines_put(dwarf_lines, symbol->start, symbol->size, &lines);
            event.symbol.lines = jp_buffer_span(&lines);
            event.symbol.bytes =
                jp_span_head(jp_span_after(file, event.symbol.start), symbol->size);
        }
        jp_emit(sink, &event);
        free(name);
    }
    jp_table_free(&emitted);
    jp_buffer_free(&lines);
    jp_dwarf_lines_close(dwarf_lines);
}

static void search_module(struct search *search, struct jp_sink *sink)
{
    void **user_data;
    dwfl_module_info(search->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    *user_data = (void *)search->query;
    search->elf = dwfl_module_getelf(search->module, &search->bias);
    locate_points(search);
    each_symbol(search, offer);
    offer_linkage_tables(search);
    if (has_all_symbols(search))
        extend_labels(search);
    find_namesakes(search);
    if (search->query->link_map)
        apply_link_map(search);
    emit_symbols(search, sink);
    free(search->points.items);
}

int jp_native_symbols(const struct jp_native_query *query, struct jp_sink *sink,
                      struct jp_error *error)
{
    int fd = open_checked(query->path, query->build_id, query->fd, error);
    if (fd < 0 && query->unstripped)
        fd = open_checked(query->unstripped, query->build_id, -1, error);
    if (fd < 0)
        return fd;

    unsetenv("DEBUGINFOD_URLS"); /* or libdwfl asks those servers */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    jp_must(session);
    struct search search = {
        .query = query, .module = dwfl_report_elf(session, query->path, query->path, fd, 0, true)};
    int status = 0;
    if (search.module) {
        dwfl_report_end(session, NULL, NULL);
        search_module(&search, sink);
    } else {
        status = jp_fail(error, JITPROF_EIO, "cannot read %s: %s", query->path, dwfl_errmsg(-1));
        jp_close(&fd);
    }
    dwfl_end(session);
    return status;
}
