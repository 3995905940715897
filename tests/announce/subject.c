/* A small JIT for real profilers and debuggers to look at: `announce_subject SCENARIO [NUMBER]`.
 * It prints its PID. Times are CPU time, so the true shares hold on a busy machine. */
#include "base/clock.h"
#include "base/util.h"

#include <fcntl.h>
#include <jitprof/jitprof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIECE ((size_t)16)
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void code_fn(long count, void *callee);

/* `loop` counts down from its first argument, and `caller` calls its second, with a frame but no
 * frame pointer. The last instruction of a loop's block gives way to `leave`. */
#if defined(__x86_64__)
static const uint8_t loop[PIECE] = {0x48, 0x89, 0xf8, 0x48, 0xff, 0xc8, 0x75, 0xfb,
                                    0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90};
static const uint8_t leave[] = {0xc3};
static const uint8_t caller[PIECE] = {0x48, 0x83, 0xec, 0x28, 0xff, 0xd6,
                                      0x48, 0x83, 0xc4, 0x28, 0xc3};
static const struct jitprof_frame_rule caller_frames[] = {{0, JITPROF_FRAME_SP, 0, 0, 0},
                                                          {4, JITPROF_FRAME_SP, 40, 0, 0},
                                                          {10, JITPROF_FRAME_SP, 0, 0, 0}};
#else
static const uint32_t loop[] = {0xaa0003e2, 0xf1000442, 0x54ffffe1, 0xd503201f};
static const uint32_t leave[] = {0xd65f03c0};
static const uint32_t caller[] = {0xa9bd7bfd, 0xd63f0020, 0xa8c37bfd, 0xd65f03c0};
static const struct jitprof_frame_rule caller_frames[] = {{0, JITPROF_FRAME_SP, 0, 0, 0},
                                                          {4, JITPROF_FRAME_SP, 48, 48, 40},
                                                          {12, JITPROF_FRAME_SP, 0, 0, 0}};
#endif

static struct jitprof *jp;

static void check(bool succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(1);
    }
}

static char *map(size_t size, int protection, int flags, int fd)
{
    char *memory = mmap(NULL, size, protection, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    check(memory != MAP_FAILED, "mmap");
    return memory;
}

static char *new_cache(size_t size)
{
    return map(size, RWX, MAP_PRIVATE, -1);
}

static void emit_loops(char *at, size_t pieces)
{
    for (size_t i = 0; i < pieces; i++)
        memcpy(at + i * PIECE, loop, PIECE);
    memcpy(at + pieces * PIECE - sizeof leave, leave, sizeof leave);
    __builtin___clear_cache(at, at + pieces * PIECE);
}

static void compile(char *at, size_t pieces, const char *name)
{
    emit_loops(at, pieces);
    check(jitprof_add(jp, at, pieces * PIECE, name) == 0, name);
}

__attribute__((noinline)) static void run_calling(char *code, void *callee, uint64_t milliseconds)
{
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + milliseconds * JP_MILLISECOND;
    do
        ((code_fn *)code)(1000000, callee);
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end);
}

static void run(char *code, uint64_t milliseconds)
{
    run_calling(code, NULL, milliseconds);
}

static void compile_caller(char *at, const char *name)
{
    memcpy(at, caller, sizeof caller);
    __builtin___clear_cache(at, at + sizeof caller);
    struct jitprof_block block = {.struct_size = sizeof block,
                                  .start = at,
                                  .size = sizeof caller,
                                  .name = name,
                                  .frames = caller_frames,
                                  .frame_count = JP_LENGTH(caller_frames)};
    check(jitprof_add_blocks(jp, &block, 1) == 0, name);
}

/* 20% each for three lines of one block, and for two blocks with awkward names. */
static void lines(size_t unused)
{
    (void)unused;
    char *cache = new_cache(4096);
    emit_loops(cache, 3);
    const struct jitprof_line rows[] = {{0, 10, "guest.c"}, {16, 20, NULL}, {32, 30, NULL}};
    struct jitprof_block block = {.struct_size = sizeof block,
                                  .start = cache,
                                  .size = 3 * PIECE,
                                  .name = "three lines",
                                  .lines = rows,
                                  .line_count = 3};
    check(jitprof_add_blocks(jp, &block, 1) == 0, "lines");
    static char huge[100000] = "huge\n\xff";
    memset(huge + 6, 'x', sizeof huge - 7);
    compile(cache + 64, 1, "q");
    compile(cache + 128, 1, huge);
    run(cache, 450);
    run(cache + 64, 150);
    run(cache + 128, 150);
}

/* 25% and 75%, at overlapping addresses. */
static void reuse(size_t milliseconds)
{
    char *cache = new_cache(4096);
    compile(cache, 2, "first");
    run(cache, milliseconds);
    jitprof_remove(jp, cache, 4096);
    compile(cache + 16, 2, "second");
    run(cache + 16, 3 * milliseconds);
}

/* A third each: a block, unannounced code in its place, and another handle's block. */
static void removal(size_t unused)
{
    (void)unused;
    char *cache = new_cache(4096);
    struct jitprof *other;
    check(jitprof_open(&other, NULL) == 0, "open");
    emit_loops(cache + 64, 1);
    jitprof_add(other, cache + 64, PIECE, "untouched");
    compile(cache, 1, "removed");
    run(cache, 300);
    jitprof_remove(jp, cache, 4096);
    run(cache, 300);
    run(cache + 64, 300);
    jitprof_close(other);
}

/* Every other generation is gone before it could run. */
static void generations(size_t count)
{
    char *cache = new_cache(4096);
    emit_loops(cache, 1);
    for (size_t i = 0; i < count; i++) {
        jitprof_add(jp, cache, PIECE, "runs");
        for (uint64_t end = jp_now() + 50 * JP_MICROSECOND; jp_now() < end;)
            ((code_fn *)cache)(20000, NULL);
        jitprof_remove(jp, cache, PIECE);
        jitprof_add(jp, cache, PIECE, "idle");
        jitprof_remove(jp, cache, PIECE);
    }
}

static void run_through_view(int fd, const char *name)
{
    check(fd >= 0 && ftruncate(fd, 4096) == 0, name);
    char *view = map(4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    char *code = map(4096, PROT_EXEC, MAP_SHARED, fd);
    emit_loops(view, 1);
    struct jitprof_block block = {
        .struct_size = sizeof block, .start = code, .size = PIECE, .name = name, .view = view};
    check(jitprof_add_blocks(jp, &block, 1) == 0, name);
    run(code, 200);
}

/* 20% each, in five kinds of memory. */
static void memories(size_t unused)
{
    (void)unused;
    const size_t page = 65536;
    char *cache = map(2 * page, PROT_NONE, MAP_PRIVATE, -1);
    check(mprotect(cache, page, PROT_READ | PROT_WRITE) == 0, "mprotect");
    compile(cache, 1, "protected");
    compile(cache + PIECE, 1, "grown");
    check(mprotect(cache, page, PROT_READ | PROT_EXEC) == 0, "mprotect");
    run(cache, 200);
    check(mprotect(cache, 2 * page, RWX) == 0, "mprotect");
    run(cache + PIECE, 200);
    char *shared = map(page, RWX, MAP_SHARED, -1);
    compile(shared, 1, "shared");
    check(mprotect(shared, page, PROT_READ | PROT_EXEC) == 0, "mprotect");
    run(shared, 200);
    run_through_view(memfd_create("code", 0), "memfd");
    run_through_view(open("code.bin", O_RDWR | O_CREAT, 0600), "in_file");
}

/* 20% each: inherited code in a silent child and in one that announces, that child's own code, and
 * the parent's code at the same address, once named and once not. */
static void forks(size_t unused)
{
    (void)unused;
    char *cache = new_cache(4096);
    compile(cache, 1, "for_silent");
    compile(cache + 32, 1, "for_active");
    compile(cache + 64, 1, "parents");
    for (int active = 0; active < 2; active++) {
        if (fork() == 0) {
            if (active) {
                compile(cache + 64, 3, "childs");
                run(cache + 96, 200);
            }
            run(cache + 32 * active, 200);
            exit(0);
        }
        wait(NULL);
    }
    run(cache + 64, 200);
    emit_loops(cache + 96, 1);
    run(cache + 96, 200);
}

/* Ten of `count` blocks run, for 10% each. */
static void many(size_t count)
{
    char *cache = new_cache(count * PIECE);
    for (size_t i = 0; i < count; i++) {
        emit_loops(cache + i * PIECE, 1);
        jitprof_add_guest(jp, cache + i * PIECE, PIECE, i % (count / 10) ? i : 0xabc00000 + i);
    }
    for (size_t i = 0; i < count; i += count / 10)
        run(cache + i * PIECE, 40);
}

/* Half each, before and after a move. */
static void moves(size_t unused)
{
    (void)unused;
    char *cache = new_cache(8192);
    compile(cache, 1, "mover");
    emit_loops(cache + 4096, 1);
    check(jitprof_move(jp, cache, cache + 4096) == 0, "move");
    compile(cache, 1, "successor");
    run(cache + 4096, 250);
    run(cache, 250);
}

__attribute__((noinline)) static void native_helper(long count, void *unused)
{
    (void)unused;
    for (volatile long i = 0; i < count; i++)
        continue;
}

/* Half in a helper under a block with room after it; half in a block just above a later one. */
static void unwinding(size_t unused)
{
    (void)unused;
    char *cache = new_cache(4096);
    compile_caller(cache, "spacious");
    compile(cache + 1024 + sizeof caller, 1, "neighbour");
    compile_caller(cache + 1024, "packed");
    run_calling(cache, (void *)native_helper, 200);
    run(cache + 1024 + sizeof caller, 200);
}

__attribute__((noinline)) static void crash(long count, void *unused)
{
    (void)count, (void)unused;
    raise(SIGTRAP);
}

/* Stops under the last of `count` blocks, and then under the first, which has a new name. */
static void trap(size_t count)
{
    char *cache = new_cache(count * sizeof caller);
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "block_%zu", i);
        compile_caller(cache + i * sizeof caller, name);
    }
    run_calling(cache + (count - 1) * sizeof caller, (void *)crash, 0);
    jitprof_remove(jp, cache, 1);
    compile_caller(cache, "recompiled");
    run_calling(cache, (void *)crash, 0);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(size_t number);
    } scenarios[] = {{"lines", lines}, {"reuse", reuse},         {"removal", removal},
                     {"forks", forks}, {"memories", memories},   {"generations", generations},
                     {"many", many},   {"unwinding", unwinding}, {"moves", moves},
                     {"trap", trap}};
    for (size_t i = 0; count > 1 && i < JP_LENGTH(scenarios); i++) {
        if (strcmp(arguments[1], scenarios[i].name) != 0)
            continue;
        printf("%d\n", getpid());
        fflush(stdout);
        check(jitprof_open(&jp, NULL) == 0, "jitprof_open");
        scenarios[i].play(count > 2 ? strtoul(arguments[2], NULL, 10) : 0);
        jitprof_close(jp);
        return 0;
    }
    return 2;
}
