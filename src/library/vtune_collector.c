/* Stands in for VTune's collector, and announces what it hears through a copy of the library of its
 * own. Inlined methods count for the method that holds them. */
#include "announce/control.h"
#include "announce/vtune_api.h"
#include "base/ranges.h"
#include "base/table.h"

#include <pthread.h>

JITPROF_API jp_vtune_initialize_fn Initialize;
JITPROF_API jp_vtune_notify_fn NotifyEvent;

/* By this the library knows not to send its own blocks here. */
JITPROF_API const char jitprof_vtune_collector[] = JITPROF_VERSION;

/* The loads that share an id and a name. */
struct method {
    uint32_t id;
    /* Each library with a stub of its own counts ids from 1, so an unload may mean either's. */
    bool id_is_shared;
    uint64_t name_hash;
    JP_ARRAY(uint64_t) starts;
};

static struct {
    pthread_mutex_t lock;
    struct jitprof *jp;
    struct jp_ranges by_address, by_id;
    JP_ARRAY(struct jitprof_line) lines;
} collector = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void)
{
    pthread_mutex_lock(&collector.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&collector.lock);
}

static void open_once(void)
{
    jp_open(&collector.jp, NULL, JP_SOURCE_VTUNE, NULL);
    /* After the library's, so that a fork takes the two locks in the usual order. */
    pthread_atfork(lock, unlock, unlock);
}

unsigned Initialize(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return jitprof_active(collector.jp) ? JP_VTUNE_SAMPLING : 0;
}

static struct method *method_with(uint32_t id)
{
    const struct jp_range *range = jp_ranges_find(&collector.by_id, id);
    return range ? range->value : NULL;
}

static void unload(struct method *method)
{
    JP_EACH (start, &method->starts) {
        jitprof_remove(collector.jp, (const void *)*start, 1);
        jp_ranges_erase(&collector.by_address, *start);
    }
    if (method_with(method->id) == method)
        jp_ranges_erase(&collector.by_id, method->id);
    JP_ARRAY_FREE(&method->starts);
    free(method);
}

/* The method that a load belongs to; NULL when out of memory. */
static struct method *method_for(const struct jp_vtune_method *loaded)
{
    uint64_t name_hash = jp_hash(jp_span_of(loaded->name));
    struct method *known = method_with(loaded->id);
    if (known && known->name_hash == name_hash)
        return known;
    struct method *method = malloc(sizeof *method);
    struct jp_range id = {loaded->id, (uint64_t)loaded->id + 1, method};
    if (!method || !jp_ranges_cover(&collector.by_id, id)) {
        free(method);
        return NULL;
    }
    *method = (struct method){.id = loaded->id, .id_is_shared = known, .name_hash = name_hash};
    return method;
}

/* Intel's rows say where a line ends, and ours where it starts. Rows out of order are left out. */
static void convert_lines(const struct jp_vtune_method *loaded, const char *file)
{
    collector.lines.count = 0;
    uint32_t done = 0;
    for (uint32_t i = 0; file && loaded->lines && i < loaded->line_count && done < loaded->size;
         i++) {
        struct jitprof_line row = {done, loaded->lines[i].line, file};
        if (loaded->lines[i].end > done && JP_TRY_PUSH(&collector.lines, row))
            done = loaded->lines[i].end;
    }
    if (done && done < loaded->size &&
        !JP_TRY_PUSH(&collector.lines, (struct jitprof_line){.offset = done}))
        collector.lines.count = 0;
}

static bool load(const struct jp_vtune_method *loaded, const char *file, const char *module)
{
    struct jp_range range = {.start = (uintptr_t)loaded->start};
    range.end = range.start + loaded->size;
    if (!loaded->name || !*loaded->name || !range.start || range.end <= range.start)
        return false;
    /* As in VTune, a method that is overwritten in part is gone altogether. */
    for (const struct jp_range *old;
         (old = jp_ranges_overlap(&collector.by_address, range.start, range.end));)
        unload(old->value);
    struct method *method = range.value = method_for(loaded);
    if (!method || !JP_TRY_RESERVE(&method->starts, method->starts.count + 1) ||
        !jp_ranges_insert(&collector.by_address, range))
        return false;
    method->starts.items[method->starts.count++] = range.start;
    convert_lines(loaded, file);
    struct jitprof_block block = {.struct_size = sizeof block,
                                  .start = loaded->start,
                                  .size = loaded->size,
                                  .name = loaded->name,
                                  .module = module,
                                  .lines = collector.lines.items,
                                  .line_count = collector.lines.count};
    return jitprof_add_blocks(collector.jp, &block, 1) == 0;
}

static bool handle(unsigned event, const void *data)
{
    const struct jp_vtune_method *loaded = data;
    if (event == JP_VTUNE_LOAD)
        return load(loaded, loaded->v1.file, NULL);
    if (event == JP_VTUNE_LOAD_V2 || event == JP_VTUNE_LOAD_V3)
        return load(loaded, loaded->v2.file, loaded->v2.module);
    struct method *method = event == JP_VTUNE_UNLOAD ? method_with(*(const uint32_t *)data) : NULL;
    if (method && !method->id_is_shared)
        unload(method);
    return true;
}

/* A shutdown may come many times, with loads between, and there is nothing to flush. */
unsigned NotifyEvent(unsigned event, void *data)
{
    if (!data || !Initialize())
        return event == JP_VTUNE_SHUTDOWN;
    lock();
    bool done = handle(event, data);
    unlock();
    return done;
}
