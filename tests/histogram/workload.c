/* histogram_workload: 10,000 faults and 200 ms in native code. Then one address holds `load`, with
 * 1,000 faults, and `decode`, with 3,000 and 100 ms.
 * histogram_workload count EVENT THRESHOLD: the native part, under a histogram of its own. */
#include "loops.h"

#include <jitprof/histogram.h>
#include <jitprof/jitprof.h>
#include <stdio.h>
#include <stdlib.h>

static void work_natively(void)
{
    fault(native_loops, 10000);
    spin(native_loops, 200);
}

static void announce(struct jitprof *jp, const char *code, const char *name, uint64_t guest_pc)
{
    struct jitprof_guest_row rows[] = {
        {0, 4, guest_pc}, {STORE_OFFSET, 4, guest_pc + 4}, {SPIN_OFFSET, 4, guest_pc + 8}};
    struct jitprof_block block = {
        sizeof block, code, LOOPS_SIZE, name, guest_pc, .guest_rows = rows, .guest_row_count = 3};
    jitprof_add_blocks(jp, &block, 1);
}

static void complain(void *context, int status, const char *message)
{
    (void)context, (void)status;
    fprintf(stderr, "%s\n", message);
    _Exit(1);
}

static void count(const char *name, uint64_t threshold)
{
    unsigned buckets[2] = {0};
    struct jitprof_histogram *set;
    struct jitprof_histogram_options options = {sizeof options, .log = complain};
    struct jitprof_histogram_region region = {buckets, sizeof buckets, (uintptr_t)native_loops,
                                              JITPROF_SCALE(SPIN_OFFSET)};
    struct jitprof_histogram_event event = {sizeof event, name, threshold,
                                            &region,      1,    .bucket_bits = 32};
    struct jitprof_histogram_totals totals = {.struct_size = sizeof totals};
    jitprof_histogram_open(&set, &options);
    jitprof_histogram_add(set, &event);
    jitprof_histogram_start(set);
    work_natively();
    jitprof_histogram_stop(set);
    jitprof_histogram_read(set, name, &totals);
    printf("faulting %u, spinning %u, lost %u%s\n", buckets[0], buckets[1], (unsigned)totals.lost,
           totals.flags & JITPROF_HISTOGRAM_BY_SIGNALS ? ", by signals" : "");
    /* The set is left open, as a careless host would. */
}

int main(int word_count, char **words)
{
    if (word_count == 4) {
        count(words[2], strtoull(words[3], NULL, 10));
        return 0;
    }
    work_natively();
    struct jitprof *jp;
    jitprof_open(&jp, NULL);
    const char *code = generate_loops();
    announce(jp, code, "load", 0x80001000);
    fault(code, 1000);
    announce(jp, code, "decode", 0x80002000);
    fault(code, 3000);
    spin(code, 100);
    jitprof_close(jp);
    return 0;
}
