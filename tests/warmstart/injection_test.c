/* A kill, an I/O error or a failed allocation at every step of a save. */
#include "support/command.h"
#include "support/injector.h"
#include "warmstart/host.h"

#include <glob.h>
#include <signal.h>
#include <unistd.h>

static const char rubbish[] = "what a bad disk left";

/* The files that a save may find. Each scene remembers 20 functions, or none. */
struct scene {
    const char *damaged;
    bool good_main, good_backup;
    bool without_exchange;
};

static const struct scene scenes[] = {
    {0},
    {.good_main = true},
    {.good_main = true, .good_backup = true},
    {.good_main = true, .good_backup = true, .without_exchange = true},
    {.good_main = true, .damaged = BACKUP},
    {.good_backup = true},
    {.good_backup = true, .damaged = PROFILE},
};

static struct jp_span older, newer;

static void make_generations(void)
{
    remember(0, 10);
    remember(0, 20);
    older = test_read_file(BACKUP);
    newer = test_read_file(PROFILE);
}

/* Returns how many functions it remembers. */
static size_t set_scene(const struct scene *scene)
{
    glob_t files = {0};
    glob(PROFILE "*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_ok(unlink(files.gl_pathv[i]));
    globfree(&files);
    if (scene->good_main)
        test_write_file(PROFILE, newer);
    if (scene->good_backup)
        test_write_file(BACKUP, scene->good_main ? older : newer);
    if (scene->damaged)
        test_write_file(scene->damaged, jp_span_of(rubbish));
    without_exchange = scene->without_exchange;
    return scene->good_main || scene->good_backup ? 20 : 0;
}

static void check_damaged_file_is_kept(const struct scene *scene)
{
    if (!scene->damaged)
        return;
    const char *aside = test_format("%s.damaged-1", scene->damaged);
    assert_file_is(test_file_exists(aside) ? aside : scene->damaged, jp_span_of(rubbish));
}

static struct jitprof_warm *open_with_news(void)
{
    struct jitprof_warm *warm = open_game();
    note_range(warm, 100, 30);
    logged();
    return warm;
}

/* Returns whether the save had that many steps. */
static bool kill_at(const struct scene *scene, int step)
{
    size_t before = set_scene(scene);
    pid_t child = fork();
    if (child == 0) {
        struct jitprof_warm *warm = open_with_news();
        inject(KILL, step);
        _exit(jitprof_warm_save(warm) != 0);
    }
    int status = status_of(child);
    struct jitprof_warm_stats stats;
    size_t after = peek(&stats).count;
    assert_true(after == before + 30 || (after == before && status == 128 + SIGKILL));
    if (scene->good_main && !scene->without_exchange)
        assert_int_equal(stats.source, JITPROF_WARM_FILE);
    remember(200, 1);
    assert_int_equal(peek(NULL).count, after + 1);
    assert_false(test_file_exists(PROFILE ".saving"));
    check_damaged_file_is_kept(scene);
    return status != 0;
}

static bool fail_at(const struct scene *scene, enum fault fault, int step)
{
    size_t before = set_scene(scene);
    struct jitprof_warm *warm = open_with_news();
    inject(fault, step);
    int status = jitprof_warm_save(warm);
    bool reached = was_injected();
    assert_true(reached || status == 0);
    if (status)
        assert_contains(logged(), fault == NO_MEMORY ? "out of memory" : "Input/output error");
    size_t after = peek(NULL).count;
    assert_true(after == before + 30 || (after == before && status));
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, before + 30);
    check_damaged_file_is_kept(scene);
    return reached;
}

static void try_every_step(enum fault fault)
{
    make_generations();
    for (const struct scene *scene = scenes; scene < scenes + JP_LENGTH(scenes); scene++) {
        int step = 0;
        while (fault == KILL ? kill_at(scene, step) : fail_at(scene, fault, step))
            step++;
        assert_in_range(step, 12, 200);
    }
}

TEST(a_kill_at_any_step_leaves_the_old_profile_or_the_new)
{
    try_every_step(KILL);
}

TEST(an_error_at_any_step_loses_nothing)
{
    try_every_step(IO_ERROR);
}

TEST(a_disk_that_fails_from_any_step_on_loses_nothing)
{
    try_every_step(LASTING_ERROR);
}

TEST(running_out_of_memory_at_any_step_loses_nothing)
{
    try_every_step(NO_MEMORY);
}

TEST(the_data_is_on_disk_before_its_name_and_the_name_before_the_return)
{
    remember(0, 1);
    struct jitprof_warm *warm = open_game();
    note_range(warm, 1, 1);
    inject(NO_FAULT, 0);
    assert_ok(jitprof_warm_close(warm));
    assert_string_equal(changes_to_disk(), "write fsync exchange rename fsync ");
}

static void expect_ok_or_no_memory(int status)
{
    require(status == 0 || status == JITPROF_ENOMEM, "unexpected status %d", status);
}

static void live_a_whole_run(void)
{
    struct jitprof_warm *warm;
    expect_ok_or_no_memory(jitprof_warm_open(&warm, PROFILE, NULL));
    struct jitprof_warm_module module = {
        .struct_size = sizeof module, .name = "game", .base = BASE, .size = sizeof guest_code};
    expect_ok_or_no_memory(jitprof_warm_add_module(warm, &module));
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    for (int status; (status = jitprof_warm_next(warm, &offer)) != JITPROF_ENOENT;)
        expect_ok_or_no_memory(status ? status
                                      : jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED));
    for (uint32_t i = 20; i < 1200; i++) {
        struct jitprof_warm_function function = {.struct_size = sizeof function,
                                                 .address = address_of(i)};
        expect_ok_or_no_memory(jitprof_warm_note(warm, &function));
    }
    expect_ok_or_no_memory(jitprof_warm_close(warm));
}

TEST(any_allocation_of_a_run_may_fail)
{
    make_generations();
    int step = 0;
    for (bool reached = true; reached; step++) {
        set_scene(&scenes[2]);
        inject(NO_MEMORY, step);
        live_a_whole_run();
        reached = was_injected();
        struct jitprof_warm_stats stats;
        assert_in_range(peek(&stats).count, reached ? 20 : 1200, 1200);
        assert_int_equal(stats.crashed, 0);
    }
    assert_in_range(step, 40, 400);
}
