#include "warmstart/ryujinx.h"

#include "base/cursor.h"
#include "base/radix.h"
#include "warmstart/deflate.h"

#include <xxhash.h>

static const char magic[8] = "Pohd";

enum {
    UPSTREAM_VERSION = 5518,
    BLACKLIST_VERSION = 7007,
    HASH_SIZE = 16,
    FIELDS_SIZE = 13, /* of the header: the magic, the version and the byte order */
    HEADER_SIZE = FIELDS_SIZE + HASH_SIZE,
    PREFIX_SIZE = HASH_SIZE + 4, /* of the payload: its hash and the count */
    SHORT_ENTRY = 13,
    LONG_ENTRY = 14, /* with the blacklist flag */
    OPTIMISED_TIER = 2
};

/* 0 for an unknown version. Forks choose their own numbers, so these have no order. */
static size_t entry_size_of(uint32_t version)
{
    if (version == JP_RYUJINX_OLD_VERSION || version == UPSTREAM_VERSION)
        return SHORT_ENTRY;
    return version == BLACKLIST_VERSION || version == 7010 || version == 7031 ? LONG_ENTRY : 0;
}

static uint64_t shift_of(uint32_t version)
{
    return version == JP_RYUJINX_OLD_VERSION ? JP_RYUJINX_SHIFT : 0;
}

bool jp_ryujinx_is_known(uint32_t version)
{
    return entry_size_of(version) != 0;
}

bool jp_ryujinx_has_magic(struct jp_span file)
{
    return jp_span_equal(jp_span_head(file, sizeof magic), (struct jp_span){magic, sizeof magic});
}

/* The low half comes first, unlike in xxHash's canonical form. */
static void store_hash(char *at, struct jp_span bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    const uint64_t halves[] = {hash.low64, hash.high64};
    memcpy(at, halves, HASH_SIZE);
}

static bool has_hash(const char *stored, struct jp_span bytes)
{
    char hash[HASH_SIZE];
    store_hash(hash, bytes);
    return memcmp(hash, stored, HASH_SIZE) == 0;
}

static int refuse(const char *path, const char *why, struct jp_error *error)
{
    return jp_fail(error, JITPROF_EFORMAT, "%s %s", path, why);
}

static int read_header(struct jp_span file, const char *path, uint32_t *version,
                       struct jp_error *error)
{
    if (file.size == 0)
        return refuse(path, "is empty, as Ryujinx leaves a profile that it rejects", error);
    if (jp_span_starts(file, "Phd"))
        return refuse(path, "has the container from before version 1866, which is not supported",
                      error);
    if (!jp_ryujinx_has_magic(file))
        return refuse(path, "is not a Ryujinx profile", error);
    if (file.size < HEADER_SIZE)
        return refuse(path, "is damaged: it is cut short", error);
    if (!has_hash(file.data + FIELDS_SIZE, jp_span_head(file, FIELDS_SIZE)))
        return refuse(path, "is damaged: its header's hash is wrong", error);
    struct jp_cursor cursor = jp_cursor_of(jp_span_after(file, sizeof magic));
    *version = jp_read_u32(&cursor);
    return jp_read_u8(&cursor) == 1 ? 0 : refuse(path, "was written on a big-endian host", error);
}

static int unpack(struct jp_span file, const char *path, struct jp_buffer *payload,
                  struct jp_error *error)
{
    int status = jp_inflate(jp_span_after(file, HEADER_SIZE),
                            PREFIX_SIZE + (size_t)JP_WARM_ENTRY_LIMIT * LONG_ENTRY, payload);
    if (status == JITPROF_ENOMEM)
        return jp_fail_memory(error);
    if (status == JITPROF_ELIMIT)
        return jp_fail(error, status, "%s unpacks to more than %d entries", path,
                       JP_WARM_ENTRY_LIMIT);
    if (status || payload->size < PREFIX_SIZE)
        return refuse(path, "is damaged: its compressed data is cut short or invalid", error);
    if (!has_hash(payload->data, jp_span_after(jp_buffer_span(payload), HASH_SIZE)))
        return refuse(path, "is damaged: the hash of its entries is wrong", error);
    return 0;
}

static int read_entries(struct jp_span payload, const char *path, uint32_t module,
                        struct jp_warm_profile *profile, struct jp_error *error)
{
    struct jp_cursor cursor = jp_cursor_of(jp_span_after(payload, HASH_SIZE));
    size_t count = jp_read_u32(&cursor), size = entry_size_of(profile->ryujinx_version);
    if (size == 0)
        size = cursor.left == count * SHORT_ENTRY ? SHORT_ENTRY : LONG_ENTRY;
    if (cursor.left != count * size)
        return refuse(path, "has a count of entries that does not fit its length", error);
    if (count > JP_WARM_ENTRY_LIMIT)
        return jp_fail(error, JITPROF_ELIMIT, "%s has more than %d entries", path,
                       JP_WARM_ENTRY_LIMIT);
    if (!JP_TRY_RESERVE(&profile->entries, count))
        return jp_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct jp_warm_entry entry = {.module = module, .first_use = i, .flags = JP_WARM_ABSOLUTE};
        entry.offset = jp_read_u64(&cursor) + shift_of(profile->ryujinx_version);
        entry.mode = jp_read_u32(&cursor);
        entry.tier = jp_read_u8(&cursor) ? OPTIMISED_TIER : 1;
        entry.mark = size == LONG_ENTRY && jp_read_u8(&cursor) ? JP_WARM_BARRED : JP_WARM_CLEAN;
        profile->entries.items[profile->entries.count++] = entry;
    }
    return 0;
}

int jp_ryujinx_decode(struct jp_span file, const char *path, struct jp_span module,
                      struct jp_warm_profile *profile, struct jp_error *error)
{
    uint32_t id = jp_warm_intern_module(profile, module, 0);
    if (id == JP_NONE)
        return jp_fail_memory(error);
    struct jp_buffer payload = {0};
    int status = read_header(file, path, &profile->ryujinx_version, error);
    if (!status)
        status = unpack(file, path, &payload, error);
    if (!status)
        status = read_entries(jp_buffer_span(&payload), path, id, profile, error);
    jp_buffer_free(&payload);
    return status;
}

uint32_t jp_ryujinx_best_version(const struct jp_warm_profile *profile)
{
    if (jp_ryujinx_is_known(profile->ryujinx_version))
        return profile->ryujinx_version;
    for (size_t i = 0; i < profile->entries.count; i++)
        if (jp_warm_is_skipped(profile->entries.items[i].mark))
            return BLACKLIST_VERSION;
    return UPSTREAM_VERSION;
}

/* Appends the entries that fit the version, with absolute addresses. False when out of memory. */
static bool choose(const struct jp_warm_profile *profile, uint32_t version,
                   struct jp_warm_profile *chosen, struct jp_ryujinx_losses *losses)
{
    struct jp_table taken = {0}; /* Ryujinx fails on an address that repeats */
    bool good = true;
    for (uint32_t i = 0; good && i < profile->entries.count; i++) {
        struct jp_warm_entry entry = profile->entries.items[i];
        entry.offset = jp_warm_address(profile, &entry) - shift_of(version);
        if (jp_warm_is_skipped(entry.mark) && entry_size_of(version) != LONG_ENTRY) {
            losses->crashed++;
            continue;
        }
        uint32_t first = jp_table_intern(&taken, entry.offset, 0, i);
        losses->repeated += first != i;
        good = first == i ? JP_TRY_PUSH(&chosen->entries, entry) : first != JP_NONE;
    }
    jp_table_free(&taken);
    return good && JP_RADIX_SORT(&chosen->entries, first_use);
}

static void put_payload(struct jp_warm_profile *chosen, uint32_t version, struct jp_buffer *payload)
{
    jp_put_bytes(payload, (char[HASH_SIZE]){0}, HASH_SIZE);
    jp_put_fixed(payload, chosen->entries.count, 4);
    JP_EACH (entry, &chosen->entries) {
        jp_put_fixed(payload, entry->offset, 8);
        jp_put_fixed(payload, entry->mode, 4);
        jp_put_fixed(payload, entry->tier >= OPTIMISED_TIER, 1);
        if (entry_size_of(version) == LONG_ENTRY)
            jp_put_fixed(payload, jp_warm_is_skipped(entry->mark), 1);
    }
    if (!payload->failed)
        store_hash(payload->data, jp_span_after(jp_buffer_span(payload), HASH_SIZE));
}

struct jp_ryujinx_losses jp_ryujinx_encode(const struct jp_warm_profile *profile, uint32_t version,
                                           struct jp_buffer *file)
{
    struct jp_ryujinx_losses losses = {0};
    struct jp_warm_profile chosen = {0};
    struct jp_buffer payload = {.failed = !choose(profile, version, &chosen, &losses)};
    put_payload(&chosen, version, &payload);

    char header[HEADER_SIZE];
    memcpy(header, magic, sizeof magic);
    memcpy(header + sizeof magic, &version, sizeof version);
    header[FIELDS_SIZE - 1] = 1; /* little-endian */
    store_hash(header + FIELDS_SIZE, (struct jp_span){header, FIELDS_SIZE});
    jp_put_bytes(file, header, sizeof header);
    jp_deflate(jp_buffer_span(&payload), file);
    file->failed |= payload.failed;
    jp_buffer_free(&payload);
    jp_warm_profile_free(&chosen);
    return losses;
}
