/* What emulators and runtimes do by themselves, and the least that any appender can do. */
#include "events/jitdump.h"
#include "method.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static bool flushes;
static int fd;

static void open_stream(void)
{
    flushes = true;
    file = fopen("baseline", "wb");
    bench_require(file, "cannot create a file");
}

static void open_large_stream(void)
{
    static char buffer[2 * JP_MIB];
    open_stream();
    flushes = false;
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
}

static void close_stream(void)
{
    bench_require(fclose(file) == 0, "cannot write a file");
}

static void flush_line(const struct compiler *compiler, size_t block)
{
    pthread_mutex_lock(&lock);
    fprintf(file, "%zx %x EE_%08X\n", (size_t)(compiler->cache + block * BLOCK_SIZE), BLOCK_SIZE,
            guest_pc_of(block));
    fflush(file);
    pthread_mutex_unlock(&lock);
}

static void put_record(const struct compiler *compiler, size_t block, bool asks_ids)
{
    static uint64_t index;
    const char *code = compiler->cache + block * BLOCK_SIZE;
    char name[32];
    size_t name_size = (size_t)snprintf(name, sizeof name, "EE_%08X", guest_pc_of(block)) + 1;
    pthread_mutex_lock(&lock);
    uint32_t pid = asks_ids ? (uint32_t)getpid() : 1, tid = asks_ids ? (uint32_t)gettid() : 1;
    struct {
        struct jp_jitdump_prefix prefix;
        struct jp_jitdump_load load;
    } head = {{JP_JITDUMP_LOAD, (uint32_t)(sizeof head + name_size + BLOCK_SIZE), jp_now()},
              {pid, tid, (uintptr_t)code, (uintptr_t)code, BLOCK_SIZE, index++}};
    fwrite(&head, sizeof head, 1, file);
    fwrite(name, name_size, 1, file);
    fwrite(code, BLOCK_SIZE, 1, file);
    if (flushes)
        fflush(file);
    pthread_mutex_unlock(&lock);
}

/* PCSX2 asks the kernel for the PID and the thread id of each record. */
static void put_usual_record(const struct compiler *compiler, size_t block)
{
    put_record(compiler, block, true);
}

static void put_lean_record(const struct compiler *compiler, size_t block)
{
    put_record(compiler, block, false);
}

static void open_bare(void)
{
    fd = open("baseline", O_WRONLY | O_CREAT | O_APPEND, 0600);
}

static void close_bare(void)
{
    close(fd);
}

static void write_bare(size_t size)
{
    static const char ready[256] = "made beforehand";
    bench_require(write(fd, ready, size) == (ssize_t)size, "cannot write a file");
}

static void write_line(const struct compiler *compiler, size_t block)
{
    (void)compiler, (void)block;
    write_bare(sizeof "7f0123456780 80 EE_00100000");
}

static void write_record(const struct compiler *compiler, size_t block)
{
    (void)compiler, (void)block;
    write_bare(sizeof(struct jp_jitdump_prefix) + sizeof(struct jp_jitdump_load) +
               sizeof "EE_00100000" + BLOCK_SIZE);
}

const struct method flushed_map = {flush_line, 1, 0, open_stream, close_stream};
const struct method flushed_dump = {put_usual_record, 1, 0, open_stream, close_stream};
const struct method lean_flushed_dump = {put_lean_record, 1, 0, open_stream, close_stream};
const struct method buffered_dump = {put_usual_record, 1, 0, open_large_stream, close_stream};
const struct method lean_buffered_dump = {put_lean_record, 1, 0, open_large_stream, close_stream};
const struct method bare_map = {write_line, 1, 0, open_bare, close_bare};
const struct method bare_dump = {write_record, 1, 0, open_bare, close_bare};
