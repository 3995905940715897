#include "walk/binaries.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "events/processes.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define CODE_HASHED (8 * JP_MIB)

static struct jp_span find_build_id(struct jp_span segment, uint64_t alignment)
{
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (struct jp_cursor notes = jp_cursor_of(segment); notes.left;) {
        uint32_t name_size = jp_read_u32(&notes), size = jp_read_u32(&notes);
        uint32_t type = jp_read_u32(&notes);
        struct jp_span name = jp_read_span(&notes, name_size);
        jp_read_span(&notes, (notes.left - segment.size) & mask);
        struct jp_span contents = jp_read_span(&notes, size);
        if (type == NT_GNU_BUILD_ID && jp_span_equal(name, (struct jp_span){"GNU", 4}))
            return contents;
        jp_read_span(&notes, (notes.left - segment.size) & mask);
    }
    return (struct jp_span){0};
}

union file_header {
    Elf32_Ehdr narrow;
    Elf64_Ehdr wide;
};

/* False past the last one. */
static bool read_segment(int fd, const union file_header *header, unsigned index, Elf64_Phdr *wide)
{
    if (header->wide.e_ident[EI_CLASS] == ELFCLASS64)
        return index < header->wide.e_phnum &&
               jp_read_at(fd, wide, sizeof *wide, header->wide.e_phoff + index * sizeof *wide) ==
                   sizeof *wide;
    Elf32_Phdr narrow;
    if (index >= header->narrow.e_phnum ||
        jp_read_at(fd, &narrow, sizeof narrow, header->narrow.e_phoff + index * sizeof narrow) !=
            sizeof narrow)
        return false;
    *wide = (Elf64_Phdr){.p_type = narrow.p_type,
                         .p_flags = narrow.p_flags,
                         .p_offset = narrow.p_offset,
                         .p_filesz = narrow.p_filesz,
                         .p_align = narrow.p_align};
    return true;
}

/* Stripping leaves the code alone, so a stripped binary and its original get the same. */
static struct jp_span identify_by_code(int fd, const union file_header *header, char *room)
{
    Elf64_Phdr code;
    unsigned index = 0;
    do {
        if (!read_segment(fd, header, index++, &code))
            return (struct jp_span){0};
    } while (code.p_type != PT_LOAD || !(code.p_flags & PF_X));
    /* Recordings hold the result, so it must never change. */
    uint64_t hash = 0xcbf29ce484222325U ^ code.p_filesz, words[512];
    for (uint64_t at = code.p_offset ? 0 : sizeof *header; at < JP_MIN(code.p_filesz, CODE_HASHED);
         at += sizeof words) {
        memset(words, 0, sizeof words);
        jp_read_at(fd, words, JP_MIN(sizeof words, code.p_filesz - at), code.p_offset + at);
        for (size_t i = 0; i < JP_LENGTH(words); i++)
            hash = (hash ^ hash >> 32 ^ words[i]) * 0x100000001b3U;
    }
    memcpy(room, "code", 4); /* NOLINT(bugprone-not-null-terminated-result) */
    memcpy(room + 4, &hash, sizeof hash);
    return (struct jp_span){room, 4 + sizeof hash};
}

bool jp_read_build_id(int fd, char room[JP_BUILD_ID_LIMIT], struct jp_span *build_id)
{
    *build_id = (struct jp_span){0};
    union file_header header;
    if (jp_read_at(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.wide.e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    Elf64_Phdr segment;
    for (unsigned i = 0; !build_id->size && read_segment(fd, &header, i, &segment); i++) {
        char notes[1024];
        ssize_t size =
            segment.p_type != PT_NOTE
                ? 0
                : jp_read_at(fd, notes, JP_MIN(sizeof notes, segment.p_filesz), segment.p_offset);
        struct jp_span found =
            find_build_id((struct jp_span){notes, size < 0 ? 0 : (size_t)size}, segment.p_align);
        if (found.size && found.size <= JP_BUILD_ID_LIMIT)
            *build_id = (struct jp_span){memcpy(room, found.data, found.size), found.size};
    }
    if (!build_id->size)
        *build_id = identify_by_code(fd, &header, room);
    return true;
}

int jp_open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    /* The section headers are the last thing in it. */
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    if (!jp_write_all(fd, (struct jp_span){(const char *)image, size}))
        jp_close(&fd);
    return fd;
}

/* Overlay file systems may report another inode for a mapping than for its file. A file that the
 * process sees under that name, and that has not changed since, is the same all the same. */
static bool is_unchanged_since(const struct stat *status, uint64_t time)
{
    uint64_t age = time ? jp_now() - time : 0;
    return jp_nanoseconds(status->st_ctim) + age + 10 * JP_MILLISECOND < jp_clock(CLOCK_REALTIME);
}

static int open_mapped_file(const struct jp_event *event, struct stat *status)
{
    const struct jp_map *map = &event->map;
    char path[PATH_MAX + 64];
    for (int way = 0; way < 4; way++) {
        if (way == 0)
            snprintf(path, sizeof path, "/proc/%u/root%.*s", event->pid, JP_SPAN_ARGS(map->path));
        else if (way == 1)
            snprintf(path, sizeof path, "%.*s", JP_SPAN_ARGS(map->path));
        else if (way == 2)
            snprintf(path, sizeof path, "/proc/%u/exe", event->pid);
        else
            snprintf(path, sizeof path, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, event->pid,
                     map->start, map->start + map->size);
        /* Looked at before it is opened, because opening a device can have effects. */
        if (stat(path, status) == 0 && S_ISREG(status->st_mode) &&
            (status->st_ino == map->inode || (way == 0 && is_unchanged_since(status, event->time))))
            return jp_open_regular(AT_FDCWD, path, O_RDONLY, status);
    }
    return -1;
}

/* Takes over `fd`. */
static struct jp_binary *add_binary(struct jp_binaries *binaries, int fd, struct jp_span path,
                                    uint64_t identity)
{
    struct jp_binary *binary = calloc(1, sizeof *binary);
    if (binary && jp_read_build_id(fd, binary->build_id_bytes, &binary->build_id) &&
        (binary->path = jp_span_copy(path)) && JP_TRY_PUSH(&binaries->all, binary)) {
        binary->fd = jp_fd_raise(fd);
        binary->guarded = jp_guard_fd(binary->fd);
        jp_table_set(&binaries->by_identity, identity, 0, (uint32_t)binaries->all.count - 1);
        return binary;
    }
    free(binary ? binary->path : NULL);
    free(binary);
    jp_close(&fd);
    return NULL;
}

static const struct jp_binary *binary_of(struct jp_binaries *binaries, const struct jp_event *event)
{
    const struct jp_map *map = &event->map;
    uint64_t identity = jp_hash(map->path);
    int fd = -1;
    bool is_vdso = jp_span_is(map->path, "[vdso]") && map->start > UINT32_MAX;
    if (!is_vdso) {
        struct stat status;
        if (jp_is_anonymous(map->path) || !jp_span_starts(map->path, "/") ||
            (fd = open_mapped_file(event, &status)) < 0)
            return NULL;
        identity = jp_hash_mix(jp_hash_mix(identity, status.st_dev), status.st_ino);
        identity = jp_hash_mix(identity, jp_nanoseconds(status.st_mtim));
    }
    uint32_t index = jp_table_get(&binaries->by_identity, identity, 0);
    if (index == JP_NONE)
        return add_binary(binaries, is_vdso ? jp_open_vdso() : fd, map->path, identity);
    jp_close(&fd);
    return binaries->all.items[index];
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_binaries *binaries = JP_CONTAINER(sink, struct jp_binaries, sink);
    const struct jp_binary *binary =
        event->type == JP_EVENT_MAP ? binary_of(binaries, event) : NULL;
    if (!binary ||
        (event->map.build_id.size && !jp_span_equal(event->map.build_id, binary->build_id))) {
        jp_emit(binaries->next, event);
        return;
    }
    struct jp_event opened = *event;
    opened.map.binary = binary;
    opened.map.build_id = binary->build_id;
    jp_emit(binaries->next, &opened);
}

void jp_binaries_init(struct jp_binaries *binaries, struct jp_sink *next)
{
    *binaries = (struct jp_binaries){.sink = {accept_event}, .next = next};
}

void jp_binaries_free(struct jp_binaries *binaries)
{
    JP_EACH (binary, &binaries->all) {
        jp_guarded_fd_close(&(*binary)->guarded);
        free((*binary)->path);
        free(*binary);
    }
    JP_ARRAY_FREE(&binaries->all);
    jp_table_free(&binaries->by_identity);
}
