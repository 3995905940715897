#include "histogram/counter.h"

#include "base/file.h"
#include "base/machine.h"
#include "sample/perf_open.h"

#include <unistd.h>

/* 0, or the errno. */
static int try_open(const struct jp_counter_choice *choice, uint64_t period, bool in_kernel)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = choice->type,
                                         .config = choice->config,
                                         .config1 = choice->config1,
                                         .config2 = choice->config2,
                                         .sample_period = period,
                                         .disabled = 1,
                                         .exclude_kernel = !in_kernel,
                                         .exclude_hv = 1};
    int fd = jp_perf_open(&attributes, 0, -1), number = fd < 0 ? errno : 0;
    jp_close(&fd);
    return number;
}

static int explain_absence(const struct jp_counter_choice *choice, struct jp_error *error)
{
    const struct jp_counter_choice cycles = {.type = PERF_TYPE_HARDWARE};
    const char *cause = "its CPU has no such counter";
    if (choice->type == PERF_TYPE_SOFTWARE)
        cause = "its kernel is too old";
    else if (try_open(choice, 0, false) == 0)
        cause = "the counter cannot interrupt at this period, though a histogram can poll it";
    else if (try_open(&cycles, 0, false) != 0)
        cause = "it has no hardware counters, as is usual in a virtual machine";
    return jp_fail(error, JITPROF_ENOTSUP, "this machine cannot sample %s: %s", choice->name,
                   cause);
}

static bool is_never_raised(const struct jp_counter_choice *choice)
{
    return choice->type == PERF_TYPE_SOFTWARE && JP_HOST_MACHINE == EM_X86_64 &&
           (choice->config == PERF_COUNT_SW_ALIGNMENT_FAULTS ||
            choice->config == PERF_COUNT_SW_EMULATION_FAULTS);
}

int jp_counter_probe(const struct jp_counter_choice *choice, struct jp_error *error)
{
    int number = try_open(choice, choice->poll_interval ? 0 : choice->period, false);
    if (number == ENOENT || number == ENODEV || number == EOPNOTSUPP || number == EINVAL)
        return explain_absence(choice, error);
    if (number)
        return jp_perf_explain(number, choice->name, (uint32_t)getpid(), error);
    if (is_never_raised(choice))
        return jp_fail(error, JITPROF_ENOTSUP,
                       "%s would never fire: the kernel does not count it on x86-64", choice->name);
    if (jp_happens_in_kernel(choice) && (choice->user_only || try_open(choice, 0, true) != 0))
        return jp_fail(error, JITPROF_EPERM, "%s would never fire: it happens in the kernel, %s",
                       choice->name,
                       choice->user_only ? "which :u leaves out"
                                         : "which this user may not sample "
                                           "(kernel.perf_event_paranoid is above 1)");
    return 0;
}
