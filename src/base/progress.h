/* For the command-line tool only: once work has taken a second, a line on the terminal says what is
 * going on. Without jp_progress_enable, or a terminal, nothing happens. */
#ifndef JP_BASE_PROGRESS_H
#define JP_BASE_PROGRESS_H

#include <stdint.h>

/* The second counts from the next step. */
void jp_progress_enable(void);

/* `what` is a constant, such as "reading samples". `size` is about how many bytes the step will
 * read from files, or 0. */
void jp_progress_step(const char *what, uint64_t size);

/* Clears the line; call it before printing. A later step brings it back. */
void jp_progress_end(void);

#endif
