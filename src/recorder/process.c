#include "recorder/process.h"

#include "sample/proc.h"

uint32_t jp_inner_tid(uint32_t tid)
{
    struct jp_buffer text = {0};
    struct jp_span ids = jp_proc_field(jp_proc_read(tid, "status", &text), "NSpid:");
    uint64_t innermost = text.size ? tid : 0;
    while (jp_take_decimal(&ids, &innermost))
        jp_take_blanks(&ids);
    jp_buffer_free(&text);
    return (uint32_t)innermost;
}

uint32_t jp_outer_tid(uint32_t pid, uint32_t inner_tid)
{
    struct jp_tids tids = {0};
    jp_proc_threads(pid, &tids);
    uint32_t outer = pid;
    JP_EACH (tid, &tids.list)
        if (jp_inner_tid(*tid) == inner_tid)
            outer = *tid;
    JP_ARRAY_FREE(&tids.list);
    return outer;
}

/* A process that has ended stays a zombie, of one thread, until its parent waits for it. */
bool jp_is_running(uint32_t pid)
{
    struct jp_buffer text = {0};
    struct jp_span status = jp_proc_read(pid, "status", &text),
                   state = jp_proc_field(status, "State:");
    bool runs = state.size && (!strchr("ZX", state.data[0]) ||
                               !jp_span_is(jp_proc_field(status, "Threads:"), "1"));
    jp_buffer_free(&text);
    return runs;
}

uint32_t jp_process_of(uint32_t tid)
{
    struct jp_buffer text = {0};
    struct jp_span field = jp_proc_field(jp_proc_read(tid, "status", &text), "Tgid:");
    uint64_t pid = tid;
    jp_take_decimal(&field, &pid);
    jp_buffer_free(&text);
    return (uint32_t)pid;
}
