#include "events/tables.h"

void jp_line_put(struct jp_buffer *table, struct jp_line *previous, struct jp_line row)
{
    bool same_file = jp_span_equal(row.file, previous->file);
    jp_put_varint(table, row.offset - previous->offset);
    jp_put_varint(table, row.line);
    jp_put_varint(table, row.column);
    jp_put_varint(table, same_file ? 0 : row.file.size + 1);
    if (!same_file)
        jp_put_span(table, row.file);
    *previous = row;
}

bool jp_line_next(struct jp_cursor *table, struct jp_line *row)
{
    row->offset += jp_read_varint(table);
    row->line = (uint32_t)jp_read_varint(table);
    row->column = (uint32_t)jp_read_varint(table);
    uint64_t file_size = jp_read_varint(table);
    if (file_size)
        row->file = jp_read_span(table, file_size - 1);
    return !table->failed;
}

struct jp_line jp_line_at(struct jp_span table, uint64_t offset)
{
    struct jp_cursor cursor = jp_cursor_of(table);
    struct jp_line found = {0};
    for (struct jp_line row = {0}; jp_line_next(&cursor, &row) && row.offset <= offset;)
        found = row;
    return found;
}

bool jp_guest_row_next(struct jp_cursor *table, struct jp_guest_row *row)
{
    row->offset += jp_read_varint(table);
    row->guest_pc += jp_unzigzag(jp_read_varint(table));
    row->guest_size = (uint32_t)jp_read_varint(table);
    return !table->failed;
}
