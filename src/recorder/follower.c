#include "recorder/follower.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"

#include "recorder/process.h"
#include "recorder/target.h"

#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#define SEARCH_INTERVAL_LEAST (20 * JP_MILLISECOND)
#define SEARCH_INTERVAL_MOST (2 * JP_SECOND)

struct jp_follower {
    struct jp_sink sink, map_lines;
    struct jp_target_context context;
    JP_ARRAY(struct jp_target *) targets;
    struct jp_table by_pid;
    JP_ARRAY(uint32_t) new_files; /* the pids in their names */
    uint64_t news;                /* counts them all */
};

static struct jp_target *find_target(const struct jp_follower *follower, uint32_t pid)
{
    uint32_t index = jp_table_get(&follower->by_pid, pid, 0);
    return index == JP_NONE ? NULL : follower->targets.items[index];
}

static void finish_target(struct jp_follower *follower, struct jp_target *target)
{
    uint32_t index = jp_table_get(&follower->by_pid, target->author.pid, 0);
    struct jp_target *last = follower->targets.items[--follower->targets.count];
    follower->targets.items[index] = last;
    jp_must(jp_table_set(&follower->by_pid, last->author.pid, 0, index));
    jp_table_remove(&follower->by_pid, target->author.pid, 0);
    jp_target_finish(target);
}

static struct jp_target *add_target(struct jp_follower *follower, uint32_t pid, uint64_t born,
                                    const struct jp_target *parent)
{
    struct jp_target *target =
        jp_target_new(&follower->context, (struct jp_author){.pid = pid, .born = born}, parent);
    if (find_target(follower, pid))
        finish_target(follower, find_target(follower, pid));
    jp_must(jp_table_set(&follower->by_pid, pid, 0, (uint32_t)follower->targets.count));
    JP_PUSH(&follower->targets, target);
    return target;
}

static void read_timed_files(struct jp_follower *follower, struct jp_target *target, uint64_t until)
{
    JP_EACH (pid, &follower->new_files)
        if (*pid == target->author.inner_pid && target->last_news != follower->news) {
            target->last_news = follower->news;
            jp_target_search(target, false);
        }
    JP_EACH (file, &target->files)
        if (file->watch < 0)
            jp_followed_read(file->followed, until, 0);
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_follower *follower = JP_CONTAINER(sink, struct jp_follower, sink);
    struct jp_target *target =
        find_target(follower, event->type == JP_EVENT_FORK ? event->task.parent_pid : event->pid);
    if (target && (event->type == JP_EVENT_SAMPLE || event->type == JP_EVENT_FORK))
        read_timed_files(follower, target, event->time);
    jp_emit(follower->context.next, event);

    if (target)
        target->has_forked |= event->type == JP_EVENT_FORK;
    if (event->type == JP_EVENT_FORK)
        target = add_target(follower, event->pid, event->time, target);
    else if (!target && event->type == JP_EVENT_SAMPLE &&
             event->pid) /* the record of its fork was lost */
        target = add_target(follower, event->pid, 0, NULL);
    if (!target)
        return;
    target->samples += event->type == JP_EVENT_SAMPLE;
    target->has_run |= event->type == JP_EVENT_SAMPLE || event->type == JP_EVENT_MAP;
    if (event->type == JP_EVENT_EXIT)
        target->last_exit = event->time;
    if (event->type == JP_EVENT_EXEC)
        jp_target_exec(target);
    else if (event->type == JP_EVENT_MAP)
        jp_target_see_mapping(target, event->map.path);
}

static bool has_map(const struct jp_target *target)
{
    JP_EACH (file, &target->files)
        if (file->followed->kind == JP_FOLLOWED_MAP)
            return true;
    return false;
}

/* A forked child that has neither exec'd nor opened a map of its own still has its parent's. */
static bool may_write_map_of(const struct jp_follower *follower, const struct jp_target *target,
                             uint32_t pid)
{
    if (target->has_ended)
        return false;
    for (size_t steps = follower->targets.count; target && target->author.pid != pid; steps--)
        target = has_map(target) || steps == 0 ? NULL : find_target(follower, target->parent_pid);
    return target;
}

/* A line that any of several processes may have written is given to each as one that never surely
 * arrived. It then names an address that has no other name, and is a rival where there is one. */
static void accept_map_line(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_follower *follower = JP_CONTAINER(sink, struct jp_follower, map_lines);
    const struct jp_target *owner =
        event->type == JP_EVENT_CODE ? find_target(follower, event->pid) : NULL;
    size_t writers = 0;
    for (size_t i = 0; owner && owner->has_forked && i < follower->targets.count; i++)
        writers += may_write_map_of(follower, follower->targets.items[i], event->pid);
    if (writers == 0) {
        jp_emit(follower->context.next, event);
        return;
    }
    struct jp_event line = *event;
    if (writers > 1)
        jp_stamp(&line, (struct jp_arrival){event->time - event->code.lateness, UINT64_MAX});
    JP_EACH (target, &follower->targets) {
        line.tid = line.pid = (*target)->author.pid;
        if (may_write_map_of(follower, *target, event->pid))
            jp_emit(follower->context.next, &line);
    }
}

struct jp_follower *jp_follower_new(const char *folder, struct jp_sink *next)
{
    struct jp_follower *follower = jp_alloc(1, sizeof *follower);
    struct jp_target_context *context = &follower->context;
    follower->sink.accept = accept_event;
    follower->map_lines.accept = accept_map_line;
    context->next = next;
    context->map_lines = &follower->map_lines;
    context->folders.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    const char *users = folder ? getenv("PERF_BUILDID_DIR") : NULL;
    context->private_folder =
        folder ? jp_folder_take(&context->folders, folder, folder, true) : NULL;
    context->users_folder = users ? jp_folder_take(&context->folders, users, users, true) : NULL;
    return follower;
}

struct jp_sink *jp_follower_sink(struct jp_follower *follower)
{
    return &follower->sink;
}

static void put_words(struct jp_buffer *buffer, char *const *words)
{
    for (; *words; words++)
        jp_put_bytes(buffer, *words, strlen(*words) + 1);
}

void jp_follower_add_launched(struct jp_follower *follower, uint32_t pid, uint64_t born,
                              char *const *command, char *const *variables)
{
    struct jp_target *target = add_target(follower, pid, born, NULL);
    put_words(&target->command, command);
    put_words(&target->variables, variables);
    jp_target_search(target, false); /* a stale file is best seen before the process adds to it */
}

void jp_follower_add_running(struct jp_follower *follower, uint32_t pid)
{
    jp_target_search(add_target(follower, pid, jp_birth_of(pid), NULL), true);
    struct jp_buffer children = {0};
    jp_put_children(pid, &children);
    if (children.size)
        jp_emit_note(follower->context.next,
                     "Children that process %u had already are not recorded; attach to each by "
                     "itself: %.200s",
                     pid, jp_buffer_text(&children));
    jp_buffer_free(&children);
}

int jp_follower_fd(const struct jp_follower *follower)
{
    return follower->context.folders.inotify;
}

/* A watch of -1 stands for all, after the queue has overflowed. */
static void see_change(const struct jp_follower *follower, int watch)
{
    JP_EACH (target, &follower->targets)
        JP_EACH (file, &(*target)->files)
            file->has_changed |= file->watch >= 0 && (file->watch == watch || watch < 0);
}

/* Every file of interest has its process's pid in its name, before a dash or a dot. */
static void see_new_file(struct jp_follower *follower, const char *name)
{
    for (struct jp_span rest = jp_span_of(name); rest.size;) {
        struct jp_span part = jp_take_until(&rest, '-');
        uint64_t pid;
        if (jp_take_decimal(&part, &pid) && (part.size == 0 || part.data[0] == '.')) {
            JP_PUSH(&follower->new_files, (uint32_t)pid);
            follower->news++;
        }
    }
}

bool jp_follower_notice(struct jp_follower *follower)
{
    _Alignas(struct inotify_event) char events[16 * JP_KIB];
    ssize_t size = read(jp_follower_fd(follower), events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event =
            (const struct inotify_event *)(const void *)(events + at);
        if (event->len)
            see_new_file(follower, event->name);
        else
            see_change(follower, event->wd);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return size > 0;
}

void jp_follower_read_maps(struct jp_follower *follower, uint64_t quiet_until)
{
    JP_EACH (target, &follower->targets) {
        JP_EACH (file, &(*target)->files) {
            if (file->has_changed)
                jp_followed_read(file->followed, UINT64_MAX, quiet_until);
            file->has_changed = false;
        }
    }
}

bool jp_follower_is_curious(const struct jp_follower *follower)
{
    return follower->new_files.count;
}

/* A child that has not exec'd may go on writing to the files that it inherited. */
static bool has_heir(const struct jp_follower *follower, const struct jp_target *target)
{
    JP_EACH (other, &follower->targets)
        if (target->files.count && (*other)->parent_pid == target->author.pid)
            return true;
    return false;
}

static void tend(struct jp_follower *follower, struct jp_target *target, uint64_t until)
{
    if (target->has_run && until >= target->next_search) {
        jp_target_search(target, target->search_interval);
        target->search_interval = JP_MIN(JP_MAX(2 * target->search_interval, SEARCH_INTERVAL_LEAST),
                                         SEARCH_INTERVAL_MOST);
        target->next_search = until + target->search_interval;
        target->has_run = false;
    }
    read_timed_files(follower, target, until);
}

void jp_follower_catch_up(struct jp_follower *follower, uint64_t until)
{
    for (size_t i = follower->targets.count; i-- > 0;) {
        struct jp_target *target = follower->targets.items[i];
        /* It was seen to have ended at the last call, so all of its events have come by now. */
        if (target->has_ended && !has_heir(follower, target)) {
            finish_target(follower, target);
            continue;
        }
        tend(follower, target, until);
        /* A thread that reports its exit is not quite gone, so its process is looked at for a
         * while. */
        if (!target->has_ended && until < target->last_exit + JP_SECOND / 4)
            target->has_ended = !jp_is_running(target->author.pid);
    }
    follower->new_files.count = 0;
}

size_t jp_follower_signal(const struct jp_follower *follower, int number)
{
    size_t count = 0;
    JP_EACH (target, &follower->targets)
        if (!(*target)->has_ended && jp_is_running((*target)->author.pid))
            count += kill((pid_t)(*target)->author.pid, number) == 0;
    return count;
}

void jp_follower_note_survivors(const struct jp_follower *follower)
{
    size_t count = jp_follower_signal(follower, 0);
    if (count)
        jp_emit_note(follower->context.next,
                     "The command left %zu process%s running, and the recording ends with the "
                     "command. To record those, make the command wait for them.",
                     count, count == 1 ? "" : "es");
}

void jp_follower_finish(struct jp_follower *follower)
{
    struct jp_target_context *context = &follower->context;
    while (follower->targets.count)
        finish_target(follower, JP_LAST(&follower->targets));
    jp_folder_release(&context->folders, context->private_folder);
    jp_folder_release(&context->folders, context->users_folder);
    free(context->folders.open.items);
    jp_close(&context->folders.inotify);
    jp_table_free(&context->followed_inodes);
    jp_table_free(&follower->by_pid);
    free(follower->targets.items);
    free(follower->new_files.items);
    free(follower);
}
