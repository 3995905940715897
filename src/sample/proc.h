/* What /proc says about a process that is already running. */
#ifndef JP_SAMPLE_PROC_H
#define JP_SAMPLE_PROC_H

#include "base/array.h"
#include "base/buffer.h"
#include "events/event.h"

struct jp_tids {
    JP_ARRAY(uint32_t) list;
};

uint32_t jp_own_tid(void);

/* Replaces the list with the process's threads; with none if it has ended. */
void jp_proc_threads(uint32_t pid, struct jp_tids *tids);

/* Replaces `contents` with /proc/PID/FILE, and returns them; empty if that cannot be read. */
struct jp_span jp_proc_read(uint32_t pid, const char *file, struct jp_buffer *contents);

/* The same for /proc/PID/task/TID/FILE. */
struct jp_span jp_proc_thread_read(uint32_t pid, uint32_t tid, const char *file,
                                   struct jp_buffer *contents);
struct jp_span jp_proc_thread_name(uint32_t pid, uint32_t tid, struct jp_buffer *contents);

/* The command line, with spaces between its words. */
struct jp_span jp_proc_command(uint32_t pid, struct jp_buffer *contents);

/* The lines of the process's memory map, and a step to the next executable mapping in them. */
struct jp_span jp_proc_maps(uint32_t pid, struct jp_buffer *contents);
bool jp_proc_next_mapping(struct jp_span *lines, struct jp_map *map);

/* The value on the line that starts with `key`, such as "Tgid:", in a status file. */
struct jp_span jp_proc_field(struct jp_span status, const char *key);

/* Copies the process's memory up to the first page that cannot be read, and returns how much that
 * was. At most 64 KiB. */
size_t jp_proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size);

/* Emits a THREAD for each thread and a MAP for each executable mapping, all at `time`. */
void jp_proc_describe(uint32_t pid, uint64_t time, struct jp_sink *sink);

#endif
