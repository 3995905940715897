/* Builds jitdumps, sound or not, from the format's description and apart from the project's own
 * writer. Start from {0}, or with `big_endian`. */
#ifndef JP_TESTS_DUMP_WRITER_H
#define JP_TESTS_DUMP_WRITER_H

#include "base/buffer.h"

/* Above the kernel's limit, so that no file in /tmp has it. */
#define DUMP_PID 7000007

/* Bytes in either order. */
struct image {
    struct jp_buffer bytes;
    bool big_endian;
};

void put_number(struct image *image, uint64_t value, size_t width);
void put_zeros(struct image *image, size_t count);
void put_string(struct image *image, const char *text); /* with its NUL */
void patch_number(struct image *image, size_t offset, uint64_t value, size_t width);

struct dump {
    struct image image;
    uint64_t time;  /* of the next record; each LOAD and MOVE adds 1000 */
    uint64_t index; /* of the next LOAD */
};

/* Where fields lie, for patch_number. */
enum {
    HEADER_VERSION = 4,
    HEADER_SIZE = 8,
    HEADER_PADDING = 16,
    HEADER_FLAGS = 32,
    RECORD_SIZE = 4,
    LOAD_PID = 16,
    LOAD_TID = 20,
    LOAD_VMA = 24,
    LOAD_CODE_SIZE = 40,
    LINES_COUNT = 24,
};

struct dump_line {
    uint64_t address;
    uint32_t line;
    const char *file; /* NULL ends a list */
};

void dump_header(struct dump *dump);

/* Each returns the offset of its record. The code of a LOAD is the bytes 1, 2, 3 and so on. */
size_t dump_load(struct dump *dump, uint64_t address, size_t size, const char *name);
size_t dump_move(struct dump *dump, uint64_t from, uint64_t to, uint64_t size, uint64_t index);
size_t dump_lines(struct dump *dump, uint64_t address, const struct dump_line *lines);
size_t dump_unwind(struct dump *dump, const char *eh_frame, size_t header_size, uint64_t mapped);
size_t dump_other(struct dump *dump, uint32_t type, size_t body_size);

/* Appends zeros to the last record, which is at `record`. */
void dump_pad(struct dump *dump, size_t record, size_t count);

#endif
