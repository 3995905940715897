#include "recorder/engine.h"

#include "sample/unwinder.h"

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
    if (status == 0 && sampling->wall)
        status = jp_engine_add_waits(engine, &options, error);
    if (status)
        *engine = NULL;
    return status;
}
