/* What a perf.data file says about itself: its events, and the machine that it was made on. A file
 * has this in sections around its records; a pipe has it in records. */
#ifndef JP_IMPORT_PERF_HEADER_H
#define JP_IMPORT_PERF_HEADER_H

#include "base/error.h"
#include "import/jitdump.h"
#include "sample/perf_record.h"

#include <linux/perf_event.h>

/* Records that perf itself adds to the kernel's. */
enum {
    JP_PERF_ATTR = 64,
    JP_PERF_TRACING_DATA = 66,
    JP_PERF_BUILD_ID = 67,
    JP_PERF_AUXTRACE = 71,
    JP_PERF_TIME_CONV = 79,
    JP_PERF_FEATURE = 80,
    JP_PERF_COMPRESSED = 81,
    JP_PERF_COMPRESSED_PADDED = 83,
};

#define JP_PERF_RECORD_HEADER 8

struct jp_perf_record {
    uint32_t type;
    uint16_t misc;
    struct jp_span bytes; /* with the header */
};

struct jp_perf_event {
    struct jp_perf_format format;
    uint32_t type;
    uint64_t config;
    uint64_t rate; /* the period or, with `is_frequency`, samples a second */
    bool is_frequency, sees_kernel;
    int32_t clock; /* a clockid_t, or -1 for perf's own */
    uint32_t name; /* a string */
    uint64_t samples;
    uint64_t total; /* of its samples' periods, if they are to be weighed; otherwise 0 */
};

static inline bool jp_perf_counts_time(const struct jp_perf_event *event)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Start from {0}. */
struct jp_perf_header {
    bool big_endian;
    bool has_parts;     /* more records are in the files data.0, data.1 and so on */
    bool is_unfinished; /* perf was killed, or the file was cut, and so it has no features */
    uint64_t data_start, data_end;
    JP_ARRAY(struct jp_perf_event) events;
    struct jp_table events_by_id;
    struct jp_strings strings;
    uint32_t architecture, host, command; /* strings */
    uint32_t machine;                     /* ELF machine number; 0 if unknown */
    struct jp_table build_ids;            /* a string, by the string of a path */
    uint64_t wall_offset;                 /* the time of day minus a record's time; 0 if unknown */
    struct jp_counter_scale scale;
};

bool jp_is_perf_data(struct jp_span head);

/* Free the header whether or not this fails. */
int jp_perf_header_read(struct jp_perf_header *header, int fd, const char *path,
                        struct jp_error *error);

/* Takes one of perf's own records. */
void jp_perf_header_learn(struct jp_perf_header *header, const struct jp_perf_record *record);

/* Call it after the last of those. */
void jp_perf_header_settle(struct jp_perf_header *header);

/* The event that one of the kernel's records came from. There must be at least one. */
static inline struct jp_perf_event *jp_perf_event_of(const struct jp_perf_header *header,
                                                     struct jp_span record)
{
    struct jp_perf_event *first = header->events.items;
    uint32_t index =
        header->events.count == 1
            ? 0
            : jp_table_get(&header->events_by_id, jp_perf_record_id(&first->format, record), 0);
    return index == JP_NONE ? first : first + index;
}

static inline struct jp_cursor jp_perf_cursor(const struct jp_perf_header *header,
                                              struct jp_span bytes)
{
    return (struct jp_cursor){
        .next = bytes.data, .left = bytes.size, .big_endian = header->big_endian};
}

/* Empty if it was not recorded. */
struct jp_span jp_perf_build_id(struct jp_perf_header *header, struct jp_span path);

void jp_perf_header_free(struct jp_perf_header *header);

#endif
