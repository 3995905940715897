#include "announce/outputs.h"

#include "announce/describe.h"
#include "announce/listener.h"
#include "announce/live.h"
#include "announce/readable.h"
#include "announce/recording.h"
#include "base/clock.h"

static struct jp_output standby;

/* In the order of their bits. */
static struct jp_output *const outputs[] = {
    &jp_perfmap_output,       &jp_jitdump_output, &jp_vtune_output,    &jp_gdb_output,
    &jp_own_recording.output, &standby,           &jp_handover.output, &jp_listener.output,
};

struct jp_output *jp_output_of(uint32_t one)
{
    return outputs[__builtin_ctz(one)];
}

static uint32_t lowest(uint32_t set)
{
    return set & (0 - set);
}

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

static void fail(uint32_t one, int status)
{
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
    jp_facts_clear();
    jp_describe_free();
}

void jp_outputs_stop(uint32_t set)
{
    turn_off(set);
    forget_if_idle();
}

void jp_outputs_accept(uint32_t set, const struct jp_event *event, uint64_t serial)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1) {
        struct jp_output *output = jp_output_of(rest);
        if (!(output->types & JP_TYPE(event->type)))
            continue;
        int status = output->accept(output, event, serial);
        if (JP_UNLIKELY(status))
            fail(lowest(rest), status);
    }
}

void jp_outputs_retire(uint32_t set, uint64_t start, uint64_t serial)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1)
        if (jp_output_of(rest)->retire)
            jp_output_of(rest)->retire(start, serial);
}

void jp_outputs_flush(uint32_t set)
{
    for (uint32_t rest = set & jp_state.on; rest; rest &= rest - 1) {
        int status = jp_output_of(rest)->flush ? jp_output_of(rest)->flush() : 0;
        if (JP_UNLIKELY(status))
            fail(lowest(rest), status);
    }
}

uint32_t jp_outputs_taking(enum jp_event_type type)
{
    uint32_t set = 0;
    for (size_t i = 0; i < JP_LENGTH(outputs); i++)
        set |= outputs[i]->types & JP_TYPE(type) ? 1U << i : 0;
    return set;
}

void jp_outputs_tell(struct jp_event *event)
{
    jp_stamp(event, jp_now());
    jp_outputs_accept(JP_ALL_OUTPUTS, event, 0);
}

bool jp_outputs_fetch_bytes(uint32_t set, struct jp_event *event, const void *view)
{
    event->code.bytes = (struct jp_span){0};
    if (!(set & jp_state.on & JP_WANT_BYTES))
        return true;
    if (!jp_readable(view, event->code.size, event->time))
        return false;
    event->code.bytes = (struct jp_span){view, event->code.size};
    return true;
}

static void replay(uint32_t set)
{
    struct jp_event event = {.type = JP_EVENT_CODE};
    jp_stamp(&event, jp_now());
    jp_facts_replay(set, event.time);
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
            fail(lowest(rest), status);
        else
            jp_state.on |= lowest(rest);
    }
    jp_state.dormant &= ~set;
    if (set & jp_state.on)
        replay(set);
    jp_restore_cancel(cancel);
    publish();
}

void jp_outputs_after_fork(void)
{
    int cancel = jp_forbid_cancel();
    for (size_t i = 0; i < JP_LENGTH(outputs); i++) {
        if (!outputs[i]->disown)
            continue;
        outputs[i]->disown(outputs[i]);
        jp_state.dormant |= jp_state.on & 1U << i;
        jp_state.on &= ~(1U << i);
    }
    jp_restore_cancel(cancel);
    turn_off(JP_LISTENER | (jp_state.record_wanted ? 0 : JITPROF_RECORD));
}

void jp_outputs_finish(void)
{
    turn_off(JP_ALL_OUTPUTS);
    for (size_t i = 0; i < JP_LENGTH(outputs); i++)
        if (outputs[i]->finish)
            outputs[i]->finish();
}
