#include "walk/cfi.h"

uint64_t jp_cfi_entry_size(struct jp_cfi_bytes bytes, uint64_t *common)
{
    struct jp_cursor cursor = jp_cursor_of(bytes.span);
    uint32_t length = jp_read_u32(&cursor), distance = jp_read_u32(&cursor);
    *common = distance ? bytes.address + 4 - distance : bytes.address;
    /* All ones announce a 64-bit length, which no linker writes. */
    return cursor.failed || length < 4 || length == UINT32_MAX ? 0 : (uint64_t)length + 4;
}

/* What follows the length and the CIE pointer. */
static struct jp_cursor body_of(struct jp_cfi_bytes entry)
{
    uint64_t common;
    struct jp_cursor whole = jp_cursor_of(entry.span);
    struct jp_cursor body = jp_cursor_of(jp_read_span(&whole, jp_cfi_entry_size(entry, &common)));
    jp_read_span(&body, 8);
    return body;
}

static uint64_t read_encoded(struct jp_cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case JP_EH_ABSOLUTE:
    case JP_EH_U64:
    case JP_EH_S64:
        return jp_read_u64(cursor);
    case JP_EH_ULEB:
        return jp_read_varint(cursor);
    case JP_EH_SLEB:
        return (uint64_t)jp_read_signed_varint(cursor);
    case JP_EH_U16:
        return jp_read_u16(cursor);
    case JP_EH_S16:
        return (uint64_t)(int16_t)jp_read_u16(cursor);
    case JP_EH_U32:
        return jp_read_u32(cursor);
    case JP_EH_S32:
        return (uint64_t)(int32_t)jp_read_u32(cursor);
    default:
        jp_cursor_fail(cursor);
        return 0;
    }
}

/* Returns the encoding of the addresses in FDEs; JP_EH_OMITTED if that cannot be known. */
static uint8_t read_augmentation(struct jp_cfi_function *function, struct jp_span letters,
                                 struct jp_cursor data)
{
    uint8_t encoding = JP_EH_ABSOLUTE;
    for (size_t i = 0; i < letters.size; i++) {
        char letter = letters.data[i];
        if (letter == 'R')
            encoding = jp_read_u8(&data);
        else if (letter == 'L')
            jp_read_u8(&data);
        else if (letter == 'P')
            read_encoded(&data, jp_read_u8(&data));
        else if (letter == 'S')
            function->is_signal_frame = true;
        else if (letter != 'B' && letter != 'G') /* AArch64's signing key and stack tags */
            return JP_EH_OMITTED;
    }
    return data.failed ? JP_EH_OMITTED : encoding;
}

bool jp_cfi_parse(struct jp_cfi_function *function, struct jp_cfi_bytes common,
                  struct jp_cfi_bytes entry)
{
    struct jp_cursor cie = body_of(common), fde = body_of(entry);
    uint8_t version = jp_read_u8(&cie);
    struct jp_span letters = jp_read_string(&cie);
    bool has_data = jp_take_prefix(&letters, "z");
    *function = (struct jp_cfi_function){.code_unit = jp_read_varint(&cie)};
    function->data_unit = jp_read_signed_varint(&cie);
    function->return_register = version == 1 ? jp_read_u8(&cie) : jp_read_varint(&cie);
    struct jp_span data = jp_read_span(&cie, has_data ? jp_read_varint(&cie) : 0);
    uint8_t encoding = read_augmentation(function, letters, jp_cursor_of(data));
    function->prelude = jp_read_span(&cie, cie.left);

    uint8_t relative = encoding & 0xf0;
    function->start = read_encoded(&fde, encoding) + (relative ? entry.address + 8 : 0);
    function->end = jp_range_end(function->start, read_encoded(&fde, encoding));
    jp_read_span(&fde, has_data ? jp_read_varint(&fde) : 0);
    function->program = jp_read_span(&fde, fde.left);
    return !cie.failed && !fde.failed && (version == 1 || version == 3) &&
           (relative == 0 || relative == JP_EH_FROM_HERE);
}

static struct jp_cfi_bytes bytes_at(struct jp_cfi_bytes section, uint64_t address)
{
    return (struct jp_cfi_bytes){jp_span_after(section.span, address - section.address), address};
}

uint64_t jp_cfi_next_function(struct jp_cfi_bytes section, size_t *offset,
                              struct jp_cfi_function *function)
{
    for (;;) {
        struct jp_cfi_bytes entry = bytes_at(section, section.address + *offset);
        uint64_t common, size = jp_cfi_entry_size(entry, &common);
        if (size == 0)
            return 0;
        *offset += size;
        if (common != entry.address && jp_cfi_parse(function, bytes_at(section, common), entry))
            return entry.address;
    }
}
