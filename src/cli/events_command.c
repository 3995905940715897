#include "cli/counters.h"

#include "cli/output.h"
#include "histogram/counter.h"
#include "histogram/names.h"
#include "sample/perf_open.h"
#include "view/grid.h"

#include <inttypes.h>

static const struct jp_option events_options[] = {
    {"all", 'a', NULL, "also list the events that do not work here, and why"},
    {0},
};

struct lister {
    struct jp_grid grid;
    bool wants_all;
    size_t failing;
    struct jp_error first_failure;
};

static void list(void *context, const char *name, const char *description)
{
    struct lister *lister = context;
    struct jp_counter_choice choice;
    struct jp_error error;
    if (jp_choose_counter(name, &choice, NULL) != 0)
        return; /* a mask that is no event by itself */
    bool works =
        (jp_counts_time(&choice) && jp_perf_is_refused()) || jp_counter_probe(&choice, &error) == 0;
    lister->failing += !works;
    if (!works && choice.type != PERF_TYPE_SOFTWARE && !lister->first_failure.status)
        lister->first_failure = error;
    if (!works && !lister->wants_all)
        return;
    struct jp_grid *grid = &lister->grid;
    jp_grid_add(grid, works ? JP_STYLE_BOLD : JP_STYLE_DIM, jp_span_of(name));
    jp_grid_format(grid, JP_STYLE_DIM, "%u", choice.type);
    jp_grid_format(grid, JP_STYLE_DIM, "0x%" PRIx64, choice.config);
    jp_grid_add(grid, JP_STYLE_PLAIN, jp_span_of(jp_grouped(choice.period).text));
    jp_grid_add(grid, works ? JP_STYLE_PLAIN : JP_STYLE_YELLOW,
                jp_span_of(works ? description : error.message));
}

static void list_everything(struct lister *lister)
{
    char name[JP_GENERIC_NAME_SIZE];
    for (size_t i = 0; jp_generic_name(i, name); i++)
        list(lister, name, NULL);
    jp_each_native_event(list, lister);
}

static int run(const struct jp_arguments *arguments)
{
    struct jp_counter_choice choice;
    struct jp_error error;
    for (char **name = arguments->operands; *name; name++)
        if (jp_choose_counter(*name, &choice, &error) != 0)
            return jp_failure(&error);
    struct lister lister = {.wants_all = jp_option(arguments, "all") || arguments->operand_count};
    jp_grid_text_column(&lister.grid, "event");
    jp_grid_number_column(&lister.grid, "type");
    jp_grid_number_column(&lister.grid, "config");
    jp_grid_number_column(&lister.grid, "period");
    jp_grid_text_column(&lister.grid, "");
    for (char **name = arguments->operands; *name; name++)
        list(&lister, *name, NULL);
    if (arguments->operand_count == 0)
        list_everything(&lister);
    jp_grid_print(&lister.grid, stdout);
    jp_flush_output();
    if (!lister.wants_all && lister.first_failure.status)
        jp_say("%zu more do not work here (--all shows each); for one, %s", lister.failing,
               lister.first_failure.message);
    return arguments->operand_count && lister.failing ? JP_EXIT_FAILURE : 0;
}

const struct jp_command jp_events_command = {
    .name = "events",
    .summary = "List the events that can be sampled on this machine",
    .usage = "[OPTION...] [EVENT...]",
    .description =
        "Tries the kernel's generic events, and those that libpfm4 knows for this CPU, and\n"
        "shows their perf_event encoding and default period. Given events, it tries those,\n"
        "and fails unless all of them work. A raw code is written as r4f2e.",
    .examples = "jitprof events\n"
                "jitprof events --all\n"
                "jitprof events task-clock",
    .options = events_options,
    .run = run,
};
