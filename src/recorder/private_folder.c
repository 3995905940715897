#include "recorder/private_folder.h"

#include "base/file.h"
#include "base/must.h"
#include "recorder/folders.h"

#include <fcntl.h>
#include <unistd.h>

int jp_private_folder_make(char **folder, struct jp_error *error)
{
    char *path = jp_format("%s/jitprof-XXXXXX", jp_temporary_folder());
    if (!mkdtemp(path)) {
        int status =
            jp_fail_errno(error, "cannot make a temporary folder in %s", jp_temporary_folder());
        free(path);
        return status;
    }
    *folder = path;
    char *settings = jp_format("%s" JP_SETTINGS_FOLDER, path);
    int status = mkdir(settings, 0700) == 0 && chmod(settings, 0755) == 0
                     ? 0
                     : jp_fail_errno(error, "cannot make %s", settings);
    free(settings);
    return status;
}

void jp_private_folder_share(const char *folder)
{
    if (geteuid() == 0)
        chmod(folder, S_ISVTX | 0733);
}

static void remove_file(void *context, const struct jp_folder *folder, const char *name)
{
    (void)context;
    unlinkat(folder->fd, name, 0);
}

/* It does not descend, since another user may have put anything there. */
static void remove_flat(const char *path)
{
    struct jp_folder folder = {.fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
    jp_folder_each(&folder, "*", remove_file, NULL);
    jp_close(&folder.fd);
    rmdir(path);
}

void jp_private_folder_remove(char *folder)
{
    if (!folder)
        return;
    char *settings = jp_format("%s" JP_SETTINGS_FOLDER, folder);
    remove_flat(settings);
    remove_flat(folder);
    free(settings);
    free(folder);
}
