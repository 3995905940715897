#include "recorder/folders.h"

#include "base/file.h"
#include "base/must.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/inotify.h>

int jp_watch_fd(int inotify, int fd, uint32_t events)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return inotify_add_watch(inotify, path, events);
}

struct jp_folder *jp_folder_take(struct jp_folders *folders, const char *path, const char *shown,
                                 bool is_watched)
{
    struct stat status;
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0) {
        jp_close(&fd);
        return NULL;
    }
    struct jp_folder *folder = NULL;
    JP_EACH (known, &folders->open)
        if ((*known)->device == status.st_dev && (*known)->inode == status.st_ino)
            folder = *known;
    if (folder) {
        jp_close(&fd);
    } else {
        folder = jp_alloc(1, sizeof *folder);
        *folder =
            (struct jp_folder){fd, jp_copy(jp_span_of(shown)), status.st_dev, status.st_ino, 0, -1};
        JP_PUSH(&folders->open, folder);
    }
    if (is_watched && folder->watch < 0)
        folder->watch = jp_watch_fd(folders->inotify, folder->fd, IN_CREATE | IN_MOVED_TO);
    folder->users++;
    return folder;
}

void jp_folder_release(struct jp_folders *folders, struct jp_folder *folder)
{
    if (!folder || --folder->users)
        return;
    JP_EACH (known, &folders->open)
        if (*known == folder)
            *known = folders->open.items[--folders->open.count];
    if (folder->watch >= 0)
        inotify_rm_watch(folders->inotify, folder->watch);
    jp_close(&folder->fd);
    free(folder->path);
    free(folder);
}

void jp_folder_each(const struct jp_folder *folder, const char *pattern,
                    void (*visit)(void *context, const struct jp_folder *folder, const char *name),
                    void *context)
{
    int fd = folder ? openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        jp_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            visit(context, folder, entry->d_name);
    closedir(listing);
}
