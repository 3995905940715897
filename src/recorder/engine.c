#include "recorder/engine.h"

#include "recorder/preload_engine.h"
#include "recorder/preloading.h"
#include "recorder/process.h"
#include "sample/perf_open.h"
#include "walk/unwinder.h"

/* `error` comes in with the reason why perf_event_open is refused. */
static int fall_back(struct jp_engine **engine, const struct jp_engine_request *request,
                     const struct jp_engine_options *options, struct jp_error *error)
{
    struct jp_error refusal = *error, obstacle;
    if (jp_arrange_preloading(request, options, &obstacle) != 0)
        return jp_fail(error, refusal.status, "%s; without it, %s", refusal.message,
                       obstacle.message);
    return jp_preload_engine_open(engine, options, request->folder, refusal.message, error);
}

int jp_recorder_engine_open(struct jp_engine **engine, const struct jp_engine_request *request,
                            struct jp_error *error)
{
    const struct jp_sampling *sampling = request->sampling;
    struct jp_engine_options options = {.pid = request->pid,
                                        .from_exec = request->command,
                                        .counters = sampling->counters,
                                        .counter_count = sampling->counter_count,
                                        .stack_size = JP_SNAPSHOT_STACK_SIZE};
    int status = jp_ring_engine_open(engine, &options, error);
    if (status && jp_is_running(request->pid) && jp_perf_is_refused())
        status = fall_back(engine, request, &options, error);
    if (status == 0 && sampling->wall)
        status = jp_engine_add_waits(engine, &options, error);
    if (status)
        *engine = NULL;
    return status;
}
