/* Builds the perf.data files that the perf of this machine cannot: of other CPUs, of other byte
 * orders, and with records in a chosen order. There is one event, cpu-clock on CLOCK_MONOTONIC. */
#ifndef JP_TESTS_PERF_WRITER_H
#define JP_TESTS_PERF_WRITER_H

#include "import/dump_writer.h"

/* Set the options; the rest starts as {0}. Every record is about the process DUMP_PID. */
struct perf_file {
    struct image records;     /* with the byte order */
    const char *architecture; /* NULL: perf was killed, and wrote no features */
    uint64_t user_registers;  /* not 0: samples have these and a stack copy, and no chain */
    const char *binary;       /* optional: a path that has the build id of twenty 'x' */
    bool is_piped;
    size_t compressed_size; /* not 0: compress, this many bytes of records at a time */
    bool pads_compressed;   /* as perf does since 2025 */
};

void perf_map(struct perf_file *file, uint64_t time, uint64_t start, uint64_t size,
              const char *path);

/* `words` ends with 0. It is the chain, leaf first; or the PC and then the stack copy, with every
 * other register pointing at that copy, which lies at PERF_STACK. */
void perf_sample(struct perf_file *file, uint64_t time, const uint64_t *words);
#define PERF_STACK 0x7ff000

/* Any other record: the words, which end with 0, are followed by the process and the time. */
void perf_record(struct perf_file *file, uint32_t type, uint64_t time, const uint64_t *words);

/* Gives the whole file, and frees the records. */
struct jp_buffer perf_finish(struct perf_file *file);

#endif
