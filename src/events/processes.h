/* Which processes exist and what each has mapped, as of the last event applied. Start from {0}. */
#ifndef JP_EVENTS_PROCESSES_H
#define JP_EVENTS_PROCESSES_H

#include "base/ranges.h"
#include "base/strings.h"
#include "events/event.h"

/* What a range of addresses shows. It lives as long as the table, and a child shares its parent's.
 */
struct jp_mapping {
    uint32_t index;
    struct jp_span path, build_id; /* each followed by a NUL, unless empty */
    uint64_t bias;                 /* an address minus this is its offset in the file */
    uint32_t flags;
    const struct jp_binary *binary;
    const struct jp_process *creator;
    uint64_t time; /* when it was first mapped */
};

/* One address space: an exec makes a new one with the same pid. */
struct jp_process {
    uint32_t index, pid;
    uint64_t born;               /* 0 if it was there before the first event */
    struct jp_process *parent;   /* whose memory it began as a copy of, or NULL */
    struct jp_process *previous; /* the one that had this pid before, or NULL */
    struct jp_process *shortcut; /* one of those before, to search a long line of them quickly */
    uint32_t predecessors;
    struct jp_ranges mappings; /* of struct jp_mapping */
    uint32_t replacements;     /* counts the times that an address changed its mapping */
    uint32_t threads;          /* 0 once it has ended */
};

struct jp_processes {
    JP_ARRAY(struct jp_process *) all; /* by index */
    JP_ARRAY(struct jp_mapping *) mappings;
    struct jp_table by_pid, live_threads, known_mappings;
    struct jp_strings strings;
};

/* Applies an event about a process, which is created if it is new, and returns that process.
 * Only FORK, EXEC, THREAD, EXIT and MAP change anything else. NULL when out of memory. */
struct jp_process *jp_processes_apply(struct jp_processes *processes, const struct jp_event *event);

/* The process that had `pid` at `time`; the first to have it if that is too early; else NULL. */
struct jp_process *jp_processes_find(const struct jp_processes *processes, uint32_t pid,
                                     uint64_t time);

static inline const struct jp_mapping *jp_process_mapping(const struct jp_process *process,
                                                          uint64_t address)
{
    const struct jp_range *range = jp_ranges_find(&process->mappings, address);
    return range ? range->value : NULL;
}

/* Whether the kernel's name for a mapping stands for plain memory, where JITs put their code. */
bool jp_is_anonymous(struct jp_span path);

void jp_processes_free(struct jp_processes *processes);

#endif
