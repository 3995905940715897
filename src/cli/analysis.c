#include "cli/analysis.h"

#include "base/clock.h"
#include "base/progress.h"
#include "histogram/names.h"
#include "profile/counters.h"
#include "profile/filter.h"
#include "profile/guest_names.h"

#include <unistd.h>

const struct jp_option jp_analysis_options[] = {
    {"guest", 'g', NULL, "keep guest frames only; helpers count as their callers"},
    {"event", 'e', "NAME", "the event to sort, draw or compare by (default: the first)"},
    {"thread", 't', "NAME", "keep threads with this id, or this in their name; repeatable"},
    {"from", 0, "SECONDS", "leave out what came before this time"},
    {"to", 0, "SECONDS", "leave out what came after this time"},
    {"guest-symbols", 0, "FILE", "name guest code from FILE, or MODULE=FILE; repeatable"},
    {"guest-base", 0, "HEX", "add this to the symbols' addresses; it may be negative"},
    {"guest-mask", 0, "HEX", "compare only these bits of guest addresses"},
    {"host-symbols", 0, "FILE", "an unstripped copy or link map of a binary; repeatable"},
    {0},
};

const char *jp_guest_file_path(const char *given)
{
    const char *sign = access(given, F_OK) == 0 ? NULL : strchr(given, '=');
    return sign ? sign + 1 : given;
}

static int add_guest_file(struct jp_profile *profile, const char *given,
                          struct jp_guest_placement placement, struct jp_error *error)
{
    const char *path = jp_guest_file_path(given);
    struct jp_span module = {given, path > given ? (size_t)(path - given) - 1 : 0};
    return jp_guest_names_add_file(profile, path, module, placement, error);
}

int jp_apply_symbol_options(const struct jp_arguments *arguments, struct jp_profile *profile,
                            struct jp_load_options *options, struct jp_error *error)
{
    options->host_symbols =
        jp_option_values(arguments, "host-symbols", &options->host_symbol_count);
    struct jp_guest_placement placement = {jp_option_hex(arguments, "guest-base", 0),
                                           jp_option_hex(arguments, "guest-mask", 0)};
    size_t count;
    const char *const *files = jp_option_values(arguments, "guest-symbols", &count);
    if (count == 0 && (placement.base || placement.mask))
        jp_usage_error(arguments, "--guest-base and --guest-mask need --guest-symbols");
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = add_guest_file(profile, files[i], placement, error);
    return status;
}

static struct jp_filter filter_of(const struct jp_arguments *arguments)
{
    struct jp_filter filter = {.until = UINT64_MAX, .guest_only = jp_option(arguments, "guest")};
    filter.threads = jp_option_values(arguments, "thread", &filter.thread_count);
    filter.from = (uint64_t)(jp_option_real(arguments, "from", 0, 1e9, 0) * (double)JP_SECOND);
    if (jp_option(arguments, "to"))
        filter.until = (uint64_t)(jp_option_real(arguments, "to", 0, 1e9, 0) * (double)JP_SECOND);
    if (filter.from >= filter.until)
        jp_usage_error(arguments, "--to must be later than --from");
    return filter;
}

static int add_file(struct jp_profile *profile, const char *path,
                    const struct jp_load_options *options, struct jp_error *error)
{
    struct jp_input input;
    int status = jp_input_open(&input, path, error);
    if (status)
        return status;
    status = jp_profile_add(profile, &input, options, error);
    jp_input_close(&input);
    return status;
}

/* The profile's own name for an event that has several. All clocks of CPU time are one. */
static const char *name_in(const struct jp_profile *profile, const char *given)
{
    struct jp_counter_choice wanted, found;
    if (!given || jp_counter_by_name(given, &wanted, NULL) != 0)
        return given;
    const char *match = given;
    JP_EACH (counter, &profile->counters) {
        const char *name = jp_profile_text(profile, counter->name).data;
        if (strcmp(name, given) == 0)
            return name;
        if (jp_counter_by_name(name, &found, NULL) == 0 &&
            (jp_same_event(&wanted, &found) || (jp_counts_time(&wanted) && jp_counts_time(&found))))
            match = name;
    }
    return match;
}

int jp_load_profile(struct jp_profile *profile, const struct jp_arguments *arguments,
                    char *const *files, size_t count, bool native_details, struct jp_error *error)
{
    struct jp_filter filter = filter_of(arguments);
    struct jp_load_options options = {.native_details = native_details};
    int status = jp_apply_symbol_options(arguments, profile, &options, error);
    for (size_t i = 0; status == 0 && i < JP_MAX(count, 1); i++)
        status = add_file(profile, count ? files[i] : JP_DEFAULT_FILE, &options, error);
    if (status == 0) {
        jp_guest_names_advise(profile);
        status = jp_profile_filter(profile, &filter, error);
    }
    jp_progress_end();
    if (status == 0)
        status =
            jp_profile_lead_with(profile, name_in(profile, jp_option(arguments, "event")), error);
    if (status)
        jp_profile_free(profile);
    return status;
}
