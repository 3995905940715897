#include "warmstart/host.h"

#include "base/must.h"
#include "warmstart/handle.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>

uint8_t guest_code[GUEST_FUNCTIONS * FUNCTION_SIZE];

static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static char log_text[8192];

__attribute__((constructor)) static void fill_guest_code(void)
{
    /* Fixed for good: the committed files hold hashes of these bytes. */
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof guest_code; i++) {
        state = state * 1664525 + 1013904223;
        guest_code[i] = (uint8_t)(state >> 24);
    }
}

static void keep_message(void *context, int status, const char *message)
{
    pthread_mutex_lock(&log_mutex);
    size_t used = strlen(context);
    snprintf((char *)context + used, sizeof log_text - used, "%d: %s\n", status, message);
    pthread_mutex_unlock(&log_mutex);
}

const char *logged(void)
{
    pthread_mutex_lock(&log_mutex);
    const char *text = test_format("%s", log_text);
    log_text[0] = '\0';
    pthread_mutex_unlock(&log_mutex);
    return text;
}

struct jitprof_warm *open_bare(struct jitprof_warm_options options)
{
    options.struct_size = sizeof options;
    options.log = keep_message;
    options.log_context = log_text;
    struct jitprof_warm *warm;
    assert_ok(jitprof_warm_open(&warm, PROFILE, &options));
    return warm;
}

void add_module(struct jitprof_warm *warm, const char *name, uint64_t base)
{
    struct jitprof_warm_module module = {.struct_size = sizeof module,
                                         .name = name,
                                         .base = base,
                                         .size = sizeof guest_code,
                                         .code = guest_code};
    assert_ok(jitprof_warm_add_module(warm, &module));
}

struct jitprof_warm *open_with(struct jitprof_warm_options options)
{
    struct jitprof_warm *warm = open_bare(options);
    add_module(warm, "game", BASE);
    return warm;
}

struct jitprof_warm *open_game(void)
{
    return open_with((struct jitprof_warm_options){.flags = JITPROF_WARM_NO_THREAD});
}

void note(struct jitprof_warm *warm, struct jitprof_warm_function function)
{
    function.struct_size = sizeof function;
    assert_ok(jitprof_warm_note(warm, &function));
}

void note_range(struct jitprof_warm *warm, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        note(warm, (struct jitprof_warm_function){.address = address_of(i), .size = FUNCTION_SIZE});
}

void remember(uint32_t first, uint32_t count)
{
    struct jitprof_warm *warm = open_game();
    note_range(warm, first, count);
    assert_ok(jitprof_warm_close(warm));
}

struct jitprof_warm_offer take_offer(struct jitprof_warm *warm)
{
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    assert_ok(jitprof_warm_next(warm, &offer));
    return offer;
}

struct offers answer_all(struct jitprof_warm *warm, enum jitprof_warm_outcome outcome)
{
    struct offers offers = {0};
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    int status;
    while ((status = jitprof_warm_next(warm, &offer)) == 0) {
        assert_ok(jitprof_warm_done(warm, &offer, outcome));
        JP_PUSH(&offers, offer);
    }
    assert_int_equal(status, JITPROF_ENOENT);
    test_keep(offers.items);
    return offers;
}

struct offers warm_up(struct jitprof_warm *warm)
{
    return answer_all(warm, JITPROF_WARM_TRANSLATED);
}

struct jitprof_warm_stats stats_of(struct jitprof_warm *warm)
{
    struct jitprof_warm_stats stats = {.struct_size = sizeof stats};
    assert_ok(jitprof_warm_get_stats(warm, &stats));
    stats.load_message = test_format("%s", stats.load_message);
    return stats;
}

struct offers peek(struct jitprof_warm_stats *stats)
{
    struct jitprof_warm *warm = open_game();
    struct offers offers = answer_all(warm, JITPROF_WARM_DECLINED);
    if (stats)
        *stats = stats_of(warm);
    warm->must_save = false; /* or closing would repair the files under test */
    assert_ok(jitprof_warm_close(warm));
    return offers;
}

const char *numbers_of(struct offers offers)
{
    struct jp_buffer text = {0};
    for (size_t i = 0, end; i < offers.count; i = end) {
        for (end = i + 1; end < offers.count; end++)
            if (offers.items[end].address != offers.items[end - 1].address + FUNCTION_SIZE)
                break;
        uint64_t first = (offers.items[i].address - BASE) / FUNCTION_SIZE;
        jp_put_format(&text, "%s%" PRIu64, i ? " " : "", first);
        if (end > i + 1)
            jp_put_format(&text, "-%" PRIu64, first + (end - i - 1));
    }
    jp_buffer_text(&text);
    return test_keep(text.data);
}

void assert_file_is(const char *path, struct jp_span bytes)
{
    require(jp_span_equal(test_read_file(path), bytes), "%s is not as expected", path);
}

int status_of(int child)
{
    int status;
    require_true(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
