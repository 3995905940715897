/* Scenarios with a known profile. */
#include "base/clock.h"
#include "sample/assembler.h"
#include "sample/recursion.h"
#include "sample/workload.h"

#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(work_a)
BURNER(work_b)
BURNER(work_c)

static generated_fn *compile(const char *name, generated_fn *callee, uint64_t guest_pc)
{
    struct generated made = generate(STYLE_SP, callee);
    struct jitprof_block block = {sizeof block,
                                  made.start,
                                  made.size,
                                  name,
                                  guest_pc,
                                  .frames = made.rules,
                                  .frame_count = made.rule_count};
    CHECK(jitprof_add_blocks(jp, &block, 1) == 0);
    return made.call;
}

/* main -> outerN -> innerN -> a C helper -> libc, for 60, 30 and 10%. */
void scenario_split(void)
{
    generated_fn *hot = compile("outer60", compile("inner60", work_a, 0), 0);
    generated_fn *warm = compile("outer30", compile("inner30", work_b, 0), 0);
    generated_fn *cold = compile("outer10", compile("inner10", work_c, 0), 0);
    hot(600);
    warm(300);
    cold(100);
    KEEP_FRAME();
}

/* One block, which declares only the anchor, is called for 75% from one guest function and for 25%
 * from another. */
void scenario_guest(void)
{
    struct jitprof_guest_stack guest;
    struct jitprof_anchor anchor;
    jitprof_guest_stack_init(&guest);
    jitprof_anchor_save(&anchor, NULL);
    struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_ANCHOR);
    struct generated block = generate(STYLE_SP, work_a);
    static const struct jitprof_guest_symbol symbols[] = {
        {0x100, 0x100, "caller75"}, {0x200, 0x100, "caller25"}, {0x300, 0x100, "shared_leaf"}};
    CHECK(!jitprof_set_frames(jp, arena_start(), ARENA_SIZE, &rule, 1) &&
          !jitprof_add_guest(jp, block.start, block.size, 0x300) &&
          !jitprof_add_guest_symbols(jp, NULL, symbols, JP_LENGTH(symbols)) &&
          !jitprof_set_anchor(jp, &anchor) && !jitprof_set_guest_stack(jp, &guest, NULL));
    jitprof_guest_push(&guest, 0x110);
    block.call(600);
    jitprof_guest_pop(&guest);
    jitprof_guest_push(&guest, 0x210);
    block.call(200);
    CHECK(!jitprof_set_anchor(jp, NULL) && !jitprof_set_guest_stack(jp, NULL, NULL));
}

static void burn_share(uint64_t index)
{
    char name[32];
    snprintf(name, sizeof name, "share%d", (int)index + 1);
    pthread_setname_np(pthread_self(), name);
    work_a(300 * (index + 1));
}

void scenario_shares(void)
{
    run_threads(4, burn_share);
}

static void burn_briefly(uint64_t index)
{
    (void)index;
    work_a(30);
}

void scenario_crowd(void)
{
    run_threads(64, burn_briefly);
}

static NAMED void below_frame_pointers(void)
{
    struct generated leaf = generate(STYLE_CHAIN, NULL);
    CHECK(jitprof_add(jp, leaf.start, leaf.size, "chained_leaf") == 0);
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + 300 * JP_MILLISECOND;
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        recurse_with_fp(100, leaf.call, 2000000);
}

static NAMED void below_plain_frames(void)
{
    recurse_without_fp(1000, work_b, 300);
    KEEP_FRAME();
}

/* A third each within every copy, beyond the smaller one, and beyond both. */
void scenario_deep(void)
{
    recurse_without_fp(30, work_c, 300);
    below_frame_pointers();
    below_plain_frames();
}

static uint64_t durations[3];

static NAMED void wait_in_poll(uint64_t milliseconds)
{
    CHECK(poll(NULL, 0, (int)milliseconds) == 0);
}

static NAMED void wait_in_sleep(uint64_t milliseconds)
{
    CHECK(usleep((useconds_t)milliseconds * 1000) == 0);
}

/* Prints the wall-clock time of each of the three, since a busy machine stretches them. */
void scenario_waits(void)
{
    CHECK(jitprof_sampler_add_thread(sampler, 0, "waiter") == 0);
    generated_fn *phases[] = {compile("waiting_block", wait_in_poll, 0), wait_in_sleep, work_a};
    for (int round = 0; round < 6; round++) {
        uint64_t start = jp_now();
        recurse_with_fp(3, phases[round % 3], 300 - 100 * (uint64_t)(round % 3));
        durations[round % 3] += jp_now() - start;
    }
    printf("%g %g %g\n", jp_seconds(durations[0]), jp_seconds(durations[1]),
           jp_seconds(durations[2]));
}

static void maybe_chosen(uint64_t index)
{
    if (index == 0) {
        work_b(300);
        return;
    }
    CHECK(jitprof_sampler_add_thread(sampler, 0, "GPU thread, with a long name") == 0);
    work_a(300);
    CHECK(jitprof_sampler_remove_thread(sampler, 0) == 0);
    work_c(100);
}

void scenario_chosen(void)
{
    CHECK(jitprof_sampler_add_thread(sampler, 1, "init") == JITPROF_ENOENT);
    run_threads(2, maybe_chosen);
}

static void toggle_sampling(uint64_t unused)
{
    (void)unused;
    for (int round = 0; round < 10; round++) {
        work_b(20);
        CHECK(jitprof_sampler_resume(sampler) == 0);
        work_a(50);
        CHECK(jitprof_sampler_pause(sampler) == 0);
    }
}

/* Then a second recording, of code that was announced while the sampler was stopped. */
void scenario_pauses(void)
{
    CHECK(jitprof_sampler_pause(sampler) == 0 && jitprof_sampler_pause(sampler) == 0);
    run_threads(1, toggle_sampling);
    CHECK(jitprof_sampler_start(sampler, "never.jitprof") == JITPROF_ESTATE);
    CHECK(jitprof_sampler_stop(sampler) == 0 && jitprof_sampler_resume(sampler) == JITPROF_ESTATE);
    generated_fn *block = compile("earlier_block", work_c, 0);
    CHECK(jitprof_sampler_start(sampler, "second.jitprof") == 0);
    block(200);
}

void scenario_late(void)
{
    work_a(50);
    void *library = dlopen(LATE_LIBRARY, RTLD_NOW);
    CHECK(library);
    ((recursion_fn *)dlsym(library, "recurse_in_library"))(2, work_b, 500);
}

static long heap_kilobytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)((heap.uordblks + heap.hblkhd) / 1024);
}

/* Prints by how many kilobytes the heap grew while it replaced its code and its threads. */
void scenario_long(void)
{
    struct generated made = generate(STYLE_SP, work_a);
    struct jitprof_block block = {
        sizeof block, made.start,           made.size,
        "again",      .frames = made.rules, .frame_count = made.rule_count};
    long warm = 0;
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < 10000; i++)
            CHECK(jitprof_add_blocks(jp, &block, 1) == 0);
        made.call(5);
        run_threads(1, burn_briefly);
        warm = round == 10 ? heap_kilobytes() : warm;
    }
    printf("%ld\n", heap_kilobytes() - warm);
}

void scenario_killed(void)
{
    compile("doomed_block", work_a, 0)(500);
    sleep(1);
    raise(SIGKILL);
}

/* The child runs inherited code for 75%, and the parent for 25%. */
void scenario_forked(void)
{
    generated_fn *in_child = compile("in_child", work_a, 0);
    generated_fn *in_parent = compile("in_parent", work_b, 0);
    pid_t child = fork();
    compile("never_run", work_c, 0);
    (child ? in_parent : in_child)(child ? 200 : 600);
    struct jitprof_sampler_status status = {.struct_size = sizeof status};
    CHECK(jitprof_sampler_get_status(sampler, &status) == 0);
    CHECK(child || status.state == JITPROF_SAMPLER_STOPPED);
    int outcome = 0;
    CHECK(!child || (waitpid(child, &outcome, 0) == child && outcome == 0));
}

void scenario_masked(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    work_a(600);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    work_b(200);
}

static void spin_until(uint64_t time)
{
    while (jp_now() < time)
        continue;
}

/* Frames of exactly a millisecond, split 55, 30 and 15%. */
void scenario_paced(void)
{
    generated_fn *first = compile("first55", spin_until, 0);
    generated_fn *second = compile("second30", spin_until, 0);
    generated_fn *third = compile("third15", spin_until, 0);
    for (int frame = 0; frame < 2000; frame++) {
        uint64_t start = jp_now() / JP_MILLISECOND * JP_MILLISECOND;
        first(start + 550 * JP_MICROSECOND);
        second(start + 850 * JP_MICROSECOND);
        third(start + JP_MILLISECOND);
    }
}
