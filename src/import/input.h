/* A file of events in any format that we read, recognised by its content. It can be read more than
 * once, and gives the same events in the same order each time. */
#ifndef JP_IMPORT_INPUT_H
#define JP_IMPORT_INPUT_H

#include "base/error.h"
#include "events/event.h"

#define JP_INPUT_HEAD_SIZE 4096
/* The only format that is held in memory whole. */
#define JP_REPROF_SIZE_LIMIT (2048 * JP_MIB)

struct jp_input {
    const char *path; /* borrowed */
    int fd;
    bool is_piped;   /* it came through a pipe or a descriptor, so the path leads to no folder */
    bool is_named;   /* it holds its native names, so no binary is needed */
    bool is_damaged; /* a read has found that it is cut short or corrupt */
    /* Optional, and complete after the first read: the binaries that are known to be the recorded
     * ones. No other file may be taken for one without a build id. */
    const struct jp_binaries *binaries;
    const struct jp_input_format *format;
    void *state; /* the format's own */
};

struct jp_input_format {
    const char *name;
    bool (*recognises)(struct jp_span head); /* given up to JP_INPUT_HEAD_SIZE bytes */
    int (*open)(struct jp_input *input,
                struct jp_error *error); /* leaves nothing to close if it fails */
    /* Must emit the `wanted` types, and may emit others. Damage past which nothing can be read is
     * no failure but a NOTE, after all that could be saved. */
    int (*read)(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                struct jp_error *error);
    void (*close)(struct jp_input *input);
};

extern const struct jp_input_format jp_recording_format, jp_perf_data_format, jp_reprof_format;

/* The format of a file that starts with `head`, or NULL. */
const struct jp_input_format *jp_input_format_of(struct jp_span head);

/* If it is compressed or in UTF-16: words that follow its name, and say what to do. Else NULL. */
const char *jp_packaging_of(struct jp_span head);

/* The path may be a pipe, or "-" for standard input. On failure there is nothing to close. */
int jp_input_open(struct jp_input *input, const char *path, struct jp_error *error);

/* The two halves of that. After the first, `fd` is a regular file, and the only thing to close. */
int jp_input_reach(struct jp_input *input, const char *path, struct jp_error *error);
int jp_input_recognise(struct jp_input *input, struct jp_error *error);

/* As jp_input_open for an open file, which it takes over. */
int jp_input_adopt(struct jp_input *input, int fd, const char *path, struct jp_error *error);

static inline int jp_input_read(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                                struct jp_error *error)
{
    return input->format->read(input, wanted, sink, error);
}

void jp_input_close(struct jp_input *input);

#endif
