#include "announce/outputs.h"

#include "announce/arenas.h"
#include "announce/describe.h"
#include "announce/landmarks.h"
#include "announce/listener.h"
#include "announce/live.h"
#include "announce/recording.h"
#include "base/clock.h"

static struct jp_output standby;

/* In the order of their bits. */
struct jp_output *const jp_outputs[JP_OUTPUT_COUNT] = {
    &jp_perfmap_output,  &jp_jitdump_output,       &jp_vtune_output,
    &jp_gdb_output,      &jp_own_recording.output, &standby,
    &jp_handover.output, &jp_listener.output,      &jp_watch_output,
};

static void publish(void)
{
    uint32_t active = jp_state.on || jp_state.dormant;
    for (struct jitprof *handle = jp_state.handles; handle; handle = handle->next)
        __atomic_store_n(&handle->active, active, __ATOMIC_RELAXED);
}

/* Leaves the live blocks alone, since a caller may be walking them. */
static void turn_off(uint32_t set)
{
    int cancel = jp_forbid_cancel();
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1)
        if (jp_output_of(rest)->stop)
            jp_output_of(rest)->stop(jp_output_of(rest));
    jp_restore_cancel(cancel);
    jp_state.on &= ~set;
    jp_state.dormant &= ~set;
    publish();
}

void jp_outputs_fail(uint32_t set, int status)
{
    uint32_t one = set & (0 - set);
    if (one == JITPROF_RECORD)
        jp_own_recording.failure = jp_state.error;
    jp_report(status);
    turn_off(one);
}

/* While nothing listens, removals go unseen: what is remembered would become untrue. */
static void forget_if_idle(void)
{
    if (jp_state.on || jp_state.dormant)
        return;
    jp_live_clear();
    jp_arenas_clear();
    jp_landmarks_clear();
    for (struct jitprof *handle = jp_state.handles; handle; handle = handle->next)
        jp_guest_facts_free(&handle->guest_facts);
    jp_describe_free();
}

void jp_outputs_stop(uint32_t set)
{
    turn_off(set);
    forget_if_idle();
}

uint32_t jp_outputs_taking(enum jp_event_type type)
{
    uint32_t set = 0;
    for (size_t i = 0; i < JP_OUTPUT_COUNT; i++)
        set |= jp_outputs[i]->types & JP_TYPE(type) ? 1U << i : 0;
    return set;
}

void jp_outputs_tell(struct jp_event *event)
{
    jp_stamp(event, jp_now());
    jp_outputs_accept(JP_ALL_OUTPUTS, event, 0);
}

void jp_outputs_replay(uint32_t set)
{
    struct jp_event event = {.type = JP_EVENT_CODE};
    jp_stamp(&event, jp_now());
    jp_arenas_replay(set, event);
    for (struct jitprof *handle = jp_state.handles; handle; handle = handle->next)
        jp_guest_facts_replay(&handle->guest_facts, set, event);
    jp_landmarks_replay(set, event);
    for (const struct jp_range *block = jp_ranges_next(&jp_state.live, 0); block;
         block = jp_ranges_next(&jp_state.live, block->end)) {
        uint64_t serial = jp_live_read(block, &event.code);
        event.code.flags |= JP_CODE_REPLAYED;
        jp_outputs_fetch_bytes(set, &event, (const void *)block->start);
        jp_outputs_accept(set, &event, serial);
    }
    jp_outputs_flush(set);
}

void jp_outputs_start(uint32_t set)
{
    forget_if_idle();
    int cancel = jp_forbid_cancel();
    set &= ~jp_state.on;
    for (uint32_t rest = set; rest; rest &= rest - 1) {
        struct jp_output *output = jp_output_of(rest);
        int status = output->start ? output->start(output) : 0;
        if (status)
            jp_outputs_fail(rest, status);
        else
            jp_state.on |= rest & (0 - rest);
    }
    jp_state.dormant &= ~set;
    if (set & jp_state.on)
        jp_outputs_replay(set);
    jp_restore_cancel(cancel);
    publish();
}

void jp_outputs_after_fork(void)
{
    int cancel = jp_forbid_cancel();
    for (size_t i = 0; i < JP_OUTPUT_COUNT; i++) {
        if (!jp_outputs[i]->disown)
            continue;
        jp_outputs[i]->disown(jp_outputs[i]);
        jp_state.dormant |= jp_state.on & 1U << i;
        jp_state.on &= ~(1U << i);
    }
    jp_restore_cancel(cancel);
    turn_off(JP_LISTENER | JP_WATCHERS | (jp_state.record_wanted ? 0 : JITPROF_RECORD));
}

void jp_outputs_finish(void)
{
    turn_off(JP_ALL_OUTPUTS);
    for (size_t i = 0; i < JP_OUTPUT_COUNT; i++)
        if (jp_outputs[i]->finish)
            jp_outputs[i]->finish();
}
