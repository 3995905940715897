#include "announce/control.h"

#include "announce/arenas.h"
#include "announce/landmarks.h"
#include "announce/live.h"
#include "announce/outputs.h"
#include "announce/settings.h"
#include "announce/text.h"
#include "base/clock.h"
#include "base/sized.h"

/* The sampler starts and stops without the main lock, so this one orders whole changes of outputs.
 * It is taken first. */
static struct {
    struct jp_lock lock;
    int cancel, saved_errno;
    const struct jp_sampling *sampling;
    bool sampling_runs;
} control;

/* So that a host allocates nothing for us while nothing listens. */
static struct jitprof spare_handles[16];

static void begin_change(void)
{
    int saved_errno = errno;
    jp_state_init();
    jp_lock(&control.lock);
    control.saved_errno = saved_errno;
    control.cancel = jp_forbid_cancel();
}

static int end_change(int status)
{
    int cancel = control.cancel;
    errno = control.saved_errno;
    jp_unlock(&control.lock);
    jp_restore_cancel(cancel);
    return status;
}

static uint32_t current_outputs(void)
{
    jp_enter(NULL, 0);
    uint32_t set = jp_state.on | jp_state.dormant;
    jp_leave();
    return set;
}

static int start_sampling(void)
{
    jp_enter(NULL, 0);
    bool due =
        jp_state.record_wanted && (jp_state.on & (JITPROF_RECORD | JP_LISTENER)) == JITPROF_RECORD;
    jp_leave();
    if (!due || !control.sampling || control.sampling_runs)
        return 0;
    struct jp_error error;
    int status = control.sampling->start(&error);
    control.sampling_runs = status == 0;
    if (status)
        jp_tap_log(&error);
    return status;
}

static void stop_sampling(void)
{
    if (control.sampling_runs)
        control.sampling->stop();
    control.sampling_runs = false;
}

static int turn_on(struct jitprof *handle, uint32_t set)
{
    uint32_t current = current_outputs();
    if ((set | current) & JP_HANDOVER)
        set &= ~(uint32_t)JITPROF_RECORD;
    /* It may have outlived a recording that failed. */
    if (set & ~current & JITPROF_RECORD)
        stop_sampling();
    jp_enter(handle, 0);
    jp_state.record_wanted |= (set & JITPROF_RECORD) != 0;
    jp_outputs_start(set);
    int status = jp_leave();
    int sampling_status = set & JITPROF_RECORD ? start_sampling() : 0;
    return status ? status : sampling_status;
}

/* Under the main lock, after stop_sampling if the set holds the recording. */
static void turn_off(uint32_t set)
{
    if (set & JITPROF_RECORD)
        jp_state.record_wanted = false;
    jp_outputs_stop(jp_state.on & JP_LISTENER ? set & ~(uint32_t)JITPROF_RECORD : set);
}

static struct jitprof *new_handle(const struct jitprof_options *options, enum jp_code_source source)
{
    static uint32_t opened;
    struct jitprof *handle = NULL;
    for (size_t i = 0; i < JP_LENGTH(spare_handles) && !handle; i++)
        handle = spare_handles[i].owner ? NULL : &spare_handles[i];
    if (!handle && !(handle = malloc(sizeof *handle)))
        return NULL;
    /* Below 2^28, which keeps its varint short. */
    uint32_t owner = 1 + (uint32_t)((jp_state.salt + opened++) % ((1U << 28) - 1));
    *handle = (struct jitprof){.owner = owner,
                               .source = source,
                               .next = jp_state.handles,
                               .log = options->log,
                               .log_context = options->log_context};
    const char *module = options->module ? options->module : options->prefix;
    handle->prefix = jp_clean_copy(options->prefix, handle->labels[0], JITPROF_LABEL_LIMIT);
    handle->module = jp_clean_copy(module, handle->labels[1], JITPROF_LABEL_LIMIT);
    handle->guest_arch = jp_clean_copy(options->guest_arch, handle->labels[2], JITPROF_LABEL_LIMIT);
    return jp_state.handles = handle;
}

static void free_handle(struct jitprof *handle)
{
    struct jitprof **link = &jp_state.handles;
    while (*link != handle)
        link = &(*link)->next;
    *link = handle->next;
    jp_state.caller = NULL;
    handle->owner = handle->active = 0;
    if ((uintptr_t)handle - (uintptr_t)spare_handles >= sizeof spare_handles)
        free(handle);
}

int jp_open(struct jitprof **handle, const struct jitprof_options *options,
            enum jp_code_source source, const struct jp_sampling *sampling)
{
    if (!handle)
        return JITPROF_EINVAL;
    *handle = NULL;
    struct jitprof_options known;
    struct jp_error error;
    int status = jp_sized_read(&known, sizeof known, options);
    if (status || (status = jp_check_options(&known, &error))) {
        if (known.log)
            known.log(known.log_context, status, error.message);
        return status;
    }
    begin_change();
    control.sampling = sampling;
    jp_enter(NULL, 0);
    *handle = jp_state.caller = new_handle(&known, source);
    uint32_t set = *handle ? jp_apply_settings(&known) : 0;
    status = jp_leave();
    int outputs_status = *handle ? turn_on(*handle, set) : JITPROF_ENOMEM;
    return end_change(status ? status : outputs_status);
}

void jitprof_close(struct jitprof *jp)
{
    if (!jp)
        return;
    begin_change();
    /* The list changes only under both locks. */
    bool last = jp_state.handles == jp && !jp->next;
    if (last)
        stop_sampling();
    jp_enter(jp, 0);
    jp_live_withdraw(0, UINT64_MAX, jp->owner);
    jp_arenas_withdraw(jp->owner);
    jp_landmarks_withdraw(jp->owner);
    jp_guest_facts_free(&jp->guest_facts);
    free_handle(jp);
    if (last) {
        turn_off(JP_PUBLIC_OUTPUTS | JP_HANDOVER);
        *jp_state.directory = *jp_state.perfmap_directory = '\0';
    }
    end_change(jp_leave());
}

static int check_outputs(struct jitprof *jp, uint32_t outputs)
{
    jp_enter(jp, 0);
    if (outputs & ~(uint32_t)JP_PUBLIC_OUTPUTS)
        jp_refuse("%#x holds an unknown output", outputs);
    return jp_leave();
}

int jitprof_enable(struct jitprof *jp, uint32_t outputs)
{
    int status = jp ? check_outputs(jp, outputs) : 0;
    if (!jp || status)
        return status;
    begin_change();
    return end_change(turn_on(jp, outputs));
}

int jitprof_disable(struct jitprof *jp, uint32_t outputs)
{
    int status = jp ? check_outputs(jp, outputs) : 0;
    if (!jp || status)
        return status;
    begin_change();
    if (outputs & JITPROF_RECORD)
        stop_sampling();
    jp_enter(jp, 0);
    turn_off(outputs);
    return end_change(jp_leave());
}

uint32_t jitprof_outputs(struct jitprof *jp)
{
    uint32_t set = jp ? current_outputs() : 0;
    return (set & JP_PUBLIC_OUTPUTS) | (set & JP_HANDOVER ? JITPROF_RECORD : 0);
}

int jp_copy_output_path(uint32_t output, char *path, size_t size)
{
    if (!path || output > JP_PUBLIC_OUTPUTS || __builtin_popcount(output) != 1)
        return JITPROF_EINVAL;
    const char *name = jp_state.on & output ? jp_output_of(output)->path : NULL;
    if (!name)
        return JITPROF_ENOENT;
    if (strlen(name) >= size)
        return JITPROF_ELIMIT;
    memcpy(path, name, strlen(name) + 1);
    return 0;
}

int jitprof_output_path(struct jitprof *jp, uint32_t output, char *path, size_t size)
{
    if (!jp)
        return JITPROF_ENOENT;
    jp_enter(jp, 0);
    int status = jp_copy_output_path(output, path, size);
    jp_leave();
    return status;
}

void jp_control_after_fork(void)
{
    control.lock = (struct jp_lock){0};
    control.sampling_runs = false;
}

void jp_control_resume_sampling(void)
{
    begin_change();
    end_change(start_sampling());
}

/* At exit, and when the library is unloaded. Other threads may go on calling, and a crash
 * handler may call exit() on a thread that holds a lock. */
__attribute__((destructor)) static void finish(void)
{
    if (!jp_lock_wait(&control.lock, JP_SECOND))
        return;
    if (jp_lock_wait(&jp_state.lock, JP_SECOND)) {
        jp_unlock(&jp_state.lock);
        stop_sampling();
        jp_enter(NULL, 0);
        jp_outputs_finish();
        jp_leave();
    }
    jp_unlock(&control.lock);
}
