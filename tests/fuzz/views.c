#include "fuzz/views.h"

#include "base/file.h"
#include "events/writer.h"
#include "fuzz/target.h"
#include "profile/filter.h"
#include "profile/guest_names.h"
#include "profile/load.h"
#include "support/test.h"
#include "view/annotation_view.h"
#include "view/diff_view.h"
#include "view/export.h"
#include "view/html.h"
#include "view/report.h"

#include <sys/mman.h>
#include <unistd.h>

/* An input gets one view with one set of options, which keeps each run short. */
struct viewing {
    struct jp_input *input;
    /* The second is read back from a recording of the first that stands alone. */
    struct jp_profile profiles[JP_SIDES];
    uint64_t choice;
    FILE *out;
};

static uint32_t pick(struct viewing *viewing, size_t count)
{
    return (uint32_t)(test_random(&viewing->choice) % count);
}

static enum jp_grouping pick_grouping(struct viewing *viewing)
{
    return pick(viewing, JP_BY_OPCODE + 1);
}

static void check_rows(struct viewing *viewing)
{
    struct jp_profile *profile = viewing->profiles;
    struct jp_rows rows;
    jp_rows_make(&rows, profile, pick_grouping(viewing));
    for (size_t counter = 0; counter < profile->counters.count; counter++) {
        uint64_t self = 0, samples = profile->counters.items[counter].samples;
        JP_EACH (row, &rows.list) {
            self += row->counts[counter].self;
            fuzz_check(row->counts[counter].self <= row->counts[counter].total);
            fuzz_check(row->counts[counter].total <= samples);
        }
        fuzz_check(self == samples);
    }
    jp_rows_free(&rows);
}

static void show_report(struct viewing *viewing)
{
    struct jp_report_options options = {.top = SIZE_MAX};
    options.as_tree = pick(viewing, 3) == 0;
    options.tree.direction = pick(viewing, 2);
    options.grouping = options.as_tree ? JP_BY_FUNCTION : pick_grouping(viewing);
    options.tree.focus = options.as_tree && pick(viewing, 2) ? "e" : NULL;
    enum jp_format format = pick(viewing, 3);
    if (format == JP_FORMAT_JSON)
        jp_json_print(jp_report_json(viewing->profiles, &options), viewing->out);
    else if (format == JP_FORMAT_CSV)
        jp_report_csv(viewing->profiles, &options, viewing->out);
    else
        jp_report_text(viewing->profiles, &options, viewing->out);
}

static void show_annotation(struct viewing *viewing)
{
    static const char *const names[] = {NULL, NULL, "0x100010", "80001000", "e", "native"};
    struct jp_annotator annotator;
    struct jp_selection selection;
    struct jp_sources sources = {.folder = "."};
    jp_annotator_init(&annotator, viewing->profiles);
    if (jp_select_name(&annotator, names[pick(viewing, JP_LENGTH(names))], 0, &selection, NULL) ==
        0) {
        struct jp_annotation_view view = {&annotator, &sources, .unfolded = pick(viewing, 2)};
        view.with_bytes = pick(viewing, 2);
        jp_annotation_print(&view, &selection, viewing->out);
        json_decref(jp_annotation_json(&view, &selection));
        JP_ARRAY_FREE(&selection.blocks);
    }
    jp_sources_free(&sources);
    jp_annotator_free(&annotator);
}

static void show_diff(struct viewing *viewing)
{
    struct jp_diff_options options = {.grouping = pick_grouping(viewing)};
    options.measure = pick(viewing, JP_MEASURE_SHARE + 1);
    options.inclusive = pick(viewing, 2);
    struct jp_diff diff;
    if (jp_diff_make(&diff, viewing->profiles, &viewing->profiles[JP_NEW], &options, NULL) != 0)
        return;
    jp_diff_print_text(&diff, 0, viewing->out);
    jp_diff_print_csv(&diff, viewing->out);
    json_decref(jp_diff_json(&diff));
    jp_diff_free(&diff);
}

static void show_page(struct viewing *viewing)
{
    struct jp_buffer page = {0};
    struct jp_html_options options = {.blocks = JP_HTML_BLOCKS};
    struct jp_diff diff;
    struct jp_profile *both = viewing->profiles;
    if (pick(viewing, 4) > 0) {
        jp_html_page(both, &options, &page);
    } else if (jp_diff_make(&diff, both, both + 1, &(struct jp_diff_options){0}, NULL) == 0) {
        jp_html_diff_page(&diff, both, &options, &page);
        jp_diff_free(&diff);
    }
    jp_buffer_free(&page);
}

static void show_export(struct viewing *viewing)
{
    const struct jp_profile *profile = viewing->profiles;
    struct jp_buffer file = {0};
    struct jp_occupancy map = {0};
    switch (pick(viewing, 4)) {
    case 0:
        jp_export_folded(profile, &file);
        fprintf(viewing->out, "%s", jp_buffer_text(&file));
        break;
    case 1:
        jp_export_pprof(profile, &file);
        break;
    case 2:
        /* This format has no weights, so one sample may rightly become millions of rows. */
        if ((!profile->counters.count || profile->counters.items->samples < 10000) &&
            jp_export_firefox(profile, &file, NULL) == 0) {
            json_t *document =
                json_loadb(file.data, file.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
            fuzz_check(document);
            json_decref(document);
        }
        break;
    default:
        if (jp_occupancy_find(&map, profile, viewing->input,
                              (struct jp_moment){0, pick(viewing, 2) ? UINT64_MAX : 9000000},
                              NULL) == 0)
            jp_export_perfmap(&map, &file);
    }
    jp_occupancy_free(&map);
    jp_buffer_free(&file);
}

static void narrow(struct viewing *viewing)
{
    static const char *const thread = "1";
    struct jp_filter filter = {&thread, .until = UINT64_MAX};
    filter.thread_count = pick(viewing, 8) == 0;
    filter.from = pick(viewing, 4) == 0 ? 3000000 : 0;
    filter.guest_only = pick(viewing, 4) == 0;
    jp_profile_filter(viewing->profiles, &filter, NULL);
}

static void read_copy(struct viewing *viewing, int fd)
{
    struct jp_input input;
    fuzz_check(jp_input_adopt(&input, fd, "copy", NULL) == 0);
    fuzz_check(jp_profile_add(&viewing->profiles[JP_NEW], &input, &(struct jp_load_options){0},
                              NULL) == 0);
    jp_input_close(&input);
    fuzz_check(viewing->profiles[JP_NEW].samples.count == viewing->profiles->samples.count);
    fuzz_check(viewing->profiles[JP_NEW].census.blocks == viewing->profiles->census.blocks);
}

static bool load(struct viewing *viewing)
{
    int fd = memfd_create("copy", MFD_CLOEXEC);
    struct jp_writer writer;
    jp_writer_init(&writer, fd, "copy", JP_RECORDING_NAMED);
    struct jp_load_options options = {.native_details = pick(viewing, 2),
                                      .standalone = &writer.sink};
    bool loaded = jp_profile_add(viewing->profiles, viewing->input, &options, NULL) == 0;
    fuzz_check(jp_writer_flush(&writer, NULL) == 0);
    jp_writer_free(&writer);
    if (loaded)
        read_copy(viewing, fd);
    else
        close(fd);
    return loaded;
}

bool fuzz_view_input(struct jp_input *input, uint64_t choice)
{
    static void (*const views[])(struct viewing *) = {show_report, show_report, show_annotation,
                                                      show_diff,   show_page,   show_export};
    struct viewing viewing = {.input = input, .choice = choice};
    bool loaded = load(&viewing), has_samples = loaded && viewing.profiles->samples.count;
    if (loaded) {
        jp_guest_names_advise(viewing.profiles);
        narrow(&viewing);
        check_rows(&viewing);
        viewing.out = fuzz_open_text();
        views[pick(&viewing, JP_LENGTH(views))](&viewing);
        fuzz_close_text(viewing.out);
    }
    jp_profile_free(viewing.profiles);
    jp_profile_free(&viewing.profiles[JP_NEW]);
    return has_samples;
}

bool fuzz_view_file(struct jp_span contents)
{
    struct jp_input input;
    fuzz_write(FUZZ_INPUT, contents);
    if (jp_input_open(&input, FUZZ_INPUT, NULL) != 0)
        return false;
    bool has_samples = fuzz_view_input(&input, jp_hash(contents));
    jp_input_close(&input);
    return has_samples;
}
