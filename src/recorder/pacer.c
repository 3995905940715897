#include "recorder/pacer.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From a write to our being runnable, and from getting the CPU to reading the clock. */
#define WAKE_TIME (50 * JP_MICROSECOND)
/* Each wake costs the writer microseconds. Past this many in a round, we look at intervals. */
#define WAKES_PER_ROUND 100
#define NAP (500 * JP_MICROSECOND)

/* A short time slice gets a waking thread the CPU sooner, and needs no privilege. Kernels before
 * 6.12 ignore it. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != 0)
        return;
    attributes.runtime = 100 * JP_MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void jp_pacer_init(struct jp_pacer *pacer, struct jp_follower *follower)
{
    *pacer =
        (struct jp_pacer){.follower = follower,
                          .statistics = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)};
    ask_for_short_slices();
}

/* How long this thread has waited for a CPU in all; 0 if the kernel does not say. */
static uint64_t time_in_queue(const struct jp_pacer *pacer)
{
    char text[96];
    ssize_t size = pread(pacer->statistics, text, sizeof text, 0);
    struct jp_span rest = {text, size < 0 ? 0 : (size_t)size};
    jp_take_word(&rest);
    jp_take_blanks(&rest);
    uint64_t time = 0;
    jp_take_decimal(&rest, &time);
    return time;
}

/* False if something other than a map ended the sleep. */
static bool sleep_until(struct jp_pacer *pacer, uint64_t deadline, int engine_fd, int signal_fd)
{
    bool is_napping = pacer->wakes >= WAKES_PER_ROUND;
    struct pollfd wanted[] = {{engine_fd, POLLIN, 0},
                              {signal_fd, POLLIN, 0},
                              {is_napping ? -1 : jp_follower_fd(pacer->follower), POLLIN, 0}};
    uint64_t queued = time_in_queue(pacer), asleep = jp_now();
    struct timespec timeout =
        jp_timespec(JP_MIN(deadline - JP_MIN(deadline, asleep), is_napping ? NAP : UINT64_MAX));
    ppoll(wanted, JP_LENGTH(wanted), &timeout, NULL);
    uint64_t awake = jp_now();
    /* A change would have woken us at once, and only the wait for a CPU came between. If we were
     * held up before we fell asleep, that wait is counted too. */
    uint64_t delay = time_in_queue(pacer) - queued + WAKE_TIME;
    if (!is_napping && awake - asleep > delay)
        pacer->quiet_until = JP_MAX(pacer->quiet_until, awake - delay);
    return !wanted[0].revents && !wanted[1].revents;
}

bool jp_pacer_wait(struct jp_pacer *pacer, uint64_t deadline, int engine_fd, int signal_fd)
{
    if (deadline != pacer->deadline)
        pacer->wakes = 0;
    pacer->deadline = deadline;
    pacer->quiet_until = pacer->now;
    bool is_undisturbed = sleep_until(pacer, deadline, engine_fd, signal_fd);
    pacer->now = jp_now();
    pacer->wakes += jp_follower_notice(pacer->follower);
    return is_undisturbed && pacer->now < deadline && !jp_follower_is_curious(pacer->follower);
}

void jp_pacer_free(struct jp_pacer *pacer)
{
    jp_close(&pacer->statistics);
}
