#include "import/perf_code.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/radix.h"
#include "events/jitdump.h"
#include "events/perfmap.h"
#include "import/block_names.h"
#include "import/perf_injected.h"
#include "import/perfmap.h"

#include <fcntl.h>
#include <inttypes.h>

/* File times come from a clock that moves only at each scheduler tick. */
#define FILE_TIME_SLACK (20 * JP_MILLISECOND)
/* A process that perf attached to may go on compiling long after the recording. */
#define AFTERLIFE (UINT64_C(365) * 24 * 3600 * JP_SECOND)

struct file {
    int fd; /* -1 if it was not found */
    char *path;
    struct stat status;
};

struct process {
    uint32_t pid;
    uint64_t inner_pid; /* as it saw itself, by the name of its jitdump */
    uint64_t born;      /* 0 if it was there before the recording */
    uint64_t last_exec;
    bool has_dump;
    bool needs_no_map; /* its jitdump says the same, and has no better times */
    struct file map;
};

struct dump {
    struct file file;
    uint32_t process;
    bool was_injected;
    uint64_t since; /* it is of no use to the walker before then */
    struct jp_jitdump reader;
    bool is_begun;
};

/* A block whose jitdump is missing. */
struct injected {
    uint64_t time, start;
    uint32_t pid, path;
};

struct jp_perf_code {
    struct jp_sink surveyor;
    const struct jp_perf_timeline *timeline;
    struct jp_perf_binaries *binaries;
    JP_ARRAY(struct process) processes;
    JP_ARRAY(struct dump) dumps;
    JP_ARRAY(struct injected) injected;
    struct jp_table processes_by_pid, dumps_by_path;
    struct jp_strings paths;
    JP_ARRAY(char *) notes;
    bool has_generated_code;
    size_t next_injected;
    uint64_t next_time; /* jp_perf_code_advance has nothing to do before then */
};

/* If there is no such file, the path is the recorded one. */
static struct file find_file(const struct jp_perf_code *code, struct jp_span recorded)
{
    struct jp_span name = jp_span_basename(recorded);
    struct file file = {.path = jp_format("%s/%.*s", code->binaries->folder, JP_SPAN_ARGS(name))};
    file.fd = jp_open_regular(AT_FDCWD, file.path, O_RDONLY, &file.status);
    if (file.fd < 0) {
        free(file.path);
        file.path = jp_copy(recorded);
        file.fd = jp_open_regular(AT_FDCWD, file.path, O_RDONLY, &file.status);
    }
    return file;
}

/* Does nothing the second time. */
static void close_file(struct file *file)
{
    jp_close(&file->fd);
    free(file->path);
    file->path = NULL;
}

/* It ends where the file did when it was found, so that each pass reads the same. */
static struct jp_stream stream_of(const struct file *file)
{
    struct jp_stream stream = jp_stream_of(file->fd);
    stream.limit = (uint64_t)file->status.st_size;
    return stream;
}

static uint32_t process_index(struct jp_perf_code *code, uint32_t pid)
{
    uint32_t index = jp_intern(&code->processes_by_pid, pid, 0, code->processes.count);
    if (index == code->processes.count)
        JP_PUSH(&code->processes, (struct process){.pid = pid, .inner_pid = pid, .map.fd = -1});
    return index;
}

static struct dump *add_dump(struct jp_perf_code *code, uint32_t process, struct jp_span path,
                             uint64_t since)
{
    uint32_t index = jp_intern(&code->dumps_by_path, jp_hash(path), process, code->dumps.count);
    if (index == code->dumps.count)
        JP_PUSH(&code->dumps, (struct dump){find_file(code, path), process, .since = since});
    code->processes.items[process].has_dump = true;
    return &code->dumps.items[index];
}

static void survey_injected(struct jp_perf_code *code, uint32_t process,
                            const struct jp_event *event)
{
    struct jp_span path = event->map.path;
    char *source =
        jp_format("%.*sjit-%" PRIu64 ".dump", (int)(path.size - jp_span_basename(path).size),
                  path.data, code->processes.items[process].inner_pid);
    struct dump *dump = add_dump(code, process, jp_span_of(source), event->time);
    free(source);
    dump->was_injected = true;
    if (dump->file.fd >= 0)
        return;
    uint32_t id = jp_strings_intern(&code->paths, path);
    jp_must(id != JP_NONE);
    JP_PUSH(&code->injected, (struct injected){event->time, event->map.start, event->pid, id});
}

/* A writer makes its jitdump known by mapping it. */
static void survey_mapping(struct jp_perf_code *code, uint32_t index, const struct jp_event *event)
{
    struct process *process = &code->processes.items[index];
    struct jp_span path = event->map.path, name = jp_span_basename(path);
    if (jp_is_injected(path, &process->inner_pid)) {
        survey_injected(code, index, event);
    } else if (jp_take_prefix(&name, "jit-") && jp_span_ends(name, ".dump")) {
        jp_take_decimal(&name, &process->inner_pid);
        add_dump(code, index, path, event->time);
    }
    code->has_generated_code |= jp_span_is(path, "//anon");
}

static void survey_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_perf_code *code = JP_CONTAINER(sink, struct jp_perf_code, surveyor);
    uint32_t index = process_index(code, event->pid);
    struct process *process = &code->processes.items[index];
    if (event->type == JP_EVENT_MAP)
        survey_mapping(code, index, event);
    else if (event->type == JP_EVENT_EXEC)
        process->last_exec = JP_MAX(process->last_exec, event->time);
    else if (event->type == JP_EVENT_FORK && (!process->born || event->time < process->born))
        process->born = event->time;
}

struct jp_perf_code *jp_perf_code_new(const struct jp_perf_timeline *timeline,
                                      struct jp_perf_binaries *binaries)
{
    struct jp_perf_code *code = jp_alloc(1, sizeof *code);
    code->surveyor.accept = survey_event;
    code->timeline = timeline;
    code->binaries = binaries;
    return code;
}

struct jp_sink *jp_perf_code_surveyor(struct jp_perf_code *code)
{
    return &code->surveyor;
}

/* When the file was last written, on the samples' clock; UINT64_MAX if that cannot be told. */
static uint64_t time_of_last_write(const struct jp_perf_code *code, const struct file *file)
{
    uint64_t offset = code->timeline->header->wall_offset;
    uint64_t written = jp_nanoseconds(file->status.st_mtim) + FILE_TIME_SLACK;
    return offset ? written - JP_MIN(offset, written) : UINT64_MAX;
}

static void open_map(struct jp_perf_code *code, struct process *process)
{
    char *outer = jp_format("/tmp/" JP_PERFMAP_NAME, process->pid);
    char *inner =
        jp_format("%s/" JP_PERFMAP_NAME, code->binaries->folder, (uint32_t)process->inner_pid);
    process->map = find_file(code, jp_span_of(outer));
    if (process->map.fd < 0 && process->inner_pid != process->pid) {
        close_file(&process->map);
        process->map = find_file(code, jp_span_of(inner));
    }
    uint64_t born = process->born ? process->born : process->last_exec;
    if (process->map.fd >= 0 && time_of_last_write(code, &process->map) < born) {
        JP_PUSH(&code->notes, jp_format("%s was not used: it is older than process %" PRIu32
                                        ", and so from another that had that number.",
                                        process->map.path, process->pid));
        close_file(&process->map);
    }
    free(outer);
    free(inner);
}

/* Some writers cannot map their file, and the record of a mapping may be lost. */
static void open_unmarked_dump(struct jp_perf_code *code, uint32_t index)
{
    const struct process *process = &code->processes.items[index];
    char *path = jp_format("%s/" JP_JITDUMP_NAME, code->binaries->folder, process->pid);
    struct stat status;
    if (stat(path, &status) == 0)
        add_dump(code, index, jp_span_of(path), JP_MAX(process->born, process->last_exec));
    free(path);
}

static const char *clock_fault(const struct jp_perf_timeline *timeline)
{
    int32_t clock = timeline->header->events.items->clock;
    if (timeline->last_time == 0)
        return "the samples have no times";
    /* The time of day is so far from the others that the dump's own times tell if it is used. */
    return clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME
               ? NULL
               : "perf record was run without -k mono";
}

static void prepare_dump(struct jp_perf_code *code, struct dump *dump)
{
    const struct jp_perf_timeline *timeline = code->timeline;
    const struct process *process = &code->processes.items[dump->process];
    jp_jitdump_reset(&dump->reader);
    dump->reader = (struct jp_jitdump){.stream = stream_of(&dump->file),
                                       .name = dump->file.path,
                                       .pid = process->pid,
                                       .born = process->born,
                                       .now = timeline->last_time,
                                       .clock_fault = clock_fault(timeline),
                                       .next_time = dump->since};
    if (!process->born && process->last_exec)
        dump->reader.born = timeline->first_time;
    if (timeline->header->events.items->clock < 0 && timeline->last_time)
        dump->reader.scale = timeline->header->scale;
    dump->is_begun = false;
}

void jp_perf_code_rewind(struct jp_perf_code *code)
{
    JP_EACH (dump, &code->dumps)
        prepare_dump(code, dump);
    code->next_injected = 0;
    code->next_time = 0;
}

void jp_perf_code_open(struct jp_perf_code *code)
{
    bool has_names = false;
    for (uint32_t i = 0; i < code->processes.count; i++) {
        struct process *process = &code->processes.items[i];
        if (!process->has_dump)
            open_unmarked_dump(code, i);
        open_map(code, process);
        has_names |= process->has_dump || process->map.fd >= 0;
    }
    JP_EACH (dump, &code->dumps)
        if (dump->file.fd < 0 && !dump->was_injected)
            JP_PUSH(&code->notes,
                    jp_format("The jitdump %s is missing or cannot be read. Put a copy in %s.",
                              dump->file.path, code->binaries->folder));
    if (code->has_generated_code && !has_names)
        JP_PUSH(&code->notes,
                jp_format("There is no jit-PID.dump or perf-PID.map for any recorded process in "
                          "%s, and no perf-PID.map in /tmp.",
                          code->binaries->folder));
    jp_must(JP_RADIX_SORT(&code->injected, time));
    jp_perf_code_rewind(code);
}

/* The first record must lie within the recording for the clocks to count as the same. */
static void read_dump(struct dump *dump, uint64_t until, struct jp_sink *sink)
{
    struct jp_jitdump *reader = &dump->reader;
    if (dump->file.fd >= 0 && !dump->is_begun) {
        jp_jitdump_read(reader, 0, JP_ARRIVAL_UNKNOWN, true, sink);
        reader->now = jp_range_end(reader->now, AFTERLIFE);
        dump->is_begun = true;
    }
    if (reader->more)
        jp_jitdump_read(reader, until, JP_ARRIVAL_UNKNOWN, true, sink);
    if (!reader->more)
        reader->next_time = UINT64_MAX;
}

/* Returns how many files were missing. */
static uint64_t read_injected(struct jp_perf_code *code, uint64_t until, struct jp_sink *sink)
{
    uint64_t missing = 0;
    for (; code->next_injected < code->injected.count; code->next_injected++) {
        const struct injected *block = &code->injected.items[code->next_injected];
        if (block->time > until) {
            code->next_time = JP_MIN(code->next_time, block->time);
            break;
        }
        struct jp_span path = jp_strings_get(&code->paths, block->path);
        int fd = jp_perf_binaries_open_injected(code->binaries, path);
        struct jp_event event = {JP_EVENT_CODE, block->pid, block->pid, block->time,
                                 .code = {block->start, .source = JP_SOURCE_JITDUMP}};
        missing += fd < 0 || !jp_injected_emit(fd, event, sink);
        jp_close(&fd);
    }
    return missing;
}

void jp_perf_code_advance(struct jp_perf_code *code, uint64_t time, struct jp_sink *sink)
{
    if (time < code->next_time)
        return;
    code->next_time = UINT64_MAX;
    JP_EACH (dump, &code->dumps) {
        if (dump->reader.next_time <= time)
            read_dump(dump, time, sink);
        code->next_time = JP_MIN(code->next_time, dump->reader.next_time);
    }
    read_injected(code, time, sink);
}

static bool was_emptied(const struct file *file)
{
    struct jp_stream stream = stream_of(file);
    struct jp_perfmap_line line;
    struct jp_code first;
    bool was = jp_perfmap_next(&stream, true, &line) && jp_perfmap_parse(line.text, &first) &&
               jp_follows_flush(first.name);
    jp_stream_free(&stream);
    return was;
}

/* Puts the unknown code of before the flush under each block, as its rival until it has arrived. */
struct flushed_map {
    struct jp_sink sink, *next;
};

static void add_predecessor(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_sink *next = JP_CONTAINER(sink, struct flushed_map, sink)->next;
    if (event->type == JP_EVENT_CODE) {
        struct jp_event earlier = *event;
        earlier.code.name = jp_span_of("[code from before a cache flush]");
        earlier.code.flags = JP_CODE_COLD;
        jp_emit(next, &earlier);
    }
    jp_emit(next, event);
}

static void read_map(const struct jp_perf_code *code, const struct process *process,
                     struct jp_sink *sink)
{
    struct jp_perfmap map = {stream_of(&process->map), process->map.path, process->pid, 0};
    struct jp_arrival arrival = JP_ARRIVAL_UNKNOWN;
    struct flushed_map flushed = {{add_predecessor}, sink};
    if (was_emptied(&process->map)) {
        jp_emit_note(sink,
                     "%s was emptied at a cache flush, and the names from before that are lost. "
                     "`jitprof record` follows a map as it is written, and keeps them.",
                     map.name);
        arrival.latest = time_of_last_write(code, &process->map);
        sink = &flushed.sink;
    }
    jp_perfmap_read(&map, arrival, true, sink);
    jp_stream_free(&map.stream);
}

static void note_if_empty(const struct file *file, struct jp_sink *sink)
{
    if (file->fd >= 0 && file->status.st_size == 0)
        jp_emit_note(sink, "%s is empty, as when its writer buffers it and is killed.", file->path);
}

void jp_perf_code_read(struct jp_perf_code *code, struct jp_sink *sink)
{
    JP_EACH (dump, &code->dumps) {
        note_if_empty(&dump->file, sink);
        read_dump(dump, code->timeline->last_time, sink);
        /* Two lists without times would be each other's rivals wherever their spelling differs. */
        if (dump->reader.has_other_clock && !dump->reader.is_searching)
            code->processes.items[dump->process].needs_no_map = true;
    }
    uint64_t missing = read_injected(code, UINT64_MAX, sink);
    if (missing)
        jp_emit_note(sink,
                     "%" PRIu64
                     " of the jitted-*.so files that `perf inject` made are missing, and "
                     "so is their jitdump. Put a copy of that in %s.",
                     missing, code->binaries->folder);
    JP_EACH (process, &code->processes) {
        note_if_empty(&process->map, sink);
        if (process->map.fd >= 0 && !process->needs_no_map)
            read_map(code, process, sink);
    }
    JP_EACH (note, &code->notes)
        jp_emit_note(sink, "%s", *note);
    jp_perf_code_rewind(code);
}

void jp_perf_code_free(struct jp_perf_code *code)
{
    JP_EACH (dump, &code->dumps) {
        jp_jitdump_reset(&dump->reader);
        close_file(&dump->file);
    }
    JP_EACH (process, &code->processes)
        close_file(&process->map);
    JP_EACH (note, &code->notes)
        free(*note);
    free(code->dumps.items);
    free(code->processes.items);
    free(code->injected.items);
    free(code->notes.items);
    jp_table_free(&code->processes_by_pid);
    jp_table_free(&code->dumps_by_path);
    jp_strings_free(&code->paths);
    free(code);
}
