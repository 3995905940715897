#include "sample/proc.h"

#include "base/file.h"
#include "base/pages.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t jp_own_tid(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

void jp_proc_threads(uint32_t pid, struct jp_tids *tids)
{
    tids->list.count = 0;
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct jp_span name = jp_span_of(entry->d_name);
        uint64_t tid;
        if (jp_take_decimal(&name, &tid) && !JP_TRY_PUSH(&tids->list, (uint32_t)tid))
            break;
    }
    closedir(folder);
}

struct jp_span jp_proc_read(uint32_t pid, const char *file, struct jp_buffer *contents)
{
    char path[128];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, file);
    jp_buffer_clear(contents);
    if (jp_read_file(path, 256 * JP_MIB, contents, NULL) != 0)
        jp_buffer_clear(contents);
    return jp_buffer_span(contents);
}

struct jp_span jp_proc_thread_read(uint32_t pid, uint32_t tid, const char *file,
                                   struct jp_buffer *contents)
{
    char path[64];
    snprintf(path, sizeof path, "task/%u/%s", tid, file);
    return jp_proc_read(pid, path, contents);
}

struct jp_span jp_proc_thread_name(uint32_t pid, uint32_t tid, struct jp_buffer *contents)
{
    return jp_span_trim(jp_proc_thread_read(pid, tid, "comm", contents));
}

struct jp_span jp_proc_command(uint32_t pid, struct jp_buffer *contents)
{
    struct jp_span words = jp_proc_read(pid, "cmdline", contents);
    for (size_t i = 0; i < words.size; i++)
        if (contents->data[i] == '\0')
            contents->data[i] = ' ';
    return jp_span_trim(words);
}

struct jp_span jp_proc_maps(uint32_t pid, struct jp_buffer *contents)
{
    struct jp_span lines = jp_proc_read(pid, "maps", contents);
    if (lines.size)
        return lines;
    /* Once the first thread has ended, only the others show the mappings. */
    struct jp_tids tids = {0};
    jp_proc_threads(pid, &tids);
    if (tids.list.count > 1)
        lines = jp_proc_thread_read(pid, JP_LAST(&tids.list), "maps", contents);
    JP_ARRAY_FREE(&tids.list);
    return lines;
}

struct jp_span jp_proc_field(struct jp_span status, const char *key)
{
    while (status.size) {
        struct jp_span line = jp_take_until(&status, '\n');
        if (jp_take_prefix(&line, key))
            return jp_span_trim(line);
    }
    return (struct jp_span){0};
}

size_t jp_proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec pages[JP_PAGE_LIST_LIMIT], to = {bytes, size};
    ssize_t got =
        process_vm_readv((pid_t)pid, &to, 1, pages, jp_list_pages(pages, address, size), 0);
    return got < 0 ? 0 : (size_t)got;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool parse_executable_mapping(struct jp_span line, struct jp_map *map)
{
    struct jp_span range = jp_take_word(&line), permissions = jp_take_word(&line);
    struct jp_span offset = jp_take_word(&line);
    jp_take_word(&line);
    struct jp_span inode = jp_take_word(&line);
    jp_take_blanks(&line);
    uint64_t end;
    *map = (struct jp_map){.path = line.size ? line : jp_span_of("//anon")};
    if (permissions.size != 4 || permissions.data[2] != 'x' || !jp_take_hex(&range, &map->start) ||
        !jp_take_prefix(&range, "-") || !jp_take_hex(&range, &end))
        return false;
    map->size = end - map->start;
    map->flags = permissions.data[3] == 's' ? JP_MAP_SHARED : 0;
    return jp_take_hex(&offset, &map->file_offset) && jp_take_decimal(&inode, &map->inode);
}

bool jp_proc_next_mapping(struct jp_span *lines, struct jp_map *map)
{
    while (lines->size)
        if (parse_executable_mapping(jp_take_until(lines, '\n'), map))
            return true;
    return false;
}

void jp_proc_describe(uint32_t pid, uint64_t time, struct jp_sink *sink)
{
    struct jp_buffer text = {0};
    struct jp_tids tids = {0};
    jp_proc_threads(pid, &tids);
    JP_EACH (tid, &tids.list) {
        struct jp_span name = jp_proc_thread_name(pid, *tid, &text);
        jp_emit(sink, &(struct jp_event){JP_EVENT_THREAD, pid, *tid, time, .task = {.name = name}});
    }
    JP_ARRAY_FREE(&tids.list);

    struct jp_event event = {JP_EVENT_MAP, pid, pid, time, .map = {0}};
    for (struct jp_span lines = jp_proc_maps(pid, &text); jp_proc_next_mapping(&lines, &event.map);)
        jp_emit(sink, &event);
    jp_buffer_free(&text);
}
