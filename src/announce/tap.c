#include "announce/tap.h"

#include "announce/control.h"
#include "announce/listener.h"
#include "announce/outputs.h"
#include "announce/recording.h"

static int forward(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output, (void)serial;
    struct jp_event bare = *event;
    if (bare.type == JP_EVENT_CODE)
        bare.code.bytes = (struct jp_span){0};
    jp_emit(jp_listener.sink, &bare);
    return 0;
}

struct jp_listener jp_listener = {
    .output = {.types = JP_CODE_TYPES | JP_TYPE(JP_EVENT_FRAMES) | JP_TYPE(JP_EVENT_LANDMARK),
               .accept = forward},
};

static void enter(void)
{
    jp_state_init();
    jp_enter(NULL, 0);
}

static int recording_status(struct jp_error *error)
{
    const struct jp_error *failure = &jp_own_recording.failure;
    return failure->status ? jp_fail(error, failure->status, "%s", failure->message) : 0;
}

int jp_tap_open(const char *path, struct jp_sink *listener, struct jp_error *error)
{
    enter();
    if (jp_state.on & JP_LISTENER) {
        jp_leave();
        return jp_fail(error, JITPROF_ESTATE, "the sampler is running already");
    }
    /* First, so that the live code is not forgotten while the recording changes its file. */
    jp_listener.sink = listener;
    jp_outputs_start(JP_LISTENER);
    if (path)
        jp_outputs_stop(JITPROF_RECORD);
    jp_own_recording.chosen_path = path;
    jp_outputs_start(JITPROF_RECORD);
    jp_own_recording.chosen_path = NULL;
    int status = recording_status(error);
    if (status)
        jp_outputs_stop(JP_LISTENER);
    jp_leave();
    return status;
}

int jp_tap_append(const struct jp_event *event)
{
    jp_enter(NULL, 0);
    jp_outputs_accept(JITPROF_RECORD, event, 0);
    bool written = jp_state.on & JITPROF_RECORD;
    jp_leave();
    return written ? 0 : JITPROF_EIO;
}

int jp_tap_path(char *path, size_t size)
{
    enter();
    int status = jp_copy_output_path(JITPROF_RECORD, path, size);
    jp_leave();
    return status;
}

void jp_tap_log(const struct jp_error *error)
{
    enter();
    const struct jp_error *logged = &jp_own_recording.failure;
    if (!logged->status || strcmp(error->message, logged->message) != 0) {
        jp_state.error = *error;
        jp_report(error->status);
    }
    jp_leave();
}

int jp_tap_close(struct jp_error *error)
{
    enter();
    int status = recording_status(error);
    jp_outputs_stop(JP_LISTENER | (jp_state.record_wanted ? 0 : JITPROF_RECORD));
    jp_leave();
    return status;
}
