/* A GameCube program without a system, that never ends. physics, render and audio do the same work
 * 6, 3 and 1 times. With OVERLAYS, the first two are copied to 0x80100000 and 0x80200000 in turn,
 * run there 3 and 1 times, and dropped, so that an emulator gives them one host address. */
typedef unsigned stage(unsigned state, unsigned steps);

#define STAGE(name, salt)                                                \
    __attribute__((noipa)) unsigned name(unsigned state, unsigned steps) \
    {                                                                    \
        while (steps--)                                                  \
            state = (state * (state | 5) + (salt)) ^ state >> 7;         \
        return state;                                                    \
    }
STAGE(physics, 1)
STAGE(render, 2)
STAGE(audio, 3)

enum {
    STAGE_WORDS = 16,
    LINE_WORDS = 8
};

static void invalidate(const unsigned *code)
{
    for (int i = 0; i < STAGE_WORDS; i += LINE_WORDS)
        __asm__ volatile("dcbst 0, %0; sync; icbi 0, %0; isync" : : "r"(code + i) : "memory");
}

__attribute__((unused)) static unsigned run_overlay(stage *original, unsigned *place,
                                                    unsigned steps)
{
    for (int i = 0; i < STAGE_WORDS; i++)
        ((volatile unsigned *)place)[i] = ((const unsigned *)original)[i];
    invalidate(place);
    unsigned state = ((stage *)place)(1, steps);
    invalidate(place);
    return state;
}

__attribute__((used)) static void play(void)
{
    for (unsigned state = 1;;) {
#ifdef OVERLAYS
        state += run_overlay(physics, (unsigned *)0x80100000, 15000000);
        state += run_overlay(render, (unsigned *)0x80200000, 5000000);
#else
        state = audio(render(physics(state, 6000000), 3000000), 1000000);
#endif
    }
}

__asm__(".globl _start\n_start: lis 1, 0x8160\n b play");
