/* Tells the files of other JITs in this process, further copies of this library among them, from
 * those that an earlier process or program with the same PID left behind. */
#ifndef JP_ANNOUNCE_NEIGHBOURS_H
#define JP_ANNOUNCE_NEIGHBOURS_H

#include "announce/descriptor.h"

#include <dirent.h>

/* Waits until no other copy of the library opens a file. Returns the list of this process's
 * descriptors, or NULL without /proc, which the other functions accept too. */
DIR *jp_neighbours_lock(void);
void jp_neighbours_unlock(DIR *descriptors);

/* Whether the process has the file open for writing through another descriptor. */
bool jp_neighbours_hold(DIR *descriptors, const struct jp_guarded_fd *file);

/* Whether this program wrote a file that nobody has open. `address` is of code that it names. */
bool jp_neighbours_wrote(const struct stat *file, uint64_t address);

/* In a forked child: files from before this moment are not its own. */
void jp_neighbours_note_birth(void);

#endif
