#include "import/perf_timeline.h"

#include "base/file.h"
#include "base/must.h"
#include "base/radix.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#define BATCH_SIZE (64 * JP_KIB)
#define MISC_FILTERED (1U << 15) /* of LOST_SAMPLES: the user's own filter dropped them */

/* Consecutive records of one file. Only those that are replayed count. */
struct batch {
    uint32_t count, size;
    uint64_t earliest; /* of this batch and all after it */
    uint64_t latest;
    bool is_ascending;
};

struct jp_perf_lane {
    struct jp_perf_part part;
    char *path;
    JP_ARRAY(struct batch) batches;
    size_t next_batch;
    char *damage; /* a sentence, or NULL */
};

struct held_record {
    uint64_t time;
    uint32_t offset, size;
};

/* A copy of a batch, with an index in order of time. */
struct held {
    uint64_t time;     /* of its next record */
    uint64_t sequence; /* among equal times, what was read first goes first */
    struct held_record *records, *next, *end;
    char *bytes;
};

struct replay {
    const struct jp_perf_header *header;
    struct jp_sink *sink;
    JP_ARRAY(struct held) heap; /* the earliest at its root */
    uint64_t sequence, malformed;
};

static bool is_replayed(uint32_t type)
{
    const uint32_t types = 1U << PERF_RECORD_SAMPLE | 1U << PERF_RECORD_MMAP |
                           1U << PERF_RECORD_MMAP2 | 1U << PERF_RECORD_COMM |
                           1U << PERF_RECORD_FORK | 1U << PERF_RECORD_EXIT;
    return type < 32 && types >> type & 1;
}

/* Each sample's time is needed twice before it is decoded, so the usual layout is read directly. */
JP_ALWAYS_INLINE uint64_t time_of(const struct jp_perf_event *event,
                                  const struct jp_perf_record *record)
{
    const uint64_t usual = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    const struct jp_perf_format *format = &event->format;
    size_t offset = format->sample_type & PERF_SAMPLE_IDENTIFIER ? 32 : 24;
    uint64_t time;
    if (record->type != PERF_RECORD_SAMPLE || (format->sample_type & usual) != usual ||
        format->big_endian || record->bytes.size < offset + sizeof time)
        return jp_perf_record_time(format, record->bytes);
    memcpy(&time, record->bytes.data + offset, sizeof time);
    return time;
}

void jp_perf_timeline_add(struct jp_perf_timeline *timeline, int fd, char *path, uint64_t start,
                          uint64_t end)
{
    struct jp_perf_part part = {jp_stream_of(fd), timeline->header->big_endian, .start = start};
    part.stream.offset = start;
    part.stream.limit = end;
    JP_PUSH(&timeline->lanes, (struct jp_perf_lane){.part = part, .path = path});
}

struct survey {
    struct jp_sink losses, periods;
    struct jp_perf_event *sampled;
    struct jp_perf_timeline *timeline;
    bool has_overruns;
};

static void count_loss(struct jp_sink *sink, const struct jp_event *event)
{
    struct survey *survey = JP_CONTAINER(sink, struct survey, losses);
    if (event->type == JP_EVENT_LOST)
        survey->timeline->lost[event->lost.cause] += event->lost.count;
}

static void count_period(struct jp_sink *sink, const struct jp_event *event)
{
    JP_CONTAINER(sink, struct survey, periods)->sampled->total += event->sample.period;
}

/* To keep to a frequency, the kernel varies the period. Samples then show where time went, and only
 * their periods show where the events were. For a clock and for cycles, the two are the same. */
static bool needs_weighing(const struct jp_perf_event *event)
{
    /* The upper half of a hardware event's code chooses among the kinds of core. */
    bool is_cycles =
        event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;
    return event->is_frequency && !is_cycles && !jp_perf_counts_time(event);
}

static void survey_sample(struct survey *survey, struct jp_perf_event *event, struct jp_span bytes)
{
    event->samples++;
    if (needs_weighing(event)) {
        survey->sampled = event;
        jp_perf_record_emit(&event->format, bytes, &survey->periods);
    }
}

static void survey_other(struct survey *survey, const struct jp_perf_event *event,
                         const struct jp_perf_record *record)
{
    survey->has_overruns |= record->type == PERF_RECORD_LOST;
    /* At its end, perf writes the sum of the losses that the kernel has reported already. */
    bool is_sum = survey->has_overruns && !jp_perf_record_time(&event->format, record->bytes);
    if (record->type != PERF_RECORD_LOST_SAMPLES || !(is_sum || record->misc & MISC_FILTERED))
        jp_perf_record_emit(&event->format, record->bytes, &survey->losses);
}

static void add_to_batch(struct jp_perf_lane *lane, uint64_t time, size_t size)
{
    if (lane->batches.count == 0 || JP_LAST(&lane->batches).size >= BATCH_SIZE)
        JP_PUSH(&lane->batches, (struct batch){.earliest = time, .is_ascending = true});
    struct batch *batch = &JP_LAST(&lane->batches);
    batch->count++;
    batch->size += (uint32_t)size;
    batch->is_ascending &= time >= batch->latest;
    batch->earliest = JP_MIN(batch->earliest, time);
    batch->latest = JP_MAX(batch->latest, time);
}

/* For free(); NULL if all is well. */
static char *describe_damage(const struct jp_perf_lane *lane)
{
    const struct jp_stream *stream = &lane->part.stream;
    if (lane->part.state == JP_PERF_SOUND && !stream->failure)
        return NULL;
    const char *what = lane->part.state == JP_PERF_TORN ? "ends within a record" : "is damaged";
    return jp_format("%s %s at byte %" PRIu64 "%s%s; only what precedes that is shown.", lane->path,
                     stream->failure ? "cannot be read" : what, stream->offset,
                     stream->failure ? ": " : "", stream->failure ? strerror(stream->failure) : "");
}

static void survey_lane(struct survey *survey, struct jp_perf_lane *lane, struct jp_sink *sink)
{
    struct jp_perf_timeline *timeline = survey->timeline;
    struct jp_perf_header *header = timeline->header;
    for (struct jp_perf_record record; jp_perf_part_next(&lane->part, &record);) {
        if (record.type >= JP_PERF_ATTR) {
            jp_perf_header_learn(header, &record);
            continue;
        }
        if (header->events.count == 0) { /* nothing says how to read the record */
            lane->part.state = JP_PERF_DAMAGED;
            break;
        }
        struct jp_perf_event *event = jp_perf_event_of(header, record.bytes);
        if (!is_replayed(record.type)) {
            survey_other(survey, event, &record);
            continue;
        }
        uint64_t time = time_of(event, &record);
        add_to_batch(lane, time, record.bytes.size);
        if (record.type != PERF_RECORD_SAMPLE)
            jp_perf_record_emit(&event->format, record.bytes, sink);
        else
            survey_sample(survey, event, record.bytes);
        /* The records that perf makes up for what was there before it started have no time. */
        if (time && (time < timeline->first_time || !timeline->first_time))
            timeline->first_time = time;
        timeline->last_time = JP_MAX(timeline->last_time, time);
    }
    lane->damage = describe_damage(lane);
    timeline->is_damaged |= lane->damage != NULL;
    jp_perf_part_reset(&lane->part);
    for (size_t i = lane->batches.count; i > 1; i--) {
        struct batch *batch = &lane->batches.items[i - 2];
        batch->earliest = JP_MIN(batch->earliest, batch[1].earliest);
    }
}

void jp_perf_timeline_survey(struct jp_perf_timeline *timeline, struct jp_sink *sink)
{
    struct survey survey = {{count_loss}, {count_period}, .timeline = timeline};
    JP_EACH (lane, &timeline->lanes)
        survey_lane(&survey, lane, sink);
    jp_perf_header_settle(timeline->header);
}

static bool precedes(const struct held *a, const struct held *b)
{
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void push_held(struct replay *replay, struct held held)
{
    JP_PUSH(&replay->heap, held);
    struct held *heap = replay->heap.items;
    size_t at = replay->heap.count - 1;
    for (; at > 0 && precedes(&held, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = held;
}

static void sink_root(struct replay *replay)
{
    struct held *heap = replay->heap.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < replay->heap.count; at = child) {
        child += child + 1 < replay->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &heap[at]))
            break;
        struct held later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static void emit_record(struct replay *replay, struct jp_span bytes)
{
    const struct jp_perf_event *event = jp_perf_event_of(replay->header, bytes);
    replay->malformed += !jp_perf_record_emit(&event->format, bytes, replay->sink);
}

static void release_until(struct replay *replay, uint64_t until)
{
    while (replay->heap.count && replay->heap.items->time <= until) {
        struct held *root = replay->heap.items;
        emit_record(replay, (struct jp_span){root->bytes + root->next->offset, root->next->size});
        if (++root->next < root->end) {
            root->time = root->next->time;
        } else {
            free(root->records);
            *root = replay->heap.items[--replay->heap.count];
        }
        sink_root(replay);
    }
}

static bool next_replayed(struct jp_perf_part *part, struct jp_perf_record *record)
{
    while (jp_perf_part_next(part, record))
        if (is_replayed(record->type))
            return true;
    return false;
}

static void hold_batch(struct replay *replay, struct jp_perf_part *part, const struct batch *batch)
{
    struct held_record *records = malloc(batch->count * sizeof *records + batch->size);
    jp_must(records);
    char *bytes = (char *)(records + batch->count);
    uint32_t count = 0, size = 0;
    /* The sizes are checked because the file may have been rewritten since the survey. */
    for (struct jp_perf_record record; count < batch->count && next_replayed(part, &record) &&
                                       record.bytes.size <= batch->size - size;) {
        const struct jp_perf_event *event = jp_perf_event_of(replay->header, record.bytes);
        records[count++] =
            (struct held_record){time_of(event, &record), size, (uint32_t)record.bytes.size};
        memcpy(bytes + size, record.bytes.data, record.bytes.size);
        size += (uint32_t)record.bytes.size;
    }
    jp_must(jp_radix_sort(records, count, sizeof *records, 0, sizeof records->time));
    if (count)
        push_held(replay, (struct held){records->time, replay->sequence++, records, records,
                                        records + count, bytes});
    else
        free(records);
}

static uint64_t earliest_unread(const struct jp_perf_lane *lane)
{
    return lane && lane->next_batch < lane->batches.count
               ? lane->batches.items[lane->next_batch].earliest
               : UINT64_MAX;
}

/* The one whose unread records start earliest; NULL once all are read. */
static struct jp_perf_lane *hindmost_lane(const struct jp_perf_timeline *timeline)
{
    struct jp_perf_lane *hindmost = NULL;
    JP_EACH (lane, &timeline->lanes)
        if (lane->next_batch < lane->batches.count &&
            (!hindmost || earliest_unread(lane) < earliest_unread(hindmost)))
            hindmost = lane;
    return hindmost;
}

void jp_perf_timeline_replay(struct jp_perf_timeline *timeline, struct jp_sink *sink)
{
    struct replay replay = {.header = timeline->header, .sink = sink};
    for (struct jp_perf_lane *lane; (lane = hindmost_lane(timeline));) {
        const struct batch *batch = &lane->batches.items[lane->next_batch++];
        uint64_t until = earliest_unread(hindmost_lane(timeline));
        bool is_in_order = batch->is_ascending && batch->latest <= until && !replay.heap.count;
        struct jp_perf_record record;
        for (size_t i = 0; is_in_order && i < batch->count && next_replayed(&lane->part, &record);
             i++)
            emit_record(&replay, record.bytes);
        if (!is_in_order)
            hold_batch(&replay, &lane->part, batch);
        release_until(&replay, until);
    }
    free(replay.heap.items);
    JP_EACH (lane, &timeline->lanes) {
        lane->next_batch = 0;
        jp_perf_part_reset(&lane->part);
        if (lane->damage)
            jp_emit_note(sink, "%s", lane->damage);
    }
    if (replay.malformed)
        jp_emit_note(sink, "%s has malformed records, and %" PRIu64 " were skipped.",
                     timeline->lanes.items->path, replay.malformed);
    timeline->is_damaged |= replay.malformed > 0;
}

void jp_perf_timeline_free(struct jp_perf_timeline *timeline)
{
    JP_EACH (lane, &timeline->lanes) {
        jp_close(&lane->part.stream.fd);
        free(lane->path);
        free(lane->batches.items);
        free(lane->damage);
    }
    free(timeline->lanes.items);
}
