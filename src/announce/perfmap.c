/* perf-PID.map: one line per block, in the form that perf, samply, bcc and blazesym all accept. */
#include "events/perfmap.h"
#include "announce/output.h"
#include "announce/paths.h"
#include "announce/shared_file.h"
#include "announce/text.h"

static struct jp_shared_file map;

static uint64_t first_address(struct jp_span head)
{
    uint64_t address;
    return jp_take_hex(&head, &address) ? address : 0;
}

static int start(struct jp_output *output)
{
    static const struct jp_shared_format format = {.first_address = first_address};
    char standard[PATH_MAX] = "/tmp";
    char *directory = *jp_state.perfmap_directory ? jp_state.perfmap_directory : standard;
    output->path = map.path;
    int status = jp_path_in(map.path, directory, JP_PERFMAP_NAME, jp_state.pid);
    return status ? status : jp_shared_file_open(&map, &format);
}

static int accept_code(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output, (void)serial;
    struct jp_span name = event->code.name;
    char *line = jp_buffer_room(&map.pending, 2 * sizeof "0123456789abcdef" + name.size + 4);
    if (line) {
        char *at = jp_write_hex(line, event->code.start, 1, 'a');
        *at++ = ' ';
        at = jp_write_hex(at, event->code.size, 1, 'a');
        *at++ = ' ';
        memset(at, '_', JP_PERFMAP_SHORTEST_NAME);
        memcpy(at, name.data, name.size);
        at += JP_MAX(name.size, JP_PERFMAP_SHORTEST_NAME);
        *at++ = '\n';
        map.pending.size += (size_t)(at - line);
    }
    return jp_shared_file_spill(&map);
}

static int flush(void)
{
    return jp_shared_file_flush(&map);
}

static void stop(struct jp_output *output)
{
    (void)output;
    jp_shared_file_close(&map);
}

struct jp_output jp_perfmap_output = {
    .types = JP_TYPE(JP_EVENT_CODE),
    .start = start,
    .accept = accept_code,
    .stop = stop,
    .flush = flush,
    .disown = stop,
};
