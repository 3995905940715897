/* Warm start against Ryujinx's method (peer.c), at 1,000, 165,000 and a million functions.
 *
 * Functions lie 16 to 528 bytes apart, and are first used in short runs of neighbours from random
 * places. One in eight is promoted. Ours has no code hashes here, since the peer has none; a hash
 * adds about 5 bytes on disk. Every time is the median of several rounds, and the two sides take
 * turns. Files are in the page cache.
 *
 *   note    Two threads, each on a CPU of its own, note half of the functions each into an empty
 *           store. Wall time over the number of calls.
 *   pause   With a full store, one thread notes a new function every 10 µs while the other saves.
 *           The longest call, which includes any interrupt that hits it.
 *   save    That save, from call to return. Only ours merges, ranks, keeps a backup and syncs.
 *   first   From open until the first function is offered, crash journal included.
 *   offer   Opening and taking every function, measured once. Only ours keeps a crash journal.
 *   disk    The file's size.
 *   memory  What malloc has handed out, after all are noted and after all are offered. */
#include "method.h"

#include "base/must.h"
#include "base/table.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROMOTED_EVERY = 8,
    NEIGHBOURS = 4,
    MOST_ROUNDS = 101
};

static const char path[] = "profile";
static uint64_t *addresses;
static size_t function_count;
static cpu_set_t allowed_cpus;

static void make_workload(size_t count)
{
    function_count = count;
    free(addresses);
    addresses = jp_alloc(count, sizeof *addresses);
    uint64_t address = GUEST_BASE;
    for (size_t i = 0; i < count; i++)
        addresses[i] = address += 16 + jp_hash_mix(1, i) % 129 * 4;
    for (size_t runs = count / NEIGHBOURS; runs > 1; runs--) {
        uint64_t *last = addresses + (runs - 1) * NEIGHBOURS, spare[NEIGHBOURS];
        uint64_t *other = addresses + jp_hash_mix(2, runs) % runs * NEIGHBOURS;
        memcpy(spare, last, sizeof spare);
        memmove(last, other, sizeof spare);
        memcpy(other, spare, sizeof spare);
    }
}

static void remove_files(void)
{
    unlink(path);
    unlink("profile.bak");
    unlink("profile.lock");
}

static void note_all(const struct method *method, void *store, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        method->note(store, addresses[i], false);
        if (i % PROMOTED_EVERY == PROMOTED_EVERY - 1)
            method->note(store, addresses[first + (i - first) / 2], true);
    }
}

static void *open_empty(const struct method *method)
{
    remove_files();
    void *store = method->open(path);
    method->start(store);
    return store;
}

static void *open_full(const struct method *method)
{
    void *store = open_empty(method);
    note_all(method, store, 0, function_count);
    method->save(store);
    return store;
}

struct race {
    const struct method *method;
    void *store;
    void (*run)(struct race *race, int side);
    atomic_int arrived;
    atomic_bool saved;
    uint64_t start[2], end[2], longest_pause, added;
};

struct runner {
    struct race *race;
    int side;
};

static void pin_to_nth_cpu(int wanted)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed_cpus) && wanted-- == 0)
            CPU_SET(cpu, &one);
    bench_require(sched_setaffinity(0, sizeof one, &one) == 0, "getting two CPUs failed");
}

static void *run_side(void *argument)
{
    const struct runner *runner = argument;
    struct race *race = runner->race;
    pin_to_nth_cpu(runner->side);
    free(jp_format("malloc sets a thread up at its first call"));
    for (race->arrived++; race->arrived < 2;)
        continue;
    uint64_t start = jp_now();
    race->run(race, runner->side);
    race->end[runner->side] = jp_now();
    race->start[runner->side] = start;
    return NULL;
}

static void run_race(struct race *race)
{
    pthread_t threads[2];
    struct runner runners[] = {{race, 0}, {race, 1}};
    race->arrived = 0;
    for (int side = 0; side < 2; side++)
        bench_require(!pthread_create(&threads[side], NULL, run_side, &runners[side]),
                      "pthread_create failed");
    for (int side = 0; side < 2; side++)
        pthread_join(threads[side], NULL);
}

static void note_half(struct race *race, int side)
{
    size_t half = function_count / 2;
    note_all(race->method, race->store, half * (size_t)side, half * (size_t)(side + 1));
}

static void note_or_save(struct race *race, int side)
{
    if (side == 0) {
        race->method->save(race->store);
        race->saved = true;
        return;
    }
    for (uint64_t before = 0; !race->saved;) {
        for (uint64_t due = before + 10 * JP_MICROSECOND; before < due;)
            before = jp_now();
        race->method->note(race->store, GUEST_BASE + GUEST_SIZE - ++race->added * 64, false);
        uint64_t pause = jp_now() - before;
        race->longest_pause = JP_MAX(race->longest_pause, pause);
    }
}

enum figure {
    NOTE,
    PAUSE,
    SAVE,
    FIRST,
    OFFER,
    DISK,
    NOTED_MEMORY,
    OFFERED_MEMORY,
    FIGURES
};

static size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static double per_function(uint64_t total)
{
    return (double)total / (double)function_count;
}

static void measure_noting(const struct method *method, double *figures)
{
    size_t before = bytes_in_use(), calls = function_count + function_count / PROMOTED_EVERY;
    struct race race = {.method = method, .store = open_empty(method), .run = note_half};
    run_race(&race);
    uint64_t time = JP_MAX(race.end[0], race.end[1]) - JP_MIN(race.start[0], race.start[1]);
    figures[NOTE] = (double)time / (double)calls;
    figures[NOTED_MEMORY] = per_function(bytes_in_use() - before);
    method->close(race.store);
}

static void measure_loading(const struct method *method, size_t limit, double *figures)
{
    size_t before = bytes_in_use();
    uint64_t start = jp_now();
    void *store = method->open(path);
    size_t taken = method->take(store, limit);
    uint64_t time = jp_now() - start;
    bench_require(taken == JP_MIN(limit, function_count), "taking failed");
    if (limit == 1) {
        figures[FIRST] = (double)time / JP_MICROSECOND;
    } else {
        figures[OFFER] = per_function(time);
        figures[OFFERED_MEMORY] = per_function(bytes_in_use() - before);
    }
    method->close(store);
}

static void measure_files(const struct method *method, bool is_last_round, double *figures)
{
    struct race race = {.method = method, .store = open_full(method), .run = note_or_save};
    struct stat about;
    bench_require(stat(path, &about) == 0, "stat failed");
    figures[DISK] = per_function((uint64_t)about.st_size);
    measure_loading(method, 1, figures);
    if (is_last_round)
        measure_loading(method, SIZE_MAX, figures);

    method->note(race.store, GUEST_BASE, false);
    run_race(&race);
    figures[PAUSE] = (double)race.longest_pause / JP_MICROSECOND;
    figures[SAVE] = (double)(race.end[0] - race.start[0]) / JP_MILLISECOND;
    method->close(race.store);
}

static double median(double (*rounds)[FIGURES], size_t count, enum figure figure)
{
    if (figure == OFFER || figure == OFFERED_MEMORY)
        return rounds[count - 1][figure];
    double values[MOST_ROUNDS];
    for (size_t i = 0; i < count; i++)
        values[i] = rounds[i][figure];
    return bench_median(values, count);
}

static void compare(size_t count, size_t rounds, const char *pause_target)
{
    static double ours[MOST_ROUNDS][FIGURES], peer[MOST_ROUNDS][FIGURES];
    const struct {
        const char *what, *unit, *target;
    } rows[FIGURES] = {{"note a function, 2 threads", "ns", "2x"},
                       {"longest pause of a noting thread in a save", "us", pause_target},
                       {"save", "ms", ""},
                       {"open to first offer", "us", "2x"},
                       {"offer every entry, each", "ns", ""},
                       {"on disk, each", "B", ""},
                       {"in memory once noted, each", "B", ""},
                       {"in memory once offered, each", "B", ""}};
    make_workload(count);
    for (size_t round = 0; round < rounds; round++) {
        measure_noting(&our_method, ours[round]);
        measure_noting(&peer_method, peer[round]);
        measure_files(&our_method, round == rounds - 1, ours[round]);
        measure_files(&peer_method, round == rounds - 1, peer[round]);
    }
    char *heading = jp_format("%zu entries", count);
    bench_heading(heading, "Ryujinx's way");
    free(heading);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        bench_row(rows[figure].what, median(ours, rounds, figure), median(peer, rounds, figure),
                  rows[figure].unit, rows[figure].target);
}

int main(void)
{
    bench_require(sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0, "no CPU mask");
    bench_enter_scratch();
    compare(1000, MOST_ROUNDS, "");
    compare(165000, 7, "");
    compare(1000000, 5, "20x");
    free(addresses);
    return 0;
}
