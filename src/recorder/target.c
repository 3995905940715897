#include "recorder/target.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"
#include "events/handover.h"
#include "events/jitdump.h"
#include "events/perfmap.h"
#include "recorder/environment.h"
#include "recorder/process.h"
#include "recorder/tidy.h"
#include "sample/proc.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#define DESCRIPTORS_SEARCHED 2048
#define SAMPLES_WORTH_A_NOTE 50

/* Replaces `*folder` with /proc/PID/`place`, or with `fallback` if the process has already ended
 * and nothing is known. */
static void locate(struct jp_target *target, struct jp_folder **folder, const char *place,
                   const char *fallback, bool is_watched)
{
    struct jp_folders *folders = &target->context->folders;
    char *path = jp_format("/proc/%u/%s", target->author.pid, place);
    struct jp_folder *found = jp_folder_take(folders, path, fallback, is_watched);
    free(path);
    if (!found && !*folder)
        found = jp_folder_take(folders, fallback, fallback, is_watched);
    if (found) {
        jp_folder_release(folders, *folder);
        *folder = found;
    }
}

/* Its working directory is then watched, so that the files are gone before the program sees them.
 */
static bool has_litter(const struct jp_target *target)
{
    return target->runtime && target->runtime->litter;
}

static struct jp_folder *share(struct jp_folder *folder)
{
    if (folder)
        folder->users++;
    return folder;
}

struct jp_target *jp_target_new(struct jp_target_context *context, struct jp_author author,
                                const struct jp_target *parent)
{
    struct jp_target *target = jp_alloc(1, sizeof *target);
    uint32_t inner_pid = jp_inner_tid(author.pid);
    author.inner_pid = inner_pid ? inner_pid : author.pid;
    *target = (struct jp_target){.context = context, .author = author, .owner = geteuid()};
    if (!parent) {
        jp_target_exec(target);
        return target;
    }
    target->parent_pid = parent->author.pid;
    target->execs = 2;
    target->owner = parent->owner;
    target->temporary = share(parent->temporary);
    target->working = share(parent->working);
    target->runtime = parent->runtime;
    target->asked_by_us = parent->asked_by_us;
    target->is_judged = parent->is_judged;

    return target;
}

void jp_target_exec(struct jp_target *target)
{
    /* What was asked of the old program says nothing about the new one's files. */
    jp_tidy_asked_for(target);
    target->runtime = NULL;
    target->asked_by_us = 0;
    target->is_judged = false;
    locate(target, &target->temporary, "root/tmp", "/tmp", true);
    locate(target, &target->working, "cwd", ".", false);
    /* The first call is for the launched command while it waits, and the second for its exec. */
    if (++target->execs > 2)
        jp_buffer_clear(&target->command);
    target->parent_pid = 0;

    target->next_search = target->search_interval = 0;
}

/* What a process says while it is still in exec is empty, so this may take more than one try. */
static void judge(struct jp_target *target)
{
    const struct jp_folder *ours = target->context->private_folder;
    if (!target->runtime || target->is_judged || !ours)
        return;
    if (!target->command.size &&
        jp_proc_read(target->author.pid, "environ", &target->variables).size)
        jp_proc_read(target->author.pid, "cmdline", &target->command);
    target->is_judged = target->command.size;
    if (target->is_judged)
        target->asked_by_us =
            jp_outputs_asked_by_us(target->runtime, ours->path, jp_buffer_span(&target->variables),
                                   jp_buffer_span(&target->command));
}

/* Anybody can put a file in /tmp, under a name that is easy to predict. */
static bool is_trusted(struct jp_target *target, const struct stat *file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u", target->author.pid);
    struct stat process;
    if (file->st_uid != geteuid() && stat(path, &process) == 0)
        target->owner = process.st_uid;
    return file->st_uid == geteuid() || file->st_uid == target->owner || file->st_uid == 0;
}

/* With no folder, `name` is a link under /proc, and `shown` is where it leads. */
static void follow(struct jp_target *target, enum jp_followed_kind kind, struct jp_folder *folder,
                   const char *name, const char *shown)
{
    struct jp_target_context *context = target->context;
    struct stat status;
    int mode = kind == JP_FOLLOWED_RECORDING ? O_RDWR : O_RDONLY;
    int fd = jp_open_regular(folder ? folder->fd : AT_FDCWD, name, mode | (folder ? O_NOFOLLOW : 0),
                             &status);
    if (fd < 0 && folder && errno != ENOENT && !target->has_refusal &&
        fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        jp_emit_note(context->next, "%s/%s was not read: %s.", folder->path, name,
                     S_ISREG(status.st_mode) ? strerror(errno) : "it is no regular file");
        target->has_refusal = true;
    }
    if (fd < 0 || jp_table_get(&context->followed_inodes, status.st_ino, (uint32_t)status.st_dev) !=
                      JP_NONE) {
        jp_close(&fd);
        return;
    }
    char *path = folder ? jp_format("%s/%s", folder->path, name) : jp_copy(jp_span_of(shown));
    if (folder && !is_trusted(target, &status)) {
        if (!target->has_refusal)
            jp_emit_note(context->next, "%s belongs to another user, and was not read.", path);
        target->has_refusal = true;
        jp_close(&fd);
    } else {
        jp_intern(&context->followed_inodes, status.st_ino, (uint32_t)status.st_dev, 0);
        int watch =
            kind == JP_FOLLOWED_MAP ? jp_watch_fd(context->folders.inotify, fd, IN_MODIFY) : -1;
        struct jp_followed *followed =
            jp_followed_new(kind, fd, path, target->author,
                            kind == JP_FOLLOWED_MAP ? context->map_lines : context->next);
        followed->expected_prefix = target->runtime ? target->runtime->name_prefix : NULL;
        JP_PUSH(&target->files, (struct jp_target_file){followed, share(folder), watch, false});
        if (kind == JP_FOLLOWED_MAP)
            jp_followed_read(followed, UINT64_MAX, 0);
    }
    free(path);
}

static void follow_marked_dump(struct jp_target *target, const char *path, const char *name)
{
    char *shown = jp_copy((struct jp_span){path, (size_t)(name - path) - 1});
    char *place = jp_format("root%s", shown);
    struct jp_folder *folder = NULL;
    locate(target, &folder, place, shown, false);
    if (folder)
        follow(target, JP_FOLLOWED_DUMP, folder, name, NULL);
    jp_target_search(target, false);
    jp_folder_release(&target->context->folders, folder);
    free(place);
    free(shown);
}

/* By the name of a program or library that it has mapped; the first that matches holds. */
static void recognise(struct jp_target *target, const char *name)
{
    for (size_t i = 0; !target->runtime && i < jp_runtime_count; i++) {
        for (const char *const *pattern = jp_runtimes[i].programs; *pattern; pattern++) {
            if (fnmatch(*pattern, name, 0) == 0) {
                target->runtime = &jp_runtimes[i];

                if (has_litter(target))
                    locate(target, &target->working, "cwd", ".", true);
            }
        }
    }
    judge(target);
}

void jp_target_see_mapping(struct jp_target *target, struct jp_span path)
{
    char *copy = jp_copy(path);
    const char *slash = strrchr(copy, '/'), *name = slash ? slash + 1 : "";
    if (fnmatch(JP_JITDUMP_PATTERN, name, 0) == 0)
        follow_marked_dump(target, copy, name);
    recognise(target, name);
    free(copy);
}

static void follow_handover(void *context, const struct jp_folder *folder, const char *name)
{
    struct jp_target *target = context;
    (void)folder;
    follow(target, JP_FOLLOWED_RECORDING, target->context->private_folder, name, NULL);
}

struct names {
    struct jp_target *target;
    char map[32], dump[32];
    size_t descriptors;
};

static void follow_descriptor(void *context, const struct jp_folder *folder, const char *number)
{
    struct names *names = context;
    char path[PATH_MAX];
    ssize_t size = names->descriptors++ < DESCRIPTORS_SEARCHED
                       ? readlinkat(folder->fd, number, path, sizeof path - 1)
                       : 0;
    path[size < 0 ? 0 : size] = '\0';
    struct jp_span name = jp_span_basename(jp_span_of(path));
    bool is_map = jp_span_is(name, names->map);
    if (!is_map && !jp_span_is(name, names->dump))
        return;
    char *link = jp_format("%s/%s", folder->path, number);
    follow(names->target, is_map ? JP_FOLLOWED_MAP : JP_FOLLOWED_DUMP, NULL, link, path);
    free(link);
}

void jp_target_search(struct jp_target *target, bool is_thorough)
{
    struct jp_target_context *context = target->context;
    /* A program that embeds node may have any name. */
    JP_EACH (file, &target->files)
        if (file->followed->dump.lines.is_v8)
            recognise(target, "node");
    judge(target);
    if (is_thorough) {
        jp_tidy_working_folder(target);
        locate(target, &target->temporary, "root/tmp", "/tmp", true);
        locate(target, &target->working, "cwd", ".", has_litter(target));
    }
    struct names names = {.target = target};
    snprintf(names.map, sizeof names.map, JP_PERFMAP_NAME, target->author.inner_pid);
    snprintf(names.dump, sizeof names.dump, JP_JITDUMP_NAME, target->author.inner_pid);
    struct jp_folder *folders[] = {target->temporary, context->private_folder,
                                   context->users_folder, target->working};
    for (size_t i = 0; i < JP_LENGTH(folders); i++) {
        if (!folders[i])
            continue;
        follow(target, JP_FOLLOWED_MAP, folders[i], names.map, NULL);
        follow(target, JP_FOLLOWED_DUMP, folders[i], names.dump, NULL);
    }
    char text[64];
    snprintf(text, sizeof text, "%u-*" JP_RECORDING_SUFFIX, target->author.inner_pid);
    jp_folder_each(context->private_folder, text, follow_handover, target);
    jp_tidy_working_folder(target);
    if (!is_thorough)
        return;
    snprintf(text, sizeof text, "/proc/%u/fd", target->author.pid);
    struct jp_folder *descriptors = jp_folder_take(&context->folders, text, text, false);
    jp_folder_each(descriptors, "*", follow_descriptor, &names);
    jp_folder_release(&context->folders, descriptors);
}

static void close_file(struct jp_target *target, const struct jp_target_file *file)
{
    struct jp_target_context *context = target->context;
    struct jp_followed *followed = file->followed;
    if (followed->is_stale && !followed->has_code)
        jp_emit_note(context->next, "%s is older than the process, and was not read.",
                     followed->path);

    if (file->folder == context->private_folder)
        jp_remove_followed(file);
    if (file->watch >= 0)
        inotify_rm_watch(context->folders.inotify, file->watch);
    jp_table_remove(&context->followed_inodes, followed->identity.st_ino,
                    (uint32_t)followed->identity.st_dev);
    jp_folder_release(&context->folders, file->folder);
    jp_followed_free(followed);
}

/* A child has its parent's code, and a brief helper script is not what the user is profiling. */
static void comment(const struct jp_target *target, bool has_code)
{
    const struct jp_runtime *runtime = target->runtime;
    if (!runtime || target->parent_pid || target->samples < SAMPLES_WORTH_A_NOTE)
        return;
    const char *note = has_code ? runtime->caveat : runtime->advice;
    if (note)
        jp_emit_note(target->context->next, "%s", note);
}

void jp_target_finish(struct jp_target *target)
{
    jp_target_search(target, false);

    bool has_code = false;
    JP_EACH (file, &target->files) {
        jp_followed_finish(file->followed);
        has_code |= file->followed->has_code;
    }
    jp_tidy_asked_for(target);
    JP_EACH (file, &target->files)
        close_file(target, file);
    comment(target, has_code);
    jp_folder_release(&target->context->folders, target->temporary);
    jp_folder_release(&target->context->folders, target->working);
    jp_buffer_free(&target->variables);
    jp_buffer_free(&target->command);
    free(target->files.items);
    free(target);
}
