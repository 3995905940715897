#include "warmstart/format.h"

#include "warmstart/deflate.h"

#include <inttypes.h>
#include <xxhash.h>

static const char magic[8] = "JPWARM\r\n";

enum {
    FIRST_BLOCK = 16,
    BLOCK_GROWTH = 8,
    BLOCK_LIMIT = 16384
};

/* The fields up to `check` are the same in every version. */
struct header {
    char magic[sizeof magic];
    uint32_t version;
    uint32_t check; /* tells a damaged version from a newer one */
    uint64_t body_size, body_hash;
};

enum column {
    MODULE,
    OFFSET,
    MODE,
    TIER,
    MARK,
    AGE,
    HEAT,
    FIRST_USE,
    SIZE,
    COLUMNS
};

/* Columns that hold differences from the entry before. */
static bool is_relative(enum column column)
{
    return column == OFFSET || column == HEAT || column == FIRST_USE;
}

static uint32_t check_of(const struct header *header)
{
    return (uint32_t)XXH3_64bits(header, offsetof(struct header, check));
}

static uint64_t get_field(const struct jp_warm_entry *entry, enum column column)
{
    switch (column) {
    case MODULE:
        return (uint64_t)entry->module << 1 | (entry->flags & JP_WARM_ABSOLUTE);
    case OFFSET:
        return entry->offset;
    case MODE:
        return entry->mode;
    case TIER:
        return entry->tier;
    case MARK:
        return entry->mark;
    case AGE:
        return entry->age;
    case HEAT:
        return entry->heat;
    case FIRST_USE:
        return entry->first_use;
    default:
        return entry->size;
    }
}

/* False if the field cannot have this value. */
static bool set_field(struct jp_warm_entry *entry, enum column column, uint64_t value,
                      const struct jp_warm_reader *reader)
{
    switch (column) {
    case MODULE:
        if (value == 0 || value >> 1 >= reader->modules.count)
            return false;
        *entry = (struct jp_warm_entry){.module = reader->modules.items[value >> 1],
                                        .flags = value & JP_WARM_ABSOLUTE};
        return true;
    case OFFSET:
        entry->offset = value;
        return true;
    case MODE:
        return (entry->mode = (uint32_t)value) == value;
    case TIER:
        return (entry->tier = (uint8_t)value) == value && value > 0;
    case MARK:
        return (entry->mark = (uint8_t)value) == value && value <= JP_WARM_BARRED;
    case AGE:
        return (entry->age = (uint8_t)value) == value;
    case HEAT:
        return (entry->heat = (uint32_t)value) == value;
    case FIRST_USE:
        entry->first_use = value;
        return true;
    default:
        return (entry->size = (uint32_t)value) == value;
    }
}

static void put_columns(const struct jp_warm_entry *entries, size_t count, struct jp_buffer *out)
{
    char *at = jp_buffer_room(out, count * COLUMNS * JP_VARINT_MAX);
    if (!at)
        return;
    for (enum column column = 0; column < COLUMNS; column++) {
        uint64_t previous = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = get_field(&entries[i], column);
            at = jp_encode_varint(at, is_relative(column) ? jp_zigzag(value - previous) : value);
            previous = value;
        }
    }
    out->size = (size_t)(at - out->data);
}

static void put_blocks(const struct jp_warm_profile *profile, struct jp_buffer *file)
{
    struct jp_buffer columns = {0}, packed = {0};
    for (size_t done = 0, count = FIRST_BLOCK; done < profile->entries.count;
         done += count, count = JP_MIN(count * BLOCK_GROWTH, BLOCK_LIMIT)) {
        const struct jp_warm_entry *entries = profile->entries.items + done;
        count = JP_MIN(count, profile->entries.count - done);
        columns.size = packed.size = 0;
        put_columns(entries, count, &columns);
        jp_deflate(jp_buffer_span(&columns), &packed);
        jp_put_varint(file, count);
        jp_put_varint(file, packed.size);
        jp_put_span(file, jp_buffer_span(&packed));
        for (size_t i = 0; i < count; i++)
            if (entries[i].size)
                jp_put_fixed(file, entries[i].hash, sizeof entries->hash);
    }
    file->failed |= columns.failed || packed.failed;
    jp_buffer_free(&columns);
    jp_buffer_free(&packed);
}

void jp_warm_encode(const struct jp_warm_profile *profile, struct jp_buffer *file)
{
    struct header header = {.version = JP_WARM_FORMAT_VERSION};
    jp_put_bytes(file, &header, sizeof header);
    jp_put_varint(file, profile->entries.count);
    jp_put_varint(file, profile->ryujinx_version);
    jp_put_varint(file, profile->names.texts.count);
    for (uint32_t id = 1; id <= profile->names.texts.count; id++) {
        struct jp_span name = jp_strings_get(&profile->names, id);
        jp_put_bytes(file, name.data, name.size + 1);
        jp_put_varint(file, profile->bases.items[id]);
    }
    put_blocks(profile, file);
    if (file->failed)
        return;
    memcpy(header.magic, magic, sizeof magic);
    header.check = check_of(&header);
    header.body_size = file->size - sizeof header;
    header.body_hash = XXH3_64bits(file->data + sizeof header, header.body_size);
    memcpy(file->data, &header, sizeof header);
}

static int damaged(const char *path, const char *how, struct jp_error *error)
{
    return jp_fail(error, JITPROF_EFORMAT, "%s is damaged: %s", path, how);
}

int jp_warm_verify(struct jp_span file, const char *path, struct jp_error *error)
{
    struct header header = {0};
    if (file.size == 0)
        return jp_fail(error, JITPROF_ENOENT, "%s is empty", path);
    memcpy(&header, file.data, JP_MIN(file.size, sizeof header));
    if (memcmp(header.magic, magic, JP_MIN(file.size, sizeof magic)) != 0)
        return jp_fail(error, JITPROF_EFORMAT, "%s is not a warm-start profile", path);
    bool checked =
        file.size >= offsetof(struct header, body_size) && header.check == check_of(&header);
    if (checked && header.version > JP_WARM_FORMAT_VERSION)
        return jp_fail(error, JITPROF_ENEWER,
                       "%s has format version %" PRIu32 ", which is newer than this jitprof's %d",
                       path, header.version, JP_WARM_FORMAT_VERSION);
    if (file.size < sizeof header)
        return damaged(path, "it is cut short", error);
    if (!checked || header.version == 0)
        return damaged(path, "its header's checksum is wrong", error);
    struct jp_span body = jp_span_after(file, sizeof header);
    if (body.size != header.body_size)
        return damaged(path, body.size < header.body_size ? "it is cut short" : "it is too long",
                       error);
    if (XXH3_64bits(body.data, body.size) != header.body_hash)
        return damaged(path, "its checksum is wrong", error);
    return 0;
}

static int give_up(struct jp_warm_reader *reader, int status, struct jp_error *error)
{
    reader->left = 0;
    if (status == JITPROF_ENOMEM)
        return jp_fail(error, status, "cannot read %s: out of memory", reader->path);
    return damaged(reader->path, "its contents are malformed", error);
}

static bool add_module(struct jp_warm_reader *reader, struct jp_warm_profile *profile,
                       struct jp_span name, uint64_t base)
{
    uint32_t id = jp_warm_intern_module(profile, name, base);
    return id != JP_NONE && JP_TRY_PUSH(&reader->modules, id);
}

int jp_warm_read_start(struct jp_warm_reader *reader, struct jp_span file, const char *path,
                       struct jp_warm_profile *profile, struct jp_error *error)
{
    struct jp_cursor *cursor = &reader->cursor;
    reader->path = path;
    reader->modules.count = 0;
    *cursor = jp_cursor_of(jp_span_after(file, sizeof(struct header)));
    reader->count = reader->left = jp_read_varint(cursor);
    uint64_t origin = jp_read_varint(cursor), modules = jp_read_varint(cursor);
    if (cursor->failed || origin > UINT32_MAX)
        return give_up(reader, JITPROF_EFORMAT, error);
    if (reader->count > JP_WARM_ENTRY_LIMIT) {
        reader->left = 0;
        return jp_fail(error, JITPROF_EFORMAT, "%s is damaged: it claims more than %d entries",
                       path, JP_WARM_ENTRY_LIMIT);
    }
    if (!add_module(reader, profile, (struct jp_span){0}, 0))
        return give_up(reader, JITPROF_ENOMEM, error);
    for (uint64_t i = 0; i < modules; i++) {
        struct jp_span name = jp_read_string(cursor);
        uint64_t base = jp_read_varint(cursor);
        if (cursor->failed || name.size == 0 || name.size > JP_WARM_NAME_LIMIT)
            return give_up(reader, JITPROF_EFORMAT, error);
        if (!add_module(reader, profile, name, base))
            return give_up(reader, JITPROF_ENOMEM, error);
    }
    profile->ryujinx_version = JP_MAX(profile->ryujinx_version, (uint32_t)origin);
    return 0;
}

static bool read_columns(const struct jp_warm_reader *reader, struct jp_warm_entry *entries,
                         size_t count)
{
    struct jp_cursor cursor = jp_cursor_of(jp_buffer_span(&reader->columns));
    for (enum column column = 0; column < COLUMNS; column++) {
        uint64_t value = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t coded = jp_read_varint(&cursor);
            value = is_relative(column) ? value + jp_unzigzag(coded) : coded;
            if (!set_field(&entries[i], column, value, reader))
                return false;
        }
    }
    return !cursor.failed && cursor.left == 0;
}

int jp_warm_read_block(struct jp_warm_reader *reader, struct jp_warm_profile *profile,
                       struct jp_error *error)
{
    struct jp_cursor *cursor = &reader->cursor;
    uint64_t count = jp_read_varint(cursor);
    struct jp_span packed = jp_read_span(cursor, jp_read_varint(cursor));
    if (cursor->failed || count == 0 || count > JP_MIN(reader->left, BLOCK_LIMIT))
        return give_up(reader, JITPROF_EFORMAT, error);
    if (!JP_TRY_RESERVE(&profile->entries, profile->entries.count + count))
        return give_up(reader, JITPROF_ENOMEM, error);
    jp_buffer_clear(&reader->columns);
    int status = jp_inflate(packed, count * COLUMNS * JP_VARINT_MAX, &reader->columns);
    struct jp_warm_entry *entries = profile->entries.items + profile->entries.count;
    if (status || !read_columns(reader, entries, count))
        return give_up(reader, status, error);
    for (size_t i = 0; i < count; i++)
        if (entries[i].size)
            entries[i].hash = jp_read_u32(cursor);
    reader->left -= count;
    if (cursor->failed || (reader->left == 0 && cursor->left))
        return give_up(reader, JITPROF_EFORMAT, error);
    profile->entries.count += count;
    return 0;
}

void jp_warm_reader_free(struct jp_warm_reader *reader)
{
    free(reader->modules.items);
    jp_buffer_free(&reader->columns);
    *reader = (struct jp_warm_reader){0};
}

int jp_warm_decode(struct jp_span file, const char *path, struct jp_warm_profile *profile,
                   struct jp_error *error)
{
    struct jp_warm_reader reader = {0};
    int status = jp_warm_verify(file, path, error);
    if (!status)
        status = jp_warm_read_start(&reader, file, path, profile, error);
    while (reader.left)
        status = jp_warm_read_block(&reader, profile, error);
    jp_warm_reader_free(&reader);
    return status;
}
