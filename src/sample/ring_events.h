/* The perf_event descriptors of the ring engine, one per thread, CPU and counter, and the ring per
 * CPU that they all write to. */
#ifndef JP_SAMPLE_RING_EVENTS_H
#define JP_SAMPLE_RING_EVENTS_H

#include "base/array.h"
#include "base/table.h"
#include "sample/engine.h"
#include "sample/perf_record.h"
#include "sample/ring.h"

/* In place of a counter's index: an event that only reports on threads and mappings. */
#define JP_TRACKER JP_COUNTER_LIMIT

struct jp_ring_cpu {
    int owner; /* the event that the ring was mapped from; -1 for a CPU that is offline */
    struct jp_ring ring;
    uint64_t next_time; /* of the record at the tail; UINT64_MAX if there is none */
};

struct jp_ring_event {
    int fd, cpu;
    uint32_t tid, counter;
    uint64_t id;    /* the kernel's */
    bool is_poller; /* the timer that reads a polled counter, which is the next event */
};

struct jp_ring_count {
    struct jp_total total;
    uint64_t lost; /* records, if `counts_losses` */
};

struct jp_ring_events {
    struct jp_engine_options options;
    struct jp_perf_format formats[JP_COUNTER_LIMIT];
    bool sees_kernel, follows_children, is_paused;
    bool counts_losses; /* the kernel does so for each event, as it can since Linux 6.0 */
    int failure;        /* the errno with which an event could not be switched or read, or 0 */
    int epoll;          /* -1 where a process samples itself */
    size_t ring_size;
    JP_ARRAY(struct jp_ring_cpu) cpus;
    JP_ARRAY(struct jp_ring_event) all;
    struct jp_table counters_by_id;
    struct jp_ring_count dropped[JP_COUNTER_LIMIT]; /* of the events that have been dropped */
    char scratch[JP_RING_RECORD_LIMIT];
};

/* Covers every thread of the process. Call jp_ring_events_close whatever the result. */
int jp_ring_events_open(struct jp_ring_events *events, const struct jp_engine_options *options,
                        struct jp_error *error);

/* Adds the counters for one chosen thread. */
int jp_ring_events_add(struct jp_ring_events *events, uint32_t tid, struct jp_error *error);

/* Closes the counters of a chosen thread, and adds what they counted to `dropped`. */
void jp_ring_events_drop(struct jp_ring_events *events, uint32_t tid);

/* Whether the host has closed any of them. */
bool jp_ring_events_were_closed(struct jp_ring_events *events);

void jp_ring_events_pause(struct jp_ring_events *events, bool is_paused);

void jp_ring_events_disable(struct jp_ring_events *events, uint32_t counter);

/* What a counter has counted in all. */
struct jp_ring_count jp_ring_events_count(struct jp_ring_events *events, uint32_t counter);

void jp_ring_events_close(struct jp_ring_events *events);

struct perf_event_attr;
struct jp_perf_format jp_ring_format(const struct jp_engine_options *options, uint32_t counter);
void jp_ring_attributes(struct perf_event_attr *attributes, const struct jp_ring_events *events,
                        const struct jp_ring_event *event);

#endif
