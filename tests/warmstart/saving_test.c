/* When a save happens, where it goes, and what it merges. */
#include "base/clock.h"
#include "support/command.h"
#include "warmstart/handle.h"
#include "warmstart/host.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void pause_for(uint64_t time)
{
    struct timespec span = jp_timespec(time);
    nanosleep(&span, NULL);
}

static void wait_for_saves(struct jitprof_warm *warm, uint64_t count)
{
    for (uint64_t deadline = jp_now() + 60 * JP_SECOND; stats_of(warm).saves < count;) {
        require(jp_now() < deadline, "no background save came");
        pause_for(JP_MILLISECOND);
    }
}

TEST(the_background_saves_changes_and_only_those)
{
    struct jitprof_warm *warm = open_with((struct jitprof_warm_options){.save_interval_ms = 5});
    for (uint32_t round = 1; round <= 2; round++) {
        note_range(warm, 0, round);
        wait_for_saves(warm, round);
        assert_int_equal(peek(NULL).count, round);
    }
    /* A save that was not skipped would bring the files back. */
    run_ok("rm " PROFILE " " BACKUP);
    note_range(warm, 0, 2);
    pause_for(50 * JP_MILLISECOND);
    assert_ok(jitprof_warm_close(warm));
    assert_false(test_file_exists(PROFILE));
}

TEST(closing_saves_without_waiting_for_the_interval)
{
    uint64_t start = jp_now();
    struct jitprof_warm *warm = open_with((struct jitprof_warm_options){0});
    note_range(warm, 0, 3);
    assert_true(warm->timer.running);
    assert_int_equal(warm->timer.interval, 30 * JP_SECOND);
    pause_for(50 * JP_MILLISECOND);
    assert_false(test_file_exists(PROFILE));
    assert_ok(jitprof_warm_close(warm));
    assert_true(jp_now() - start < 29 * JP_SECOND);
    assert_remembered("0-2");
}

TEST(a_run_that_notes_nothing_makes_no_file)
{
    assert_ok(jitprof_warm_close(open_game()));
    assert_string_equal(run_ok("ls | grep -c game || true").out, "0\n");
}

TEST(the_backup_is_the_profile_before_and_idle_runs_keep_it)
{
    remember(0, 5);
    struct jp_span first = test_read_file(PROFILE);
    remember(0, 6);
    for (int run = 0; run < 2; run++) {
        struct jitprof_warm *warm = open_game();
        warm_up(warm);
        assert_ok(jitprof_warm_close(warm));
    }
    assert_file_is(BACKUP, first);
}

TEST(two_handles_keep_each_others_entries)
{
    struct jitprof_warm *first = open_game(), *second = open_game();
    note_range(first, 0, 10);
    note_range(second, 5, 10);
    note(second, (struct jitprof_warm_function){.address = address_of(7), .tier = 2});
    assert_ok(jitprof_warm_close(second));
    assert_ok(jitprof_warm_close(first));
    struct offers offers = peek(NULL);
    assert_int_equal(offers.count, 15);
    assert_int_equal(offers.items[0].address, address_of(7));
    assert_int_equal(offers.items[0].tier, 2);
}

static int save_one_by_one(uint32_t first, uint32_t count)
{
    struct jitprof_warm *warm = open_game();
    int status = 0;
    for (uint32_t i = first; i < first + count; i++) {
        note_range(warm, i, 1);
        status |= jitprof_warm_save(warm);
    }
    return status | jitprof_warm_close(warm);
}

/* Each run's last save is a race that it must not lose. */
TEST(processes_that_save_at_once_lose_nothing)
{
    pid_t children[4];
    for (uint32_t i = 0; i < JP_LENGTH(children); i++) {
        if ((children[i] = fork()) != 0)
            continue;
        int status = 0;
        for (uint32_t run = 0; run < 12; run++)
            status |= save_one_by_one(i * 100 + run * 2, 2);
        _exit(status != 0);
    }
    for (size_t i = 0; i < JP_LENGTH(children); i++)
        assert_ok(status_of(children[i]));
    assert_int_equal(peek(NULL).count, 4 * 12 * 2);
}

TEST(a_save_creates_folders_and_ignores_a_later_chdir)
{
    struct jitprof_warm *warm;
    assert_ok(jitprof_warm_open(&warm, "cache/cpu/" PROFILE, NULL));
    add_module(warm, "game", BASE);
    note_range(warm, 0, 3);
    run_ok("mkdir elsewhere");
    assert_ok(chdir("elsewhere"));
    assert_ok(jitprof_warm_close(warm));
    assert_ok(chdir("../cache/cpu"));
    assert_remembered("0-2");
}

TEST(a_symbolic_link_and_the_mode_survive_a_save)
{
    run_ok("mkdir real && ln -s real/target " PROFILE);
    remember(0, 3);
    assert_ok(chmod("real/target", 0640));
    remember(0, 4);
    assert_remembered("0-3");
    assert_string_equal(run_ok("readlink " PROFILE "; stat -c %%a real/target; ls real").out,
                        "real/target\n640\ntarget\ntarget.bak\ntarget.lock\n");
}

TEST(a_file_size_limit_fails_the_save_and_spares_the_host)
{
    remember(0, 3);
    struct rlimit before, none;
    assert_ok(getrlimit(RLIMIT_FSIZE, &before));
    none = (struct rlimit){0, before.rlim_max};
    assert_ok(setrlimit(RLIMIT_FSIZE, &none));
    struct jitprof_warm *warm = open_game();
    size_t offered = warm_up(warm).count;
    note_range(warm, 0, 1000);
    int status = jitprof_warm_save(warm);
    assert_ok(setrlimit(RLIMIT_FSIZE, &before));

    assert_int_equal(offered, 3);
    assert_int_equal(status, JITPROF_EIO);
    assert_contains(logged(), PROFILE ": File too large");
    assert_int_equal(stats_of(warm).failed_saves, 1);
    assert_remembered("0-2");
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, 1000);
}

TEST(a_forked_child_neither_hangs_nor_saves)
{
    struct jitprof_warm *warm = open_with((struct jitprof_warm_options){0});
    note_range(warm, 0, 3);
    pid_t child = fork();
    if (child == 0)
        _exit(jitprof_warm_save(warm) != JITPROF_ESTATE ||
              jitprof_warm_close(warm) != JITPROF_ESTATE);
    assert_ok(status_of(child));
    assert_false(test_file_exists(PROFILE));
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-2");
}

TEST(the_background_thread_takes_no_signal_of_the_host)
{
    struct jitprof_warm *warm = open_with((struct jitprof_warm_options){.save_interval_ms = 1});
    note_range(warm, 0, 1);
    wait_for_saves(warm, 1);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    assert_ok(pthread_sigmask(SIG_BLOCK, &wanted, NULL));
    assert_ok(kill(getpid(), SIGUSR1));
    pause_for(20 * JP_MILLISECOND);
    assert_int_equal(sigwaitinfo(&wanted, NULL), SIGUSR1);
    assert_ok(jitprof_warm_close(warm));
}

static void *note_on_one_cpu(void *warm)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_ok(sched_setaffinity(0, sizeof one, &one));
    note_range(warm, 0, 1);
    return NULL;
}

TEST(the_background_thread_is_not_tied_to_the_cpu_of_a_noting_thread)
{
    struct jitprof_warm *warm = open_with((struct jitprof_warm_options){.save_interval_ms = 1});
    pthread_t pinned;
    assert_ok(pthread_create(&pinned, NULL, note_on_one_cpu, warm));
    assert_ok(pthread_join(pinned, NULL));
    wait_for_saves(warm, 1);
    assert_contains(run_ok("(cd /proc/%d && grep -h Cpus_allowed: status $(grep -l jitprof-warm "
                           "task/*/status)) | uniq -c",
                           getpid())
                        .out,
                    " 2 Cpus");
    assert_ok(jitprof_warm_close(warm));
}
