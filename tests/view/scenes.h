/* Recordings for the tests of the views. In the scripted ones, every count is known. */
#ifndef JP_TESTS_SCENES_H
#define JP_TESTS_SCENES_H

#include "support/report.h"
#include "support/script.h"

#define TESTS_VIEW JP_SOURCE_DIR "/tests/view"

/* Like script_emit, for any process and thread. */
void script_emit_as(struct script *script, uint32_t pid, uint32_t tid, struct jp_event event);

/* A block of the module "game", at an offset in the arena. */
struct jp_code game_code(uint64_t offset, uint64_t size, const char *name);

/* One sample a millisecond, and a second counter "misses" with 40 in physics and 10 in render.
 *   before 0.7 s  main (tier 1) calls physics (tier 2): 500 samples, and 100 in its helper
 * read_word at 0.75 s     a flush, and compiling after 0.8 s   main calls render, where physics
 * was: `render` samples; on thread "audio", mix: 100 There are two frames, one for each part. */
void write_game(const char *path, uint64_t render);

/* Ends with NULL. Name N has 10 * (N + 1) samples. The first is also a note, the module, and
 * the name of the thread and of the flush's reason. */
extern const char *const hostile_names[];
void write_hostile(const char *path);

/* A real run of the MIPS example. */
void record_maze(const char *path);

/* Installs what tests/view/package.json lists. */
void need_node_packages(void);

#endif
