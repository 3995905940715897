#include "recorder/process.h"

#include "base/clock.h"
#include "sample/proc.h"

#include <stdio.h>
#include <unistd.h>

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

uint64_t jp_birth_of(uint32_t pid)
{
    struct jp_buffer text = {0};
    jp_proc_read(pid, "stat", &text);
    /* The second field is a name in brackets, which may hold anything. The start is the 22nd. */
    struct jp_span rest = jp_span_of(strrchr(jp_buffer_text(&text), ')')), field = {0};
    for (int number = 2; number <= 22; number++)
        field = jp_take_word(&rest);
    uint64_t ticks = 0, now = jp_now();
    jp_take_decimal(&field, &ticks);
    jp_buffer_free(&text);
    uint64_t age = jp_clock(CLOCK_BOOTTIME) - ticks * (JP_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    age += age / 1000 + JP_SECOND; /* file times follow a clock that is adjusted */
    return now - JP_MIN(now, age);
}

void jp_put_children(uint32_t pid, struct jp_buffer *list)
{
    struct jp_tids tids = {0};
    struct jp_buffer text = {0};
    jp_proc_threads(pid, &tids);
    JP_EACH (tid, &tids.list) {
        char file[64];
        snprintf(file, sizeof file, "task/%u/children", *tid);
        for (struct jp_span rest = jp_proc_read(pid, file, &text), word;
             (word = jp_take_word(&rest)).size;) {
            uint64_t child;
            if (jp_take_decimal(&word, &child) && child != (uint64_t)getpid())
                jp_put_format(list, "%u ", (uint32_t)child);
        }
    }
    jp_buffer_free(&text);
    JP_ARRAY_FREE(&tids.list);
}
