/* Opens a symbol file and finds out its format. */
#include "base/file.h"
#include "symbols/guest_formats.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

/* Of text, after decompression. An ELF file on disk is mapped, and may be of any size. */
#define SIZE_LIMIT (1024 * JP_MIB)
/* A format without a heading is settled by this many rows. */
#define CONVINCING_ROWS 32

/* A line counts for the first format that claims it, so the loosest grammar comes last. */
static const struct jp_guest_format *const formats[] = {
    &jp_guest_ld_map,      &jp_guest_lld_map, &jp_guest_ghidra_csv, &jp_guest_ppsspp_map,
    &jp_guest_dolphin_map, &jp_guest_nm_list, &jp_guest_nocash_sym,
};

#define KNOWN_FORMATS                                                                           \
    "the symbol formats are ELF; Dolphin, CodeWarrior and PPSSPP maps; no$gba and PCSX2 .sym; " \
    "GNU ld and lld maps; nm output; and Ghidra CSV with Name and Location columns"

static const struct jp_guest_format *recognise(struct jp_guest_text text)
{
    size_t rows[JP_LENGTH(formats)] = {0};
    size_t best = 0;
    for (struct jp_span line; rows[best] < CONVINCING_ROWS && jp_guest_next_line(&text, &line);) {
        for (size_t i = 0; i < JP_LENGTH(formats); i++) {
            enum jp_guest_claim claim = formats[i]->claim(line);
            if (claim == JP_CLAIM_HEADING)
                return formats[i];
            if (claim == JP_CLAIM_ROW) {
                best = ++rows[i] > rows[best] ? i : best;
                break;
            }
        }
    }
    return rows[best] ? formats[best] : NULL;
}

static void write_caveat(const struct jp_guest_text *text, const struct jp_guest_format *format)
{
    struct jp_buffer *caveat = &text->symbols->caveat;
    const char *path = text->symbols->path;
    if (text->rejected)
        jp_put_format(caveat, "Skipped %zu unreadable line%s of %s, starting at line %zu.",
                      text->rejected, text->rejected == 1 ? "" : "s", path, text->first_rejected);
    if (format->caveat)
        jp_put_format(caveat, "%s%s %s", caveat->size ? " " : "", path, format->caveat);
    jp_buffer_text(caveat);
    jp_must(!caveat->failed);
}

static int read_text(struct jp_guest_symbols *symbols, struct jp_error *error)
{
    struct jp_guest_text text = {.symbols = symbols, .rest = jp_buffer_span(&symbols->contents)};
    if (jp_span_starts(text.rest, "\xff\xfe") || jp_span_starts(text.rest, "\xfe\xff"))
        return jp_fail(error, JITPROF_EFORMAT, "%s is UTF-16 text; save it as UTF-8",
                       symbols->path);
    jp_take_prefix(&text.rest, "\xef\xbb\xbf");
    if (jp_span_trim(text.rest).size == 0)
        return jp_fail(error, JITPROF_EFORMAT, "%s is empty", symbols->path);
    /* CodeWarrior also ran on the classic Mac OS. */
    text.line_end = memchr(text.rest.data, '\n', text.rest.size) ? '\n' : '\r';

    const struct jp_guest_format *format = recognise(text);
    if (!format)
        return jp_fail(error, JITPROF_EFORMAT, "%s is in no known format; " KNOWN_FORMATS,
                       symbols->path);
    format->read(&text);
    if (text.refusal)
        return jp_fail(error, JITPROF_EFORMAT, "%s, line %zu: %s", symbols->path, text.line_number,
                       text.refusal);
    if (text.rejected > symbols->entries.count)
        return jp_fail(error, JITPROF_EFORMAT,
                       "most of %s is unreadable, starting at line %zu; " KNOWN_FORMATS,
                       symbols->path, text.first_rejected);
    write_caveat(&text, format);
    return 0;
}

static int refuse_size(const struct jp_guest_symbols *symbols, struct jp_error *error)
{
    return jp_fail(error, JITPROF_ELIMIT, "%s is larger than the limit of %zu MiB", symbols->path,
                   SIZE_LIMIT / JP_MIB);
}

/* zlib passes through what is not gzipped. Closes `fd`. */
static int read_contents(struct jp_guest_symbols *symbols, int fd, struct jp_error *error)
{
    struct jp_buffer *contents = &symbols->contents;
    gzFile file = gzdopen(fd, "rb");
    jp_must(file);
    int got;
    do {
        char *room = jp_buffer_room(contents, JP_MIB);
        jp_must(room);
        got = gzread(file, room, JP_MIB);
        contents->size += got > 0 ? (size_t)got : 0;
    } while (got > 0 && contents->size <= SIZE_LIMIT);

    int status = 0;
    int cause;
    gzerror(file, &cause);
    if (cause == Z_ERRNO)
        status = jp_fail_errno(error, "cannot read %s", symbols->path);
    else if (cause != Z_OK)
        status = jp_fail(error, JITPROF_EFORMAT, "%s is a damaged or incomplete gzip file",
                         symbols->path);
    else if (contents->size > SIZE_LIMIT)
        status = refuse_size(symbols, error);
    gzclose(file);
    return status;
}

static int read_file(struct jp_guest_symbols *symbols, struct jp_error *error)
{
    int fd = open(symbols->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return jp_fail_errno(error, "cannot open %s", symbols->path);
    elf_version(EV_CURRENT);
    char magic[SELFMAG];
    if (jp_read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0) {
        symbols->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
        elf_cntl(symbols->elf, ELF_C_FDREAD);
        close(fd);
        return jp_guest_read_elf(symbols, error);
    }
    struct stat about;
    if (fstat(fd, &about) == 0 && (uint64_t)about.st_size > SIZE_LIMIT) {
        close(fd);
        return refuse_size(symbols, error);
    }
    int status = read_contents(symbols, fd, error);
    if (status != 0)
        return status;
    if (!jp_span_starts(jp_buffer_span(&symbols->contents), ELFMAG))
        return read_text(symbols, error);
    symbols->elf = elf_memory(symbols->contents.data, symbols->contents.size);
    return jp_guest_read_elf(symbols, error);
}

int jp_guest_symbols_load(struct jp_guest_symbols **symbols, const char *path,
                          struct jp_error *error)
{
    struct jp_guest_symbols *table = jp_guest_symbols_new();
    table->path = jp_copy(jp_span_of(path));
    int status = read_file(table, error);
    if (status == 0) {
        jp_guest_table_settle(table);
        jp_guest_table_number_namesakes(table);
        if (table->entries.count == 0)
            status = jp_fail(error, JITPROF_EFORMAT, "%s lists no functions", path);
    }
    if (status != 0)
        jp_guest_symbols_free(table);
    *symbols = status == 0 ? table : NULL;
    return status;
}
