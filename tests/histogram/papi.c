/* The library is loaded by name, so that the project builds where it is not installed. */
#include "papi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAPI_NO_SET (-1)
#define PAPI_BUCKET_16 0x8
#define PAPI_FORCE_SW 0x40

/* libpfm4's pfm_pmu_info_t. */
struct unit {
    const char *name, *description;
    size_t size;
    int id, type, events, first_event, encoding, counters, fixed_counters;
    unsigned is_present : 1;
};

enum {
    UNIT_TYPE_CORE = 1
};

static void *library;
static int lacks_core_unit;

#define FUNCTION(name, ...) ((int (*)(__VA_ARGS__))(uintptr_t)dlsym(library, name))

/* PAPI turns itself off unless libpfm4 knows the CPU. Where it does not, this passes off the
 * kernel's generic events as the CPU's own. */
__attribute__((visibility("default"))) int pfm_get_pmu_info(int id, struct unit *unit);
int pfm_get_pmu_info(int id, struct unit *unit)
{
    int status = FUNCTION("pfm_get_pmu_info", int, struct unit *)(id, unit);
    if (status == 0 && lacks_core_unit && strcmp(unit->name, "perf") == 0) {
        unit->type = UNIT_TYPE_CORE;
        unit->counters = 8;
        unit->fixed_counters = 0;
    }
    return status;
}

static int has_core_unit(void)
{
    FUNCTION("pfm_initialize", void)();
    for (int id = 0; id < 2000; id++) {
        struct unit unit = {.size = sizeof unit};
        if (pfm_get_pmu_info(id, &unit) == 0 && unit.is_present && unit.type == UNIT_TYPE_CORE)
            return 1;
    }
    return 0;
}

const char *papi_load(void)
{
    library = dlopen("libpapi.so", RTLD_NOW);
    if (!library)
        return "PAPI is not installed";
    lacks_core_unit = !has_core_unit();
    /* It answers only to its own major and minor version. */
    for (int version = 7 << 24; version < 9 << 24; version += 1 << 16)
        if (FUNCTION("PAPI_library_init", int)(version) == version)
            return NULL;
    return "PAPI 7 does not start";
}

static void check(int status, const char *what)
{
    if (status != 0) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

int papi_start(const struct jitprof_histogram_event *event)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the layout is PAPI's */
    static struct papi_region {
        void *buckets;
        unsigned size;
        uintptr_t start;
        unsigned scale;
    } regions[8]; /* PAPI keeps the pointer */
    for (size_t i = 0; i < event->region_count; i++) {
        const struct jitprof_histogram_region *given = &event->regions[i];
        regions[i] =
            (struct papi_region){given->buckets, (unsigned)given->size, given->start, given->scale};
    }
    /* It takes the random mode only with this flag, which otherwise changes nothing. */
    uint32_t flags = event->mode | PAPI_BUCKET_16 * (event->bucket_bits / 16) |
                     (event->mode & JITPROF_HISTOGRAM_RANDOM ? PAPI_FORCE_SW : 0);
    int set = PAPI_NO_SET, code;
    check(FUNCTION("PAPI_create_eventset", int *)(&set), "PAPI_create_eventset");
    check(FUNCTION("PAPI_event_name_to_code", const char *, int *)(event->name, &code),
          event->name);
    check(FUNCTION("PAPI_add_event", int, int)(set, code), "PAPI_add_event");
    check(FUNCTION("PAPI_sprofil", void *, int, int, int, int, int)(
              regions, (int)event->region_count, set, code, (int)event->threshold, (int)flags),
          "PAPI_sprofil");
    check(FUNCTION("PAPI_start", int)(set), "PAPI_start");
    return set;
}

void papi_stop(int set)
{
    long long count;
    check(FUNCTION("PAPI_stop", int, long long *)(set, &count), "PAPI_stop");
    check(FUNCTION("PAPI_cleanup_eventset", int)(set), "PAPI_cleanup_eventset");
    check(FUNCTION("PAPI_destroy_eventset", int *)(&set), "PAPI_destroy_eventset");
}
