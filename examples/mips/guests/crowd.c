/* A crowd of 4,096 actors, each with a script of its own: much code that is all warm, as in a large
 * game. A quarter of them come on stage every ten frames. `number` is how many frames to
 * draw. Prints a checksum. */
#include "console.h"

#define TIMES_4(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define TIMES_16(each, n) \
    TIMES_4(each, n##0) TIMES_4(each, n##1) TIMES_4(each, n##2) TIMES_4(each, n##3)
#define TIMES_64(each, n) \
    TIMES_16(each, n##0) TIMES_16(each, n##1) TIMES_16(each, n##2) TIMES_16(each, n##3)
#define TIMES_256(each, n) \
    TIMES_64(each, n##0) TIMES_64(each, n##1) TIMES_64(each, n##2) TIMES_64(each, n##3)
#define TIMES_1024(each, n) \
    TIMES_256(each, n##0) TIMES_256(each, n##1) TIMES_256(each, n##2) TIMES_256(each, n##3)
#define EACH_ACTOR(each) \
    TIMES_1024(each, 1) TIMES_1024(each, 2) TIMES_1024(each, 3) TIMES_1024(each, 4)

#define ACTOR_COUNT 4096

static uint32_t screen[SCREEN_WIDTH * SCREEN_HEIGHT];
static uint32_t places[ACTOR_COUNT];

static NOINLINE void plot(uint32_t place, uint32_t colour)
{
    screen[place % (SCREEN_WIDTH * SCREEN_HEIGHT)] = colour & 0xffffff;
}

#define DEFINE_SCRIPT(n)                                      \
    static uint32_t actor_##n(uint32_t place)                 \
    {                                                         \
        place += n % 7 + (place >> n % 5 & 1) * SCREEN_WIDTH; \
        plot(place + n * 37, n * 2654435761U);                \
        return place;                                         \
    }
EACH_ACTOR(DEFINE_SCRIPT)

#define NAME_SCRIPT(n) actor_##n,
static uint32_t (*const scripts[ACTOR_COUNT])(uint32_t) = {EACH_ACTOR(NAME_SCRIPT)};

int guest_main(uint32_t number)
{
    uint32_t frames = number ? number : 200, checksum = 0;
    for (uint32_t frame = 0; frame < frames; frame++) {
        uint32_t on_stage = frame < 30 ? (frame / 10 + 1) * ACTOR_COUNT / 4 : ACTOR_COUNT;
        console_fill(screen, 0, SCREEN_WIDTH * SCREEN_HEIGHT);
        for (uint32_t actor = 0; actor < on_stage; actor++) {
            places[actor] = scripts[actor](places[actor]);
            checksum = checksum * 31 + places[actor];
        }
        console_present(screen);
    }
    console_print_hex(checksum);
    return 0;
}
