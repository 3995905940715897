/* The life of a handle, its modules, and noting. */
#include "warmstart/handle.h"

#include "base/clock.h"
#include "base/sized.h"

#include <unistd.h>

enum {
    DEFAULT_INTERVAL_MS = 30000,
    DEFAULT_MAX_AGE = 64,
    KNOWN_FLAGS = JITPROF_WARM_NO_THREAD | JITPROF_WARM_NOTES_USE
};

static int read_options(struct jitprof_warm_options *options,
                        const struct jitprof_warm_options *given)
{
    int status = jp_sized_read(options, sizeof *options, given);
    if (status)
        return status;
    if (options->flags & ~(uint64_t)KNOWN_FLAGS)
        return JITPROF_ENOTSUP;
    if (!options->save_interval_ms)
        options->save_interval_ms = DEFAULT_INTERVAL_MS;
    if (!options->max_age)
        options->max_age = DEFAULT_MAX_AGE;
    return options->max_age <= JP_WARM_AGE_LIMIT ? 0 : JITPROF_EINVAL;
}

static void save_in_background(void *context)
{
    struct jitprof_warm *warm = context;
    if (!warm->stopped)
        jitprof_warm_save(warm);
}

static struct jitprof_warm *create(const struct jitprof_warm_options *options)
{
    struct jitprof_warm *warm = aligned_alloc(_Alignof(struct jitprof_warm), sizeof *warm);
    if (!warm)
        return NULL;
    *warm = (struct jitprof_warm){
        .wants_timer = !(options->flags & JITPROF_WARM_NO_THREAD),
        .options = *options,
        .owner = getpid(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .budget = UINT64_MAX,
        .saving = PTHREAD_MUTEX_INITIALIZER,
        .timer = {.tick = save_in_background,
                  .context = warm,
                  .interval = options->save_interval_ms * JP_MILLISECOND},
    };
    jp_warm_notes_init(&warm->notes);
    return warm;
}

static void destroy(struct jitprof_warm *warm)
{
    /* An offer that is still open did not crash, since we got here. */
    JP_EACH (desk, &warm->desks)
        if (desk->ticket && desk->slot)
            jp_warm_journal_write(&warm->journal, desk->slot, 0, JP_WARM_CLEAN);
    free(warm->desks.items);
    jp_warm_journal_close(&warm->journal);
    jp_warm_queue_free(&warm->queue);
    jp_warm_profile_free(&warm->remembered);
    jp_warm_load_free(&warm->load);
    jp_buffer_free(&warm->load_message);
    jp_warm_files_free(&warm->files);
    jp_warm_modules_free(&warm->modules);
    jp_warm_notes_clear(&warm->notes);
    free(warm);
}

static int load(struct jitprof_warm *warm, struct jp_error *error)
{
    const struct jp_warm_load *found = &warm->load;
    jp_warm_load(&warm->load, &warm->files, JP_WARM_LAZILY, &warm->remembered);
    if (found->source == JITPROF_WARM_COLD)
        jp_put_text(&warm->load_message, "starting cold: ");
    jp_warm_explain_load(found, &warm->load_message);
    warm->stats = (struct jitprof_warm_stats){.load_message = jp_buffer_text(&warm->load_message),
                                              .source = found->source,
                                              .load_status = found->main.status,
                                              .remembered = found->reader.count};
    if (warm->load_message.failed || found->main.status == JITPROF_ENOMEM ||
        found->backup.status == JITPROF_ENOMEM)
        return jp_fail_memory(error);
    bool first_run = found->main.status == JITPROF_ENOENT && found->backup.status == JITPROF_ENOENT;
    if (found->main.status && !first_run) {
        jp_error_set(error, found->main.status, "%s", warm->stats.load_message);
        jp_warm_log(warm, error);
    }
    int status = jp_warm_journal_open(&warm->journal, warm->files.lock, error);
    warm->must_save = found->source == JITPROF_WARM_BACKUP || warm->journal.crashes.count;
    return status;
}

int jitprof_warm_open(struct jitprof_warm **result, const char *path,
                      const struct jitprof_warm_options *given)
{
    if (result)
        *result = NULL;
    struct jitprof_warm_options options;
    int status = result && path ? read_options(&options, given) : JITPROF_EINVAL;
    if (status)
        return status;
    struct jitprof_warm *warm = create(&options);
    if (!warm)
        return JITPROF_ENOMEM;
    struct jp_error error;
    if (jp_warm_files_init(&warm->files, path, &error) || load(warm, &error)) {
        status = jp_warm_log(warm, &error);
        destroy(warm);
        return status;
    }
    *result = warm;
    return 0;
}

int jitprof_warm_close(struct jitprof_warm *warm)
{
    if (!warm)
        return 0;
    /* A forked child has no thread to join, and the memory may be halfway through a change. */
    if (getpid() != warm->owner)
        return JITPROF_ESTATE;
    jp_warm_timer_end(&warm->timer);
    int status = jitprof_warm_save(warm);
    destroy(warm);
    return status;
}

int jp_warm_start_timer(struct jitprof_warm *warm)
{
    struct jp_error error;
    if (atomic_exchange(&warm->wants_timer, false) && jp_warm_timer_start(&warm->timer, &error))
        return jp_warm_log(warm, &error);
    return 0;
}

int jitprof_warm_start(struct jitprof_warm *warm)
{
    if (!warm)
        return 0;
    warm->stopped = false;
    return jp_warm_start_timer(warm);
}

int jitprof_warm_stop(struct jitprof_warm *warm)
{
    if (warm)
        warm->stopped = true;
    return jitprof_warm_save(warm);
}

static void lock_everything(struct jitprof_warm *warm)
{
    pthread_mutex_lock(&warm->mutex);
    jp_warm_hold_all_lanes(&warm->notes);
}

static void unlock_everything(struct jitprof_warm *warm)
{
    jp_warm_release_all_lanes(&warm->notes);
    pthread_mutex_unlock(&warm->mutex);
}

int jitprof_warm_clear(struct jitprof_warm *warm)
{
    if (!warm)
        return 0;
    pthread_mutex_lock(&warm->saving);
    lock_everything(warm);
    jp_warm_notes_clear(&warm->notes);
    jp_warm_load_free(&warm->load);
    jp_warm_queue_free(&warm->queue);
    JP_ARRAY_FREE(&warm->remembered.entries);
    JP_EACH (crash, &warm->journal.crashes)
        jp_warm_journal_forget(&warm->journal, crash);
    warm->journal.crashes.count = 0;
    warm->cleared = true;
    warm->must_save = true;
    unlock_everything(warm);
    pthread_mutex_unlock(&warm->saving);
    jp_warm_expect_save(warm);
    return 0;
}

static bool is_name(const char *name)
{
    return name && name[0] && strnlen(name, JP_WARM_NAME_LIMIT + 1) <= JP_WARM_NAME_LIMIT;
}

int jitprof_warm_add_module(struct jitprof_warm *warm, const struct jitprof_warm_module *given)
{
    if (!warm)
        return 0;
    struct jitprof_warm_module module;
    int status = jp_sized_read(&module, sizeof module, given);
    if (status)
        return status;
    if (!is_name(module.name) || module.size == 0 || module.base == UINT64_MAX ||
        module.size - 1 > UINT64_MAX - module.base || (module.code && module.read))
        return JITPROF_EINVAL;
    lock_everything(warm);
    uint32_t id = jp_warm_intern_module(&warm->remembered, jp_span_of(module.name), 0);
    bool added = id != JP_NONE && jp_warm_modules_add(&warm->modules, id, &module);
    jp_warm_release_all_lanes(&warm->notes);
    if (added)
        jp_warm_queue_revive(&warm->queue, &warm->remembered, id, module.base, module.size);
    pthread_mutex_unlock(&warm->mutex);
    return added ? 0 : JITPROF_ENOMEM;
}

int jitprof_warm_remove_module(struct jitprof_warm *warm, const char *name)
{
    if (!warm)
        return 0;
    if (!is_name(name))
        return JITPROF_EINVAL;
    lock_everything(warm);
    uint32_t id = jp_warm_intern_module(&warm->remembered, jp_span_of(name), 0);
    bool removed = jp_warm_modules_remove(&warm->modules, id);
    unlock_everything(warm);
    return removed ? 0 : id == JP_NONE ? JITPROF_ENOMEM : JITPROF_ENOENT;
}

static int note_in_lane(struct jitprof_warm *warm, struct jp_warm_lane *lane,
                        const struct jitprof_warm_function *function)
{
    uint32_t id = jp_warm_module_at(&warm->modules, function->address);
    if (!id || atomic_load_explicit(&warm->stopped, memory_order_relaxed)) {
        jp_warm_count(&lane->ignored);
        return 0;
    }
    const struct jp_warm_module *module = &warm->modules.by_id.items[id];
    struct jp_warm_entry seen = {.module = id,
                                 .offset = function->address - module->declared.base,
                                 .mode = function->mode,
                                 .heat = function->heat,
                                 .tier = (uint8_t)JP_MAX(function->tier, 1),
                                 .flags = JP_WARM_NOTED};
    uint32_t size = (uint32_t)JP_MIN(function->size, module->declared.size - seen.offset);
    if (size && jp_warm_has_code(module) &&
        jp_warm_hash_code(module, seen.offset, size, &seen.hash))
        seen.size = size;
    return jp_warm_notes_add(&warm->notes, lane, &seen, module->load);
}

int jitprof_warm_note(struct jitprof_warm *warm, const struct jitprof_warm_function *function)
{
    if (!warm)
        return 0;
    if (!function)
        return JITPROF_EINVAL;
    struct jitprof_warm_function converted;
    if (JP_UNLIKELY(function->struct_size != sizeof *function)) {
        int status = jp_sized_read(&converted, sizeof converted, function);
        if (status)
            return status;
        function = &converted;
    }
    if (function->tier > UINT8_MAX)
        return JITPROF_EINVAL;
    struct jp_warm_lane *lane = jp_warm_hold_lane(&warm->notes);
    int status = note_in_lane(warm, lane, function);
    jp_warm_release_lane(lane);
    jp_warm_expect_save(warm);
    return status;
}

int jitprof_warm_get_stats(struct jitprof_warm *warm, struct jitprof_warm_stats *result)
{
    struct jitprof_warm_stats stats = {.load_message = "warm start is off"};
    if (warm) {
        pthread_mutex_lock(&warm->mutex);
        stats = warm->stats;
        pthread_mutex_unlock(&warm->mutex);
        for (size_t i = 0; i < JP_WARM_LANES; i++)
            stats.ignored += warm->notes.lanes[i].ignored;
    }
    return jp_sized_write(result, &stats, sizeof stats);
}
