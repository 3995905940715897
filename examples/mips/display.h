/* Stands in for a window: it times the guest's frames, and keeps the last one. */
#ifndef MIPS_DISPLAY_H
#define MIPS_DISPLAY_H

#include "abi.h"

#include <stdint.h>

/* Frames are numbered from 1, as jitprof numbers them, and times are in nanoseconds. */
struct display {
    unsigned frame_count, slowest_frame;
    uint64_t start, frame_start, slowest_time;
    uint32_t pixels[SCREEN_WIDTH * SCREEN_HEIGHT];
};

void display_start(struct display *display);
void display_present(struct display *display, const void *pixels);
void display_save(const struct display *display, const char *path);

#endif
