#include "fixture.h"
#include "support/injector.h"

/* Returns how many calls failed. */
static int use_every_call(struct jitprof *jp, const char *cache)
{
    const struct jitprof_frame_rule rule = jitprof_frame_by(0, JITPROF_FRAME_CHAIN);
    const struct jitprof_guest_row row = {0, 4, 0x100};
    const struct jitprof_line line = {0, 1, "a.c"};
    static struct jitprof_block blocks[300];
    for (size_t i = 0; i < JP_LENGTH(blocks); i++)
        blocks[i] = (struct jitprof_block){.struct_size = sizeof *blocks,
                                           .start = cache + i * 7 % 300 * 16,
                                           .size = 16,
                                           .guest_rows = &row,
                                           .guest_row_count = 1,
                                           .lines = &line,
                                           .line_count = 1,
                                           .frames = &rule,
                                           .frame_count = i % 2};
    int failed = jitprof_set_frames(jp, cache, 8192, &rule, 1) != 0;
    failed += jitprof_set_frames(jp, cache + 64, 64, &rule, 1) != 0;
    failed += jitprof_set_anchor(jp, (const void *)cache) != 0;
    failed += jitprof_add_guest_symbol(jp, NULL, 0x100, 4, "main") != 0;
    failed += jitprof_add_blocks(jp, blocks, JP_LENGTH(blocks)) != 0;
    failed += jitprof_enable(jp, JITPROF_PERFMAP | JITPROF_GDB) != 0;
    failed += jitprof_move(jp, cache, cache + 8000) != 0;
    return failed + (jitprof_remove(jp, cache, 1024) != 0);
}

TEST(each_allocation_may_fail)
{
    char *cache = make_cache(8192);
    int allocation = 0;
    for (bool reached = true; reached; allocation++) {
        struct jitprof *jp = open_with(JITPROF_JITDUMP | JITPROF_RECORD, NULL);
        *logged = '\0';
        inject(NO_MEMORY, allocation);
        int failed = use_every_call(jp, cache);
        reached = was_injected();
        require((failed > 0) == reached, "allocation %d: %d calls failed", allocation, failed);
        if (reached)
            assert_contains(logged, "out of memory");
        jitprof_close(jp);
        for (uint32_t output = JITPROF_PERFMAP; output; output = next_file_output(output)) {
            const char *path = path_of(output, getpid());
            assert_in_range(blocks_in(output, path).count, reached ? 0 : 300, 301);
            unlink(path);
        }
    }
    assert_true(allocation > 30);
}
