/* What may lie at an output's name, and what may go wrong while it is written. */
#include "base/file.h"
#include "fixture.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <time.h>

#define SHARED_OUTPUTS (JITPROF_PERFMAP | JITPROF_JITDUMP)
#define BURST ((size_t)1001)

static void announce_one(uint32_t outputs)
{
    struct jitprof *jp = open_with(outputs, NULL);
    assert_int_equal(jitprof_add(jp, "code", 4, "ours"), 0);
    jitprof_close(jp);
}

static int plant_fifo(const char *victim, const char *path)
{
    (void)victim;
    return mkfifo(path, 0600);
}

TEST(links_and_fifos_are_replaced_and_not_followed)
{
    int (*const plants[])(const char *, const char *) = {symlink, link, plant_fifo};
    for (size_t i = 0; i < JP_LENGTH(plants); i++) {
        test_write_file("victim", jp_span_of("precious\n"));
        for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
            unlink(path_of(output, getpid()));
            assert_int_equal(plants[i]("victim", path_of(output, getpid())), 0);
        }
        announce_one(FILE_OUTPUTS);
        assert_span(test_read_file("victim"), "precious\n");
        assert_string_equal(names_in(JITPROF_PERFMAP), "ours ");
        assert_string_equal(names_in(JITPROF_JITDUMP), "ours ");
        assert_contains(trace_of(test_format("%d-%zu.jitprof", getpid(), i + 2), NULL), "ours");
    }
}

TEST(another_users_file_is_left_alone)
{
    const char *path = path_of(JITPROF_PERFMAP, getpid());
    test_write_file(path, jp_span_of("1000 10 theirs\n"));
    if (chown(path, geteuid() + 1, (gid_t)-1) != 0)
        test_skip("only root can give a file to another user");
    struct jitprof *jp;
    struct jitprof_options options = options_for(SHARED_OUTPUTS, NULL);
    assert_int_equal(jitprof_open(&jp, &options), JITPROF_EPERM);
    assert_contains(logged, test_format("%s: it belongs to another user", path));
    assert_int_equal(jitprof_add(jp, "code", 4, "ours"), 0);
    assert_span(test_read_file(path), "1000 10 theirs\n");
    assert_string_equal(names_in(JITPROF_JITDUMP), "ours ");
}

static void backdate(const char *path)
{
    struct timespec then = {time(NULL) - 60, 0};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

TEST(stale_files_of_a_reused_pid_are_replaced)
{
    announce_one(SHARED_OUTPUTS);
    backdate(path_of(JITPROF_PERFMAP, getpid()));
    backdate(path_of(JITPROF_JITDUMP, getpid()));
    announce_one(SHARED_OUTPUTS);
    assert_string_equal(names_in(JITPROF_PERFMAP), "ours ");
    assert_string_equal(names_in(JITPROF_JITDUMP), "ours ");
}

TEST(lines_of_another_jit_in_the_process_are_kept)
{
    const char *path = path_of(JITPROF_PERFMAP, getpid());
    test_write_file(path, jp_span_of("1000 10 theirs\n"));
    announce_one(JITPROF_PERFMAP);
    assert_string_equal(names_in(JITPROF_PERFMAP), "theirs ours ");
    /* Whatever the clock says, a file that the process holds open is its own. */
    int fd = open(path, O_WRONLY | O_APPEND);
    backdate(path);
    announce_one(JITPROF_PERFMAP);
    assert_true(jp_write_all(fd, jp_span_of("2000 10 more\n")));
    assert_string_equal(names_in(JITPROF_PERFMAP), "theirs ours ours more ");
}

/* Returns how many blocks went out before the output failed. */
static size_t announce_until_failure(struct jitprof *jp, const char *cause)
{
    char *cache = make_cache(4096);
    /* The perf map's lines divide any limit, so that one ends exactly there. */
    int digits = (int)strlen(test_format("%lx", (unsigned long)cache));
    const char *name = test_format("%0*d", 32 - digits - (int)strlen(" 80 \n"), 0);
    size_t count = 0;
    *logged = '\0';
    while (count < 1000000 && jitprof_add(jp, cache, 128, name) == 0)
        count++;
    assert_contains(logged, cause);
    assert_int_equal(jitprof_outputs(jp), 0);
    assert_int_equal(jitprof_add(jp, cache, 128, name), 0);
    return count;
}

static void set_size_limit(rlim_t size)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = JP_MIN(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

TEST(the_file_size_limit_stops_an_output_and_not_the_host)
{
    const rlim_t limits[] = {4096, 10001, 300000};
    for (size_t i = 0; i < JP_LENGTH(limits); i++) {
        for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
            struct jitprof *jp = open_with(output, NULL);
            set_size_limit(limits[i]);
            size_t count = announce_until_failure(jp, "File too large");
            set_size_limit(RLIM_INFINITY);
            jitprof_close(jp);
            const char *path = path_of(output, getpid());
            assert_true(count > 10 && blocks_in(output, path).count == count);
            unlink(path);
        }
    }
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGXFSZ));
}

TEST(a_limit_of_nothing_fails_the_opening)
{
    struct jitprof *jp;
    struct jitprof_options options = options_for(FILE_OUTPUTS, NULL);
    set_size_limit(0);
    int opened = jitprof_open(&jp, &options), added = jitprof_add(jp, "code", 4, "name");
    set_size_limit(RLIM_INFINITY);
    assert_true(opened == JITPROF_EIO && added == JITPROF_EIO && !jitprof_active(jp));
}

TEST(a_full_disk_stops_an_output_and_not_the_host)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mkdir("small", 0700) != 0 || mount("none", "small", "tmpfs", 0, "size=400k") != 0)
        test_skip("cannot mount a small file system of its own: %s", strerror(errno));
    assert_int_equal(chdir("small"), 0);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct jitprof *jp = open_with(output, NULL);
        size_t count = announce_until_failure(jp, "No space left on device");
        jitprof_close(jp);
        assert_true(count > 1000 && blocks_in(output, path_of(output, getpid())).count == count);
        unlink(path_of(output, getpid()));
    }
    assert_true(chdir("..") == 0 && umount("small") == 0);
}

TEST(unreadable_code_is_named_without_its_bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *cache = make_cache(2 * page);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    assert_int_equal(jitprof_add(jp, cache + page - 64, 128, "readable"), 0);
    assert_int_equal(mprotect(cache + page, page, PROT_NONE), 0);
    assert_int_equal(jitprof_add(jp, cache + page + 64, 16, "beyond"), JITPROF_EIO);
    assert_int_equal(jitprof_add(jp, cache + page - 64, 128, "torn"), JITPROF_EIO);
    assert_int_equal(jitprof_add(jp, cache, 16, "later"), 0);
    assert_contains(logged, "cannot read the code of torn");
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output))
        assert_string_equal(names_in(output), "readable beyond torn later ");
    assert_int_equal(
        blocks_in(JITPROF_RECORD, path_of(JITPROF_RECORD, getpid())).items[1].bytes.size, 0);
}

/* Fast enough that no check which goes by the clock falls on the next call. */
static void announce_burst(struct jitprof *jp, const char *cache)
{
    for (size_t i = 0; i < BURST; i++)
        assert_int_equal(jitprof_add_guest(jp, cache + 10 * i, 10, i), 0);
}

TEST(a_second_page_may_become_unreadable_in_a_burst)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), next = (10 * BURST / page + 1) * page;
    char *cache = make_cache(next + page);
    struct jitprof *jp = open_with(FILE_OUTPUTS, NULL);
    assert_int_equal(jitprof_add(jp, cache + next, 16, "readable"), 0);
    announce_burst(jp, cache);
    assert_int_equal(mprotect(cache + next, page, PROT_NONE), 0);
    assert_int_equal(jitprof_add(jp, cache + next - 16, 64, "torn"), JITPROF_EIO);
}

TEST(a_busy_cache_wins_no_trust_for_an_idle_one)
{
    char *idle = make_cache(4096), *busy = make_cache(10 * BURST);
    struct jitprof *jp = open_with(JITPROF_JITDUMP, NULL);
    assert_int_equal(jitprof_add(jp, idle, 16, "readable"), 0);
    assert_int_equal(mprotect(idle, 4096, PROT_NONE), 0);
    usleep(2000);
    announce_burst(jp, busy);
    assert_int_equal(jitprof_add(jp, idle + 16, 16, "gone"), JITPROF_EIO);
}

static void fail_on_signal(int number)
{
    _exit(number);
}

static void lower_the_limit_in_a_burst(void *action)
{
    sigaction(SIGXFSZ, action, NULL);
    sigprocmask(SIG_BLOCK, &((struct sigaction *)action)->sa_mask, NULL);
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct jitprof *jp = open_with(output, NULL);
        announce_burst(jp, make_cache(10 * BURST));
        set_size_limit(1000);
        size_t count = announce_until_failure(jp, "File too large");
        set_size_limit(RLIM_INFINITY);
        jitprof_close(jp);
        assert_int_equal(blocks_in(output, path_of(output, getpid())).count, BURST + count);
        struct sigaction after;
        sigaction(SIGXFSZ, NULL, &after);
        assert_true(after.sa_handler == ((struct sigaction *)action)->sa_handler);
    }
    sigprocmask(SIG_UNBLOCK, &((struct sigaction *)action)->sa_mask, NULL);
}

TEST(the_limit_may_drop_below_the_files_size_in_a_burst)
{
    struct sigaction actions[] = {{.sa_handler = SIG_DFL},
                                  {.sa_handler = SIG_DFL},
                                  {.sa_handler = SIG_IGN},
                                  {.sa_handler = fail_on_signal}};
    sigaddset(&actions[0].sa_mask, SIGXFSZ);
    for (size_t i = 0; i < JP_LENGTH(actions); i++)
        in_child(lower_the_limit_in_a_burst, &actions[i], 0);
}

static void exceed_the_limit(void *unused)
{
    (void)unused;
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    jitprof_add(open_with(SHARED_OUTPUTS, NULL), "code", 4, "name");
    set_size_limit(0);
    jp_write_all(creat("own", 0600), jp_span_of("more"));
}

TEST(the_hosts_own_write_past_the_limit_still_ends_it)
{
    in_child(exceed_the_limit, NULL, SIGXFSZ);
}

/* The host's file takes every number that can be had. */
static void lose_descriptors(void *limit)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, limit), 0);
    int numbers = (int)((struct rlimit *)limit)->rlim_max;
    for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
        struct jitprof *jp = open_with(output, NULL);
        announce_burst(jp, make_cache(10 * BURST));
        closefrom(3);
        int victim = open("victim", O_RDWR | O_CREAT, 0600), last = victim;
        for (int fd = victim + 1; fd < numbers; fd++)
            last = dup2(victim, fd) == fd ? fd : last;
        size_t count = announce_until_failure(jp, "the program has closed its descriptor");
        jitprof_close(jp);
        for (int fd = victim; fd <= last; fd++)
            assert_int_equal(close(fd), 0);
        assert_int_equal(blocks_in(output, path_of(output, getpid())).count, BURST + count);
        assert_int_equal(test_read_file("victim").size, 0);
    }
}

TEST(the_host_may_close_all_descriptors_and_reuse_their_numbers)
{
    /* With room beyond the soft limit, with none, and with too few descriptors to spare any. */
    struct rlimit limits[] = {{400, 500}, {400, 400}, {100, 100}};
    for (size_t i = 0; i < JP_LENGTH(limits); i++)
        in_child(lose_descriptors, &limits[i], 0);
}

TEST(a_host_that_raises_its_limit_on_descriptors_is_noticed)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){400, 500}), 0);
    struct jitprof *jp = open_with(JITPROF_PERFMAP, NULL);
    assert_int_equal(jitprof_add(jp, "code", 4, "early"), 0);
    struct rlimit limit;
    assert_true(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 400);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){500, 500}), 0);
    usleep(120000);
    assert_int_equal(jitprof_add(jp, "code", 4, "later"), 0);
    assert_int_equal(dup2(creat("victim", 0600), 400), 400);
    assert_int_equal(jitprof_add(jp, "code", 4, "lost"), JITPROF_EIO);
    assert_int_equal(test_read_file("victim").size, 0);
}
