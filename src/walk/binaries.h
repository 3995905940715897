/* A filter that opens the ELF file behind each MAP at once, while it is surely the file that was
 * mapped and while its mount namespace exists. The MAP goes on with its `binary` and build id. */
#ifndef JP_WALK_BINARIES_H
#define JP_WALK_BINARIES_H

#include "base/array.h"
#include "base/guarded_fd.h"
#include "base/table.h"
#include "events/event.h"

#define JP_BUILD_ID_LIMIT 64

/* Lives until jp_binaries_free. The vDSO is a file in memory. */
struct jp_binary {
    int fd;
    struct jp_guarded_fd guarded; /* the same, for closing it within a host */
    char *path;
    struct jp_span build_id; /* empty if it has none */
    char build_id_bytes[JP_BUILD_ID_LIMIT];
};

struct jp_binaries {
    struct jp_sink sink;
    struct jp_sink *next;
    JP_ARRAY(struct jp_binary *) all;
    struct jp_table by_identity;
};

void jp_binaries_init(struct jp_binaries *binaries, struct jp_sink *next);
void jp_binaries_free(struct jp_binaries *binaries);

/* False unless `fd` is an ELF file of the host's byte order. Otherwise `*build_id` is its GNU
 * build id, in `room`; without one, "code" and a hash of its code; empty if it has no code. */
bool jp_read_build_id(int fd, char room[JP_BUILD_ID_LIMIT], struct jp_span *build_id);

/* A descriptor for a copy of this process's vDSO, which is that of every 64-bit process; or -1. */
int jp_open_vdso(void);

#endif
