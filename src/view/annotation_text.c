/* A line of the listing is one host instruction, with the guest instruction that it starts on its
 * left. Source lines stand between them, which is why this is no grid. */
#include "view/annotation_lines.h"
#include "view/annotation_view.h"
#include "view/text.h"

#include <inttypes.h>

#define WIDEST_GUEST 44
#define SHARE_WIDTH 6
#define LONGEST_SOURCE 120

struct printer {
    const struct jp_annotation_view *view;
    const struct jp_profile *profile;
    const struct jp_listing *listing;
    FILE *out;
    bool colour;
    struct jp_listing_lines lines;
    int guest_width; /* 0 if the listing has no guest instructions */
    int pc_digits, offset_digits;
    bool has_calls;
    struct jp_buffer cell;
    size_t blanks; /* held back, so that no line ends in them */
    /* Where the last source line that was printed came from. */
    struct jp_span function, file;
    uint32_t source_line;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Prints and clears the cell, padded to `width` on its right, or on its left if that is negative.
 */
static void print_cell(struct printer *printer, enum jp_style style, int width)
{
    size_t size = printer->cell.size;
    size_t padding = (size_t)abs(width) - JP_MIN(size, (size_t)abs(width));
    printer->blanks += 2 + (width < 0 ? padding : 0);
    if (size) {
        fprintf(printer->out, "%*s%s", (int)printer->blanks, "",
                jp_style_code(printer->colour, style));
        jp_print_text(printer->out, jp_buffer_span(&printer->cell));
        fputs(jp_style_code(printer->colour, JP_STYLE_PLAIN), printer->out);
        printer->blanks = 0;
    }
    printer->blanks += width > 0 ? padding : 0;
    jp_buffer_clear(&printer->cell);
}

static void print_word(struct printer *printer, const char *word, int width)
{
    jp_put_text(&printer->cell, word);
    print_cell(printer, JP_STYLE_DIM, width);
}

static void end_line(struct printer *printer)
{
    fputc('\n', printer->out);
    printer->blanks = 0;
}

static void put_instruction(struct printer *printer, const struct jp_listed *listed,
                            int bytes_width)
{
    struct jp_buffer *cell = &printer->cell;
    size_t start = cell->size;
    if (!listed->text.size || printer->view->with_bytes)
        jp_put_code_bytes(cell, listed->bytes);
    if (listed->text.size && printer->view->with_bytes)
        jp_put_format(cell, "%*s", 2 + JP_MAX(0, bytes_width - (int)(cell->size - start)), "");
    jp_put_span(cell, listed->text);
    if (listed->callee.size)
        jp_put_format(cell, " <%.*s>", JP_SPAN_ARGS(listed->callee));
}

static void put_guest(struct printer *printer, const struct jp_listed *guest)
{
    jp_put_format(&printer->cell, "%0*" PRIx64 "  ", printer->pc_digits, guest->address);
    put_instruction(printer, guest, (int)sizeof "00 00 00 00" - 1);
}

static bool has_samples(const struct printer *printer, const struct jp_heat *heat)
{
    for (size_t i = 0; i < printer->profile->counters.count; i++) {
        if (jp_heat_total(heat[i]))
            return true;
    }
    return false;
}

static int hex_digits(uint64_t value)
{
    return (67 - __builtin_clzll(value | 1)) / 4;
}

static void measure_columns(struct printer *printer)
{
    printer->offset_digits = JP_MAX(2, hex_digits(printer->listing->block->code.size - 1));
    for (size_t i = 0; i < printer->profile->counters.count; i++)
        printer->has_calls |= printer->listing->heat[i].calls != 0;
    JP_EACH (line, &printer->lines.list)
        printer->pc_digits = JP_MAX(printer->pc_digits, hex_digits(line->step->guest.address));
    JP_EACH (line, &printer->lines.list) {
        if (line->shown && line->starts_step && line->step->has_guest) {
            put_guest(printer, &line->step->guest);
            printer->guest_width =
                JP_MAX(printer->guest_width, (int)JP_MIN(printer->cell.size, WIDEST_GUEST));
            jp_buffer_clear(&printer->cell);
        }
    }
}

static const char *self_heading(const struct printer *printer, size_t counter)
{
    const struct jp_profile *profile = printer->profile;
    return profile->counters.count == 1
               ? "self"
               : jp_profile_text(profile, profile->counters.items[counter].name).data;
}

static int count_width(const struct printer *printer, size_t counter, const char *heading)
{
    struct jp_label most = jp_grouped(jp_heat_total(printer->listing->heat[counter]));
    return -(int)JP_MAX(strlen(most.text), strlen(heading));
}

static void print_headings(struct printer *printer)
{
    print_word(printer, "share", -SHARE_WIDTH);
    if (printer->guest_width)
        print_word(printer, "guest", printer->guest_width);
    for (size_t i = 0; i < printer->profile->counters.count; i++) {
        print_word(printer, self_heading(printer, i),
                   count_width(printer, i, self_heading(printer, i)));
        if (printer->has_calls)
            print_word(printer, "calls", count_width(printer, i, "calls"));
    }
    print_word(printer, " host", 0);
    end_line(printer);
}

static void print_source(struct printer *printer, const struct jp_listing_line *line)
{
    const struct jp_listed *from = line->host && line->host->line ? line->host : &line->step->guest;
    struct jp_span function = line->step->function;
    bool new_function = function.size && !jp_span_equal(function, printer->function);
    bool new_line = from->line && (from->line != printer->source_line ||
                                   !jp_span_equal(from->file, printer->file));
    if (!new_function && !new_line)
        return;
    printer->blanks += SHARE_WIDTH + 2;
    if (new_function) {
        printer->function = function;
        jp_put_format(&printer->cell, "in %.*s", JP_SPAN_ARGS(function));
        print_cell(printer, JP_STYLE_BOLD, 0);
    }
    if (from->line) {
        printer->file = from->file;
        printer->source_line = from->line;
        jp_put_format(&printer->cell, "%.*s:%" PRIu32, JP_SPAN_ARGS(jp_span_basename(from->file)),
                      from->line);
        print_cell(printer, JP_STYLE_BLUE, 0);
        struct jp_sources *sources = printer->view->sources;
        if (sources)
            jp_put_span(
                &printer->cell,
                jp_span_head(jp_source_line(sources, from->file, from->line), LONGEST_SOURCE));
        print_cell(printer, JP_STYLE_CYAN, 0);
    }
    end_line(printer);
}

static uint64_t samples_of_block(const struct printer *printer)
{
    return jp_heat_total(printer->listing->heat[printer->view->counter]);
}

/* NULL leaves the cell empty. */
static enum jp_style print_share(struct printer *printer, const struct jp_heat *heat)
{
    uint64_t whole = samples_of_block(printer);
    uint64_t part = heat ? jp_heat_total(heat[printer->view->counter]) : 0;
    enum jp_style style = part * 10 >= whole   ? JP_STYLE_RED
                          : part * 50 >= whole ? JP_STYLE_YELLOW
                                               : JP_STYLE_PLAIN;
    if (part)
        jp_put_text(&printer->cell, jp_percent(part, whole).text);
    print_cell(printer, style, -SHARE_WIDTH);
    return style;
}

static void print_count(struct printer *printer, uint64_t count, int width)
{
    if (count)
        jp_put_text(&printer->cell, jp_grouped(count).text);
    print_cell(printer, JP_STYLE_PLAIN, width);
}

static void print_host(struct printer *printer, const struct jp_listed *host)
{
    for (size_t i = 0; i < printer->profile->counters.count; i++) {
        print_count(printer, host->heat[i].self, count_width(printer, i, self_heading(printer, i)));
        if (printer->has_calls)
            print_count(printer, host->heat[i].calls, count_width(printer, i, "calls"));
    }
    jp_put_format(&printer->cell, "%c+%0*" PRIx64, host->is_target ? '>' : ' ',
                  printer->offset_digits, host->address);
    print_cell(printer, JP_STYLE_DIM, 0);
    put_instruction(printer, host, (int)sizeof "00 00 00 00 00 00 00" - 1);
    if (host->heat[printer->view->counter].calls && !host->callee.size)
        jp_put_text(&printer->cell, " (entered the kernel)");
    print_cell(printer, has_samples(printer, host->heat) ? JP_STYLE_BOLD : JP_STYLE_PLAIN, 0);
}

static void print_line(struct printer *printer, const struct jp_listing_line *line)
{
    const struct jp_step *step = line->step;
    print_source(printer, line);
    bool has_guest = step->has_guest && line->starts_step;
    enum jp_style style = print_share(printer, has_guest         ? step->guest.heat
                                               : step->has_guest ? NULL
                                                                 : line->host->heat);
    if (has_guest)
        put_guest(printer, &step->guest);
    if (printer->guest_width) {
        bool overflows = printer->cell.size > (size_t)printer->guest_width;
        print_cell(printer, style, printer->guest_width);
        if (overflows && line->host) {
            end_line(printer);
            printer->blanks = SHARE_WIDTH + 2 + (size_t)printer->guest_width + 2;
        }
    }
    if (line->host)
        print_host(printer, line->host);
    end_line(printer);
}

/* Stands for the hidden lines from `first` on, and returns where they end. */
static size_t print_gap(struct printer *printer, size_t first)
{
    size_t end = first;
    size_t instructions = 0;
    uint64_t samples = 0;
    for (; end < printer->lines.list.count && !printer->lines.list.items[end].shown; end++) {
        const struct jp_listed *host = printer->lines.list.items[end].host;
        instructions += host != NULL;
        samples += host ? jp_heat_total(host->heat[printer->view->counter]) : 0;
    }
    if (samples)
        jp_put_text(&printer->cell, jp_percent(samples, samples_of_block(printer)).text);
    print_cell(printer, JP_STYLE_DIM, -SHARE_WIDTH);
    jp_put_format(&printer->cell, "... %s host instruction%s", jp_grouped(instructions).text,
                  plural(instructions));
    print_cell(printer, JP_STYLE_DIM, 0);
    end_line(printer);
    printer->source_line = 0;
    return end;
}

static void print_lines(struct printer *printer)
{
    for (size_t i = 0; i < printer->lines.list.count;) {
        if (printer->lines.list.items[i].shown)
            print_line(printer, &printer->lines.list.items[i++]);
        else
            i = print_gap(printer, i);
    }
}

static void print_heat(FILE *out, struct jp_heat heat, uint64_t all)
{
    fprintf(out, "%s sample%s (%s)", jp_grouped(heat.self).text, plural(heat.self),
            jp_percent(heat.self, all).text);
    if (heat.calls)
        fprintf(out, ", and %s (%s) in calls", jp_grouped(heat.calls).text,
                jp_percent(heat.calls, all).text);
}

static void put_title(struct printer *printer)
{
    const struct jp_block *block = printer->listing->block;
    const struct jp_function *function = &printer->profile->functions.items[block->function];
    struct jp_span name = jp_profile_text(printer->profile, function->name);
    struct jp_buffer *title = &printer->cell;
    jp_put_text(title, block->code.flags & JP_CODE_COLD ? "Cold part of " : "");
    if (block->code.flags & JP_CODE_HAS_GUEST_PC)
        jp_put_format(title, "%s 0x%" PRIx64 " in ", title->size ? "block" : "Block",
                      block->code.guest_pc);
    jp_put_span(title, name);
    const uint32_t details[] = {function->module, block->tier};
    for (size_t i = 0; i < JP_LENGTH(details); i++) {
        const char *detail = jp_profile_text(printer->profile, details[i]).data;
        if (details[i] && !(detail[0] == '/' && strstr(name.data, detail)))
            jp_put_format(title, ", %s", detail);
    }
}

static const char *why_without_bytes(const struct jp_block *block)
{
    if (block->is_native)
        return "its file was not found";
    return block->code.source == JP_SOURCE_PERFMAP ? "a perf map, unlike a jitdump, holds no code"
                                                   : "its code was not recorded";
}

static void print_block_heading(struct printer *printer)
{
    const struct jp_listing *listing = printer->listing;
    const struct jp_code *code = &listing->block->code;
    FILE *out = printer->out;
    put_title(printer);
    fprintf(out, "\n%s", jp_style_code(printer->colour, JP_STYLE_BOLD));
    jp_print_text(out, jp_buffer_span(&printer->cell));
    jp_buffer_clear(&printer->cell);
    fprintf(out, "%s: ", jp_style_code(printer->colour, JP_STYLE_PLAIN));
    uint32_t counter = printer->view->counter;
    print_heat(out, listing->heat[counter], printer->profile->counters.items[counter].samples);

    size_t guests = 0;
    for (size_t i = 0; i < listing->steps.count; i++)
        guests += listing->steps.items[i].has_guest;
    fprintf(out, "\n%s bytes", jp_grouped(code->size).text);
    if (guests)
        fprintf(out, " for %zu guest instruction%s (%.1f each)", guests, plural(guests),
                (double)code->size / (double)guests);
    if (listing->copies > 1)
        fprintf(out, "; the samples of %s equal copies are added up",
                jp_grouped(listing->copies).text);
    if (!code->bytes.size)
        fprintf(out, "; %s, so only offsets are listed", why_without_bytes(listing->block));
    fputc('\n', out);
}

static void print_block(const struct jp_annotation_view *view, struct jp_span title,
                        struct jp_selected selected, FILE *out)
{
    struct jp_listing listing;
    jp_listing_init(&listing, view->annotator, selected.block);
    struct printer printer = {.view = view,
                              .profile = view->annotator->profile,
                              .listing = &listing,
                              .out = out,
                              .colour = jp_wants_colour(out)};
    jp_listing_lines_make(&printer.lines, &listing, printer.profile->counters.count);
    if (!view->unfolded)
        jp_listing_lines_fold(&printer.lines, title);
    measure_columns(&printer);
    print_block_heading(&printer);
    if (jp_heat_total(selected.heat) < samples_of_block(&printer)) {
        fprintf(out, "%s of its samples are in ",
                jp_percent(jp_heat_total(selected.heat), samples_of_block(&printer)).text);
        jp_print_text(out, title);
        fputc('\n', out);
    }
    fputc('\n', out);
    print_headings(&printer);
    print_lines(&printer);
    jp_buffer_free(&printer.cell);
    JP_ARRAY_FREE(&printer.lines.list);
    jp_listing_free(&listing);
}

static struct jp_heat heat_from(const struct jp_selection *selection, size_t first)
{
    struct jp_heat sum = {0};
    for (size_t i = first; i < selection->blocks.count; i++) {
        sum.self += selection->blocks.items[i].heat.self;
        sum.calls += selection->blocks.items[i].heat.calls;
    }
    return sum;
}

void jp_annotation_print(const struct jp_annotation_view *view,
                         const struct jp_selection *selection, FILE *out)
{
    const struct jp_profile *profile = view->annotator->profile;
    uint64_t all = profile->counters.items[view->counter].samples;
    size_t count = selection->blocks.count;
    size_t shown = view->limit ? JP_MIN(view->limit, count) : count;
    /* One block may call another, so their calls cannot be added up. */
    jp_print_text(out, selection->title);
    fputs(": ", out);
    print_heat(out, (struct jp_heat){.self = heat_from(selection, 0).self}, all);
    fprintf(out, " in %s block%s\n", jp_grouped(count).text, plural(count));
    for (size_t i = 0; i < shown; i++)
        print_block(view, selection->title, selection->blocks.items[i], out);
    if (shown < count) {
        fprintf(out, "\nNot shown: %s block%s with ", jp_grouped(count - shown).text,
                plural(count - shown));
        print_heat(out, (struct jp_heat){.self = heat_from(selection, shown).self}, all);
        fputs(". --top 0 shows every block.\n", out);
    }
}
