#include "display.h"

#include "host.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void display_start(struct display *display)
{
    display->start = display->frame_start = nanoseconds(CLOCK_MONOTONIC);
}

void display_present(struct display *display, const void *pixels)
{
    memcpy(display->pixels, pixels, sizeof display->pixels);
    display->frame_count++;
    uint64_t now = nanoseconds(CLOCK_MONOTONIC);
    if (now - display->frame_start > display->slowest_time) {
        display->slowest_time = now - display->frame_start;
        display->slowest_frame = display->frame_count;
    }
    display->frame_start = now;
}

void display_save(const struct display *display, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        die("%s: %s", path, strerror(errno));
    fprintf(file, "P6\n%d %d\n255\n", SCREEN_WIDTH, SCREEN_HEIGHT);
    for (size_t i = 0; i < LENGTH(display->pixels); i++)
        for (int shift = 16; shift >= 0; shift -= 8)
            fputc((uint8_t)(display->pixels[i] >> shift), file);
    if (ferror(file) || fclose(file) != 0)
        die("%s: %s", path, strerror(errno));
}
