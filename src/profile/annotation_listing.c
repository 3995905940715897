/* Decodes one block, and lays its samples on its instructions.
 *
 * A decoder that has lost its place prints plausible nonsense. So an instruction may not cross an
 * offset where one is known to start, and after bytes that cannot be decoded, the listing resumes
 * only at such an offset. */
#include "base/machine.h"
#include "events/tables.h"
#include "profile/annotation.h"
#include "profile/guest_names.h"
#include "symbols/disassemble.h"

#include <inttypes.h>
#include <stdio.h>

#define UNDECODED_PER_LINE 8

/* What is known of an offset in the host code. */
enum {
    MARK_CERTAIN = 1, /* a sample or a guest row says that an instruction starts there */
    MARK_LINE = 2,
    MARK_TARGET = 4,
};

struct builder {
    struct jp_listing *listing;
    const struct jp_annotator *annotator;
    const struct jp_profile *profile;
    const struct jp_code *code;
    const struct jp_block_place *places; /* of the block */
    size_t place_count;
    uint8_t *marks; /* by offset in the bytes */
};

static struct jp_span keep(struct builder *builder, struct jp_span text)
{
    uint32_t id = jp_strings_intern(&builder->listing->texts, text);
    jp_must(id != JP_NONE);
    return jp_strings_get(&builder->listing->texts, id);
}

static struct jp_span keep_text(struct builder *builder, const struct jp_instruction *instruction)
{
    char *text = jp_format("%s %s", instruction->mnemonic, instruction->operands);
    struct jp_span kept = keep(builder, jp_span_trim(jp_span_of(text)));
    free(text);
    return kept;
}

static void mark(struct builder *builder, uint64_t offset, uint8_t what)
{
    if (offset < builder->code->bytes.size)
        builder->marks[offset] |= what;
}

/* The first offset after `offset` that has one of the marks, or else `limit`. */
static uint64_t next_mark(const struct builder *builder, uint64_t offset, uint64_t limit,
                          uint8_t what)
{
    limit = JP_MIN(limit, builder->code->bytes.size);
    while (++offset < limit && !(builder->marks[offset] & what))
        continue;
    return offset;
}

static void mark_known_starts(struct builder *builder)
{
    size_t counters = builder->profile->counters.count;
    for (size_t i = 0; i < builder->place_count; i++) {
        for (size_t counter = 0; counter < counters; counter++) {
            if (builder->annotator->place_heat[builder->places[i].place * counters + counter].self)
                mark(builder, builder->places[i].offset, MARK_CERTAIN);
        }
    }
    struct jp_cursor rows = jp_cursor_of(builder->code->guest_rows);
    for (struct jp_guest_row row = {0}; jp_guest_row_next(&rows, &row);)
        mark(builder, row.offset, MARK_CERTAIN);
    struct jp_cursor lines = jp_cursor_of(builder->code->lines);
    for (struct jp_line line = {0}; jp_line_next(&lines, &line);)
        mark(builder, line.offset, MARK_LINE);
}

/* A branch within the block is shown with the offset that its target has in the listing. */
static void localise_branch(struct builder *builder, struct jp_instruction *instruction)
{
    uint64_t offset = instruction->target - builder->code->start;
    if (!instruction->has_target || offset >= builder->code->size)
        return;
    mark(builder, offset, MARK_TARGET);
    char *blank = strrchr(instruction->operands, ' ');
    size_t kept = blank ? (size_t)(blank + 1 - instruction->operands) : 0;
    snprintf(instruction->operands + kept, sizeof instruction->operands - kept, "+%02" PRIx64,
             offset);
}

/* What a branch out of the block leads to, or nothing. A cache reuses addresses, so lying at the
 * target is not enough: the code must be this block's cold part, a stub that starts right there, or
 * a dispatcher, which stays in place. */
static struct jp_span name_of_landing(struct builder *builder, uint64_t target)
{
    const struct jp_block *own = builder->listing->block;
    size_t up_to = JP_COUNT_BELOW(&builder->annotator->landings, start, jp_range_end(target, 1));
    const struct jp_block *block =
        up_to ? builder->annotator->landings.items[up_to - 1].block : own;
    uint64_t offset = target - block->code.start;
    if (block == own || own->is_native || offset >= block->code.size || block->run != own->run ||
        block->pid != own->pid)
        return (struct jp_span){0};
    const struct jp_function *function = &builder->profile->functions.items[block->function];
    if (function->kind == JP_KIND_DISPATCHER || (function->kind == JP_KIND_STUB && offset == 0))
        return jp_profile_text(builder->profile, function->name);
    if (!(block->code.flags & JP_CODE_COLD) || block->code.guest_pc != own->code.guest_pc ||
        block->function != own->function)
        return (struct jp_span){0};
    char name[sizeof "cold +ffffffffffffffff"];
    snprintf(name, sizeof name, "cold +%02" PRIx64, offset);
    return keep(builder, jp_span_of(name));
}

static struct jp_disassembler *open_host_decoder(const struct jp_profile *profile)
{
    for (size_t i = 0; i < profile->runs.count; i++) {
        if (profile->runs.items[i].machine)
            return jp_disassembler_open(jp_arch_of_machine(profile->runs.items[i].machine));
    }
    return jp_disassembler_open(jp_arch_of_machine(JP_HOST_MACHINE));
}

static void decode_host(struct builder *builder)
{
    const uint64_t longest = 16;
    struct jp_span bytes = builder->code->bytes;
    struct jp_disassembler *decoder = open_host_decoder(builder->profile);
    uint32_t width = jp_instruction_width(decoder);
    bool lost = false;
    for (uint64_t offset = 0, end; offset < bytes.size; offset = end) {
        struct jp_listed listed = {.address = offset};
        struct jp_instruction instruction;
        end = next_mark(builder, offset, offset + longest, MARK_CERTAIN);
        lost = (lost && !width && !builder->marks[offset]) ||
               !jp_disassemble(decoder, jp_span_after(jp_span_head(bytes, end), offset),
                               builder->code->start + offset, &instruction);
        if (lost) {
            end = next_mark(builder, offset, offset + (width ? width : UNDECODED_PER_LINE),
                            UINT8_MAX);
        } else {
            end = offset + instruction.size;
            if (instruction.has_target)
                listed.callee = name_of_landing(builder, instruction.target);
            localise_branch(builder, &instruction);
            listed.text = keep_text(builder, &instruction);
        }
        listed.bytes = jp_span_after(jp_span_head(bytes, end), offset);
        JP_PUSH(&builder->listing->host, listed);
    }
    JP_EACH (listed, &builder->listing->host)
        listed->is_target = builder->marks[listed->address] & MARK_TARGET;
    jp_disassembler_close(decoder);
}

static void list_offsets_without_bytes(struct builder *builder)
{
    struct jp_listing *listing = builder->listing;
    for (size_t i = 0; i < builder->place_count; i++) {
        uint64_t offset = builder->places[i].offset;
        if (offset >= builder->code->bytes.size &&
            (!listing->host.count || JP_LAST(&listing->host).address != offset))
            JP_PUSH(&listing->host, (struct jp_listed){.address = offset});
    }
}

static void add_host_lines(struct builder *builder)
{
    struct jp_cursor table = jp_cursor_of(builder->code->lines);
    struct jp_line current = {0};
    struct jp_line next = {0};
    bool more = jp_line_next(&table, &next);
    JP_EACH (listed, &builder->listing->host) {
        for (; more && next.offset <= listed->address; more = jp_line_next(&table, &next))
            current = next;
        listed->file = current.file;
        listed->line = current.line;
    }
}

/* Adds a step, so far without host instructions. `bytes` hold its instruction and perhaps more. */
static struct jp_step *add_guest(struct builder *builder, struct jp_disassembler *decoder,
                                 uint64_t pc, struct jp_span bytes, uint32_t *decoded_size)
{
    struct jp_guest_scope scope = jp_block_scope(builder->profile, builder->listing->block);
    struct jp_line line;
    const char *function = jp_guest_name(builder->profile, scope, pc, &line);
    struct jp_step step = {
        .has_guest = true,
        .function = jp_span_of(function),
        .guest = {.address = pc, .bytes = bytes, .file = line.file, .line = line.line}};
    struct jp_instruction instruction;
    *decoded_size = 0;
    if (jp_disassemble(decoder, bytes, pc, &instruction)) {
        *decoded_size = instruction.size;
        step.guest.text = keep_text(builder, &instruction);
        struct jp_span callee =
            jp_span_of(instruction.has_target
                           ? jp_guest_name(builder->profile, scope, instruction.target, &line)
                           : NULL);
        if (!jp_span_equal(callee, step.function))
            step.guest.callee = callee;
    }
    JP_PUSH(&builder->listing->steps, step);
    return &JP_LAST(&builder->listing->steps);
}

/* Adds a step for each instruction of `bytes`, and at least one. */
static void add_guests(struct builder *builder, struct jp_disassembler *decoder, uint64_t pc,
                       struct jp_span bytes, size_t first_host)
{
    do {
        uint32_t size;
        struct jp_step *step = add_guest(builder, decoder, pc, bytes, &size);
        step->first_host = first_host;
        if (size == 0 && jp_instruction_width(decoder) == 0)
            decoder = NULL;
        if (size == 0)
            size = decoder ? jp_instruction_width(decoder) : UNDECODED_PER_LINE;
        step->guest.bytes = jp_span_head(bytes, size);
        bytes = jp_span_after(bytes, size);
        pc += size;
    } while (bytes.size);
}

/* Each step's host instructions reach to where those of the next begin. A row with several guest
 * instructions gives its host code to the last. */
static void add_steps(struct builder *builder)
{
    struct jp_listing *listing = builder->listing;
    const struct jp_code *code = builder->code;
    struct jp_disassembler *decoder = jp_disassembler_open(code->guest_arch);
    struct jp_span bytes = code->guest_bytes;
    struct jp_cursor rows = jp_cursor_of(code->guest_rows);
    for (struct jp_guest_row row = {.guest_pc = code->guest_pc}; jp_guest_row_next(&rows, &row);) {
        size_t first_host = JP_COUNT_BELOW(&listing->host, address, row.offset);
        if (first_host && !listing->steps.count)
            JP_PUSH(&listing->steps, (struct jp_step){0});
        add_guests(builder, decoder, row.guest_pc, jp_span_head(bytes, row.guest_size), first_host);
        bytes = jp_span_after(bytes, row.guest_size);
    }
    if (!listing->steps.count) {
        if (bytes.size)
            add_guests(builder, decoder, code->guest_pc, bytes, 0);
        JP_PUSH(&listing->steps, (struct jp_step){0});
    }
    JP_EACH (step, &listing->steps) {
        size_t end = step == &JP_LAST(&listing->steps) ? listing->host.count : step[1].first_host;
        step->host_count = end > step->first_host ? end - step->first_host : 0;
    }
    jp_disassembler_close(decoder);
}

static void add_heat(struct jp_heat *sum, const struct jp_heat *heat, size_t counters)
{
    for (size_t i = 0; i < counters; i++) {
        sum[i].self += heat[i].self;
        sum[i].calls += heat[i].calls;
    }
}

static void lay_samples(struct builder *builder)
{
    struct jp_listing *listing = builder->listing;
    const struct jp_profile *profile = builder->profile;
    size_t counters = profile->counters.count;
    struct jp_heat *heat = listing->heat =
        jp_alloc((1 + listing->host.count + listing->steps.count) * counters, sizeof *heat);
    JP_EACH (listed, &listing->host)
        listed->heat = heat += counters;
    for (size_t i = 0; i < builder->place_count; i++) {
        const struct jp_block_place *place = &builder->places[i];
        size_t up_to = JP_COUNT_BELOW(&listing->host, address, jp_range_end(place->offset, 1));
        struct jp_listed *listed = &listing->host.items[up_to ? up_to - 1 : 0];
        add_heat(listed->heat, &builder->annotator->place_heat[place->place * counters], counters);
        uint32_t callee = builder->annotator->callees[place->place];
        if (callee != JP_NONE)
            listed->callee = jp_profile_text(profile, profile->functions.items[callee].name);
    }
    JP_EACH (step, &listing->steps) {
        step->guest.heat = heat += counters;
        for (size_t i = 0; i < step->host_count; i++)
            add_heat(heat, listing->host.items[step->first_host + i].heat, counters);
        add_heat(listing->heat, heat, counters);
    }
}

void jp_listing_init(struct jp_listing *listing, const struct jp_annotator *annotator,
                     uint32_t block)
{
    block = annotator->first_copy[block];
    *listing = (struct jp_listing){.block = annotator->profile->blocks.items[block],
                                   .copies = annotator->copies[block]};
    size_t first = JP_COUNT_BELOW(&annotator->places, block, block);
    struct builder builder = {
        .listing = listing,
        .annotator = annotator,
        .profile = annotator->profile,
        .code = &listing->block->code,
        .places = annotator->places.count ? &annotator->places.items[first] : NULL,
        .place_count = JP_COUNT_BELOW(&annotator->places, block, block + UINT64_C(1)) - first,
        .marks = jp_alloc(listing->block->code.bytes.size, 1)};
    mark_known_starts(&builder);
    decode_host(&builder);
    list_offsets_without_bytes(&builder);
    add_host_lines(&builder);
    add_steps(&builder);
    lay_samples(&builder);
    free(builder.marks);
}

void jp_listing_free(struct jp_listing *listing)
{
    free(listing->heat);
    JP_ARRAY_FREE(&listing->steps);
    JP_ARRAY_FREE(&listing->host);
    jp_strings_free(&listing->texts);
}
