/* The smallest host that starts warm. Run it twice: the second run translates nothing late. */
#include <jitprof/warmstart.h>
#include <stdio.h>

enum {
    FUNCTIONS = 100,
    FUNCTION_SIZE = 32,
    GUEST_BASE = 0x400000
};

static unsigned char guest_code[FUNCTIONS * FUNCTION_SIZE];
static uint32_t tiers[FUNCTIONS]; /* stands for the code cache */

static uint32_t *tier_at(uint64_t address)
{
    return &tiers[(address - GUEST_BASE) / FUNCTION_SIZE];
}

static void translate(uint64_t address, uint32_t tier)
{
    *tier_at(address) = tier;
}

static struct jitprof_warm *start_warm(void)
{
    struct jitprof_warm *warm; /* NULL if this fails, and every call accepts that */
    jitprof_warm_open(&warm, "game.warm", NULL);

    struct jitprof_warm_module module = {.struct_size = sizeof module,
                                         .name = "game",
                                         .base = GUEST_BASE,
                                         .size = sizeof guest_code,
                                         .code = guest_code};
    jitprof_warm_add_module(warm, &module);

    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    while (jitprof_warm_next(warm, &offer) == 0) { /* any number of threads may do this */
        translate(offer.address, offer.tier);
        jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED);
    }
    return warm;
}

static void translate_late(struct jitprof_warm *warm, uint64_t address, uint32_t tier)
{
    translate(address, tier);
    struct jitprof_warm_function function = {
        .struct_size = sizeof function, .address = address, .tier = tier, .size = FUNCTION_SIZE};
    jitprof_warm_note(warm, &function);
}

int main(void)
{
    struct jitprof_warm *warm = start_warm();
    unsigned late = 0;
    for (uint64_t i = 0; i < FUNCTIONS; i++) {
        uint64_t address = GUEST_BASE + i * FUNCTION_SIZE;
        uint32_t final_tier = i % 10 == 0 ? 2 : 1;
        for (; *tier_at(address) < final_tier; late++)
            translate_late(warm, address, *tier_at(address) + 1);
    }
    struct jitprof_warm_stats stats = {.struct_size = sizeof stats};
    jitprof_warm_get_stats(warm, &stats);
    printf("%s\n%u translated ahead, %u late\n", stats.load_message, (unsigned)stats.offered, late);
    return jitprof_warm_close(warm) != 0;
}
