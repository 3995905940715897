/* A file of events in any format that we read, recognised by its content. It can be read more than
 * once, and gives the same events in the same order each time. */
#ifndef JP_IMPORT_INPUT_H
#define JP_IMPORT_INPUT_H

#include "base/error.h"
#include "events/event.h"

struct jp_input {
    const char *path; /* borrowed */
    int fd;
    bool is_named; /* it holds its native names, so no binary is needed */
    const struct jp_input_format *format;
    void *state; /* the format's own */
};

struct jp_input_format {
    const char *name;
    bool (*recognises)(struct jp_span head); /* given up to 4 KB */
    int (*open)(struct jp_input *input,
                struct jp_error *error); /* leaves nothing to close if it fails */
    /* Must emit the `wanted` types, and may emit others. Damage past which nothing can be read is
     * no failure but a NOTE, after all that could be saved. */
    int (*read)(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                struct jp_error *error);
    void (*close)(struct jp_input *input);
};

extern const struct jp_input_format jp_recording_format;

/* On failure there is nothing to close. */
int jp_input_open(struct jp_input *input, const char *path, struct jp_error *error);

/* The same for an open file, which it takes over. */
int jp_input_adopt(struct jp_input *input, int fd, const char *path, struct jp_error *error);

static inline int jp_input_read(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                                struct jp_error *error)
{
    return input->format->read(input, wanted, sink, error);
}

void jp_input_close(struct jp_input *input);

#endif
