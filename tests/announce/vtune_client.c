/* Announces the same code through jitprof or, with -DINTEL, through Intel's stub. */
#include <stddef.h>
#include <sys/mman.h>

#define CACHE ((char *)0x20000000)

#ifdef INTEL
#include <jitprofiling.h>

static void announce(void)
{
    LineNumberInfo lines[] = {{4, 0}, {16, 10}, {32, 20}, {48, 0}};
    iJIT_Method_Load_V2 first = {
        iJIT_GetNewMethodID(), "EE_first", CACHE, 48, 4, lines, NULL, "a.c", "game"};
    iJIT_Method_Load_V2 second = {iJIT_GetNewMethodID(), "EE_second", CACHE + 64, 8,
                                  .module_name = "EE"};
    if (iJIT_IsProfilingActive() != iJIT_SAMPLING_ON)
        return;
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &first);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &second);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &first);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &second);
    second.method_load_address = CACHE + 128;
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &second);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &second);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}
#else
#include <jitprof/jitprof.h>
#include <stdio.h>

static void print(void *context, int status, const char *message)
{
    (void)context, (void)status;
    puts(message);
}

static void announce(void)
{
    struct jitprof *jp;
    jitprof_open(&jp, &(struct jitprof_options){.struct_size = sizeof(struct jitprof_options),
                                                .prefix = "EE",
                                                .outputs = JITPROF_VTUNE,
                                                .log = print});
    const struct jitprof_line lines[] = {{4, 10, "a.c"}, {16, 20, NULL}, {32, 7, "other.h"}};
    struct jitprof_block first = {.struct_size = sizeof first,
                                  .start = CACHE,
                                  .size = 48,
                                  .name = "first",
                                  .module = "game",
                                  .lines = lines,
                                  .line_count = 3};
    jitprof_add_blocks(jp, &first, 1);
    jitprof_add(jp, CACHE + 64, 8, "second");
    jitprof_remove(jp, CACHE, 1);
    jitprof_move(jp, CACHE + 64, CACHE + 128);
    jitprof_close(jp);
}
#endif

int main(void)
{
    if (mmap(CACHE, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != CACHE)
        return 1;
    announce();
    return 0;
}
