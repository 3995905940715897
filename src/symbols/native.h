/* Names for sampled addresses in an ELF32 or ELF64 binary: from .symtab, else a separate debug
 * file, else .dynsym. Nothing is fetched from the network. */
#ifndef JP_SYMBOLS_NATIVE_H
#define JP_SYMBOLS_NATIVE_H

#include "symbols/guest_symbols.h"

struct jp_native_query {
    const char *path;        /* as it was mapped */
    struct jp_span build_id; /* if not empty, a file with another is refused */
    int fd;                  /* the file that was mapped, borrowed; -1 to look at `path` */
    const char *unstripped; /* optional: a copy with symbols, or a debug file, with that build id */
    struct jp_guest_symbols *link_map; /* optional: names by address, where the binary has none */
    const uint64_t *offsets;           /* in the file, ascending */
    size_t count;
    bool details; /* also give each function's bytes and source lines */
};

/* Emits a SYMBOL for each function that holds one of the offsets. Fails if the binary is missing or
 * has changed; JITPROF_EFORMAT if it is no ELF file. */
int jp_native_symbols(const struct jp_native_query *query, struct jp_sink *sink,
                      struct jp_error *error);

#endif
