/* Our own recording, written through a shared mapping: an event costs no system call, and is in the
 * file even if the process is killed the next moment. */
#ifndef JP_ANNOUNCE_RECORDING_H
#define JP_ANNOUNCE_RECORDING_H

#include "announce/descriptor.h"
#include "announce/output.h"
#include "events/encoder.h"

struct jp_recording {
    struct jp_output output;
    const char *chosen_path; /* for the next start; NULL gives a new file of the default name */
    struct jp_error failure; /* why it last turned itself off */
    char path[PATH_MAX];
    struct jp_guarded_fd file;
    struct jp_encoder encoder;
    struct jp_recording_header *header; /* mapped by itself */
    uint64_t end;                       /* of the records */
    uint64_t file_size;
    char *window; /* the mapping of the file from window_start on */
    uint64_t window_start, window_end;
};

extern struct jp_recording jp_own_recording, jp_handover;

#endif
