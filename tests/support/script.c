#include "support/script.h"

#include "base/clock.h"
#include "support/test.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

void script_emit(struct script *script, struct jp_event event)
{
    event.pid = script->pid;
    event.tid = event.tid ? event.tid : script->pid;
    event.time = script->time += script->step;
    jp_emit(&script->writer.sink, &event);
}

void script_open(struct script *script, const char *path, uint32_t flags)
{
    *script = (struct script){.pid = 100, .step = JP_MILLISECOND};
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(fd >= 0, "cannot create %s", path);
    jp_writer_init(&script->writer, fd, path, flags);
}

void script_begin(struct script *script, const char *path, uint64_t period)
{
    script_open(script, path, 0);
    struct jp_session session = {.engine = jp_span_of("perf_event"),
                                 .machine = EM_X86_64,
                                 .wall_time = jp_clock(CLOCK_REALTIME)};
    struct jp_counter counter = {0, jp_span_of("cpu-clock"), period, JP_COUNTER_TIME};
    struct jp_map map = {.start = ARENA, .size = ARENA, .path = jp_span_of("//anon")};
    script_emit(script, (struct jp_event){.type = JP_EVENT_SESSION, .session = session});
    script_emit(script, (struct jp_event){.type = JP_EVENT_COUNTER, .counter = counter});
    script_emit(script, (struct jp_event){.type = JP_EVENT_EXEC, .task.name = jp_span_of("emu")});
    script_emit(script, (struct jp_event){.type = JP_EVENT_MAP, .map = map});
}

void script_code(struct script *script, struct jp_code code)
{
    script_emit(script, (struct jp_event){.type = JP_EVENT_CODE, .code = code});
}

void script_samples(struct script *script, uint64_t count, uint64_t pc, uint64_t return_address)
{
    const uint64_t frames[] = {pc, return_address};
    struct jp_sample sample = script->sample;
    sample.frames = frames;
    sample.depth = return_address ? 2 : 1;
    while (count--)
        script_emit(script, (struct jp_event){.type = JP_EVENT_SAMPLE, .sample = sample});
}

void script_end(struct script *script)
{
    script_emit(script, (struct jp_event){.type = JP_EVENT_END});
    struct jp_error error;
    require(jp_writer_flush(&script->writer, &error) == 0, "%s", error.message);
    close(script->writer.fd);
    jp_writer_free(&script->writer);
}
