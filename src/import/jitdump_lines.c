#include "import/jitdump_lines.h"

#include "base/must.h"
#include "import/block_names.h"

#define SHIFT 0x40
/* Erlang's first entry lies in a block of its own, just before the code. */
#define LEAD_LIMIT 256

/* V8 11 writes some file names after freeing them. They keep their length, but the allocator has
 * put this many bytes of its own, NULs included, at their start. */
#define CLOBBERED 16

static uint64_t tail_key(struct jp_span name)
{
    return jp_hash(jp_span_after(name, CLOBBERED));
}

void jp_jitdump_lines_learn(struct jp_jitdump_lines_reader *reader, const struct jp_code *code)
{
    struct jp_span script = jp_block_facts(code).module;
    uint32_t id = jp_strings_intern(&reader->scripts, script);
    jp_must(id != JP_NONE);
    /* Two scripts that differ only in their start cannot be told apart. */
    if (id &&
        jp_intern(&reader->scripts_by_tail, tail_key(script), (uint32_t)script.size, id) != id)
        jp_must(jp_table_set(&reader->scripts_by_tail, tail_key(script), (uint32_t)script.size, 0));
}

static bool is_text(struct jp_span name)
{
    for (size_t size; name.size; name = jp_span_after(name, size))
        if ((size = jp_utf8_size(name)) == 0 || (uint8_t)name.data[0] < ' ')
            return false;
    return true;
}

static struct jp_span restore_name(const struct jp_jitdump_lines_reader *reader,
                                   struct jp_span name)
{
    uint32_t id = jp_table_get(&reader->scripts_by_tail, tail_key(name), (uint32_t)name.size);
    return jp_strings_get(&reader->scripts, id == JP_NONE ? 0 : id);
}

/* A name ends at the first NUL that an address in the block follows. */
static struct jp_span take_name(struct jp_cursor *body, const struct jp_code *code)
{
    struct jp_cursor ahead = *body;
    while (jp_read_string(&ahead), !ahead.failed) {
        struct jp_cursor next = ahead;
        if (jp_read_u64(&next) - code->start <= code->size + SHIFT && !next.failed) {
            struct jp_span name = {body->next, body->left - ahead.left - 1};
            *body = ahead;
            return name;
        }
    }
    return jp_read_string(body);
}

/* The last name has no address after it, but padding. */
static struct jp_span take_last_name(struct jp_cursor *body)
{
    struct jp_span name = jp_read_span(body, body->left);
    while (name.size && name.data[name.size - 1] == '\0')
        name.size--;
    const char *end =
        name.size > CLOBBERED ? memchr(name.data + CLOBBERED, '\0', name.size - CLOBBERED) : NULL;
    return end ? jp_span_head(name, (size_t)(end - name.data)) : name;
}

/* The row's offset is as written. */
static struct jp_line read_entry(struct jp_jitdump_lines_reader *reader, struct jp_cursor *body,
                                 const struct jp_code *code, bool is_last,
                                 struct jp_span previous_file)
{
    struct jp_line row = {.offset = jp_read_u64(body) - code->start};
    row.line = jp_read_u32(body);
    row.column = jp_read_u32(body);
    if (!reader->is_v8)
        row.file = jp_read_string(body);
    else
        row.file = is_last ? take_last_name(body) : take_name(body, code);
    if (jp_span_is(row.file, "\xff")) {
        row.file = previous_file;
        reader->faults |= JP_LINES_DITTO;
    } else if (!jp_span_equal(row.file, previous_file) && !is_text(row.file)) {
        row.file = reader->is_v8 ? restore_name(reader, row.file) : row.file;
        row.line = row.file.size ? row.line : 0;
        reader->faults |= JP_LINES_GARBLED;
    }
    return row;
}

/* Nothing in the file says so, but a shifted table starts late and runs past the code's end. */
static bool looks_shifted(struct jp_jitdump_lines_reader *reader, struct jp_cursor body,
                          uint64_t count, const struct jp_code *code)
{
    uint64_t first = UINT64_MAX, last = 0;
    for (; count > 0 && !body.failed; count--) {
        uint64_t offset = read_entry(reader, &body, code, count == 1, (struct jp_span){0}).offset;
        first = JP_MIN(first, offset);
        last = JP_MAX(last, offset);
    }
    bool runs_past = last > code->size && last <= code->size + SHIFT;
    return first >= SHIFT && (reader->is_v8 || reader->is_shifted || runs_past);
}

struct jp_span jp_jitdump_lines_convert(struct jp_jitdump_lines_reader *reader,
                                        struct jp_cursor body, const struct jp_code *code)
{
    jp_read_u64(&body);
    uint64_t count = jp_read_u64(&body);
    bool is_shifted = count && looks_shifted(reader, body, count, code);
    reader->is_shifted |= is_shifted;
    reader->faults = is_shifted ? JP_LINES_SHIFTED : 0;
    jp_buffer_clear(&reader->table);
    struct jp_line previous = {0};
    for (; count > 0; count--) {
        struct jp_line row = read_entry(reader, &body, code, count == 1, previous.file);
        row.offset -= is_shifted ? SHIFT : 0;
        if (row.offset >= (uint64_t)-LEAD_LIMIT)
            row.offset = 0;
        if (body.failed || row.offset > code->size + SHIFT) {
            reader->faults |= body.failed ? JP_LINES_CUT : JP_LINES_OUTSIDE;
            return (struct jp_span){0};
        }
        if (row.offset < previous.offset)
            reader->faults |= JP_LINES_DESCENDING;
        else if (row.offset < code->size)
            jp_line_put(&reader->table, &previous, row);
        if (count == 1 && row.offset < code->size && row.line)
            reader->faults |= JP_LINES_OPEN_END;
    }
    jp_must(!reader->table.failed);
    return jp_buffer_span(&reader->table);
}

void jp_jitdump_lines_free(struct jp_jitdump_lines_reader *reader)
{
    jp_strings_free(&reader->scripts);
    jp_table_free(&reader->scripts_by_tail);
    jp_buffer_free(&reader->table);
}
