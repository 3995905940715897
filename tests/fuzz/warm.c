/* Warm-start files and Ryujinx's profiles. An input is a whole file, or pieces of plain bytes that
 * are then compressed and given their checksums. For Ryujinx those are the version and the entries.
 * For warm start they are the crash journal, the start of the body, and then for each block its
 * count, its columns and its hashes. */
#include "fuzz/target.h"
#include "view/warm_list.h"
#include "warmstart/deflate.h"
#include "warmstart/format.h"
#include "warmstart/journal.h"
#include "warmstart/ryujinx.h"

#include <jitprof/warmstart.h>
#include <unistd.h>
#include <xxhash.h>

#define BASE 0x80000000
#define FIXED_HEADER_SIZE 16 /* the rest of a warm-start header depends on the body */
#define HEADER_SIZE 32

static const char guest_code[4096];

static void make_profile(struct jp_warm_profile *profile)
{
    uint32_t modules[] = {jp_warm_intern_module(profile, jp_span_of("game"), BASE),
                          jp_warm_intern_module(profile, jp_span_of("overlay"), 0x1000)};
    for (uint32_t i = 0; i < 20; i++) {
        struct jp_warm_entry entry = {16 * (uint64_t)i, i, modules[i % 4 == 3], .mode = i % 2};
        entry.size = i % 3 * 8;
        entry.hash = entry.size ? (uint32_t)XXH3_64bits(guest_code, entry.size) : 0;
        entry.heat = i * i;
        entry.tier = (uint8_t)(1 + i % 2);
        entry.mark = (uint8_t)(i < 4 ? i : 0);
        entry.flags = i % 7 == 6 ? JP_WARM_ABSOLUTE : 0;
        JP_PUSH(&profile->entries, entry);
    }
    jp_must(jp_warm_rank(profile));
}

/* Whatever was read must list, and save in both formats as files that are read again. */
static void use(struct jp_warm_profile *profile, uint64_t choice)
{
    jp_must(jp_warm_combine(profile, choice & 1) && jp_warm_rank(profile));
    FILE *out = fuzz_open_text();
    jp_warm_list(profile, (enum jp_format)(choice % 3), 10, out);
    fuzz_close_text(out);

    struct jp_buffer file = {0};
    struct jp_warm_profile again = {0};
    jp_warm_encode(profile, &file);
    fuzz_check(jp_warm_decode(jp_buffer_span(&file), "saved", &again, NULL) == 0);
    fuzz_check(again.entries.count == profile->entries.count);
    jp_warm_profile_free(&again);

    jp_buffer_clear(&file);
    again = (struct jp_warm_profile){0};
    struct jp_ryujinx_losses losses =
        jp_ryujinx_encode(profile, jp_ryujinx_best_version(profile), &file);
    fuzz_check(
        jp_ryujinx_decode(jp_buffer_span(&file), "saved", (struct jp_span){0}, &again, NULL) == 0);
    fuzz_check(again.entries.count + losses.crashed + losses.repeated == profile->entries.count);
    jp_warm_profile_free(&again);
    jp_buffer_free(&file);
}

/* ---- Warm start ---- */

static void make_warm_seeds(struct fuzz_seeds *seeds)
{
    struct jp_warm_profile profile = {0}, again = {0};
    make_profile(&profile);
    jp_warm_encode(&profile, fuzz_new_seed(seeds));
    struct jp_span file = jp_buffer_span(seeds->list.items);

    struct jp_buffer *seed = fuzz_new_seed(seeds);
    jp_put_fixed(seed, jp_warm_place_id(jp_span_of("game"), 0x60, 0), 8);
    jp_put_fixed(seed, JP_WARM_SUSPECT, 4);
    jp_put_text(seed, FUZZ_SEPARATOR);
    struct jp_warm_reader reader = {0};
    fuzz_check(jp_warm_read_start(&reader, file, "seed", &again, NULL) == 0);
    fuzz_put_piece(seed,
                   jp_span_after(jp_span_head(file, file.size - reader.cursor.left), HEADER_SIZE));
    while (reader.left) {
        struct jp_cursor block = reader.cursor;
        fuzz_check(jp_warm_read_block(&reader, &again, NULL) == 0);
        jp_put_varint(seed, jp_read_varint(&block));
        jp_put_text(seed, FUZZ_SEPARATOR);
        jp_read_span(&block, jp_read_varint(&block));
        fuzz_put_piece(seed, jp_buffer_span(&reader.columns));
        fuzz_put_piece(seed, jp_read_span(&block, block.left - reader.cursor.left));
    }
    jp_warm_reader_free(&reader);
    jp_warm_profile_free(&profile);
    jp_warm_profile_free(&again);
}

static void assemble_warm(struct jp_span pieces, struct jp_buffer *file)
{
    struct jp_buffer body = {0}, packed = {0};
    jp_put_span(&body, fuzz_take_piece(&pieces));
    while (pieces.size) {
        jp_put_span(&body, fuzz_take_piece(&pieces));
        jp_buffer_clear(&packed);
        jp_deflate(fuzz_take_piece(&pieces), &packed);
        jp_put_varint(&body, packed.size);
        jp_put_span(&body, jp_buffer_span(&packed));
        jp_put_span(&body, fuzz_take_piece(&pieces));
    }
    jp_warm_encode(&(struct jp_warm_profile){0}, file);
    file->size = FIXED_HEADER_SIZE;
    jp_put_fixed(file, body.size, 8);
    jp_put_fixed(file, XXH3_64bits(body.data, body.size), 8);
    jp_put_span(file, jp_buffer_span(&body));
    jp_buffer_free(&body);
    jp_buffer_free(&packed);
}

static void write_journal(struct jp_span slots)
{
    struct jp_buffer journal = {0};
    jp_put_bytes(&journal, &(struct jp_warm_slot){0}, sizeof(struct jp_warm_slot));
    for (size_t size = offsetof(struct jp_warm_slot, check); slots.size >= size;
         slots = jp_span_after(slots, size)) {
        jp_put_bytes(&journal, slots.data, size);
        jp_put_fixed(&journal, XXH3_64bits(slots.data, size), 4);
    }
    fuzz_write(FUZZ_INPUT ".lock", jp_buffer_span(&journal));
    jp_buffer_free(&journal);
}

/* The library reads a block at a time, so it offers entries from files that the tool refuses. */
static void warm_up(void)
{
    struct jitprof_warm_options options = {sizeof options, .flags = JITPROF_WARM_NO_THREAD};
    struct jitprof_warm_module module = {sizeof module, "game", BASE, sizeof guest_code,
                                         .code = guest_code};
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    struct jitprof_warm *warm;
    fuzz_check(jitprof_warm_open(&warm, FUZZ_INPUT, &options) == 0);
    fuzz_check(jitprof_warm_add_module(warm, &module) == 0);
    while (jitprof_warm_next(warm, &offer) == 0) {
        fuzz_check(offer.address - BASE < sizeof guest_code && offer.tier >= 1);
        fuzz_check(jitprof_warm_done(warm, &offer, offer.heat % 3) == 0);
    }
    jitprof_warm_close(warm);
    unlink(FUZZ_INPUT ".bak");
    unlink(FUZZ_INPUT ".lock");
    unlink(FUZZ_INPUT ".damaged-1");
}

static bool read_warm(struct jp_span file)
{
    fuzz_write(FUZZ_INPUT, file);
    struct jp_warm_profile profile = {0};
    bool accepted = jp_warm_decode(file, FUZZ_INPUT, &profile, NULL) == 0;
    if (accepted)
        use(&profile, jp_hash(file));
    warm_up();
    jp_warm_profile_free(&profile);
    return accepted;
}

static bool run_warm(struct jp_span input)
{
    if (jp_span_starts(input, "JPWARM"))
        return read_warm(input);
    write_journal(fuzz_take_piece(&input));
    return fuzz_assembled(input, assemble_warm, read_warm);
}

const struct fuzz_target fuzz_warm = {"warm", make_warm_seeds, run_warm};

/* ---- Ryujinx ---- */

#define RYUJINX_MAGIC_SIZE 8
#define RYUJINX_FIELDS_SIZE 13

static void make_ryujinx_seeds(struct fuzz_seeds *seeds)
{
    static const uint32_t versions[] = {JP_RYUJINX_OLD_VERSION, 7007};
    struct jp_warm_profile profile = {0};
    make_profile(&profile);
    for (size_t i = 0; i < JP_LENGTH(versions); i++) {
        struct jp_buffer payload = {0}, *file = fuzz_new_seed(seeds);
        jp_ryujinx_encode(&profile, versions[i], file);
        jp_inflate(jp_span_after(jp_buffer_span(file), RYUJINX_FIELDS_SIZE + sizeof(XXH128_hash_t)),
                   JP_MIB, &payload);
        struct jp_buffer *seed = fuzz_new_seed(seeds);
        jp_put_fixed(seed, versions[i], 4);
        fuzz_put_piece(seed, jp_span_of("\1"));
        jp_put_span(seed, jp_span_after(jp_buffer_span(&payload), sizeof(XXH128_hash_t)));
        jp_buffer_free(&payload);
    }
    jp_warm_profile_free(&profile);
}

static void put_hash(struct jp_buffer *out, struct jp_span bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    jp_put_bytes(out, &hash, sizeof hash);
}

static void assemble_ryujinx(struct jp_span pieces, struct jp_buffer *file)
{
    jp_put_bytes(file, (char[RYUJINX_MAGIC_SIZE]){"Pohd"}, RYUJINX_MAGIC_SIZE);
    jp_put_span(file, fuzz_take_piece(&pieces));
    put_hash(file, jp_buffer_span(file));
    struct jp_buffer payload = {0};
    put_hash(&payload, pieces);
    jp_put_span(&payload, pieces);
    jp_deflate(jp_buffer_span(&payload), file);
    jp_buffer_free(&payload);
}

static bool read_ryujinx(struct jp_span file)
{
    fuzz_write(FUZZ_INPUT, file);
    struct jp_warm_profile profile = {0};
    bool accepted = jp_ryujinx_decode(file, FUZZ_INPUT, jp_span_of("game"), &profile, NULL) == 0;
    if (accepted)
        use(&profile, jp_hash(file));
    jp_warm_profile_free(&profile);
    return accepted;
}

static bool run_ryujinx(struct jp_span input)
{
    return fuzz_assembled(input, jp_span_starts(input, "P") ? NULL : assemble_ryujinx,
                          read_ryujinx);
}

const struct fuzz_target fuzz_ryujinx = {"ryujinx", make_ryujinx_seeds, run_ryujinx};
