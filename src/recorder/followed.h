/* One file in which a running process names its code, read as it grows. */
#ifndef JP_RECORDER_FOLLOWED_H
#define JP_RECORDER_FOLLOWED_H

#include "events/reader.h"
#include "import/jitdump.h"
#include "import/perfmap.h"

#include <sys/stat.h>

enum jp_followed_kind {
    JP_FOLLOWED_MAP,
    JP_FOLLOWED_DUMP,
    JP_FOLLOWED_RECORDING
};

/* The process that writes it. */
struct jp_author {
    uint32_t pid;
    uint32_t inner_pid; /* as the process sees it, which differs in a PID namespace */
    uint64_t born;      /* no later than it began; 0 if that is unknown */
};

struct jp_followed {
    enum jp_followed_kind kind;
    int fd;
    char *path;
    struct stat identity;
    struct jp_author author;
    bool is_stale; /* it held a dead process's names, and has not been started afresh */
    bool has_code;
    /* Optional: how every name starts if the runtime that we asked is the only writer. */
    const char *expected_prefix;
    bool has_unexpected_name;
    uint64_t read_until; /* all that was written before this time has been read */
    uint64_t seen_size;
    struct jp_arrival arrival; /* of the bytes up to that size */
    bool was_buffered;         /* the last bytes to arrive looked like a full buffer's */
    bool has_sent_little;      /* so it does not always wait for a full buffer */

    struct jp_buffer tail; /* the last bytes read; if they change, the file was truncated */
    uint64_t tail_end;
    struct jp_perfmap map;
    struct jp_jitdump dump;
    struct jp_reader *recording;   /* NULL until its header is there */
    uint64_t released;             /* the space before this offset has been given back */
    uint32_t inner_tid, outer_tid; /* the last pair, in a PID namespace */
    struct jp_sink relay, *next;
};

/* Whether a file was last written before a process began, and so by another with its pid. */
bool jp_predates(const struct stat *status, uint64_t born);

/* Takes over `fd`. */
struct jp_followed *jp_followed_new(enum jp_followed_kind kind, int fd, const char *path,
                                    struct jp_author author, struct jp_sink *next);

/* Emits what is new. Records with times of their own are read up to `until`. Nothing was written
 * between the last read and `quiet_until`, which is 0 if that is not known. */
void jp_followed_read(struct jp_followed *file, uint64_t until, uint64_t quiet_until);

/* Emits the rest. */
void jp_followed_finish(struct jp_followed *file);
void jp_followed_free(struct jp_followed *file);

#endif
