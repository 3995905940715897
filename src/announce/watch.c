#include "announce/watch.h"

#include "announce/outputs.h"

static struct jp_watcher *watchers;

static int tell_watchers(struct jp_output *output, const struct jp_event *event, uint64_t serial)
{
    (void)output, (void)serial;
    for (const struct jp_watcher *watcher = watchers; watcher; watcher = watcher->next)
        jp_emit(watcher->sink, event);
    return 0;
}

static void forget_watchers(struct jp_output *output)
{
    (void)output;
    watchers = NULL;
}

struct jp_output jp_watch_output = {
    .types = JP_CODE_TYPES, .accept = tell_watchers, .stop = forget_watchers};

void jp_watch_add(struct jp_watcher *watcher)
{
    jp_state_init();
    jp_enter(NULL, 0);
    /* Only the newcomer hears the replay. */
    struct jp_watcher *others = watchers;
    watcher->next = NULL;
    watchers = watcher;
    if (others)
        jp_outputs_replay(JP_WATCHERS);
    else
        jp_outputs_start(JP_WATCHERS);
    watcher->next = others;
    jp_leave();
}

void jp_watch_remove(struct jp_watcher *watcher)
{
    jp_enter(NULL, 0);
    struct jp_watcher **link = &watchers;
    while (*link && *link != watcher)
        link = &(*link)->next;
    if (*link)
        *link = watcher->next;
    if (!watchers)
        jp_outputs_stop(JP_WATCHERS);
    jp_leave();
}
