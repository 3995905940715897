#include "sample/backlog.h"

#include "sample/parcel.h"

static void accept_announcement(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_backlog *backlog = JP_CONTAINER(sink, struct jp_backlog, listener);
    struct jp_event slim;
    if (event->type == JP_EVENT_CODE) {
        const struct jp_code *code = &event->code;
        slim = (struct jp_event){JP_EVENT_CODE, event->pid, event->tid, event->time,
                                 .code = {code->start, code->size, .source = code->source,
                                          .owner = code->owner, .frames = code->frames}};
        if (backlog->keeps_names) {
            slim.code.name = code->name;
            slim.code.module = code->module;
            slim.code.tier = code->tier;
            slim.code.guest_pc = code->guest_pc;
        }
        event = &slim;
    }
    pthread_mutex_lock(&backlog->lock);
    jp_parcel_put(&backlog->incoming, event);
    pthread_mutex_unlock(&backlog->lock);
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_backlog *backlog = JP_CONTAINER(sink, struct jp_backlog, sink);
    if (event->type == JP_EVENT_SAMPLE || event->type == JP_EVENT_EXIT)
        jp_backlog_deliver(backlog, event->time);
    jp_emit(backlog->next, event);
}

void jp_backlog_init(struct jp_backlog *backlog, struct jp_sink *next)
{
    *backlog = (struct jp_backlog){
        {accept_announcement}, {accept_event}, next, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void jp_backlog_fetch(struct jp_backlog *backlog)
{
    jp_parcels_drop(&backlog->pending, backlog->delivered);
    backlog->delivered = 0;
    backlog->next_time = 0;
    pthread_mutex_lock(&backlog->lock);
    struct jp_buffer *incoming = &backlog->incoming;
    bool failed = incoming->failed;
    if (backlog->pending.size) {
        jp_put_span(&backlog->pending, jp_buffer_span(incoming));
        jp_parcels_drop(incoming, incoming->size);
    } else {
        struct jp_buffer empty = backlog->pending;
        backlog->pending = *incoming;
        *incoming = empty;
    }
    incoming->failed = false;
    pthread_mutex_unlock(&backlog->lock);
    if (failed || backlog->pending.failed)
        jp_emit_note(backlog->next, "The sampler ran out of memory, and missed how some generated "
                                    "code keeps its frames. Stacks through it may be wrong.");
    backlog->pending.failed = false;
}

void jp_backlog_deliver(struct jp_backlog *backlog, uint64_t until)
{
    while (backlog->next_time <= until) {
        struct jp_span rest = jp_span_after(jp_buffer_span(&backlog->pending), backlog->delivered);
        struct jp_parcel parcel;
        backlog->next_time = jp_parcel_open(rest, &parcel) ? parcel.event.time : UINT64_MAX;
        if (backlog->next_time > until || rest.size == 0)
            return;
        backlog->delivered += jp_parcel_size(rest);
        jp_emit(backlog->next, &parcel.event);
    }
}

void jp_backlog_free(struct jp_backlog *backlog)
{
    jp_buffer_free(&backlog->incoming);
    jp_buffer_free(&backlog->pending);
}
