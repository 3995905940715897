/* The tables that map an offset in host code to a source line or to a guest instruction. They
 * travel packed, because few blocks are ever sampled and looked into. Offsets never descend, and a
 * row holds until the next one. */
#ifndef JP_EVENTS_TABLES_H
#define JP_EVENTS_TABLES_H

#include "base/buffer.h"
#include "base/cursor.h"

struct jp_line {
    uint64_t offset;
    uint32_t line;   /* from 1; 0 where the code has none */
    uint32_t column; /* from 1; 0 if unknown */
    struct jp_span file;
};

/* Appends `row`. `previous` starts as {0}, is updated, and borrows the row's file name. */
void jp_line_put(struct jp_buffer *table, struct jp_line *previous, struct jp_line row);

/* Steps `row`, which starts as {0}, to the next one. False at the end. */
bool jp_line_next(struct jp_cursor *table, struct jp_line *row);

/* The row that holds `offset`; its line is 0 if there is none. */
struct jp_line jp_line_at(struct jp_span table, uint64_t offset);

struct jp_guest_row {
    uint64_t offset;
    uint64_t guest_pc;
    uint32_t guest_size; /* of the instruction, and of its part of the block's guest bytes */
};

/* As for lines, except that the first `previous` or `row` holds the block's guest address. */
static inline void jp_guest_row_put(struct jp_buffer *table, struct jp_guest_row *previous,
                                    struct jp_guest_row row)
{
    char *start = jp_buffer_room(table, 3 * JP_VARINT_MAX);
    if (!start)
        return;
    char *at = jp_encode_varint(start, row.offset - previous->offset);
    at = jp_encode_varint(at, jp_zigzag(row.guest_pc - previous->guest_pc));
    table->size += (size_t)(jp_encode_varint(at, row.guest_size) - start);
    *previous = row;
}

bool jp_guest_row_next(struct jp_cursor *table, struct jp_guest_row *row);

#endif
