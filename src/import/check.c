#include "import/check.h"

#include "base/file.h"
#include "base/must.h"
#include "base/progress.h"
#include "import/jitdump_records.h"
#include "import/perfmap.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool jp_is_utf8(struct jp_span text)
{
    for (size_t at = 0, size; at < text.size; at += size)
        if ((size = (uint8_t)text.data[at] < 0x80 ? 1 : jp_utf8_size(jp_span_after(text, at))) == 0)
            return false;
    return true;
}

void jp_check_report(struct jp_check *check, enum jp_fault fault, uint64_t offset, uint64_t line,
                     const char *format, ...)
{
    if (check->faults[fault].count++ >= check->kept)
        return;
    struct jp_finding finding = {offset, line, NULL};
    va_list arguments;
    va_start(arguments, format);
    jp_must(vasprintf(&finding.detail, format, arguments) >= 0);
    va_end(arguments);
    JP_PUSH(&check->faults[fault].first, finding);
}

struct tally {
    struct jp_sink sink;
    struct jp_check *check;
    uint64_t samples, blocks;
    bool is_unfinished;
};

static void count_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct tally *tally = JP_CONTAINER(sink, struct tally, sink);
    tally->samples += event->type == JP_EVENT_SAMPLE;
    tally->blocks += event->type == JP_EVENT_CODE;
    if (event->type == JP_EVENT_SESSION || event->type == JP_EVENT_END)
        tally->is_unfinished = event->type == JP_EVENT_SESSION;
    if (event->type == JP_EVENT_NOTE)
        JP_PUSH(&tally->check->notes, jp_copy(event->note));
}

/* Closes the input. */
static int check_samples(struct jp_check *check, struct jp_input *input, struct jp_error *error)
{
    int status = jp_input_recognise(input, error);
    if (status)
        return status;
    struct tally tally = {.sink = {count_event}, .check = check};
    status = jp_input_read(input, JP_ALL_TYPES, &tally.sink, error);
    check->summary = jp_format("a %s with %" PRIu64 " samples and %" PRIu64 " blocks",
                               input->format->name, tally.samples, tally.blocks);
    check->is_damaged = input->is_damaged || tally.is_unfinished;
    jp_input_close(input);
    return status;
}

/* A file whose every line is wrong is known only by its name. */
static bool is_named_as_map(const char *path)
{
    struct jp_span name = jp_span_basename(jp_span_of(path));
    return jp_span_starts(name, "perf-") && jp_span_ends(name, ".map");
}

static int check_names(struct jp_check *check, const struct jp_input *input, struct jp_span head,
                       struct jp_error *error)
{
    if (head.size == 0) {
        check->summary = jp_format("no bytes");
        jp_check_report(check, JP_FAULT_EMPTY, 0, 0, "nothing was written");
        return 0;
    }
    if (jp_is_jitdump(head))
        return jp_check_jitdump(check, input, error);
    if (jp_packaging_of(head))
        return jp_fail(error, JITPROF_EFORMAT, "%s %s", input->path, jp_packaging_of(head));
    if (jp_is_perfmap(head) || is_named_as_map(input->path))
        return jp_check_perfmap(check, input, error);
    return jp_fail(error, JITPROF_EFORMAT,
                   "%s is not a jitdump, which starts with the number 0x4A695444, nor a perf map, "
                   "whose lines are \"START SIZE name\", nor a file of samples",
                   input->path);
}

int jp_check_file(struct jp_check *check, const char *path, struct jp_error *error)
{
    struct jp_input input;
    int status = jp_input_reach(&input, path, error);
    if (status)
        return status;
    struct stat file;
    jp_progress_step("checking", fstat(input.fd, &file) == 0 ? (uint64_t)file.st_size : 0);
    char bytes[JP_INPUT_HEAD_SIZE];
    ssize_t size = jp_read_at(input.fd, bytes, sizeof bytes, 0);
    struct jp_span head = {bytes, (size_t)JP_MAX(size, 0)};
    status = size < 0 || jp_input_format_of(head) ? check_samples(check, &input, error)
                                                  : check_names(check, &input, head, error);
    jp_close(&input.fd);
    jp_progress_end();
    return status;
}

static uint64_t count_faults(const struct jp_check *check, bool is_error)
{
    uint64_t count = 0;
    for (size_t fault = 0; fault < JP_FAULTS; fault++)
        count += jp_fault_texts[fault].is_error == is_error ? check->faults[fault].count : 0;
    return count;
}

uint64_t jp_check_errors(const struct jp_check *check)
{
    return count_faults(check, true) + check->is_damaged;
}

uint64_t jp_check_warnings(const struct jp_check *check)
{
    return count_faults(check, false);
}

void jp_check_free(struct jp_check *check)
{
    for (size_t fault = 0; fault < JP_FAULTS; fault++) {
        JP_EACH (finding, &check->faults[fault].first)
            free(finding->detail);
        free(check->faults[fault].first.items);
    }
    JP_EACH (note, &check->notes)
        free(*note);
    free(check->notes.items);
    free(check->summary);
}
