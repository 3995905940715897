/* Speaks to VTune's collector as Intel's static stub does. The collector is never unloaded. */
#include "announce/output.h"
#include "announce/vtune_api.h"
#include "events/tables.h"

#include <dlfcn.h>

static struct {
    bool loaded;
    jp_vtune_notify_fn *notify; /* NULL if the collector is our own */
    JP_ARRAY(struct jp_vtune_line) lines;
    struct jp_buffer texts;
} vtune;

static int start(struct jp_output *output)
{
    (void)output;
    if (vtune.loaded)
        return 0;
    const char *path = secure_getenv(JP_VTUNE_VARIABLE);
    if (!path || !*path)
        return jp_fail(&jp_state.error, JITPROF_ENOENT,
                       "VTune does not listen: " JP_VTUNE_VARIABLE " is not set");
    void *collector = dlopen(path, RTLD_LAZY);
    if (!collector)
        return jp_fail(&jp_state.error, JITPROF_ENOENT, "cannot load VTune's collector: %s",
                       dlerror());
    /* Ours would only announce every block a second time. */
    if (!dlsym(collector, "jitprof_vtune_collector")) {
        jp_vtune_initialize_fn *initialize = dlsym(collector, "Initialize");
        jp_vtune_notify_fn *notify = dlsym(collector, "NotifyEvent");
        if (!initialize || !notify)
            return jp_fail(&jp_state.error, JITPROF_EFORMAT, "%s is not a VTune collector", path);
        if (initialize() != JP_VTUNE_SAMPLING)
            return jp_fail(&jp_state.error, JITPROF_ESTATE, "%s says that VTune does not listen",
                           path);
        vtune.notify = notify;
    }
    vtune.loaded = true;
    return 0;
}

static void notify(enum jp_vtune_event event, struct jp_vtune_method *method)
{
    if (!vtune.notify)
        return;
    int cancel = jp_forbid_cancel();
    vtune.notify(event, method);
    jp_restore_cancel(cancel);
}

/* Intel's stubs count from 1 or from 0x100000, and other copies of this library from elsewhere. */
static uint32_t id_of(uint64_t serial)
{
    return (uint32_t)(0x10000000 + (jp_state.salt + serial) % 0x70000000);
}

/* A method has one source file, which is that of its first line. Other files' lines become 0. */
static bool convert_lines(const struct jp_code *code, struct jp_span *file)
{
    vtune.lines.count = 0;
    struct jp_cursor table = jp_cursor_of(code->lines);
    struct jp_line row = {0};
    uint32_t line = 0;
    for (uint64_t done = 0; code->lines.size && done < code->size;) {
        uint64_t end = jp_line_next(&table, &row) ? row.offset : code->size;
        if (end > done && !JP_TRY_PUSH(&vtune.lines, (struct jp_vtune_line){(uint32_t)end, line}))
            return false;
        done = end;
        if (!file->size)
            *file = row.file;
        line = jp_span_equal(row.file, *file) ? row.line : 0;
    }
    return true;
}

/* There must be room for it. */
static const char *terminated(struct jp_span text)
{
    const char *copy = vtune.texts.data + vtune.texts.size;
    jp_put_span(&vtune.texts, text);
    jp_put_fixed(&vtune.texts, 0, 1);
    return text.size ? copy : NULL;
}

static int accept_code(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output;
    const struct jp_code *code = &event->code;
    struct jp_span file = {0};
    jp_buffer_clear(&vtune.texts);
    if (!convert_lines(code, &file) ||
        !jp_buffer_room(&vtune.texts, code->name.size + code->module.size + file.size + 3))
        return jp_fail_memory(&jp_state.error);
    struct jp_vtune_method method = {
        .id = id_of(serial),
        .start = (const void *)code->start,
        .size = (uint32_t)code->size,
        .line_count = (uint32_t)vtune.lines.count,
        .lines = vtune.lines.count ? vtune.lines.items : NULL,
    };
    method.name = terminated(code->name);
    method.v2.file = terminated(file);
    method.v2.module = terminated(code->module);
    notify(JP_VTUNE_LOAD_V2, &method);
    return 0;
}

static void retire(uint64_t start, uint64_t serial)
{
    notify(JP_VTUNE_UNLOAD,
           &(struct jp_vtune_method){.id = id_of(serial), .start = (const void *)start});
}

static void stop(struct jp_output *output)
{
    (void)output;
    JP_ARRAY_FREE(&vtune.lines);
    jp_buffer_free(&vtune.texts);
}

static void finish(void)
{
    notify(JP_VTUNE_SHUTDOWN, NULL);
}

struct jp_output jp_vtune_output = {
    .types = JP_TYPE(JP_EVENT_CODE),
    .start = start,
    .accept = accept_code,
    .stop = stop,
    .retire = retire,
    .finish = finish,
};
