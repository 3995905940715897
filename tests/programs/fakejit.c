/* A JIT that knows nothing of jitprof, and writes its own perf map and jitdump. Its arguments are a
 * script, so that each test states its true answer:
 *
 *   map | dump           open /tmp/perf-PID.map, or ./jit-PID.dump with its marker
 *   map-in DIR           open the map elsewhere
 *   buffered             leave later lines to stdio, which writes them at exit
 *   flush                write what stdio holds, as a buffer does when it is full
 *   wall-clock           stamp later records with the wrong clock
 *   arena KIND           new memory: private (the default), shared, file, or views (memfd, twice)
 *   add NAME OFFSET      write a 64-byte block and announce it; with the name "-", only write it
 *   lines FILE           give the next block the lines 10 (its entry) and 20 (its loop)
 *   move FROM TO         copy a block, and say so in the dump
 *   run OFFSET MS        call a block for that much CPU time
 *   thread NAME OFFSET MS  the same on a new thread, which is joined at the end
 *   many COUNT           announce that many blocks, named block_N
 *   churn COUNT          at one address, announce a block and run it for 50 us, again and again.
 *                        Only the even_N loop in their first half, and the odd_N in their second
 *   protect | truncate   flip the arena's protection; empty the map
 *   fork ... join        a child runs the words between; the parent waits for it
 *   read MS              spend that much CPU time in the kernel
 *   touch FILE | await FILE | sleep MS | kill */
#include "base/clock.h"
#include "base/machine.h"
#include "events/jitdump.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64,
    ARENA_SIZE = 128 << 20,
    THREAD_LIMIT = 16
};

struct job {
    pthread_t thread;
    const char *name;
    size_t offset;
    uint64_t time;
};

static char **words;
static char *arena, *writable;
static FILE *map, *dump;
static bool is_buffered;
static clockid_t dump_clock = CLOCK_MONOTONIC;
static const char *source_file;
static uint64_t next_index;
static struct job jobs[THREAD_LIMIT];
static size_t job_count;

static void check(bool succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(125);
    }
}

static const char *word(void)
{
    check(*words, "a word is missing");
    return *words++;
}

static size_t number(void)
{
    return strtoull(word(), NULL, 0);
}

/* A function with a frame pointer that counts its argument down, `skip` bytes further in. */
static void write_code(size_t offset, size_t skip)
{
#if defined(__x86_64__)
    static const uint8_t entry[] = {0x55, 0x48, 0x89, 0xe5}, filler[] = {0x66, 0x66, 0x66, 0x90};
    static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
    static const uint32_t entry[] = {0xa9bf7bfd, 0x910003fd}, filler[] = {0xd503201f};
    static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof filler)
        memcpy(writable + offset + at, filler, sizeof filler);
    memcpy(writable + offset, entry, sizeof entry);
    memcpy(writable + offset + 16 + skip, loop, sizeof loop);
    __builtin___clear_cache(arena + offset, arena + offset + BLOCK_SIZE);
}

static void put_record(uint32_t type, const void *body, size_t size, size_t extra)
{
    struct jp_jitdump_prefix prefix = {type, (uint32_t)(sizeof prefix + size + extra),
                                       jp_clock(dump_clock)};
    fwrite(&prefix, sizeof prefix, 1, dump);
    fwrite(body, size, 1, dump);
}

static void flush(void)
{
    if (!is_buffered)
        fflush(NULL);
}

static void put_lines(uint64_t address)
{
    const struct jp_jitdump_line rows[] = {
        {address, 10, 0}, {address + 16, 20, 0}, {address + BLOCK_SIZE, 20, 0}};
    size_t name_size = strlen(source_file) + 1;
    put_record(JP_JITDUMP_LINES, &(struct jp_jitdump_lines){address, 3},
               sizeof(struct jp_jitdump_lines), sizeof rows + 3 * name_size);
    for (size_t i = 0; i < 3; i++) {
        fwrite(&rows[i], sizeof *rows, 1, dump);
        fwrite(source_file, name_size, 1, dump);
    }
    source_file = NULL;
}

static void announce(const char *name, size_t offset)
{
    uint64_t address = (uintptr_t)(arena + offset);
    if (map)
        fprintf(map, "%llx %x %s\n", (unsigned long long)address, BLOCK_SIZE, name);
    if (dump && source_file)
        put_lines(address);
    if (dump) {
        struct jp_jitdump_load load = {(uint32_t)getpid(), (uint32_t)getpid(), address, address,
                                       BLOCK_SIZE,         next_index++};
        put_record(JP_JITDUMP_LOAD, &load, sizeof load, strlen(name) + 1 + BLOCK_SIZE);
        fwrite(name, strlen(name) + 1, 1, dump);
        fwrite(writable + offset, BLOCK_SIZE, 1, dump);
    }
    flush();
}

static void add_numbered(const char *stem, size_t index, size_t offset, size_t skip)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%zu", stem, index);
    write_code(offset, skip);
    announce(name, offset);
}

/* The slices between looks at the clock, which is a system call, are about 250 us or `time`. */
static void run_block(size_t offset, uint64_t time)
{
    void (*block)(uint64_t) = (void (*)(uint64_t))(uintptr_t)(arena + offset);
    uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + time;
    do
        block(time < 250000 ? time : 250000);
    while (jp_clock(CLOCK_THREAD_CPUTIME_ID) < end);
}

static void *run_job(void *argument)
{
    const struct job *job = argument;
    pthread_setname_np(pthread_self(), job->name);
    run_block(job->offset, job->time);
    return NULL;
}

static void make_arena(const char *kind)
{
    bool has_views = strcmp(kind, "views") == 0;
    int fd = has_views                   ? memfd_create("code", 0)
             : strcmp(kind, "file") == 0 ? open("code.bin", O_RDWR | O_CREAT, 0600)
                                         : -1;
    check(fd < 0 || ftruncate(fd, ARENA_SIZE) == 0, "ftruncate");
    int flags =
        (strcmp(kind, "private") == 0 ? MAP_PRIVATE : MAP_SHARED) | (fd < 0 ? MAP_ANONYMOUS : 0);
    arena =
        mmap(NULL, ARENA_SIZE, PROT_READ | PROT_EXEC | (has_views ? 0 : PROT_WRITE), flags, fd, 0);
    writable = has_views ? mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, flags, fd, 0) : arena;
    check(arena != MAP_FAILED && writable != MAP_FAILED, "mmap");
}

static void open_map(const char *folder)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/perf-%d.map", folder, getpid());
    map = fopen(path, "a");
    check(map, path);
}

static void do_map(void)
{
    open_map("/tmp");
}

static void do_map_in(void)
{
    open_map(word());
}

static void do_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    check(dump, path);
    struct jp_jitdump_header header = {JP_JITDUMP_MAGIC,
                                       JP_JITDUMP_VERSION,
                                       sizeof header,
                                       JP_HOST_MACHINE,
                                       0,
                                       (uint32_t)getpid(),
                                       0,
                                       0};
    fwrite(&header, sizeof header, 1, dump);
    fflush(dump);
    check(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED,
          "marker");
}

static void do_buffered(void)
{
    is_buffered = true;
}

static void do_flush(void)
{
    fflush(NULL);
}

static void do_wall_clock(void)
{
    dump_clock = CLOCK_REALTIME;
}

static void do_arena(void)
{
    make_arena(word());
}

static void do_add(void)
{
    const char *name = word();
    size_t offset = number();
    write_code(offset, 0);
    if (strcmp(name, "-") != 0)
        announce(name, offset);
}

static void do_lines(void)
{
    source_file = word();
}

static void do_move(void)
{
    uint64_t from = (uintptr_t)arena + number();
    size_t offset = number();
    uint64_t to = (uintptr_t)arena + offset;
    write_code(offset, 0);
    struct jp_jitdump_move move = {
        (uint32_t)getpid(), (uint32_t)getpid(), to, from, to, BLOCK_SIZE, 0};
    put_record(JP_JITDUMP_MOVE, &move, sizeof move, 0);
    flush();
}

static void do_run(void)
{
    size_t offset = number();
    run_block(offset, number() * JP_MILLISECOND);
}

static void do_thread(void)
{
    check(job_count < THREAD_LIMIT, "too many threads");
    struct job *job = &jobs[job_count++];
    job->name = word();
    job->offset = number();
    job->time = number() * JP_MILLISECOND;
    check(pthread_create(&job->thread, NULL, run_job, job) == 0, "pthread_create");
}

static void do_many(void)
{
    for (size_t i = 0, count = number(); i < count; i++)
        add_numbered("block", i, i * BLOCK_SIZE, 0);
}

static void do_churn(void)
{
    for (size_t i = 0, count = number(); i < count; i++) {
        add_numbered(i % 2 ? "odd" : "even", i, 0, i % 2 * 32);
        run_block(0, 50 * JP_MICROSECOND);
    }
}

static void do_protect(void)
{
    check(mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE) == 0 &&
              mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0,
          "mprotect");
}

static void do_truncate(void)
{
    check(ftruncate(fileno(map), 0) == 0, "ftruncate");
}

static void do_fork(void)
{
    pid_t child = fork();
    check(child >= 0, "fork");
    if (child == 0)
        return;
    while (strcmp(word(), "join") != 0)
        continue;
    waitpid(child, NULL, 0);
}

static void do_join(void)
{
    fflush(NULL);
    _exit(0);
}

static void do_read(void)
{
    static char bytes[1 << 20];
    int fd = open("/dev/urandom", O_RDONLY);
    for (uint64_t end = jp_clock(CLOCK_THREAD_CPUTIME_ID) + number() * JP_MILLISECOND;
         jp_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
        check(read(fd, bytes, sizeof bytes) > 0, "read");
    close(fd);
}

static void do_touch(void)
{
    close(open(word(), O_WRONLY | O_CREAT, 0600));
}

static void do_await(void)
{
    for (const char *path = word(); access(path, F_OK) != 0;)
        usleep(2000);
}

static void do_sleep(void)
{
    usleep((useconds_t)number() * 1000);
}

static void do_kill(void)
{
    kill(getpid(), SIGKILL);
}

static const struct {
    const char *name;
    void (*act)(void);
} actions[] = {
    {"map", do_map},           {"map-in", do_map_in}, {"dump", do_dump},
    {"buffered", do_buffered}, {"flush", do_flush},   {"wall-clock", do_wall_clock},
    {"arena", do_arena},       {"add", do_add},       {"lines", do_lines},
    {"move", do_move},         {"run", do_run},       {"thread", do_thread},
    {"many", do_many},         {"churn", do_churn},   {"protect", do_protect},
    {"truncate", do_truncate}, {"fork", do_fork},     {"join", do_join},
    {"read", do_read},         {"touch", do_touch},   {"await", do_await},
    {"sleep", do_sleep},       {"kill", do_kill},
};

int main(int count, char **arguments)
{
    words = arguments + (count > 0);
    make_arena("private");
    while (*words) {
        const char *name = word();
        size_t i = 0;
        while (strcmp(actions[i].name, name) != 0)
            check(++i < sizeof actions / sizeof *actions, name);
        actions[i].act();
    }
    for (size_t i = 0; i < job_count; i++)
        pthread_join(jobs[i].thread, NULL);
    return 0;
}
