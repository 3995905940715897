#include "profile/standalone.h"

#include "events/writer.h"

int jp_write_standalone(struct jp_profile *profile, struct jp_input *input,
                        const struct jp_load_options *options, struct jp_replacement *output,
                        struct jp_error *error)
{
    struct jp_writer writer;
    jp_writer_init(&writer, output->fd, output->name, JP_RECORDING_NAMED);
    struct jp_load_options copying = *options;
    copying.standalone = &writer.sink;
    int status = jp_profile_add(profile, input, &copying, error);
    if (status == 0)
        status = jp_writer_flush(&writer, error);
    if (status == 0 && output->temporary)
        status = jp_writer_seal(&writer, error);
    jp_writer_free(&writer);
    return status ? status : jp_replacement_commit(output, error);
}
