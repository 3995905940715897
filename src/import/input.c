#include "import/input.h"

#include "base/file.h"

#include <fcntl.h>

static const struct jp_input_format *const formats[] = {&jp_recording_format};

static int recognise(struct jp_input *input, struct jp_error *error)
{
    char head[4096];
    ssize_t size = jp_read_at(input->fd, head, sizeof head, 0);
    if (size < 0)
        return jp_fail_errno(error, "cannot read %s", input->path);
    for (size_t i = 0; i < JP_LENGTH(formats); i++) {
        if (formats[i]->recognises((struct jp_span){head, (size_t)size})) {
            input->format = formats[i];
            return input->format->open(input, error);
        }
    }
    return jp_fail(error, JITPROF_EFORMAT, "%s is %snot a jitprof recording", input->path,
                   size ? "" : "empty, and so ");
}

int jp_input_adopt(struct jp_input *input, int fd, const char *path, struct jp_error *error)
{
    *input = (struct jp_input){.path = path, .fd = fd};
    int status = recognise(input, error);
    if (status)
        jp_close(&input->fd);
    return status;
}

int jp_input_open(struct jp_input *input, const char *path, struct jp_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? jp_fail_errno(error, "cannot open %s", path)
                  : jp_input_adopt(input, fd, path, error);
}

void jp_input_close(struct jp_input *input)
{
    input->format->close(input);
    jp_close(&input->fd);
}
