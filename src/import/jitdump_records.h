/* Finds a jitdump's records and takes them apart, for the reader and the checker alike. */
#ifndef JP_IMPORT_JITDUMP_RECORDS_H
#define JP_IMPORT_JITDUMP_RECORDS_H

#include "base/clock.h"
#include "import/jitdump.h"

/* A record or name that claims to be larger counts as damage. */
#define JP_JITDUMP_RECORD_LIMIT (1024 * JP_MIB)
#define JP_JITDUMP_NAME_LIMIT JP_MIB

struct jp_jitdump_record {
    struct jp_jitdump_prefix prefix; /* its time is on the samples' clock, if a scale applies */
    struct jp_cursor body;           /* valid until the next record is looked for */
};

/* Whether a file that starts with `head` is a jitdump, of either byte order. */
bool jp_is_jitdump(struct jp_span head);

/* Sets `has_header`, or `is_refused`, or neither if the header has yet to be written. */
void jp_jitdump_read_header(struct jp_jitdump *dump);

/* Goes to the start of the next whole record; false if there is none, or none yet. If
 * `is_searching` is set afterwards, `gap` lies before that record or the end of the file. */
bool jp_jitdump_find(struct jp_jitdump *dump, bool is_final, struct jp_jitdump_record *record);

/* Goes past the record that was found. */
static inline void jp_jitdump_pass(struct jp_jitdump *dump, const struct jp_jitdump_record *record)
{
    dump->is_searching = false;
    jp_stream_skip(&dump->stream, record->prefix.size);
}

static inline bool jp_jitdump_is_scaled(const struct jp_jitdump *dump)
{
    return dump->header.flags & JP_JITDUMP_CPU_COUNTER && dump->scale.multiplier;
}

static inline bool jp_jitdump_is_in_run(const struct jp_jitdump *dump, uint64_t time)
{
    const uint64_t slack = 20 * JP_MILLISECOND; /* a coarse clock is still the same clock */
    return time && jp_range_end(time, slack) >= dump->born &&
           time <= jp_range_end(dump->now, slack);
}

/* Each reads the start of a body. What follows a LOAD's fields is its name, then its code. */
static inline struct jp_jitdump_load jp_jitdump_take_load(struct jp_cursor *body)
{
    struct jp_jitdump_load load;
    load.pid = jp_read_u32(body);
    load.tid = jp_read_u32(body);
    load.virtual_address = jp_read_u64(body);
    load.address = jp_read_u64(body);
    load.size = jp_read_u64(body);
    load.index = jp_read_u64(body);
    return load;
}

struct jp_jitdump_move jp_jitdump_take_move(struct jp_cursor *body);
struct jp_jitdump_unwind jp_jitdump_take_unwind(struct jp_cursor *body);

/* Keeps a copy of a body that waits for its LOAD, and gives it back. */
void jp_jitdump_keep(struct jp_buffer *pending, struct jp_cursor body);

static inline struct jp_cursor jp_jitdump_cursor(const struct jp_jitdump *dump,
                                                 struct jp_span bytes)
{
    return (struct jp_cursor){
        .next = bytes.data, .left = bytes.size, .big_endian = dump->big_endian};
}

#endif
