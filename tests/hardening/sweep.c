#include "sweep.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_REACHED = 3,
    PATIENCE_SECONDS = 60,
    DESCRIPTOR_SPAN = 1024
};

static atomic_int messages, failures;
static char last_message[256];

void give_up(const char *expectation)
{
    fprintf(stderr, "after a fault in %s, not true: %s\nlast logged: %s\n", injected_call(),
            expectation, last_message);
    _exit(1);
}

void log_fault(void *context, int status, const char *message)
{
    (void)context;
    expect(status <= 0 && *message);
    snprintf(last_message, sizeof last_message, "%s", message);
    messages++;
}

bool called(int status)
{
    /* Without memory for a handle there is nowhere to keep the callback. */
    expect(status == 0 || messages > 0 || status == JITPROF_ENOMEM);
    failures += status != 0;
    return status == 0;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTOR_SPAN; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static int count_handlers(void)
{
    int count = 0;
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        count += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    return count;
}

static void each_file(void (*visit)(const char *name, const struct scenario *),
                      const struct scenario *scenario)
{
    glob_t files = {0};
    glob("{*,.[!.]*}", GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        visit(files.gl_pathv[i], scenario);
    globfree(&files);
}

static void check_file(const char *name, const struct scenario *scenario)
{
    for (const char *const *pattern = scenario->files; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return;
    give_up(test_format("%s is removed", name));
}

static void remove_file(const char *name, const struct scenario *scenario)
{
    (void)scenario;
    remove(name);
}

static _Noreturn void run_step(const struct scenario *scenario, enum fault fault, int step)
{
    alarm(PATIENCE_SECONDS);
    /* cmocka would catch these, and go on with the test in this process. */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    if (scenario->prepare)
        scenario->prepare();
    int descriptors = count_descriptors(), handlers = count_handlers();
    struct holdings before = holdings();
    inject(fault, step);
    scenario->live();
    bool was_reached = was_injected(), is_silent = messages + failures == 0;

    struct holdings after = holdings();
    expect(after.allocations == before.allocations);
    expect(after.mapped_pages == before.mapped_pages);
    expect(after.threads == before.threads);
    expect(after.timers == before.timers);
    expect(count_descriptors() == descriptors);
    expect(count_handlers() == handlers);
    expect(was_reached || is_silent);
    if (fault != LASTING_ERROR) /* which keeps files from being removed */
        each_file(check_file, scenario);
    scenario->inspect(is_silent);
    _exit(was_reached ? 0 : EXIT_NOT_REACHED);
}

/* Returns the number of steps. */
static int try_steps(const struct scenario *scenario, enum fault fault, int stride)
{
    int step = 0, faulty = 0;
    for (bool was_reached = true; was_reached && faulty < 5; step += stride) {
        each_file(remove_file, scenario);
        pid_t child = fork();
        if (child == 0)
            run_step(scenario, fault, step);
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        was_reached = !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_NOT_REACHED;
        if (was_reached && status) {
            fprintf(stderr, "fault %d at step %d: wait status %#x\n", fault, step, status);
            faulty++;
        }
    }
    assert_int_equal(faulty, 0);
    return step;
}

void sweep(const struct scenario *scenario, enum fault fault, int least_steps)
{
    int steps = try_steps(scenario, fault, 1);
    require(steps >= least_steps, "only %d steps", steps);
    fprintf(stderr, "%d steps\n", steps);
    try_steps(scenario, fault == NO_MEMORY ? LASTING_NO_MEMORY : LASTING_ERROR, 1 + steps / 64);
}
