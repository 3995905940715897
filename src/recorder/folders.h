/* The folders in which runtimes put their files. Each is held open, so that it can still be read
 * when the last process of its mount namespace has ended. */
#ifndef JP_RECORDER_FOLDERS_H
#define JP_RECORDER_FOLDERS_H

#include "base/array.h"

#include <sys/stat.h>

struct jp_folder {
    int fd;
    char *path; /* as the process sees it; for messages */
    dev_t device;
    ino_t inode;
    size_t users;
    int watch; /* or -1 */
};

struct jp_folders {
    int inotify; /* borrowed; -1 if there is none */
    JP_ARRAY(struct jp_folder *) open;
};

/* The folder at `path`, shared with others that have it; NULL if it cannot be opened. With
 * `is_watched`, a new file in it causes an inotify event. */
struct jp_folder *jp_folder_take(struct jp_folders *folders, const char *path, const char *shown,
                                 bool is_watched);

/* `folder` may be NULL. */
void jp_folder_release(struct jp_folders *folders, struct jp_folder *folder);

/* Calls `visit` with each name that matches the shell pattern. */
void jp_folder_each(const struct jp_folder *folder, const char *pattern,
                    void (*visit)(void *context, const struct jp_folder *folder, const char *name),
                    void *context);

/* Adds an inotify watch on an open file, whatever its name is by now. -1 on failure. */
int jp_watch_fd(int inotify, int fd, uint32_t events);

#endif
