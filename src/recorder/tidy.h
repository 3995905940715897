/* Removes the files that exist only because we asked for them. */
#ifndef JP_RECORDER_TIDY_H
#define JP_RECORDER_TIDY_H

#include "recorder/target.h"

/* Those among the user's own files go as soon as they are open, so that the program never sees
 * them. */
void jp_tidy_working_folder(const struct jp_target *target);

/* The rest go when their program has ended. */
void jp_tidy_asked_for(const struct jp_target *target);

/* Removes the name, unless another file has it by now. */
void jp_remove_followed(const struct jp_target_file *file);

#endif
