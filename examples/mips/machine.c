#include "machine.h"

#include "host.h"

#include <stdio.h>
#include <string.h>

void machine_fault(struct machine *machine, const char *cause)
{
    machine->stop = STOP_FAULT;
    machine->fault = cause;
}

uint8_t *machine_memory(struct machine *machine, uint32_t address, uint64_t size)
{
    uint32_t offset = address >= RAM_MIRROR ? address - RAM_MIRROR : address;
    if (offset + size > RAM_SIZE) {
        machine_fault(machine, "bad address");
        return NULL;
    }
    return machine->ram + offset;
}

/* The console's blitter. It is never inlined, so that it has a row of its own in a profile. */
__attribute__((noinline)) static void blitter_fill(struct machine *machine, uint32_t address,
                                                   uint32_t word, uint64_t count)
{
    uint8_t *bytes = machine_memory(machine, address, count * sizeof word);
    for (uint64_t i = 0; bytes && i < count; i++)
        memcpy(bytes + i * sizeof word, &word, sizeof word);
}

static void write_output(struct machine *machine, uint32_t address, uint32_t size)
{
    const uint8_t *bytes = machine_memory(machine, address, size);
    if (bytes)
        machine->reg[V0] = (uint32_t)fwrite(bytes, 1, size, stdout);
}

void machine_system_call(struct machine *machine)
{
    uint32_t *reg = machine->reg;
    switch (reg[V0]) {
    case CALL_PRESENT:
        machine->stop = STOP_PRESENT;
        machine_memory(machine, reg[A0], SCREEN_WIDTH * SCREEN_HEIGHT * sizeof(uint32_t));
        break;
    case CALL_FILL:
        blitter_fill(machine, reg[A0], reg[A1], reg[A2]);
        break;
    case CALL_CLOCK:
        reg[V0] = (uint32_t)(nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1000);
        break;
    case CALL_EXIT:
        machine->stop = STOP_EXIT;
        break;
    case CALL_WRITE:
        write_output(machine, reg[A1], reg[A2]);
        break;
    case CALL_CACHE_FLUSH:
        machine->stop = STOP_CACHE_FLUSH;
        break;
    default:
        machine_fault(machine, "unknown system call");
    }
    if (machine->stop != STOP_FAULT)
        machine->pc += 4;
}
