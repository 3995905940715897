#include "histogram/names.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <strings.h>

static const struct {
    uint32_t type, config;
    const char *names[3]; /* perf's first */
} plain_events[] = {
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, {"task-clock", "cpu-time"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, {"cpu-clock"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, {"page-faults", "faults"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, {"minor-faults"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, {"major-faults"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, {"context-switches", "cs"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, {"cpu-migrations", "migrations"}},
    {PERF_TYPE_SOFTWARE, JP_CGROUP_SWITCHES, {"cgroup-switches"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, {"alignment-faults"}},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, {"emulation-faults"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, {"cycles", "cpu-cycles", "PAPI_TOT_CYC"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, {"instructions", "PAPI_TOT_INS"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, {"cache-references"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, {"cache-misses"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, {"branches", "branch-instructions"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, {"branch-misses"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, {"bus-cycles"}},
    {PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     {"stalled-cycles-frontend", "idle-cycles-frontend"}},
    {PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     {"stalled-cycles-backend", "idle-cycles-backend"}},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, {"ref-cycles"}},
};

/* In the kernel's order. Accesses go by operation, then by result. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const accesses[] = {"loads",        "load-misses", "stores",
                                       "store-misses", "prefetches",  "prefetch-misses"};

#define CACHE_EVENTS (JP_LENGTH(caches) * JP_LENGTH(accesses))

bool jp_generic_name(size_t index, char name[JP_GENERIC_NAME_SIZE])
{
    size_t cached = index - JP_LENGTH(plain_events);
    if (index < JP_LENGTH(plain_events))
        snprintf(name, JP_GENERIC_NAME_SIZE, "%s", plain_events[index].names[0]);
    else if (cached < CACHE_EVENTS)
        snprintf(name, JP_GENERIC_NAME_SIZE, "%s-%s", caches[cached / JP_LENGTH(accesses)],
                 accesses[cached % JP_LENGTH(accesses)]);
    else
        return false;
    return true;
}

static bool find_plain(const char *name, struct jp_counter_choice *choice)
{
    for (size_t i = 0; i < JP_LENGTH(plain_events); i++) {
        for (size_t k = 0; k < JP_LENGTH(plain_events[i].names) && plain_events[i].names[k]; k++) {
            if (strcasecmp(name, plain_events[i].names[k]) == 0) {
                choice->type = plain_events[i].type;
                choice->config = plain_events[i].config;
                return true;
            }
        }
    }
    return false;
}

static bool find_cached(const char *name, struct jp_counter_choice *choice)
{
    char known[JP_GENERIC_NAME_SIZE];
    for (size_t i = 0; jp_generic_name(JP_LENGTH(plain_events) + i, known); i++) {
        if (strcasecmp(name, known) == 0) {
            size_t access = i % JP_LENGTH(accesses);
            choice->type = PERF_TYPE_HW_CACHE;
            choice->config = i / JP_LENGTH(accesses) | access / 2 << 8 | access % 2 << 16;
            return true;
        }
    }
    return false;
}

static bool find_raw(const char *name, struct jp_counter_choice *choice)
{
    struct jp_span digits = jp_span_of(name);
    choice->type = PERF_TYPE_RAW;
    return (jp_take_prefix(&digits, "r") || jp_take_prefix(&digits, "R")) &&
           jp_take_hex(&digits, &choice->config) && digits.size == 0;
}

int jp_counter_by_name(const char *name, struct jp_counter_choice *choice, struct jp_error *error)
{
    *choice = (struct jp_counter_choice){.name = name};
    /* That is how PAPI and libpfm4 spell the generic events. */
    const char *bare = strncasecmp(name, "perf::", 6) == 0 ? name + 6 : name;
    if (find_plain(bare, choice) || find_cached(bare, choice) || find_raw(bare, choice))
        return 0;
    if (strncasecmp(name, "PAPI_", 5) == 0)
        return jp_fail(error, JITPROF_EINVAL,
                       "%s is not PAPI_TOT_CYC or PAPI_TOT_INS: PAPI's other presets are derived "
                       "from each CPU's own events, often several. Name one of those; `jitprof "
                       "events` lists them",
                       name);
    if (strcasecmp(name, "ipc") == 0 || strcasecmp(name, "cpi") == 0 || strpbrk(name, "+*") ||
        (strchr(name, '/') && !jp_span_ends(jp_span_of(name), "/")))
        return jp_fail(error, JITPROF_EINVAL,
                       "%s is derived from several counters, and only one counter can overflow. "
                       "Name each as an event of its own",
                       name);
    return jp_fail(error, JITPROF_ENOENT, "no event is called \"%s\"; `jitprof events` lists them",
                   name);
}
