/* Threads, forks and other writers, all at once. */
#include "base/file.h"
#include "base/strings.h"
#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define THREADS 8
#define EACH 500

static char *cache;

static void assert_each_once(struct sightings blocks)
{
    struct jp_strings names = {0};
    JP_EACH (block, &blocks)
        jp_strings_intern(&names, block->name);
    assert_int_equal(names.texts.count, blocks.count);
    jp_strings_free(&names);
}

struct writer {
    pthread_t thread;
    size_t number;
    __typeof__(jitprof_open) *open;
    __typeof__(jitprof_add_blocks) *add_blocks;
};

static struct jitprof_options shared_options;
static const char *map_path, *dump_path;
static pthread_barrier_t ready, opened;
static atomic_int failures;

static void *write_with_library(void *argument)
{
    const struct writer *writer = argument;
    struct jitprof *jp;
    pthread_barrier_wait(&ready);
    failures += writer->open(&jp, &shared_options) != 0;
    pthread_barrier_wait(&opened);
    const struct jitprof_line line = {0, 1, "a.c"};
    for (size_t i = writer->number * EACH; i < (writer->number + 1) * EACH; i++) {
        struct jitprof_block block = {.struct_size = sizeof block,
                                      .start = cache + 16 * i,
                                      .size = 16,
                                      .guest_pc = i,
                                      .lines = &line,
                                      .line_count = 1};
        failures += writer->add_blocks(jp, &block, 1) != 0;
    }
    return NULL;
}

static void *write_by_hand(void *argument)
{
    const struct writer *writer = argument;
    pthread_barrier_wait(&ready);
    int map = open(map_path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    pthread_barrier_wait(&opened);
    int dump = open(dump_path, O_WRONLY | O_APPEND);
    for (size_t i = writer->number * EACH; i < (writer->number + 1) * EACH; i++) {
        struct {
            struct jp_jitdump_prefix prefix;
            struct jp_jitdump_load load;
            char name[16], code[8];
        } record = {{JP_JITDUMP_LOAD, sizeof record, 1}, {1, 1, i, i, 8, i}, "", ""};
        snprintf(record.name, sizeof record.name, "foreign%08x", (unsigned)i);
        failures += dprintf(map, "%zx 8 %s\n", i, record.name) < 0;
        failures += write(dump, &record, sizeof record) != sizeof record;
    }
    return NULL;
}

TEST(two_copies_and_a_foreign_appender_share_the_files)
{
    void *copy = dlopen(JP_LIB_DIR "/libjitprof.so", RTLD_NOW | RTLD_LOCAL);
    require(copy, "%s", dlerror());
    struct writer writers[3 * THREADS];
    const size_t count = JP_LENGTH(writers);
    cache = make_cache(count * EACH * 16);
    shared_options = options_for(FILE_OUTPUTS, NULL);
    map_path = path_of(JITPROF_PERFMAP, getpid());
    dump_path = path_of(JITPROF_JITDUMP, getpid());
    pthread_barrier_init(&ready, NULL, (unsigned)count);
    pthread_barrier_init(&opened, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++) {
        writers[i] = (struct writer){
            .number = i,
            .open = i % 3 ? dlsym(copy, "jitprof_open") : (void *)jitprof_open,
            .add_blocks = i % 3 ? dlsym(copy, "jitprof_add_blocks") : (void *)jitprof_add_blocks};
        require_true((writers[i].open == jitprof_open) == (i % 3 == 0));
        pthread_create(&writers[i].thread, NULL, i % 3 == 2 ? write_by_hand : write_with_library,
                       &writers[i]);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(writers[i].thread, NULL);
    require(failures == 0, "%s", logged);
    for (uint32_t output = JITPROF_PERFMAP; output <= JITPROF_JITDUMP; output++) {
        struct sightings blocks = blocks_in(output, path_of(output, getpid()));
        assert_int_equal(blocks.count, count * EACH);
        assert_each_once(blocks);
    }
    for (int number = 1; number <= 2; number++)
        assert_int_equal(
            blocks_in(JITPROF_RECORD, test_format("%d-%d.jitprof", getpid(), number)).count,
            THREADS * EACH);
}

/* Announces blocks with ever new names, in `slots` places, until it is told to stop. */
struct background {
    pthread_t thread;
    struct jitprof *jp;
    size_t slots;
    atomic_size_t done, limit;
};

static void *announce_in_background(void *argument)
{
    struct background *work = argument;
    for (size_t i = 0; i < work->limit; work->done = ++i) {
        failures += jitprof_add_guest(work->jp, cache + 16 * (1000 + i % work->slots), 16, i) != 0;
        if (i % 16 == 15)
            usleep(50);
    }
    return NULL;
}

static void start_background(struct background *work)
{
    assert_int_equal(pthread_create(&work->thread, NULL, announce_in_background, work), 0);
    while (work->done < 100)
        usleep(100);
}

static void stop_background(struct background *work)
{
    work->limit = 0;
    pthread_join(work->thread, NULL);
    assert_int_equal(failures, 0);
}

TEST(late_outputs_get_each_live_block_once)
{
    struct background work = {
        .jp = open_with(JITPROF_STANDBY, "busy"), .slots = 100000, .limit = 100000};
    cache = make_cache(16 * (1000 + work.slots));
    struct jitprof *jp = open_with(JITPROF_STANDBY, "early");
    for (size_t i = 0; i < 1000; i++)
        jitprof_add_guest(jp, cache + 16 * i, 16, i);
    jitprof_remove(jp, cache + 16 * 300, 16 * 400);
    start_background(&work);
    assert_int_equal(jitprof_enable(jp, JITPROF_PERFMAP | JITPROF_JITDUMP), 0);
    open_with(JITPROF_RECORD, NULL);
    usleep(2000);
    stop_background(&work);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct sightings blocks = blocks_in(output, path_of(output, getpid()));
        assert_int_equal(blocks.count, 600 + work.done);
        assert_each_once(blocks);
        assert_span(blocks.items[300].name, "early_000002BC");
    }
}

static void announce_in_child(void *jp)
{
    require_true(jitprof_add(jp, cache + 16, 16, "child") == 0);
}

static void clean_up_and_exec(void *jp)
{
    jitprof_close(jp);
    execl("/bin/true", "true", NULL);
    abort();
}

static void assert_inherited(uint32_t output, pid_t child)
{
    struct sightings blocks = blocks_in(output, path_of(output, child));
    assert_int_equal(blocks.count, 1 + 50 + 1);
    assert_span(blocks.items[0].name, "inherited");
    assert_span(JP_LAST(&blocks).name, "child");
    assert_each_once(blocks);
}

TEST(forks_while_another_thread_announces)
{
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    struct background work = {.jp = jp, .slots = 50, .limit = 500000};
    cache = make_cache(16 * (1000 + work.slots));
    jitprof_add(jp, cache, 16, "inherited");
    start_background(&work);
    pid_t children[200];
    for (size_t i = 0; i < JP_LENGTH(children); i++)
        children[i] = in_child(i % 2 ? clean_up_and_exec : announce_in_child, jp, 0);
    stop_background(&work);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        for (size_t i = 0; i < JP_LENGTH(children); i += 2) {
            assert_inherited(output, children[i]);
            assert_false(test_file_exists(path_of(output, children[i + 1])));
        }
        struct sightings blocks = blocks_in(output, path_of(output, getpid()));
        assert_int_equal(blocks.count, 1 + work.done);
        assert_each_once(blocks);
    }
}

static void *switch_outputs(void *argument)
{
    for (int i = 0; i < 100; i++) {
        struct jitprof *jp;
        failures += jitprof_open(&jp, &shared_options) != 0;
        failures += jitprof_enable(jp, JITPROF_JITDUMP | JITPROF_GDB) != 0;
        failures += jitprof_add(jp, argument, 16, "brief") != 0;
        failures += jitprof_disable(jp, JITPROF_JITDUMP | JITPROF_GDB) != 0;
        jitprof_close(jp);
    }
    return NULL;
}

TEST(handles_and_outputs_change_while_others_announce)
{
    struct background work = {.jp = open_with(JITPROF_PERFMAP, NULL), .slots = 50, .limit = 500000};
    cache = make_cache(16 * (1000 + work.slots));
    shared_options = options_for(0, NULL);
    start_background(&work);
    pthread_t switchers[3];
    for (size_t i = 0; i < JP_LENGTH(switchers); i++)
        pthread_create(&switchers[i], NULL, switch_outputs, cache + 16 * i);
    for (size_t i = 0; i < JP_LENGTH(switchers); i++)
        pthread_join(switchers[i], NULL);
    stop_background(&work);
    assert_int_equal(blocks_in(JITPROF_PERFMAP, path_of(JITPROF_PERFMAP, getpid())).count,
                     work.done + 300);
    assert_true(blocks_in(JITPROF_JITDUMP, path_of(JITPROF_JITDUMP, getpid())).count >= 50);
}

static void *announce_until_cancelled(void *jp)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 5000; i++)
        failures += jitprof_add(jp, cache, 128, "doomed") != 0;
    return jp;
}

TEST(no_call_is_a_point_of_cancellation)
{
    cache = make_cache(4096);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, announce_until_cancelled, jp);
    pthread_join(thread, &result);
    assert_true(result == jp && failures == 0);
}
