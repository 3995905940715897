#include "histogram/collection.h"

#include "base/clock.h"
#include "histogram/counter.h"
#include "sample/perf_open.h"

#include <unistd.h>

#define STOPPED_INTERVAL (100 * JP_MILLISECOND)

_Static_assert(JITPROF_HISTOGRAM_EVENT_LIMIT <= JP_COUNTER_LIMIT, "an engine must hold a set");

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_collection *collection = JP_CONTAINER(sink, struct jp_collection, sink);
    uint32_t counter;
    if (event->type == JP_EVENT_SAMPLE) {
        counter = event->sample.counter;
    } else if (event->type == JP_EVENT_LOST) {
        counter = event->lost.counter;
    } else if (event->type == JP_EVENT_TOTAL) {
        counter = event->total.counter;
    } else {
        if (JP_TYPE(event->type) & JP_CODE_TYPES)
            jp_live_blocks_apply(&collection->live_blocks, event);
        else if (event->type == JP_EVENT_NOTE)
            jp_error_set(&collection->trouble, JITPROF_EIO, "%.*s", JP_SPAN_ARGS(event->note));
        return;
    }
    struct jp_tally *tally = collection->tallies[collection->slots[counter]];
    if (tally)
        jp_tally_accept(tally, event, &collection->live_blocks);
}

static void drain(struct jp_collection *collection)
{
    uint64_t now = jp_now();
    jp_backlog_fetch(&collection->backlog);
    if (collection->is_running)
        collection->engine->ops->drain(collection->engine, now, &collection->backlog.sink);
    jp_backlog_deliver(&collection->backlog, now);
}

static uint64_t collect(struct jp_collector *collector)
{
    struct jp_collection *collection = JP_CONTAINER(collector, struct jp_collection, collector);
    drain(collection);
    return collection->is_running ? collection->engine->interval : STOPPED_INTERVAL;
}

static int need_collector(struct jp_collection *collection, struct jp_error *error)
{
    if (collection->collector.tid)
        return 0;
    collection->sink.accept = accept_event;
    jp_backlog_init(&collection->backlog, &collection->sink);
    collection->backlog.keeps_names = true;
    collection->collector = (struct jp_collector){.collect = collect, .lock = collection->lock};
    return jp_collector_start(&collection->collector, error);
}

static int need_blocks_for(struct jp_collection *collection, const struct jp_tally *tally,
                           struct jp_error *error)
{
    if (!tally->blocks.scale || collection->watcher.sink)
        return 0;
    int status = need_collector(collection, error);
    if (status == 0) {
        collection->watcher.sink = &collection->backlog.listener;
        jp_watch_add(&collection->watcher);
    }
    return status;
}

static void close_engine(struct jp_collection *collection)
{
    if (collection->engine)
        collection->engine->ops->close(collection->engine);
    collection->engine = NULL;
    collection->is_outdated = false;
}

static bool can_use_signals(const struct jp_counter_choice *choice)
{
    return jp_counts_time(choice) && !choice->poll_interval && jp_perf_is_refused();
}

int jp_collection_put(struct jp_collection *collection, uint32_t slot, struct jp_tally *tally,
                      struct jp_error *error)
{
    int status = can_use_signals(&tally->choice) ? 0 : jp_counter_probe(&tally->choice, error);
    if (status == 0)
        status = need_blocks_for(collection, tally, error);
    if (status)
        return status;
    close_engine(collection);
    jp_tally_free(collection->tallies[slot]);
    collection->tallies[slot] = tally;
    return 0;
}

void jp_collection_remove(struct jp_collection *collection, uint32_t slot)
{
    if (collection->is_running && !collection->by_signals)
        for (uint32_t i = 0; i < JP_COUNTER_LIMIT; i++)
            if (collection->slots[i] == slot)
                jp_ring_engine_disable(collection->engine, i);
    jp_collection_update(collection);
    jp_tally_free(collection->tallies[slot]);
    collection->tallies[slot] = NULL;
    collection->is_outdated = true;
    if (!collection->is_running)
        close_engine(collection);
}

static int open_signal_engine(struct jp_collection *collection, struct jp_engine_options options,
                              struct jp_error *error)
{
    options.chosen_only = collection->only_thread;
    int status = jp_signal_engine_open(&collection->engine, &options, error);
    if (status == 0 && options.chosen_only)
        status = collection->engine->ops->choose(collection->engine, collection->only_thread, true,
                                                 error);
    if (status)
        close_engine(collection);
    else
        collection->tallies[collection->slots[0]]->totals.flags |= JITPROF_HISTOGRAM_BY_SIGNALS;
    return status;
}

static int open_engine(struct jp_collection *collection, struct jp_error *error)
{
    struct jp_engine_options options = {.pid = (uint32_t)getpid(),
                                        .counters = collection->counters,
                                        .only_thread = collection->only_thread,
                                        .samples_only = true};
    int status = 0;
    memset(collection->slots, 0xff, sizeof collection->slots);
    for (uint32_t slot = 0; status == 0 && slot < JP_LENGTH(collection->tallies); slot++) {
        if (!collection->tallies[slot])
            continue;
        collection->slots[options.counter_count] = slot;
        collection->counters[options.counter_count++] = collection->tallies[slot]->choice;
        status = need_blocks_for(collection, collection->tallies[slot], error);
    }
    if (options.counter_count == 0)
        return jp_fail(error, JITPROF_ESTATE, "the set has no event");
    if (status || (status = need_collector(collection, error)) != 0)
        return status;
    options.collector = collection->collector.tid;
    collection->by_signals = can_use_signals(collection->counters);
    return collection->by_signals ? open_signal_engine(collection, options, error)
                                  : jp_ring_engine_open(&collection->engine, &options, error);
}

int jp_collection_start(struct jp_collection *collection, struct jp_error *error)
{
    int status = collection->engine ? 0 : open_engine(collection, error);
    if (status)
        return status;
    collection->is_running = true;
    collection->trouble.status = 0;
    jp_collector_wake(&collection->collector);
    collection->engine->ops->pause(collection->engine, false);
    return 0;
}

void jp_collection_update(struct jp_collection *collection)
{
    if (!collection->is_running)
        return;
    drain(collection);
    if (!collection->by_signals)
        jp_ring_engine_count(collection->engine, &collection->sink);
}

void jp_collection_stop(struct jp_collection *collection)
{
    if (!collection->is_running)
        return;
    collection->engine->ops->pause(collection->engine, true);
    jp_backlog_fetch(&collection->backlog);
    collection->engine->ops->stop(collection->engine, &collection->backlog.sink);
    collection->is_running = false;
    /* The signal is given back, since a process has only one such engine. */
    if (collection->by_signals || collection->is_outdated || collection->trouble.status)
        close_engine(collection);
}

void jp_collection_end(struct jp_collection *collection)
{
    jp_collection_stop(collection);
    if (collection->watcher.sink)
        jp_watch_remove(&collection->watcher);
    jp_collector_end(&collection->collector);
    jp_collection_abandon(collection);
}

void jp_collection_abandon(struct jp_collection *collection)
{
    close_engine(collection);
    jp_backlog_free(&collection->backlog);
    jp_live_blocks_free(&collection->live_blocks);
    collection->watcher.sink = NULL;
    collection->collector.tid = 0;
    collection->is_running = false;
}
