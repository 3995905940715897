#include "recorder/tidy.h"

#include "base/must.h"

#include <fcntl.h>
#include <unistd.h>

void jp_remove_followed(const struct jp_target_file *file)
{
    const char *name = jp_span_basename(jp_span_of(file->followed->path)).data;
    struct stat named;
    if (file->folder && fstatat(file->folder->fd, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
        named.st_ino == file->followed->identity.st_ino)
        unlinkat(file->folder->fd, name, 0);
}

static void remove_litter(void *context, const struct jp_folder *folder, const char *name)
{
    const struct jp_author *author = context;
    struct stat status;
    if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
        !jp_predates(&status, author->born))
        unlinkat(folder->fd, name, 0);
}

/* It lies in the working directory, or beside the jitdump. */
static void sweep(const struct jp_target *target)
{
    struct jp_author author = target->author;
    struct jp_span rest = jp_span_of(target->runtime->litter), before = jp_take_until(&rest, '#');
    char *pattern =
        jp_format("%.*s%u%.*s", JP_SPAN_ARGS(before), author.inner_pid, JP_SPAN_ARGS(rest));
    jp_folder_each(target->working, pattern, remove_litter, &author);
    JP_EACH (file, &target->files)
        if (file->folder != target->working && file->followed->kind == JP_FOLLOWED_DUMP)
            jp_folder_each(file->folder, pattern, remove_litter, &author);
    free(pattern);
}

static bool has_dump(const struct jp_target *target)
{
    JP_EACH (file, &target->files)
        if (file->followed->kind == JP_FOLLOWED_DUMP && file->followed->has_code &&
            !file->followed->has_unexpected_name)
            return true;
    return false;
}

/* It is of a kind that only we asked for, lies where the runtime puts that, and is the runtime's.
 */
static bool was_asked_for(const struct jp_target *target, const struct jp_target_file *file)
{
    const struct jp_followed *followed = file->followed;
    bool is_map = followed->kind == JP_FOLLOWED_MAP;
    if (!(target->asked_by_us & 1U << (is_map ? JP_OUTPUT_MAP : JP_OUTPUT_DUMP)) || !file->folder ||
        followed->is_stale || followed->has_unexpected_name || followed->dump.is_refused)
        return false;
    if (!is_map && target->runtime->uses_working_folder)
        return followed->dump.lines.is_v8 || !followed->dump.has_header; /* V8 buffers that too */
    bool is_the_other_kind = is_map && target->runtime->name_prefix && has_dump(target);
    return file->folder == target->temporary && !is_the_other_kind &&
           (followed->has_code || followed->seen_size == 0 || !target->runtime->name_prefix);
}

void jp_tidy_working_folder(const struct jp_target *target)
{
    if (target->asked_by_us & 1U << JP_OUTPUT_LITTER)
        sweep(target);
    JP_EACH (file, &target->files)
        if (file->followed->kind == JP_FOLLOWED_DUMP && was_asked_for(target, file) &&
            target->runtime->uses_working_folder)
            jp_remove_followed(file);
}

void jp_tidy_asked_for(const struct jp_target *target)
{
    JP_EACH (file, &target->files)
        if (was_asked_for(target, file))
            jp_remove_followed(file);
}
