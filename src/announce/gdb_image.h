/* Builds an ELF object that names blocks and describes their frames. Start from {0}. */
#ifndef JP_ANNOUNCE_GDB_IMAGE_H
#define JP_ANNOUNCE_GDB_IMAGE_H

#include "base/buffer.h"
#include "events/event.h"

struct jp_gdb_image {
    struct jp_buffer texts; /* the headers of the code sections */
    struct jp_buffer symbols, names, frames;
};

/* In ascending order of address. */
void jp_gdb_image_add(struct jp_gdb_image *image, const struct jp_code *code);

/* Appends the object to `out`, which starts 8-byte aligned, and begins the next. False when out of
 * memory. */
bool jp_gdb_image_finish(struct jp_gdb_image *image, struct jp_buffer *out);

void jp_gdb_image_free(struct jp_gdb_image *image);

#endif
