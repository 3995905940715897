#include "view/annotation_lines.h"

/* A listing of more lines than this shows only those near a hot one. */
#define LONGEST_UNFOLDED 100
#define HOT_PERCENT 0.5
#define CONTEXT 4

void jp_listing_lines_make(struct jp_listing_lines *lines, const struct jp_listing *listing,
                           size_t counters)
{
    *lines = (struct jp_listing_lines){.listing = listing, .counters = counters};
    for (size_t i = 0; i < listing->steps.count; i++) {
        const struct jp_step *step = &listing->steps.items[i];
        if (step->has_guest && !step->host_count)
            JP_PUSH(&lines->list, (struct jp_listing_line){step, true, NULL, true});
        for (size_t j = 0; j < step->host_count; j++) {
            const struct jp_listed *host = &listing->host.items[step->first_host + j];
            JP_PUSH(&lines->list, (struct jp_listing_line){step, j == 0, host, true});
        }
    }
}

/* Whether the line has `percent` of the block's samples of some counter, and at least one. */
static bool is_hot(const struct jp_listing_lines *all, const struct jp_listing_line *line,
                   double percent)
{
    const struct jp_heat *heat = line->step->has_guest ? line->step->guest.heat : line->host->heat;
    for (size_t i = 0; i < all->counters; i++) {
        double least = (double)jp_heat_total(all->listing->heat[i]) * percent / 100;
        if (jp_heat_total(heat[i]) && (double)jp_heat_total(heat[i]) >= least)
            return true;
    }
    return false;
}

/* Shows the lines around the hot ones of `function`, or of any if that is empty. False if there
 * are none. */
static bool show_hot_lines(struct jp_listing_lines *all, struct jp_span function, double percent)
{
    struct jp_listing_line *lines = all->list.items;
    size_t count = all->list.count;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        if ((function.size && !jp_span_equal(lines[i].step->function, function)) ||
            !is_hot(all, &lines[i], percent))
            continue;
        found = true;
        for (size_t near = i - JP_MIN(i, CONTEXT); near < JP_MIN(count, i + CONTEXT + 1); near++)
            lines[near].shown = true;
    }
    return found;
}

/* A guest instruction's code is shown whole, and so is a gap that is too short to be worth a line
 * that says so. */
static void close_gaps(struct jp_listing_line *lines, size_t count)
{
    for (size_t i = count; i-- > 1;)
        lines[i - 1].shown |= lines[i].shown && !lines[i].starts_step && lines[i].step->has_guest;
    for (size_t i = 1; i < count; i++)
        lines[i].shown |= lines[i - 1].shown && !lines[i].starts_step && lines[i].step->has_guest;
    for (size_t i = 0, gap = 0; i <= count; i++) {
        if (i < count && !lines[i].shown)
            continue;
        for (bool is_short = i - gap <= CONTEXT; is_short && gap < i; gap++)
            lines[gap].shown = true;
        gap = i + 1;
    }
}

void jp_listing_lines_fold(struct jp_listing_lines *lines, struct jp_span function)
{
    if (lines->list.count <= LONGEST_UNFOLDED)
        return;
    /* Without a table, nothing tells which guest instructions are cold. */
    bool paired = lines->listing->block->code.guest_rows.size;
    JP_EACH (line, &lines->list)
        line->shown = !paired && !line->host;
    struct jp_span any = {0};
    if (!show_hot_lines(lines, function, HOT_PERCENT) && !show_hot_lines(lines, function, 0) &&
        !show_hot_lines(lines, any, HOT_PERCENT))
        show_hot_lines(lines, any, 0);
    close_gaps(lines->list.items, lines->list.count);
}
