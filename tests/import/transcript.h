/* Events as lines of text, which a test compares with what it expects. Numbers are hexadecimal, but
 * for times and source lines:
 *
 *   code NAME START+SIZE @TIME [pid PID] [no bytes|wrong bytes] [OFFSET=FILE:LINE...] [unwind DATA]
 *   move FROM>TO+SIZE @TIME
 *   map PATH @TIME
 *   sample FRAME... [cut] @TIME
 *   lost COUNT
 *   note TEXT
 *
 * The time of code that has none of its own is "?". */
#ifndef JP_TESTS_TRANSCRIPT_H
#define JP_TESTS_TRANSCRIPT_H

#include "events/event.h"
#include "import/dump_writer.h"
#include "import/jitdump.h"
#include "support/test.h"

struct jp_sink *transcript_sink(void);

/* What the sink got since the last call. It lives until the test ends. */
const char *transcript(void);

/* Writes the bytes to a file, and frees them. */
void save(const char *path, struct jp_buffer *bytes);

/* A reader of the file "dump", for a run of DUMP_PID from time 0 to 1,000,000. */
struct jp_jitdump dump_reader(void);

/* The transcript of all that the reader has yet to read. It is closed. */
const char *finish_dump(struct jp_jitdump *reader);

/* Both of those, after saving the dump. */
const char *read_dump(struct dump *dump);

#endif
