#include "sample/assembler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

static uint8_t *arena, *next;
static struct generated made;

uint8_t *arena_start(void)
{
    if (arena)
        return arena;
    /* With nothing readable before the first function. */
    uint8_t *memory = mmap(NULL, 2 * ARENA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED ||
        mprotect(memory + ARENA_SIZE, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        abort();
    return arena = next = memory + ARENA_SIZE;
}

static void put(const void *bytes, size_t size)
{
    made.offsets[made.instruction_count++] = (uint8_t)(next - made.start);
    memcpy(next, bytes, size);
    next += size;
}

static void declare(enum jitprof_frame_base base, uint32_t pushed, uint32_t fp_slot,
                    uint32_t link_slot)
{
    made.rules[made.rule_count++] = (struct jitprof_frame_rule){(uint32_t)(next - made.start), base,
                                                                pushed, fp_slot, link_slot};
}

#if defined(__x86_64__)

#define PUT(bytes) put(bytes, sizeof(bytes) - 1)
static const uint8_t breakpoint[] = {0xcc};

static void put_body(generated_fn *callee, bool jumps)
{
    if (!callee) {
        PUT("\x48\xff\xcf"); /* dec rdi */
        PUT("\x75\xfb");     /* jnz back */
        return;
    }
    uint8_t load[10] = {0x48, 0xb8}; /* mov rax, callee */
    memcpy(load + 2, &callee, 8);
    put(load, sizeof load);
    put(jumps ? "\xff\xe0" : "\xff\xd0", 2); /* jmp rax or call rax */
    made.return_address = jumps ? 0 : (uintptr_t)next;
    if (!jumps)
        PUT("\x90");
}

/* As HotSpot enters compiled code, down to a stale copy of the return address. */
static void put_entry(generated_fn *callee)
{
    PUT("\x55");
    PUT("\x48\x89\xe5");
    PUT("\x48\x83\xec\x30");             /* sub rsp, 48 */
    PUT("\x48\x8d\x05\xf1\xff\xff\xff"); /* lea rax, start */
    for (uint8_t slot = 8; slot <= 48; slot += 8)
        put((uint8_t[]){0x48, 0x89, 0x45, (uint8_t)-slot}, 4); /* mov [rbp - slot], rax */
    PUT("\x48\x8d\x05\x0e\0\0\0");                             /* lea rax, return address */
    PUT("\x50");                                               /* push rax */
    PUT("\x50");
    put_body(callee, false);
    PUT("\xc9"); /* leave */
    PUT("\xc3");
}

static void put_pushing(generated_fn *callee)
{
    for (int i = 0; i < 3; i++)
        PUT("\x57"); /* push rdi */
    put_body(callee, false);
    for (int i = 0; i < 3; i++)
        PUT("\x5f");
    PUT("\xc3");
}

static void put_framed(enum frame_style style, generated_fn *callee)
{
    if (style == STYLE_ENTRY || style == STYLE_PUSH) {
        (style == STYLE_ENTRY ? put_entry : put_pushing)(callee);
        return;
    }
    uint32_t slot = style == STYLE_BARE ? 0 : 8;
    if (slot) {
        PUT("\x55"); /* push rbp */
        declare(JITPROF_FRAME_SP, 8, 8, 0);
    }
    if (style == STYLE_CHAIN) {
        PUT("\x48\x89\xe5"); /* mov rbp, rsp */
        declare(JITPROF_FRAME_FP, 8, 8, 0);
    }
    put((uint8_t[]){0x48, 0x83, 0xec, (uint8_t)(40 - slot)}, 4); /* sub rsp */
    if (style != STYLE_CHAIN)
        declare(JITPROF_FRAME_SP, 40, slot, 0);
    if (style == STYLE_SP)
        PUT("\xbd\x34\x12\0\0"); /* mov ebp, 0x1234 */
    put_body(callee, false);
    put((uint8_t[]){0x48, 0x83, 0xc4, (uint8_t)(40 - slot)}, 4); /* add rsp */
    declare(JITPROF_FRAME_SP, slot, slot, 0);
    if (slot) {
        PUT("\x5d"); /* pop rbp */
        declare(JITPROF_FRAME_SP, 0, 0, 0);
    }
    PUT("\xc3");
}

static void rewind_context(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RIP]--;
}

#else

#define PUT(instruction) put(&(uint32_t){instruction}, 4)
static const uint32_t breakpoint[] = {0xd4200000};

static void put_body(generated_fn *callee, bool jumps)
{
    if (!callee) {
        PUT(0xf1000400); /* subs x0, x0, #1 */
        PUT(0x54ffffe1); /* b.ne back */
        return;
    }
    for (uint32_t part = 0; part < 4; part++) /* movk x16 */
        PUT(0xf2800010 | part << 21 | (uint32_t)((uintptr_t)callee >> 16 * part & 0xffff) << 5);
    PUT(jumps ? 0xd61f0200 : 0xd63f0200); /* br x16 or blr x16 */
    made.return_address = jumps ? 0 : (uintptr_t)next;
    if (!jumps)
        PUT(0xaa0003e0); /* mov x0, x0 */
}

static void put_framed(enum frame_style style, generated_fn *callee)
{
    uint32_t slot = style == STYLE_BARE ? 0 : 16;
    PUT(slot ? 0xa9bf7bfd : 0xa9bf7bf3); /* stp x29 or x19, x30, [sp, #-16]! */
    declare(JITPROF_FRAME_SP, 16, slot, 8);
    if (style == STYLE_CHAIN) {
        PUT(0x910003fd); /* mov x29, sp */
        declare(JITPROF_FRAME_FP, 16, 16, 8);
    }
    PUT(0xd10083ff); /* sub sp, sp, #32 */
    if (style != STYLE_CHAIN)
        declare(JITPROF_FRAME_SP, 48, slot, 8);
    if (style == STYLE_SP)
        PUT(0xd282469d); /* mov x29, #0x1234 */
    put_body(callee, false);
    PUT(0x910083ff); /* add sp, sp, #32 */
    declare(JITPROF_FRAME_SP, 16, slot, 8);
    PUT(slot ? 0xa8c17bfd : 0xa8c17bf3); /* ldp x29 or x19, x30, [sp], #16 */
    declare(JITPROF_FRAME_SP, 0, 0, 0);
    PUT(0xd65f03c0); /* ret */
}

static void rewind_context(ucontext_t *context)
{
    (void)context; /* it is at the breakpoint already */
}

#endif

struct generated generate(enum frame_style style, generated_fn *callee)
{
    arena_start();
    made = (struct generated){.start = next, .call = (generated_fn *)next};
    declare(JITPROF_FRAME_SP, 0, 0, 0);
    if (style == STYLE_STUB)
        put_body(callee, true);
    else
        put_framed(style, callee);
    made.size = (size_t)(next - made.start);
    __builtin___clear_cache((char *)made.start, (char *)next);
    return made;
}

static uint8_t *patched, original[sizeof breakpoint];

static void patch(const void *bytes)
{
    memcpy(patched, bytes, sizeof breakpoint);
    __builtin___clear_cache((char *)patched, (char *)patched + sizeof breakpoint);
}

void set_breakpoint(uint8_t *instruction)
{
    patched = instruction;
    memcpy(original, patched, sizeof original);
    patch(breakpoint);
}

void clear_breakpoint(void *context)
{
    patch(original);
    rewind_context(context);
}
