/* A filter that turns each sample's snapshot into its stack and its guest stack. It follows
 * processes, mappings and generated code from the events that pass through it, and needs MAP events
 * with their `binary` (walk/binaries.h). Samples without a snapshot go on unchanged. */
#ifndef JP_WALK_UNWINDER_H
#define JP_WALK_UNWINDER_H

#include "events/event.h"

/* How much stack a perf_event sample should copy. */
#define JP_SNAPSHOT_STACK_SIZE (16 * 1024)

struct jp_unwinder;

/* `machine` is an ELF machine number. NULL when out of memory. */
struct jp_unwinder *jp_unwinder_new(uint32_t machine, struct jp_sink *next);

/* As jp_proc_read_memory. */
typedef size_t jp_memory_reader(uint32_t pid, uint64_t address, void *bytes, size_t size);

/* For processes that are running now. Seeing their instructions lets the walker through more of
 * the code that declares nothing. */
void jp_unwinder_read_code_with(struct jp_unwinder *unwinder, jp_memory_reader *read);

struct jp_sink *jp_unwinder_sink(struct jp_unwinder *unwinder);
void jp_unwinder_free(struct jp_unwinder *unwinder);

#endif
