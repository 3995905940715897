/* A walk through a maze, drawn by ray casting in fixed point. Every so often the game loads a new
 * level, and stutters as games do. `number` is how many frames to draw. Prints their checksum. */
#include "console.h"

#include <stdbool.h>

#define ONE 65536 /* the side of a cell, in 16.16 fixed point */
#define MAP_SIZE 15
#define TEXTURE_SIZE 64
#define HORIZON (SCREEN_HEIGHT / 2)
#define FULL_TURN 1024
#define FRAMES_PER_MOVE 16
#define FRAMES_PER_LEVEL 200
#define SPARK_COUNT 400

struct vector {
    int32_t x, y;
};

struct hit {
    int32_t distance;
    int32_t along; /* where on the wall, from 0 to ONE */
    bool north_south;
};

struct spark {
    struct vector position;
    int32_t height, depth;
};

static const struct vector compass[4] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

static uint32_t screen[SCREEN_HEIGHT][SCREEN_WIDTH];
static int32_t wall_distance[SCREEN_WIDTH];
static uint32_t bricks[TEXTURE_SIZE * TEXTURE_SIZE], tiles[TEXTURE_SIZE * TEXTURE_SIZE];
static bool open[MAP_SIZE][MAP_SIZE];
static struct spark sparks[SPARK_COUNT];
static uint32_t seed = 1;

static struct {
    struct vector position, ahead;
    int32_t angle, turning;
} player;

static NOINLINE uint32_t next_random(void)
{
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static int32_t multiply(int32_t a, int32_t b)
{
    return (int32_t)((int64_t)a * b >> 16);
}

/* Two parabolas, which are close enough. */
static int32_t sine(int32_t angle)
{
    int32_t part = angle & (FULL_TURN / 2 - 1), size = part * (FULL_TURN / 2 - part);
    int32_t refined = size + multiply(multiply(size, size) - size, ONE * 9 / 40);
    return angle & FULL_TURN / 2 ? -refined : refined;
}

/* Scales a colour by light / 256. */
static NOINLINE uint32_t shade(uint32_t colour, uint32_t light)
{
    return (((colour & 0xff00ff) * light & 0xff00ff00) | ((colour & 0xff00) * light & 0xff0000)) >>
           8;
}

static NOINLINE uint32_t texel(const uint32_t *texture, int32_t u, int32_t v)
{
    return texture[(v >> 10 & (TEXTURE_SIZE - 1)) * TEXTURE_SIZE + (u >> 10 & (TEXTURE_SIZE - 1))];
}

static uint32_t light_at(int32_t distance)
{
    return (uint32_t)(256 * 3 * ONE / (3 * ONE + distance));
}

static NOINLINE void carve_maze(int32_t x, int32_t y)
{
    open[y][x] = true;
    for (uint32_t first = next_random(), i = 0; i < 4; i++) {
        struct vector way = compass[(first + i) % 4];
        int32_t to_x = x + 2 * way.x, to_y = y + 2 * way.y;
        if (to_x > 0 && to_x < MAP_SIZE && to_y > 0 && to_y < MAP_SIZE && !open[to_y][to_x]) {
            open[y + way.y][x + way.x] = true;
            carve_maze(to_x, to_y);
        }
    }
}

static NOINLINE void paint_texture(uint32_t *texture, uint32_t colour, uint32_t course)
{
    for (uint32_t y = 0; y < TEXTURE_SIZE; y++) {
        for (uint32_t x = 0; x < TEXTURE_SIZE; x++) {
            uint32_t grain = 0;
            for (int i = 0; i < 256; i++)
                grain += next_random() % 256;
            bool mortar = y % course == 0 || (x + y / course * course) % 32 == 0;
            texture[y * TEXTURE_SIZE + x] = shade(mortar ? 0x606060 : colour, 96 + grain / 256);
        }
    }
}

static NOINLINE void load_level(void)
{
    for (int y = 0; y < MAP_SIZE; y++)
        for (int x = 0; x < MAP_SIZE; x++)
            open[y][x] = false;
    carve_maze(1, 1);
    paint_texture(bricks, 0xc06040 + (next_random() & 0x3f3f), 16);
    paint_texture(tiles, 0x80a0a0 + (next_random() & 0x3f3f), 32);
    for (struct spark *spark = sparks; spark < sparks + SPARK_COUNT; spark++) {
        spark->position.x = (int32_t)next_random() * MAP_SIZE;
        spark->position.y = (int32_t)next_random() * MAP_SIZE;
        spark->height = (int32_t)next_random();
    }
    player.position.x = player.position.y = ONE * 3 / 2;
    player.angle = player.turning = 0;
    /* Games do this in case the level brought code with it, and it costs an emulator its cache. */
    console_flush_cache(0, RAM_SIZE);
}

static bool can_walk(int32_t angle)
{
    struct vector way = compass[angle / (FULL_TURN / 4) % 4];
    return open[player.position.y / ONE + way.y][player.position.x / ONE + way.x];
}

/* Keeps a hand on the wall. Each move is a step or a quarter turn. */
static NOINLINE void move_player(uint32_t frame)
{
    if (frame % FRAMES_PER_MOVE == 0) {
        if (player.turning <= 0 && can_walk(player.angle + FULL_TURN / 4))
            player.turning = 1;
        else
            player.turning = can_walk(player.angle) ? 0 : -1;
    }
    player.angle =
        (player.angle + player.turning * FULL_TURN / 4 / FRAMES_PER_MOVE) & (FULL_TURN - 1);
    player.ahead.x = sine(player.angle + FULL_TURN / 4);
    player.ahead.y = sine(player.angle);
    if (!player.turning) {
        player.position.x += player.ahead.x / FRAMES_PER_MOVE;
        player.position.y += player.ahead.y / FRAMES_PER_MOVE;
    }
}

static struct vector ray_through(int32_t column)
{
    int32_t side = (2 * column - SCREEN_WIDTH) * (ONE * 4 / 5) / SCREEN_WIDTH;
    return (struct vector){player.ahead.x - multiply(player.ahead.y, side),
                           player.ahead.y + multiply(player.ahead.x, side)};
}

/* How far a ray goes to cross one cell, when it has this speed across it. */
static int32_t crossing(int32_t speed)
{
    return (1 << 30) / ((speed < 0 ? -speed : speed) + 16) * 4;
}

static int32_t to_cell_edge(int32_t position, int32_t speed)
{
    return speed < 0 ? position % ONE : ONE - position % ONE;
}

static NOINLINE void cast_ray(struct vector ray, struct hit *hit)
{
    struct vector from = player.position, cell = {from.x / ONE, from.y / ONE};
    struct vector stride = {crossing(ray.x), crossing(ray.y)};
    struct vector edge = {multiply(to_cell_edge(from.x, ray.x), stride.x),
                          multiply(to_cell_edge(from.y, ray.y), stride.y)};
    do {
        hit->north_south = edge.x < edge.y;
        if (hit->north_south) {
            hit->distance = edge.x;
            edge.x += stride.x;
            cell.x += ray.x < 0 ? -1 : 1;
        } else {
            hit->distance = edge.y;
            edge.y += stride.y;
            cell.y += ray.y < 0 ? -1 : 1;
        }
    } while (open[cell.y][cell.x]);
    hit->along = hit->north_south ? from.y + multiply(hit->distance, ray.y)
                                  : from.x + multiply(hit->distance, ray.x);
}

static NOINLINE void draw_column(int32_t column, const struct hit *hit)
{
    int32_t half = HORIZON * ONE / hit->distance + 1, step = ONE / 2 / half;
    int32_t shown = half < HORIZON ? half : HORIZON, v = ONE / 2 - shown * step;
    uint32_t light = light_at(hit->distance) * (hit->north_south ? 3 : 4) / 4;
    for (int32_t y = HORIZON - shown; y < HORIZON + shown; y++, v += step)
        screen[y][column] = shade(texel(bricks, hit->along, v), light);
}

static NOINLINE void draw_walls(void)
{
    for (int32_t column = 0; column < SCREEN_WIDTH; column++) {
        struct hit hit;
        cast_ray(ray_through(column), &hit);
        wall_distance[column] = hit.distance;
        draw_column(column, &hit);
    }
}

static NOINLINE void draw_floor(void)
{
    struct vector left = ray_through(0), right = ray_through(SCREEN_WIDTH);
    for (int32_t y = HORIZON; y < SCREEN_HEIGHT; y++) {
        int32_t distance = HORIZON * ONE / (y - HORIZON + 1);
        uint32_t light = light_at(distance);
        struct vector at = {player.position.x + multiply(left.x, distance),
                            player.position.y + multiply(left.y, distance)};
        struct vector step = {multiply(right.x - left.x, distance) / SCREEN_WIDTH,
                              multiply(right.y - left.y, distance) / SCREEN_WIDTH};
        for (int32_t x = 0; x < SCREEN_WIDTH; x++, at.x += step.x, at.y += step.y)
            screen[y][x] = shade(texel(tiles, at.x, at.y), light);
    }
}

static NOINLINE void draw_sky(void)
{
    for (uint32_t y = 0; y < HORIZON; y++)
        console_fill(screen[y], shade(0x5080f0, 256 - 2 * y), SCREEN_WIDTH);
}

/* Quicksort, farthest first. */
static NOINLINE void sort_sparks(struct spark *first, struct spark *last)
{
    if (first >= last)
        return;
    int32_t pivot = first[(last - first) / 2].depth;
    struct spark *low = first, *high = last;
    for (;; low++, high--) {
        while (low->depth > pivot)
            low++;
        while (high->depth < pivot)
            high--;
        if (low >= high)
            break;
        struct spark swapped = *low;
        *low = *high;
        *high = swapped;
    }
    sort_sparks(first, high);
    sort_sparks(high + 1, last);
}

static struct vector from_player(const struct spark *spark)
{
    return (struct vector){spark->position.x - player.position.x,
                           spark->position.y - player.position.y};
}

static NOINLINE void draw_spark(const struct spark *spark)
{
    struct vector offset = from_player(spark);
    int32_t side = multiply(offset.y, player.ahead.x) - multiply(offset.x, player.ahead.y);
    int32_t middle_x = SCREEN_WIDTH / 2 + side * (SCREEN_WIDTH * 5 / 8) / spark->depth;
    int32_t middle_y = HORIZON + (ONE / 2 - spark->height) * SCREEN_HEIGHT / spark->depth;
    int32_t radius = 4 * ONE / spark->depth;
    for (int32_t x = middle_x - radius; x <= middle_x + radius; x++) {
        if (x < 0 || x >= SCREEN_WIDTH || wall_distance[x] < spark->depth)
            continue;
        int32_t reach = radius - (x < middle_x ? middle_x - x : x - middle_x);
        for (int32_t y = middle_y - reach; y <= middle_y + reach; y++)
            if (y >= 0 && y < SCREEN_HEIGHT)
                screen[y][x] = shade(screen[y][x], 64) + 0xbfa040;
    }
}

static NOINLINE void draw_sparks(void)
{
    for (struct spark *spark = sparks; spark < sparks + SPARK_COUNT; spark++) {
        struct vector offset = from_player(spark);
        spark->depth = multiply(offset.x, player.ahead.x) + multiply(offset.y, player.ahead.y);
        spark->height = (spark->height + 300) % ONE;
    }
    sort_sparks(sparks, sparks + SPARK_COUNT - 1);
    for (int i = 0; i < SPARK_COUNT && sparks[i].depth > ONE / 4; i++)
        draw_spark(&sparks[i]);
}

static NOINLINE uint32_t add_to_checksum(uint32_t sum)
{
    for (int y = 0; y < SCREEN_HEIGHT; y += 3)
        for (int x = y % 4; x < SCREEN_WIDTH; x += 4)
            sum = sum * 31 + screen[y][x];
    return sum;
}

static NOINLINE void draw_frame(void)
{
    draw_sky();
    draw_floor();
    draw_walls();
    draw_sparks();
    console_present(screen[0]);
}

int guest_main(uint32_t number)
{
    uint32_t frames = number ? number : 1000, checksum = 0;
    for (uint32_t frame = 0; frame < frames; frame++) {
        if (frame % FRAMES_PER_LEVEL == 0)
            load_level();
        move_player(frame % FRAMES_PER_LEVEL);
        draw_frame();
        checksum = add_to_checksum(checksum);
    }
    console_print_hex(checksum);
    return 0;
}
