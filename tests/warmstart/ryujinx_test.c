/* `jitprof warm import` and `export`. The vectors were computed from the layout in Ryujinx's
 * source, apart from this code; each holds 0x8504000 (AArch64, optimised) and 0x8504100 (Thumb). */
#include "support/command.h"
#include "warmstart/deflate.h"
#include "warmstart/host.h"

#include <xxhash.h>

#define SHORT_BODY                               \
    "012e00d1ff7905b8260eb88adaba1ecb1320515300" \
    "02000000"                                   \
    "0040500800000000"                           \
    "0200000001"                                 \
    "0041500800000000"                           \
    "0100000000"
#define LONG_BODY                                \
    "013000cfff00934e0f91478e36926d3f2b07cabcbc" \
    "02000000"                                   \
    "0040500800000000"                           \
    "020000000100"                               \
    "0041500800000000"                           \
    "010000000000"

static const char vector_1866[] =
    "506f6864000000004a070000017f796dc759a4df05fbe4378ad338db9b" SHORT_BODY;
static const char vector_5518[] =
    "506f6864000000008e15000001ac43bf2007ea825a498c82f964d37e5a" SHORT_BODY;
static const char vector_7007[] =
    "506f6864000000005f1b000001bef40915a340127dc0a49ad01845cd28" LONG_BODY;

enum {
    HEADER_SIZE = 29
};

static struct jp_span keep(struct jp_buffer bytes)
{
    require_true(bytes.data && !bytes.failed);
    test_keep(bytes.data);
    return jp_buffer_span(&bytes);
}

static struct jp_span from_hex(const char *digits)
{
    struct jp_buffer bytes = {0};
    for (; *digits; digits += 2)
        jp_put_fixed(&bytes, strtoul((char[]){digits[0], digits[1], 0}, NULL, 16), 1);
    return keep(bytes);
}

/* The header and the inflated payload, since encoders deflate differently. */
static struct jp_span unpacked(const char *path)
{
    struct jp_span file = test_read_file(path);
    struct jp_buffer bytes = {0};
    jp_put_span(&bytes, jp_span_head(file, HEADER_SIZE));
    assert_ok(jp_inflate(jp_span_after(file, HEADER_SIZE), 100 * JP_MIB, &bytes));
    return keep(bytes);
}

static void put_hash(struct jp_buffer *out, struct jp_buffer *of)
{
    XXH128_hash_t hash = XXH3_128bits(of->data, of->size);
    jp_put_fixed(out, hash.low64, 8);
    jp_put_fixed(out, hash.high64, 8);
}

/* Writes in.info with right hashes, and frees `entries`. */
static void write_info(uint32_t version, uint8_t little_endian, uint32_t count,
                       struct jp_buffer *entries)
{
    struct jp_buffer file = {0}, list = {0}, payload = {0};
    jp_put_bytes(&file, "Pohd\0\0\0", 8);
    jp_put_fixed(&file, version, 4);
    jp_put_fixed(&file, little_endian, 1);
    put_hash(&file, &file);
    jp_put_fixed(&list, count, 4);
    if (entries->data)
        jp_put_span(&list, jp_buffer_span(entries));
    put_hash(&payload, &list);
    jp_put_span(&payload, keep(list));
    jp_deflate(keep(payload), &file);
    test_write_file("in.info", keep(file));
    jp_buffer_free(entries);
}

static void put_entry(struct jp_buffer *entries, uint64_t address, uint64_t mode, uint64_t flags,
                      size_t flag_count)
{
    jp_put_fixed(entries, address, 8);
    jp_put_fixed(entries, mode, 4);
    jp_put_fixed(entries, flags, flag_count);
}

static void check_round_trip(void)
{
    run_ok("jitprof warm import in.info -o " PROFILE " && jitprof warm export " PROFILE
           " -o out.info");
    require_true(jp_span_equal(unpacked("out.info"), unpacked("in.info")));
}

/* The address, mode and tier of each entry. */
static const char *listing(void)
{
    return run_ok("jitprof warm show " PROFILE " -f csv | tail -n +2 | cut -d, -f1,3,4 | xargs")
        .out;
}

TEST(the_vectors_are_read_and_written_back)
{
    const char *const vectors[] = {vector_1866, vector_5518, vector_7007};
    for (size_t i = 0; i < JP_LENGTH(vectors); i++) {
        test_write_file("in.info", from_hex(vectors[i]));
        check_round_trip();
        assert_string_equal(listing(),
                            i ? "0x8504000,2,2 0x8504100,1,1\n" : "0x8a04000,2,2 0x8a04100,1,1\n");
    }
    run_ok("jitprof warm export " PROFILE " -o out.info --ryujinx 5518");
    test_write_file("in.info", from_hex(vector_5518));
    require_true(jp_span_equal(unpacked("out.info"), unpacked("in.info")));
}

TEST(a_large_round_trip_keeps_every_entry_and_the_order)
{
    const uint32_t versions[] = {1866, 5518, 7007, 7010, 7031};
    uint64_t seed = 1;
    for (size_t i = 0; i < JP_LENGTH(versions); i++) {
        struct jp_buffer entries = {0};
        for (int entry = 0; entry < 40000; entry++) {
            uint64_t address = entry ? test_random(&seed) : UINT64_MAX, bits = test_random(&seed);
            put_entry(&entries, address, bits % 3, bits >> 8 & 0x101, i < 2 ? 1 : 2);
        }
        write_info(versions[i], 1, 40000, &entries);
        check_round_trip();
    }
}

static void write_three_with_a_blacklisted_one(uint32_t version)
{
    struct jp_buffer entries = {0};
    put_entry(&entries, address_of(3), 2, 0, 2);
    put_entry(&entries, address_of(5), 2, 0x101, 2);
    put_entry(&entries, address_of(7), 2, 1, 2);
    write_info(version, 1, 3, &entries);
}

TEST(imported_entries_are_offered_and_then_follow_their_module)
{
    write_three_with_a_blacklisted_one(7007);
    run_ok("jitprof warm import in.info -o " PROFILE);
    struct jitprof_warm *warm = open_bare((struct jitprof_warm_options){0});
    assert_int_equal(warm_up(warm).count, 0);
    add_module(warm, "game", BASE);
    assert_string_equal(numbers_of(warm_up(warm)), "7 3");
    assert_ok(jitprof_warm_close(warm));

    warm = open_game();
    add_module(warm, "game", address_of(100));
    assert_string_equal(numbers_of(warm_up(warm)), "107 103");
    assert_ok(jitprof_warm_close(warm));
    assert_contains(run_ok("jitprof warm export " PROFILE " -o out.info").err,
                    "game is placed at 0x80000640");
    run_ok("jitprof warm export " PROFILE " -o out.info --base game=80000000");
    require_true(jp_span_equal(unpacked("out.info"), unpacked("in.info")));
}

TEST(a_base_makes_imported_entries_relative_at_once)
{
    write_three_with_a_blacklisted_one(7007);
    run_ok("jitprof warm import in.info -o " PROFILE " --module game --base game=0x80000020");
    assert_remembered("5 1");
}

TEST(what_a_version_cannot_hold_is_counted)
{
    write_three_with_a_blacklisted_one(9999);
    assert_contains(run_ok("jitprof warm import in.info -o " PROFILE).err,
                    "version 9999 is unknown");
    assert_refused(run("jitprof warm export " PROFILE " -o in.info"), 1, "it is left as it is");
    assert_contains(run_ok("jitprof warm export " PROFILE " -o out.info").err,
                    "of version 7007: 3");
    assert_contains(run_ok("jitprof warm export " PROFILE " -o out.info --ryujinx 5518").err,
                    "has no blacklist: 1");

    struct jp_buffer entries = {0};
    put_entry(&entries, 0x1000, 0, 0, 1);
    put_entry(&entries, 0x1000, 1, 0, 1);
    put_entry(&entries, 0x1000, 1, 1, 1);
    write_info(5518, 1, 3, &entries);
    assert_contains(run_ok("jitprof warm import in.info -o " PROFILE).err,
                    "joined to the first: 1");
    assert_contains(run_ok("jitprof warm export " PROFILE " -o out.info").err,
                    "has the same address: 1");
    run_ok("jitprof warm import out.info -o " PROFILE);
    assert_string_equal(listing(), "0x1000,1,2\n");
}

static void check_refused(const char *cause)
{
    struct jp_span before = test_read_file("in.info");
    assert_refused(run("jitprof warm import in.info -o " PROFILE), 1, cause);
    assert_file_is("in.info", before);
    assert_false(test_file_exists(PROFILE));
}

TEST(every_flipped_byte_and_every_cut_is_refused)
{
    struct jp_span good = from_hex(vector_7007);
    for (size_t i = 0; i < good.size; i++) {
        test_write_file("in.info", jp_span_head(good, i));
        check_refused("in.info ");
        char *bytes = test_keep(jp_span_copy(good));
        bytes[i] ^= 1;
        test_write_file("in.info", (struct jp_span){bytes, good.size});
        check_refused("in.info ");
    }
}

TEST(impossible_files_are_refused)
{
    const uint32_t counts[] = {0, 2, UINT32_MAX};
    struct jp_buffer entries = {0};
    for (size_t i = 0; i < JP_LENGTH(counts); i++) {
        put_entry(&entries, 0x1000, 0, 0, 1);
        write_info(5518, 1, counts[i], &entries);
        check_refused("does not fit its length");
    }
    write_info(5518, 0, 0, &entries);
    check_refused("big-endian");
    test_write_file("in.info", jp_span_of("Phd and an MD5"));
    check_refused("before version 1866");

    test_write_file("in.info", jp_span_head(from_hex(vector_5518), HEADER_SIZE));
    run_ok("head -c 230M /dev/zero | gzip -1 | tail -c +11 >> in.info");
    check_refused("unpacks to more than 16000000 entries");
}
