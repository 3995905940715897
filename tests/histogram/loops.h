/* Two loops whose events are known exactly, as native code and as copies that stand for generated
 * code. Failures end the program. */
#ifndef JP_TESTS_LOOPS_H
#define JP_TESTS_LOOPS_H

#include <stddef.h>
#include <stdint.h>

#define LOOPS_SIZE 128
#define STORE_OFFSET 20 /* of the one instruction that faults */
#define SPIN_OFFSET 64  /* where the loop that only takes time begins */

extern const char native_loops[LOOPS_SIZE];

/* Executable memory with a copy of the loops at each multiple of LOOPS_SIZE in its 4096 bytes. */
const char *generate_loops(void);

/* Pages that have never been touched, for touch_pages. */
char *fresh_pages(size_t count);
void touch_pages(const char *loops, char *pages, size_t count);
void free_pages(char *pages, size_t count);

/* All three: `count` page faults at loops + STORE_OFFSET. */
void fault(const char *loops, size_t count);

void turn(const char *loops, size_t turns);

/* Turns for that much of the thread's CPU time. */
void spin(const char *loops, unsigned milliseconds);

#endif
