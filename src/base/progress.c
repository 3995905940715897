#include "base/progress.h"

#include "base/clock.h"
#include "base/file.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define QUIET_TIME JP_SECOND
#define REDRAW_TIME (100 * JP_MILLISECOND)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool is_enabled, is_running;
    uint64_t start;
    const char *what; /* NULL tells the thread to stop */
    uint64_t size, read_before;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

/* The kernel counts them, so that no reader has to. */
static uint64_t bytes_read(void)
{
    struct jp_buffer text = {0};
    jp_read_file("/proc/self/io", 4096, &text, NULL);
    struct jp_span rest = jp_buffer_span(&text);
    uint64_t count = 0;
    if (jp_take_prefix(&rest, "rchar: "))
        jp_take_decimal(&rest, &count);
    jp_buffer_free(&text);
    return count;
}

static void draw(void)
{
    uint64_t done = progress.size ? bytes_read() - progress.read_before : 0;
    char share[16] = "";
    if (done < progress.size)
        snprintf(share, sizeof share, " %u%%",
                 (unsigned)(100 * (double)done / (double)progress.size));
    dprintf(STDERR_FILENO, "\rjitprof: %s%s (%.1f s)\033[K", progress.what, share,
            jp_seconds(jp_now() - progress.start));
}

static void *show_progress(void *unused)
{
    bool has_drawn = false;
    pthread_mutex_lock(&progress.lock);
    while (progress.what) {
        struct timespec deadline = jp_timespec(jp_now() + REDRAW_TIME);
        pthread_cond_clockwait(&progress.ended, &progress.lock, CLOCK_MONOTONIC, &deadline);
        /* A job in the background would write over whatever has the terminal. */
        if (progress.what && jp_now() - progress.start >= QUIET_TIME &&
            tcgetpgrp(STDERR_FILENO) == getpgrp()) {
            draw();
            has_drawn = true;
        }
    }
    pthread_mutex_unlock(&progress.lock);
    if (has_drawn)
        dprintf(STDERR_FILENO, "\r\033[K");
    return unused;
}

void jp_progress_enable(void)
{
    progress.is_enabled = isatty(STDERR_FILENO) && !jp_span_is(jp_span_of(getenv("TERM")), "dumb");
    progress.start = 0;
}

void jp_progress_step(const char *what, uint64_t size)
{
    if (!progress.is_enabled)
        return;
    pthread_mutex_lock(&progress.lock);
    progress.what = what;
    progress.size = size;
    progress.read_before = size ? bytes_read() : 0;
    if (progress.start == 0)
        progress.start = jp_now();
    pthread_mutex_unlock(&progress.lock);
    if (progress.is_running)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    progress.is_running = pthread_create(&progress.thread, NULL, show_progress, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void jp_progress_end(void)
{
    if (!progress.is_running)
        return;
    pthread_mutex_lock(&progress.lock);
    progress.what = NULL;
    pthread_cond_signal(&progress.ended);
    pthread_mutex_unlock(&progress.lock);
    pthread_join(progress.thread, NULL);
    progress.is_running = false;
}
