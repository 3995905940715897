#include "recorder/recorder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/progress.h"
#include "events/handover.h"
#include "events/writer.h"
#include "profile/standalone.h"
#include "recorder/launch.h"
#include "recorder/pacer.h"
#include "recorder/private_folder.h"
#include "recorder/process.h"
#include "sample/proc.h"
#include "walk/binaries.h"
#include "walk/unwinder.h"

#include <fcntl.h>

#include <sys/resource.h>
#include <unistd.h>

/* Short enough to open a brief process's files and folders while it still has them. */
#define ROUND (10 * JP_MILLISECOND)
#define FLUSH_INTERVAL (250 * JP_MILLISECOND)

/* Events flow from the engine through `binaries`, the follower and the unwinder to the writer. */
struct recorder {
    const struct jp_record_options *options;
    struct jp_replacement output;
    int live; /* the file that grows during the run: the output, unless that is a pipe or device */
    char *folder;
    struct jp_supervisor supervisor;
    struct jp_launch launch;
    struct jp_engine *engine;
    struct jp_binaries binaries;
    struct jp_follower *follower;
    struct jp_unwinder *unwinder;
    struct jp_writer writer;
    uint64_t start;
};

/* The command inherits a closed stream as closed, and none of our files may take its number. */
static void occupy_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    jp_close(&fd);
}

/* So that the other end of a pipe sees it close when the command closes it. */
static void let_go_of_streams(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    jp_close(&nothing);
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int check_symbol_files(const struct jp_load_options *symbols, struct jp_error *error)
{
    for (size_t i = 0; i < symbols->host_symbol_count; i++)
        if (access(symbols->host_symbols[i], R_OK) != 0)
            return jp_fail_errno(error, "cannot open %s", symbols->host_symbols[i]);
    return 0;
}

static int open_output(struct recorder *recorder, struct jp_error *error)
{
    if (strcmp(recorder->options->output, "-") == 0)
        return jp_fail(error, JITPROF_EINVAL,
                       "cannot record to -: standard output is the command's");
    int status = jp_replacement_open(&recorder->output, recorder->options->output, 0600, error);
    if (status)
        return status;
    recorder->live = recorder->output.temporary ? fcntl(recorder->output.fd, F_DUPFD_CLOEXEC, 0)
                                                : jp_open_scratch();
    if (recorder->live < 0)
        return jp_fail_errno(error, "cannot make a temporary file for %s",
                             recorder->options->output);
    jp_writer_init(&recorder->writer, recorder->live, recorder->options->output, 0);
    return jp_writer_flush(&recorder->writer, error);
}

static void begin_session(struct recorder *recorder, uint32_t pid)
{
    char *const *command = recorder->options->command;
    struct jp_buffer words = {0};
    for (char *const *word = command; word && *word; word++)
        jp_put_format(&words, "%s ", *word);
    if (!command)
        jp_proc_read(pid, "cmdline", &words);
    for (size_t i = 0; i < words.size; i++)
        words.data[i] = words.data[i] ? words.data[i] : ' ';
    struct jp_session session = {jp_span_of(recorder->engine->name),
                                 jp_span_trim(jp_buffer_span(&words)), JP_HOST_MACHINE,
                                 jp_clock(CLOCK_REALTIME)};
    jp_emit(&recorder->writer.sink,
            &(struct jp_event){JP_EVENT_SESSION, pid, pid, recorder->start, .session = session});
    jp_buffer_free(&words);
}

static int start_sampling(struct recorder *recorder, uint32_t pid,
                          struct jp_environment *environment, struct jp_error *error)
{
    const struct jp_record_options *options = recorder->options;
    jp_supervisor_watch(&recorder->supervisor, pid, options->command);
    raise_descriptor_limit();
    recorder->start = jp_now();
    int status = jp_recorder_engine_open(&recorder->engine,
                                         &(struct jp_engine_request){&options->sampling, pid,
                                                                     options->command, environment,
                                                                     recorder->folder},
                                         error);
    if (status)
        return status;
    recorder->unwinder = jp_unwinder_new(JP_HOST_MACHINE, &recorder->writer.sink);
    jp_must(recorder->unwinder);
    jp_unwinder_read_code_with(recorder->unwinder, jp_proc_read_memory);
    recorder->follower = jp_follower_new(recorder->folder, jp_unwinder_sink(recorder->unwinder));
    jp_binaries_init(&recorder->binaries, jp_follower_sink(recorder->follower));
    begin_session(recorder, pid);
    if (environment)
        jp_follower_add_launched(recorder->follower, pid, recorder->start, options->command,
                                 environment->entries.items);
    else
        jp_follower_add_running(recorder->follower, pid);
    recorder->engine->ops->describe(recorder->engine, &recorder->binaries.sink);
    return 0;
}

static int launch(struct recorder *recorder, struct jp_error *error)
{
    const struct jp_record_options *options = recorder->options;
    int status = jp_private_folder_make(&recorder->folder, error);
    if (status == 0)
        status = jp_launch_prepare(&recorder->launch, options->command,
                                   &recorder->supervisor.original_mask, error);
    if (status)
        return status;
    struct jp_environment environment;
    jp_environment_init(&environment);
    jp_environment_set(&environment, JP_HANDOVER_VARIABLE, recorder->folder);
    status = options->ask_runtimes
                 ? jp_environment_ask_runtimes(&environment, recorder->folder, error)
                 : 0;
    if (status == 0)
        status = start_sampling(recorder, (uint32_t)recorder->launch.pid, &environment, error);
    if (status == 0)
        jp_private_folder_share(recorder->folder);
    if (status)
        jp_launch_cancel(&recorder->launch);
    else if ((status = jp_launch_start(&recorder->launch, &environment, error)) != 0)
        recorder->supervisor.ending.status = errno == ENOENT ? 127 : 126;
    else
        let_go_of_streams();
    jp_environment_free(&environment);
    return status;
}

static void follow_to_the_end(struct recorder *recorder)
{
    struct jp_engine *engine = recorder->engine;
    struct jp_sink *first = &recorder->binaries.sink;
    uint64_t end =
        recorder->options->duration ? recorder->start + recorder->options->duration : UINT64_MAX;
    struct jp_pacer pacer;
    jp_pacer_init(&pacer, recorder->follower);
    for (uint64_t round = recorder->start, flushed = 0; round < end;) {
        uint64_t deadline = JP_MIN(round + JP_MIN(ROUND, engine->interval), end);
        bool is_for_maps = jp_pacer_wait(&pacer, deadline, engine->fd, recorder->supervisor.fd);
        engine->ops->drain(engine, pacer.now - engine->delay, first);
        jp_follower_read_maps(recorder->follower, pacer.quiet_until);
        if (is_for_maps)
            continue;
        round = pacer.now;
        jp_follower_catch_up(recorder->follower, round - engine->delay);
        if (jp_supervisor_is_done(&recorder->supervisor))
            break;
        /* A failure stays with the writer. The command is not ended for it. */
        if (round - flushed >= FLUSH_INTERVAL) {
            jp_writer_flush(&recorder->writer, NULL);
            flushed = round;
        }
    }
    jp_pacer_free(&pacer);
    engine->ops->stop(engine, first);
    jp_emit(&recorder->writer.sink, &(struct jp_event){.type = JP_EVENT_END, .time = jp_now()});
    jp_writer_flush(&recorder->writer, NULL);
    jp_supervisor_end_command(&recorder->supervisor, recorder->follower);
    if (recorder->options->command)
        jp_follower_note_survivors(recorder->follower);
}

static void stop_sampling(struct recorder *recorder)
{
    if (recorder->engine)
        recorder->engine->ops->close(recorder->engine);
    if (recorder->follower)
        jp_follower_finish(recorder->follower);
    if (recorder->unwinder)
        jp_unwinder_free(recorder->unwinder);
    jp_private_folder_remove(recorder->folder);
}

/* Until its replacement is whole, the live file stays, and can be read where the binaries are. */
static int finish_recording(struct recorder *recorder, struct jp_profile *profile,
                            struct jp_error *error)
{
    struct jp_input input;
    int status = jp_writer_flush(&recorder->writer, error);
    if (status == 0)
        status = jp_input_adopt(&input, fcntl(recorder->live, F_DUPFD_CLOEXEC, 0),
                                recorder->options->output, error);
    if (status)
        return status;
    if (recorder->output.target) {
        char *target = jp_copy(jp_span_of(recorder->output.target));
        jp_replacement_close(&recorder->output);
        status = jp_replacement_open(&recorder->output, target, 0600, error);
        recorder->output.name = recorder->options->output;
        free(target);
    }
    struct jp_load_options options = recorder->options->symbols;
    options.binaries = &recorder->binaries;
    options.is_forgiving = true;
    if (status == 0)
        status = jp_write_standalone(profile, &input, &options, &recorder->output, error);
    jp_input_close(&input);
    return status;
}

int jp_record(const struct jp_record_options *options, struct jp_profile *profile,
              struct jp_ending *ending, struct jp_error *error)
{
    struct recorder recorder = {.options = options, .output = {.fd = -1}, .live = -1};
    jp_progress_end();
    occupy_standard_streams();
    int status = jp_supervisor_open(&recorder.supervisor, error);
    if (status == 0)
        status = check_symbol_files(&options->symbols, error);
    if (status == 0)
        status = open_output(&recorder, error);
    if (status == 0)
        status = options->command
                     ? launch(&recorder, error)
                     : start_sampling(&recorder, jp_process_of(options->pid), NULL, error);
    if (status == 0) {
        status = jp_replacement_commit(&recorder.output, error);
        follow_to_the_end(&recorder);
    }
    jp_progress_enable();
    jp_progress_step("reading the last names", 0);
    stop_sampling(&recorder);
    if (status == 0)
        status = finish_recording(&recorder, profile, error);
    jp_progress_end();
    *ending = recorder.supervisor.ending;
    jp_binaries_free(&recorder.binaries);
    jp_writer_free(&recorder.writer);
    jp_close(&recorder.live);
    jp_replacement_close(&recorder.output);
    jp_supervisor_close(&recorder.supervisor);
    return status;
}
