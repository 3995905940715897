#include "timeline.h"

#include "base/clock.h"

#include <math.h>

struct script timeline;

void timeline_emit(double time, struct jp_event event)
{
    timeline.time = JP_SECOND + (uint64_t)llround(time * 1e6);
    script_emit(&timeline, event);
}

void timeline_begin(void)
{
    script_open(&timeline, "profile.jitprof", JP_RECORDING_NAMED);
    timeline.pid = 1;
    timeline.step = 0;
    timeline_emit(0,
                  (struct jp_event){JP_EVENT_SESSION, .session = {.engine = jp_span_of("script")}});
    timeline_emit(
        0, (struct jp_event){JP_EVENT_COUNTER, .counter = {0, jp_span_of("cpu-time"),
                                                           JP_MILLISECOND, JP_COUNTER_TIME}});
    timeline_emit(
        0, (struct jp_event){JP_EVENT_MAP, .map = {ARENA, ARENA, .path = jp_span_of("//anon")}});
}

void timeline_end(void)
{
    script_end(&timeline);
}

void timeline_code(double time, struct jp_code code)
{
    code.start += ARENA;
    timeline_emit(time, (struct jp_event){JP_EVENT_CODE, .code = code});
}

void timeline_block(double time, const char *name, uint64_t offset, uint64_t size)
{
    timeline_code(time, (struct jp_code){.start = offset, .size = size, .name = jp_span_of(name)});
}

void timeline_stack(double time, size_t count, const uint64_t *offsets, size_t depth)
{
    uint64_t frames[JP_STACK_LIMIT];
    for (size_t i = 0; i < depth; i++)
        frames[i] = ARENA + offsets[i] + (i > 0);
    for (size_t i = 0; i < count; i++)
        timeline_emit(
            time + (double)i,
            (struct jp_event){JP_EVENT_SAMPLE, .sample = {frames, .depth = (uint32_t)depth}});
}
