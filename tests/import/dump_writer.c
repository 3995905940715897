#include "import/dump_writer.h"

#include "base/must.h"

void patch_number(struct image *image, size_t offset, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        image->bytes.data[offset + (image->big_endian ? width - 1 - i : i)] =
            (char)(value >> 8 * i);
}

void put_zeros(struct image *image, size_t count)
{
    char *room = jp_buffer_room(&image->bytes, count);
    jp_must(room);
    memset(room, 0, count);
    image->bytes.size += count;
}

void put_number(struct image *image, uint64_t value, size_t width)
{
    put_zeros(image, width);
    patch_number(image, image->bytes.size - width, value, width);
}

void put_string(struct image *image, const char *text)
{
    jp_put_bytes(&image->bytes, text, strlen(text) + 1);
}

void dump_header(struct dump *dump)
{
    const uint32_t words[] = {0x4A695444, 1, 40, 62, 0, DUMP_PID};
    for (size_t i = 0; i < JP_LENGTH(words); i++)
        put_number(&dump->image, words[i], 4);
    put_zeros(&dump->image, 16);
    dump->time = dump->time ? dump->time : 1000;
}

static size_t begin_record(struct dump *dump, uint32_t type)
{
    size_t offset = dump->image.bytes.size;
    put_number(&dump->image, type, 4);
    put_zeros(&dump->image, 4);
    put_number(&dump->image, dump->time, 8);
    return offset;
}

void dump_pad(struct dump *dump, size_t record, size_t count)
{
    put_zeros(&dump->image, count);
    patch_number(&dump->image, record + RECORD_SIZE, dump->image.bytes.size - record, 4);
}

static size_t put_timed(struct dump *dump, uint32_t type, const uint64_t *words, size_t count)
{
    size_t record = begin_record(dump, type);
    put_number(&dump->image, DUMP_PID, 4);
    put_number(&dump->image, DUMP_PID, 4);
    for (size_t i = 0; i < count; i++)
        put_number(&dump->image, words[i], 8);
    dump->time += 1000;
    return record;
}

size_t dump_load(struct dump *dump, uint64_t address, size_t size, const char *name)
{
    size_t record = put_timed(dump, 0, (uint64_t[]){address, address, size, dump->index++}, 4);
    put_string(&dump->image, name);
    for (size_t i = 0; i < size; i++)
        put_number(&dump->image, i + 1, 1);
    dump_pad(dump, record, 0);
    return record;
}

size_t dump_move(struct dump *dump, uint64_t from, uint64_t to, uint64_t size, uint64_t index)
{
    size_t record = put_timed(dump, 1, (uint64_t[]){to, from, to, size, index}, 5);
    dump_pad(dump, record, 0);
    return record;
}

size_t dump_lines(struct dump *dump, uint64_t address, const struct dump_line *lines)
{
    size_t record = begin_record(dump, 2), count = 0;
    put_number(&dump->image, address, 8);
    put_zeros(&dump->image, 8);
    for (; lines[count].file; count++) {
        put_number(&dump->image, lines[count].address, 8);
        put_number(&dump->image, lines[count].line, 4);
        put_zeros(&dump->image, 4);
        put_string(&dump->image, lines[count].file);
    }
    patch_number(&dump->image, record + LINES_COUNT, count, 8);
    dump_pad(dump, record, 0);
    return record;
}

size_t dump_unwind(struct dump *dump, const char *eh_frame, size_t header_size, uint64_t mapped)
{
    size_t record = begin_record(dump, 4);
    put_number(&dump->image, strlen(eh_frame) + header_size, 8);
    put_number(&dump->image, header_size, 8);
    put_number(&dump->image, mapped, 8);
    jp_put_text(&dump->image.bytes, eh_frame);
    jp_put_bytes(&dump->image.bytes, "\x01\x1b\x03\x3b", JP_MIN(header_size, 4));
    dump_pad(dump, record, header_size - JP_MIN(header_size, 4));
    return record;
}

size_t dump_other(struct dump *dump, uint32_t type, size_t body_size)
{
    size_t record = begin_record(dump, type);
    dump_pad(dump, record, body_size);
    return record;
}
