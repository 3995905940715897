/* Removes the files that exist only because we asked for them. */
#ifndef JP_RECORDER_TIDY_H
#define JP_RECORDER_TIDY_H

#include "recorder/target.h"

/* Those among the user's own files go as soon as they are open, so that the program never sees
 * them. */
void jp_tidy_working_folder(const struct jp_target *target);

/* The rest go once they have been read to the end. */
void jp_tidy_finally(const struct jp_target *target);

#endif
