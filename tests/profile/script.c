#include "script.h"

#include "base/clock.h"
#include "events/writer.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

uint32_t script_pid = 1;
static struct jp_writer writer;

void script_emit(double time, struct jp_event event)
{
    event.time = JP_SECOND + (uint64_t)llround(time * 1e6);
    event.pid = script_pid;
    event.tid = event.tid ? event.tid : script_pid;
    jp_emit(&writer.sink, &event);
}

void script_begin(void)
{
    script_pid = 1;
    unlink("profile.jitprof");
    jp_writer_init(&writer, open("profile.jitprof", O_WRONLY | O_CREAT, 0600), "profile.jitprof",
                   JP_RECORDING_NAMED);
    script_emit(0,
                (struct jp_event){JP_EVENT_SESSION, .session = {.engine = jp_span_of("script")}});
    script_emit(0,
                (struct jp_event){JP_EVENT_COUNTER, .counter = {0, jp_span_of("cpu-time"),
                                                                JP_MILLISECOND, JP_COUNTER_TIME}});
    script_emit(
        0, (struct jp_event){JP_EVENT_MAP, .map = {ARENA, ARENA, .path = jp_span_of("//anon")}});
}

void script_end(void)
{
    script_emit(0, (struct jp_event){.type = JP_EVENT_END});
    assert_int_equal(jp_writer_flush(&writer, NULL), 0);
    close(writer.fd);
    jp_writer_free(&writer);
}

void script_code(double time, struct jp_code code)
{
    code.start += ARENA;
    script_emit(time, (struct jp_event){JP_EVENT_CODE, .code = code});
}

void script_block(double time, const char *name, uint64_t offset, uint64_t size)
{
    script_code(time, (struct jp_code){.start = offset, .size = size, .name = jp_span_of(name)});
}

void script_stack(double time, size_t count, const uint64_t *offsets, size_t depth)
{
    uint64_t frames[JP_STACK_LIMIT];
    for (size_t i = 0; i < depth; i++)
        frames[i] = ARENA + offsets[i] + (i > 0);
    for (size_t i = 0; i < count; i++)
        script_emit(time + (double)i,
                    (struct jp_event){JP_EVENT_SAMPLE, .sample = {frames, (uint32_t)depth}});
}
