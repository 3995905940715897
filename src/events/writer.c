#include "events/writer.h"

#include "base/file.h"

#include <unistd.h>

#define FLUSH_SIZE (256 * JP_KIB)

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_writer *writer = JP_CONTAINER(sink, struct jp_writer, sink);
    if (writer->failure)
        return;
    size_t bound = jp_encoder_prepare(&writer->encoder, event);
    char *room = bound ? jp_buffer_room(&writer->pending, bound) : NULL;
    if (!room) {
        writer->failure = ENOMEM;
        return;
    }
    writer->pending.size += (size_t)(jp_encoder_write(&writer->encoder, event, room) - room);
    if (writer->pending.size >= FLUSH_SIZE)
        jp_writer_flush(writer, NULL);
}

void jp_writer_init(struct jp_writer *writer, int fd, const char *name, uint32_t flags)
{
    *writer = (struct jp_writer){.sink = {accept_event}, .fd = fd, .name = name};
    struct jp_recording_header header = jp_recording_header(flags);
    jp_put_bytes(&writer->pending, &header, sizeof header);
    writer->failure = writer->pending.failed ? ENOMEM : 0;
}

int jp_writer_flush(struct jp_writer *writer, struct jp_error *error)
{
    if (!writer->failure && !jp_write_all(writer->fd, jp_buffer_span(&writer->pending)))
        writer->failure = errno;
    jp_buffer_clear(&writer->pending);
    if (!writer->failure)
        return 0;
    errno = writer->failure;
    return jp_fail_errno(error, "cannot write %s", writer->name);
}

int jp_writer_seal(struct jp_writer *writer, struct jp_error *error)
{
    off_t end = lseek(writer->fd, 0, SEEK_CUR);
    if (end < 0 || pwrite(writer->fd, &(uint64_t){(uint64_t)end}, sizeof(uint64_t),
                          offsetof(struct jp_recording_header, end)) != sizeof(uint64_t))
        return jp_fail_errno(error, "cannot write %s", writer->name);
    return 0;
}

void jp_writer_free(struct jp_writer *writer)
{
    jp_buffer_free(&writer->pending);
    jp_encoder_free(&writer->encoder);
}
