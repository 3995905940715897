/* Linux perf's perf.data, as an input. */
#include "import/input.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/progress.h"
#include "import/perf_chains.h"
#include "import/perf_code.h"
#include "import/perf_injected.h"
#include "walk/snapshot.h"
#include "walk/unwinder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/perf_event.h>
#include <sys/resource.h>

struct perf_data {
    struct jp_perf_header header;
    struct jp_perf_timeline timeline;
    struct jp_perf_binaries binaries;
    struct jp_perf_code *code;
    char *folder;
    uint64_t sample_types; /* of all events that have samples */
    /* By counter: the events that a sample counts for, if its periods vary; otherwise 0. */
    uint64_t mean_periods[JP_COUNTER_LIMIT];
};

/* One reading of the samples. They go through `prepare`, and through the walker and `finish` if
 * there are stack copies. */
struct pass {
    struct jp_sink prepare, finish, to_walker;
    struct perf_data *data;
    struct jp_perf_chains *chains;
    struct jp_unwinder *walker;
    struct jp_sink *next, *out;
    uint64_t owed[JP_COUNTER_LIMIT]; /* events that no sample has counted for yet */
};

static char *folder_of(const struct jp_input *input)
{
    char *path = jp_copy(jp_span_of(input->is_piped ? "." : input->path));
    const char *given = dirname(path);
    char *folder = realpath(given, NULL);
    folder = folder ? folder : jp_copy(jp_span_of(given));
    free(path);
    return folder;
}

/* `perf record --threads` makes a folder, with a file for each of its threads beside "data". */
static void add_parts(struct perf_data *data, const struct jp_input *input)
{
    struct stat status;
    bool is_folder = stat(input->path, &status) == 0 && S_ISDIR(status.st_mode);
    for (unsigned i = 0;; i++) {
        char *path = jp_format("%s%s.%u", input->path, is_folder ? "/data" : "", i);
        int fd = jp_open_regular(AT_FDCWD, path, O_RDONLY, &status);
        if (fd < 0) {
            free(path);
            return;
        }
        jp_perf_timeline_add(&data->timeline, fd, path, 0, (uint64_t)status.st_size);
    }
}

/* A recording of the whole system maps more files than the usual limit lets us hold open. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Only events with samples become counters: perf adds a dummy of its own for other records. */
static void number_counters(struct perf_data *data)
{
    uint32_t count = 0;
    JP_EACH (event, &data->header.events) {
        event->format.counter = JP_MIN(count, JP_COUNTER_LIMIT - 1);
        if (event->total && count < JP_COUNTER_LIMIT)
            data->mean_periods[count] = event->total / event->samples;
        count += event->samples > 0;
        data->sample_types |= event->samples ? event->format.sample_type : 0;
    }
}

static uint64_t end_time_of_day(const struct perf_data *data, int fd)
{
    struct stat status;
    if (data->header.wall_offset)
        return data->header.wall_offset + data->timeline.last_time;
    return fstat(fd, &status) == 0 ? jp_nanoseconds(status.st_mtim) : 0;
}

static int survey(struct perf_data *data, struct jp_input *input, struct jp_error *error)
{
    struct jp_perf_header *header = &data->header;
    int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return jp_fail_errno(error, "cannot read %s", input->path);
    jp_perf_timeline_add(&data->timeline, fd, jp_copy(jp_span_of(input->path)), header->data_start,
                         header->data_end);
    if (header->has_parts)
        add_parts(data, input);
    if (header->has_parts && data->timeline.lanes.count == 1)
        return jp_fail(error, JITPROF_EFORMAT,
                       "%s is only a part of the folder that `perf record --threads` made; its "
                       "samples are in data.0 and so on",
                       input->path);
    jp_perf_timeline_survey(&data->timeline, jp_perf_code_surveyor(data->code));
    if (header->events.count == 0)
        return jp_fail(error, JITPROF_EFORMAT, "%s is damaged or cut short before its first event",
                       input->path);
    number_counters(data);
    const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    if (data->sample_types && (data->sample_types & needed) != needed)
        return jp_fail(error, JITPROF_EFORMAT, "the samples of %s have no address or no process",
                       input->path);
    data->binaries.end_time = end_time_of_day(data, input->fd);
    jp_perf_code_open(data->code);
    return 0;
}

static void close_perf_data(struct jp_input *input)
{
    struct perf_data *data = input->state;
    jp_perf_code_free(data->code);
    jp_binaries_free(&data->binaries.held);
    jp_perf_timeline_free(&data->timeline);
    jp_perf_header_free(&data->header);
    free(data->folder);
    free(data);
}

static int open_perf_data(struct jp_input *input, struct jp_error *error)
{
    struct perf_data *data = input->state = jp_alloc(1, sizeof *data);
    data->folder = folder_of(input);
    data->timeline.header = data->binaries.header = &data->header;
    data->binaries.folder = data->folder;
    data->code = jp_perf_code_new(&data->timeline, &data->binaries);
    input->binaries = &data->binaries.held;
    allow_many_files();
    jp_progress_step("surveying", 0);
    int status = jp_perf_header_read(&data->header, input->fd, input->path, error);
    if (status == 0)
        status = survey(data, input, error);
    if (status)
        close_perf_data(input);
    return status;
}

/* For free(). The first clock is called as we call ours, so that runs add up whichever tool made
 * them. Counters with one name would add up within a run too, so each gets its own. */
static char *name_of(const struct jp_perf_header *header, const struct jp_perf_event *event)
{
    bool is_first_clock = jp_perf_counts_time(event), is_repeated = false;
    for (const struct jp_perf_event *other = header->events.items; other < event; other++) {
        is_first_clock &= !(other->samples && jp_perf_counts_time(other));
        is_repeated |= other->samples && other->name == event->name;
    }
    if (is_first_clock)
        return jp_format("cpu-time");
    if (event->name && !is_repeated)
        return jp_copy(jp_strings_get(&header->strings, event->name));
    return jp_format("event %" PRIu32 " (type %" PRIu32 ", config %#" PRIx64 ")",
                     event->format.counter + 1, event->type, event->config);
}

static void emit_counter(const struct perf_data *data, const struct jp_perf_event *event,
                         struct jp_sink *sink)
{
    bool is_time = jp_perf_counts_time(event);
    char *name = name_of(&data->header, event);
    uint32_t index = event->format.counter;
    struct jp_counter counter = {.index = index,
                                 .period = !event->is_frequency     ? event->rate
                                           : is_time && event->rate ? JP_SECOND / event->rate
                                                                    : data->mean_periods[index],
                                 .flags = (is_time ? JP_COUNTER_TIME : 0U) |
                                          (event->sees_kernel ? JP_COUNTER_SEES_KERNEL : 0U),
                                 .name = jp_span_of(name)};
    jp_emit(sink, &(struct jp_event){JP_EVENT_COUNTER, .time = data->timeline.first_time,
                                     .counter = counter});
    free(name);
}

static void emit_start(const struct perf_data *data, struct jp_sink *sink)
{
    const struct jp_perf_header *header = &data->header;
    uint64_t time = data->timeline.first_time;
    jp_emit(sink,
            &(struct jp_event){JP_EVENT_SESSION, .time = time,
                               .session = {jp_span_of("perf.data"),
                                           jp_strings_get(&header->strings, header->command),
                                           header->machine,
                                           header->wall_offset ? header->wall_offset + time : 0}});
    uint32_t count = 0;
    JP_EACH (event, &header->events)
        if (event->samples && count++ < JP_COUNTER_LIMIT)
            emit_counter(data, event, sink);
    if (count == 0)
        emit_counter(data, header->events.items, sink);
    if (count > JP_COUNTER_LIMIT)
        jp_emit_note(sink,
                     "There are %" PRIu32 " events; the last column holds all from the %dth on.",
                     count, JP_COUNTER_LIMIT);
}

static void note_stacks(const struct perf_data *data, const char *path, struct jp_sink *sink)
{
    bool has_copies = data->sample_types & PERF_SAMPLE_STACK_USER;
    if (has_copies &&
        (data->header.big_endian || !jp_perf_snapshot_registers(data->header.machine)))
        jp_emit_note(
            sink, "The stack copies in %s are not of x86-64 or AArch64, and were not used.", path);
    else if (!has_copies && data->sample_types & PERF_SAMPLE_CALLCHAIN)
        jp_emit_note(sink,
                     "The stacks in %s follow frame pointers. They are cut at native code that "
                     "keeps none, and generated code that keeps none may hide its caller. "
                     "`perf record --call-graph dwarf` has neither fault.",
                     path);
    else if (!has_copies && data->sample_types)
        jp_emit_note(sink, "%s has no stacks. To see callers, give perf record --call-graph dwarf.",
                     path);
}

static void emit_end(const struct perf_data *data, const char *path, struct jp_sink *sink)
{
    const struct jp_perf_timeline *timeline = &data->timeline;
    for (uint32_t cause = 0; cause < JP_LOSS_KINDS; cause++)
        if (timeline->lost[cause])
            jp_emit(sink, &(struct jp_event){JP_EVENT_LOST, .time = timeline->last_time,
                                             .lost = {timeline->lost[cause], cause, 0}});
    if (data->header.is_unfinished)
        jp_emit_note(sink,
                     "%s has no end: perf was killed or is still running, or the file was cut. It "
                     "is read as far as it goes.",
                     path);
    if (data->sample_types & PERF_SAMPLE_READ)
        jp_emit_note(sink,
                     "The samples of %s also hold readings of other events, which are not shown.",
                     path);
    note_stacks(data, path, sink);
    jp_emit(sink, &(struct jp_event){JP_EVENT_END, .time = timeline->last_time});
}

/* Makes the sample count once for each mean period that ends within its own. False if none does. */
static bool weigh_sample(struct pass *pass, struct jp_sample *sample)
{
    uint64_t mean = pass->data->mean_periods[sample->counter];
    if (mean == 0)
        return true;
    uint64_t *owed = &pass->owed[sample->counter];
    uint64_t weight = (*owed + sample->period) / mean;
    *owed = (*owed + sample->period) % mean;
    sample->period = mean;
    sample->missed = weight ? weight - 1 : 0;
    return weight > 0;
}

static void prepare_sample(struct pass *pass, struct jp_event *event)
{
    struct jp_sample *sample = &event->sample;
    if (pass->walker && sample->snapshot && sample->snapshot->stack.size) {
        jp_perf_code_advance(pass->data->code, event->time, &pass->to_walker);
        return;
    }
    sample->snapshot = NULL;
    jp_perf_chains_trim(pass->chains, event->pid, sample);
    if (!(pass->data->sample_types & PERF_SAMPLE_CALLCHAIN))
        sample->flags |= JP_SAMPLE_CUT;
}

static void prepare_mapping(struct pass *pass, struct jp_map *map)
{
    uint64_t pid;
    /* `perf inject` has put these in place of the memory that held the code. */
    if (jp_is_injected(map->path, &pid))
        *map = (struct jp_map){map->start, map->size, .path = jp_span_of("//anon")};
    else
        jp_perf_binaries_identify(&pass->data->binaries, map);
}

static void prepare_event(struct jp_sink *sink, const struct jp_event *given)
{
    struct pass *pass = JP_CONTAINER(sink, struct pass, prepare);
    struct jp_event event;
    if (given->type == JP_EVENT_SAMPLE) { /* most of an event is of no use to a sample */
        memcpy(&event, given, offsetof(struct jp_event, sample) + sizeof event.sample);
        if (!weigh_sample(pass, &event.sample))
            return;
        prepare_sample(pass, &event);
    } else {
        event = *given;
        if (event.type == JP_EVENT_MAP)
            prepare_mapping(pass, &event.map);
        if (event.type == JP_EVENT_FORK && pass->walker)
            jp_perf_code_advance(pass->data->code, event.time, &pass->to_walker);
        if (event.type != JP_EVENT_NOTE)
            jp_perf_chains_follow(pass->chains, &event);
    }
    jp_emit(pass->next, &event);
}

static void give_code_to_walker(struct jp_sink *sink, const struct jp_event *event)
{
    if (event->type != JP_EVENT_NOTE)
        jp_emit(JP_CONTAINER(sink, struct pass, to_walker)->next, event);
}

/* The code that the walker was given is only a part, and comes again in a pass of its own. */
static void drop_code(struct jp_sink *sink, const struct jp_event *event)
{
    if (!(JP_TYPE(event->type) & JP_CODE_TYPES))
        jp_emit(JP_CONTAINER(sink, struct pass, finish)->out, event);
}

static void read_samples(struct perf_data *data, struct jp_sink *sink)
{
    struct pass pass = {{prepare_event},
                        {drop_code},
                        {give_code_to_walker},
                        data,
                        jp_perf_chains_new(data->header.machine),
                        .next = sink,
                        .out = sink};
    if (data->sample_types & PERF_SAMPLE_STACK_USER && !data->header.big_endian) {
        pass.walker = jp_unwinder_new(data->header.machine, &pass.finish);
        jp_must(pass.walker);
        pass.next = jp_unwinder_sink(pass.walker);
    }
    jp_perf_timeline_replay(&data->timeline, &pass.prepare);
    jp_perf_code_rewind(data->code);
    jp_unwinder_free(pass.walker);
    jp_perf_chains_free(pass.chains);
}

static int read_perf_data(struct jp_input *input, uint32_t wanted, struct jp_sink *sink,
                          struct jp_error *error)
{
    (void)error;
    struct perf_data *data = input->state;
    if (wanted & ~JP_CODE_TYPES) {
        emit_start(data, sink);
        read_samples(data, sink);
        emit_end(data, input->path, sink);
    }
    if (wanted & JP_CODE_TYPES)
        jp_perf_code_read(data->code, sink);
    input->is_damaged = data->timeline.is_damaged || data->header.is_unfinished;
    return 0;
}

const struct jp_input_format jp_perf_data_format = {
    "perf.data file", jp_is_perf_data, open_perf_data, read_perf_data, close_perf_data};
