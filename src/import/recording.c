/* Our own recordings, as an input. */
#include "import/input.h"

#include "base/file.h"
#include "base/must.h"
#include "events/reader.h"

#include <inttypes.h>

struct recording {
    struct jp_reader reader;
    uint64_t
        end; /* of the first read, so that a file which is still growing reads the same again */
};

static int open_recording(struct jp_input *input, struct jp_error *error)
{
    struct recording *recording = jp_alloc(1, sizeof *recording);
    int status = jp_reader_init(&recording->reader, input->fd, input->path, error);
    if (status) {
        free(recording);
        return status;
    }
    recording->end = UINT64_MAX;
    input->state = recording;
    input->is_named = recording->reader.flags & JP_RECORDING_NAMED;
    return 0;
}

static int check_size(const struct jp_input *input, const struct recording *recording,
                      struct jp_error *error)
{
    uint64_t stated = recording->reader.stated_end;
    if (recording->end < stated)
        return jp_fail(error, JITPROF_EFORMAT,
                       "%s should have %" PRIu64 " bytes, but is cut short at byte %" PRIu64,
                       input->path, stated, recording->end);
    if (jp_read_at(input->fd, &(char){0}, 1, stated) > 0)
        return jp_fail(error, JITPROF_EFORMAT,
                       "%s is damaged at byte %" PRIu64 ", where it should end", input->path,
                       stated);
    return 0;
}

static int read_recording(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                          struct jp_error *error)
{
    struct recording *recording = input->state;
    struct jp_reader *reader = &recording->reader;
    jp_reader_rewind(reader, recording->end);
    reader->wanted = wanted;
    struct jp_error failure;
    int status = jp_reader_read(reader, UINT64_MAX, sink, &failure);
    recording->end = reader->stream.offset;
    if (status == 0 && input->is_named && reader->stated_end)
        status = check_size(input, recording, &failure);
    input->is_damaged |= status == JITPROF_EFORMAT;
    if (status == JITPROF_EFORMAT)
        jp_emit_note(sink, "%s; only what precedes that is shown.", failure.message);
    else if (status)
        return jp_fail(error, status, "%s", failure.message);
    return 0;
}

static void close_recording(struct jp_input *input)
{
    struct recording *recording = input->state;
    jp_reader_free(&recording->reader);
    free(recording);
}

const struct jp_input_format jp_recording_format = {
    "jitprof recording", jp_is_recording, open_recording, read_recording, close_recording};
