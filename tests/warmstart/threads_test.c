/* Many threads on one handle. These run under ThreadSanitizer too. */
#include "warmstart/commit.h"
#include "warmstart/host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    THREADS = 24, /* more than there are lanes */
    ROUNDS = 3
};

static struct jitprof_warm *warm;
static atomic_int failures;
static atomic_uint times_offered[GUEST_FUNCTIONS];

static void expect_ok(int status)
{
    failures += status != 0;
}

/* Runs `work` on many threads, and `meanwhile` on this one until they have finished. */
static void run_threads(void *(*work)(void *), void (*meanwhile)(void))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_ok(pthread_create(&threads[i], NULL, work, (void *)i));
    for (size_t i = 0; i < THREADS; i++) {
        if (meanwhile)
            meanwhile();
        assert_ok(pthread_join(threads[i], NULL));
    }
    assert_int_equal(failures, 0);
}

static void *note_everything(void *thread)
{
    for (size_t i = 0; i < ROUNDS * GUEST_FUNCTIONS; i++) {
        struct jitprof_warm_function function = {
            .struct_size = sizeof function,
            .address = address_of((i + (size_t)thread * 100) % GUEST_FUNCTIONS),
            .tier = (uint32_t)(size_t)thread + 1,
            .size = FUNCTION_SIZE,
            .heat = 1};
        expect_ok(jitprof_warm_note(warm, &function));
    }
    return NULL;
}

static void *translate_offers(void *unused)
{
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    while (jitprof_warm_next(warm, &offer) == 0) {
        times_offered[(offer.address - BASE) / FUNCTION_SIZE]++;
        expect_ok(jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED));
    }
    return unused;
}

static void save_and_load_a_library(void)
{
    add_module(warm, "library", 0);
    assert_ok(jitprof_warm_save(warm));
    assert_ok(jitprof_warm_remove_module(warm, "library"));
}

TEST(no_note_is_lost_while_saves_run)
{
    warm = open_with((struct jitprof_warm_options){.save_interval_ms = 1});
    run_threads(note_everything, save_and_load_a_library);
    assert_ok(jitprof_warm_close(warm));
    struct offers offers = peek(NULL);
    assert_int_equal(offers.count, GUEST_FUNCTIONS);
    for (size_t i = 0; i < offers.count; i++) {
        assert_int_equal(offers.items[i].heat, THREADS * ROUNDS);
        assert_int_equal(offers.items[i].tier, THREADS);
    }
}

TEST(compile_threads_share_the_offers_and_the_budget)
{
    remember(0, GUEST_FUNCTIONS);
    warm = open_with((struct jitprof_warm_options){.save_interval_ms = 1});
    const size_t budgets[] = {3000, GUEST_FUNCTIONS};
    for (size_t round = 0; round < JP_LENGTH(budgets); round++) {
        jitprof_warm_budget(warm, budgets[round]);
        run_threads(translate_offers, save_and_load_a_library);
        for (size_t i = 0; i < GUEST_FUNCTIONS; i++)
            assert_int_equal(times_offered[i], i < budgets[round]);
    }
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, GUEST_FUNCTIONS);
}

static void *note_or_translate(void *thread)
{
    return (size_t)thread % 2 ? note_everything(thread) : translate_offers(thread);
}

static void upset_everything(void)
{
    static int round;
    add_module(warm, "game", BASE);
    assert_ok(jitprof_warm_stop(warm));
    assert_ok(jitprof_warm_start(warm));
    stats_of(warm);
    if (++round % 4 == 0)
        assert_ok(jitprof_warm_clear(warm));
}

TEST(every_call_may_run_beside_every_other)
{
    remember(0, GUEST_FUNCTIONS);
    warm = open_with((struct jitprof_warm_options){.save_interval_ms = 1});
    run_threads(note_or_translate, upset_everything);
    assert_ok(jitprof_warm_clear(warm));
    note_range(warm, 0, 5);
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-4");
    assert_string_equal(logged(), "");
}

static void *save(void *unused)
{
    expect_ok(jitprof_warm_save(warm));
    return unused;
}

TEST(a_save_that_is_stuck_holds_up_neither_notes_nor_offers)
{
    remember(0, 10);
    struct jp_warm_files files;
    struct jp_warm_commit other_writer;
    assert_ok(jp_warm_files_init(&files, PROFILE, NULL));
    assert_ok(jp_warm_commit_begin(&other_writer, &files, true, NULL));

    warm = open_game();
    note_range(warm, 10, 1);
    pthread_t saver;
    assert_ok(pthread_create(&saver, NULL, save, NULL));
    usleep(50000);
    assert_string_equal(numbers_of(warm_up(warm)), "0-9");
    note_range(warm, 11, 1000);
    struct jitprof_warm_stats stats = stats_of(warm);
    assert_int_equal(stats.saves + stats.failed_saves, 0);

    jp_warm_commit_end(&other_writer);
    jp_warm_files_free(&files);
    assert_ok(pthread_join(saver, NULL));
    assert_int_equal(failures, 0);
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, 1011);
}
