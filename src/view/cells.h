/* Cells of a grid that show samples. Each is empty for none. */
#ifndef JP_VIEW_CELLS_H
#define JP_VIEW_CELLS_H

#include "profile/profile.h"
#include "view/grid.h"

void jp_grid_add_share(struct jp_grid *grid, enum jp_style style, uint64_t part, uint64_t whole);

/* `width` columns stand for `whole`. */
void jp_grid_add_bar(struct jp_grid *grid, enum jp_style style, uint64_t part, uint64_t whole,
                     size_t width);

/* The events or the time that the samples stand for, after a "~" if that has been scaled. */
void jp_grid_add_amount(struct jp_grid *grid, enum jp_style style,
                        const struct jp_profile_counter *counter, uint64_t samples);

#endif
