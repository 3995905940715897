/* The temporary folder through which a launched command and the recorder exchange files. */
#ifndef JP_RECORDER_PRIVATE_FOLDER_H
#define JP_RECORDER_PRIVATE_FOLDER_H

#include "base/error.h"

/* A subfolder for what runtimes read, which nobody but us can add to. */
#define JP_SETTINGS_FOLDER "/settings"

int jp_private_folder_make(char **folder, struct jp_error *error);

/* A command that root launches may change its user. This lets any user add files, as in /tmp, and
 * nobody list them. Call it once our own are in place. */
void jp_private_folder_share(const char *folder);

/* Removes it with its files, and frees the name, which may be NULL. */
void jp_private_folder_remove(char *folder);

#endif
