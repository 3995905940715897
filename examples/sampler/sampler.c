/* A frame loop with a hotkey that starts and stops the built-in profiler. */
#include <jitprof/sampler.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct jitprof_sampler *sampler;

static int set_up_profiler(void)
{
    struct jitprof_sampler_options options;
    memset(&options, 0, sizeof options);
    options.struct_size = sizeof options;
    options.flags = JITPROF_SAMPLE_CHOSEN | JITPROF_SAMPLE_WALL;
    int status = jitprof_sampler_open(&sampler, &options);
    return status ? status : jitprof_sampler_add_thread(sampler, 0, "CPU thread");
}

static int on_hotkey(void)
{
    struct jitprof_sampler_status now;
    now.struct_size = sizeof now;
    jitprof_sampler_get_status(sampler, &now);
    if (now.state == JITPROF_SAMPLER_STOPPED)
        return jitprof_sampler_start(sampler, "game.jitprof");
    return jitprof_sampler_stop(sampler);
}

__attribute__((noinline)) static void emulate_frame(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;)
        for (volatile int step = 0; step < 100000; step = step + 1)
            continue;
}

__attribute__((noinline)) static int wait_for_vsync(void)
{
    return usleep(10000) == 0 ? 0 : JITPROF_EIO;
}

int main(void)
{
    int status = set_up_profiler();
    for (int frame = 0; status == 0 && frame < 30; frame++) {
        emulate_frame();
        status = wait_for_vsync();
        if (status == 0 && (frame == 2 || frame == 27))
            status = on_hotkey();
    }
    if (status)
        fprintf(stderr, "sampler_example: %s\n", jitprof_strerror(status));
    jitprof_sampler_close(sampler);
    return status != 0;
}
