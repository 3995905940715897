#include "view/cells.h"

#include "profile/counters.h"

#include <math.h>

void jp_grid_add_share(struct jp_grid *grid, enum jp_style style, uint64_t part, uint64_t whole)
{
    jp_grid_add(grid, style, jp_span_of(part ? jp_percent(part, whole).text : NULL));
}

void jp_grid_add_bar(struct jp_grid *grid, enum jp_style style, uint64_t part, uint64_t whole,
                     size_t width)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    long eighths = part ? lround(fmax(1, 8 * (double)width * (double)part / (double)whole)) : 0;
    struct jp_buffer bar = {0};
    for (; eighths >= 8; eighths -= 8)
        jp_put_text(&bar, "█");
    jp_put_text(&bar, ends[eighths]);
    jp_grid_add(grid, style, jp_buffer_span(&bar));
    jp_buffer_free(&bar);
}

void jp_grid_add_amount(struct jp_grid *grid, enum jp_style style,
                        const struct jp_profile_counter *counter, uint64_t samples)
{
    uint64_t amount = jp_counter_amount(counter, samples);
    if (samples == 0)
        jp_grid_add(grid, style, (struct jp_span){0});
    else if (amount == 0)
        jp_grid_format(grid, style, "%s samples", jp_grouped(samples).text);
    else
        jp_grid_format(
            grid, style, "%s%s", jp_counter_factor(counter) > 1 ? "~" : "",
            (counter->flags & JP_COUNTER_TIME ? jp_duration(amount) : jp_grouped(amount)).text);
}
