#include "fixture.h"
#include "support/command.h"

#include <malloc.h>

static size_t allocated(void)
{
    struct mallinfo2 use = mallinfo2();
    return use.uordblks + use.hblkhd;
}

TEST(off_means_no_allocation_and_no_file)
{
    struct jitprof_options options = options_for(0, "EE");
    size_t before = allocated();
    struct jitprof *jp;
    assert_int_equal(jitprof_open(&jp, &options), 0);
    assert_int_equal(jitprof_add(jp, "code", 4, "name"), 0);
    assert_int_equal(jitprof_add_guest_symbol(jp, NULL, 0, 4, "name"), 0);
    assert_int_equal(allocated(), before);
    assert_string_equal(run_ok("ls -A").out, "");
}

TEST(memory_follows_the_live_blocks_through_flushes)
{
    const size_t size = 1024, count = JP_MIB / size;
    char *cache = make_cache(JP_MIB + size);
    struct jitprof *jp = open_with(JITPROF_STANDBY, "EE");
    size_t before = allocated(), most = 0;
    jitprof_add(jp, cache + JP_MIB, size, "dispatcher");
    for (size_t flush = 0; flush < 10000; flush++) {
        for (size_t i = 0; i < count; i++)
            jitprof_add_guest(jp, cache + i * size, size, flush * count + i);
        jitprof_add_guest_symbol(jp, "overlay", 0x8000, 16, "loaded again");
        most = JP_MAX(most, allocated() - before);
        /* Some hosts never say that they have flushed. */
        if (flush < 9000)
            jitprof_remove(jp, cache, JP_MIB);
    }
    assert_in_range(most, count * 30, 256 * JP_KIB);
}

TEST(a_live_block_takes_at_most_100_bytes_beside_its_name)
{
    const size_t count = 1 << 17;
    char *cache = make_cache(count * 16);
    struct jitprof *jp = open_with(JITPROF_STANDBY, NULL);
    size_t before = allocated();
    for (size_t i = 0; i < 3 * count; i++) {
        jitprof_add_guest(jp, cache + i * 81001 % count * 16, 16, 0x80000000 + i);
        if (i >= count && i % 4096 == 0)
            assert_in_range((allocated() - before) / count - strlen("guest_80000000"), 24, 100);
    }
    jitprof_remove(jp, cache, count * 16);
    assert_in_range(allocated() - before, 0, 256 * JP_KIB);
}
