#include "cli/counters.h"

#include "base/clock.h"
#include "base/must.h"
#include "histogram/names.h"

#include <linux/perf_event.h>

/* After the kernel's header, of which it has a stand-in. */
#include <perfmon/pfmlib_perf_event.h>

/* Primes, so as not to keep step with a loop. */
#define COMMON_EVENT_PERIOD 2000003
#define RARE_EVENT_PERIOD 20011

static bool have_libpfm(void)
{
    return pfm_initialize() == PFM_SUCCESS;
}

/* Leaves `error` as it is for a name that libpfm4 does not know either. */
static int ask_libpfm(const char *name, struct jp_counter_choice *choice, struct jp_error *error)
{
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    int result = have_libpfm() ? pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
                                                           PFM_OS_PERF_EVENT, &request)
                               : PFM_ERR_NOTFOUND;
    if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL)
        return JITPROF_ENOENT;
    if (result != PFM_SUCCESS)
        return jp_fail(error, JITPROF_EINVAL, "libpfm4 refuses %s: %s", name, pfm_strerror(result));
    if (attributes.exclude_user)
        return jp_fail(error, JITPROF_EINVAL, "%s leaves out user mode, where the program runs",
                       name);
    *choice = (struct jp_counter_choice){.type = attributes.type,
                                         .config = attributes.config,
                                         .config1 = attributes.config1,
                                         .config2 = attributes.config2,
                                         .user_only = attributes.exclude_kernel};
    return 0;
}

static uint64_t default_period(const struct jp_counter_choice *choice)
{
    if (jp_counts_time(choice))
        return JP_MILLISECOND;
    if (choice->type == PERF_TYPE_SOFTWARE || choice->type == PERF_TYPE_TRACEPOINT)
        return 1;
    bool is_rare = choice->type == PERF_TYPE_HW_CACHE
                       ? choice->config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS
                       : strcasestr(choice->name, "mis") || strcasestr(choice->name, "refill");
    return is_rare ? RARE_EVENT_PERIOD : COMMON_EVENT_PERIOD;
}

int jp_choose_counter(const char *name, struct jp_counter_choice *choice, struct jp_error *error)
{
    struct jp_span whole = jp_span_of(name);
    bool user_only = jp_span_ends(whole, ":u");
    char *bare = jp_copy(jp_span_head(whole, whole.size - (user_only ? 2 : 0)));
    int status = jp_counter_by_name(bare, choice, error);
    if (status == JITPROF_ENOENT)
        status = ask_libpfm(bare, choice, error);
    free(bare);
    choice->name = name;
    choice->user_only |= user_only;
    choice->period = default_period(choice);
    return status;
}

static void visit_masks(const pfm_pmu_info_t *unit, const pfm_event_info_t *event,
                        jp_native_event_fn *visit, void *context)
{
    char name[256];
    bool has_masks = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        snprintf(name, sizeof name, "%s::%s:%s", unit->name, event->name, mask.name);
        visit(context, name, mask.desc);
    }
    snprintf(name, sizeof name, "%s::%s", unit->name, event->name);
    if (!has_masks)
        visit(context, name, event->desc);
}

void jp_each_native_event(jp_native_event_fn *visit, void *context)
{
    for (pfm_pmu_t index = PFM_PMU_NONE; have_libpfm() && index < PFM_PMU_MAX; index++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info(index, &unit) != PFM_SUCCESS || !unit.is_present ||
            unit.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int i = unit.first_event; i != -1; i = pfm_get_event_next(i)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm_get_event_info(i, PFM_OS_PERF_EVENT, &event) == PFM_SUCCESS)
                visit_masks(&unit, &event, visit, context);
        }
    }
}
