/* The state of the guest: a little-endian MIPS32 processor and its memory. */
#ifndef MIPS_MACHINE_H
#define MIPS_MACHINE_H

#include "abi.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    ZERO = 0,
    V0 = 2,
    A0 = 4,
    A1 = 5,
    A2 = 6,
    SP = 29,
    RA = 31,
    HI = 32,
    LO = 33,
    REGISTER_COUNT
};

/* Why the processor needs the frame loop. The arguments of a system call are still in place. */
enum stop {
    RUNNING,
    STOP_PRESENT,
    STOP_CACHE_FLUSH,
    STOP_EXIT,
    STOP_FAULT,
};

struct machine {
    uint32_t reg[REGISTER_COUNT];
    uint32_t pc; /* where to go on after a stop, or the instruction that faulted */
    enum stop stop;
    const char *fault;
    _Alignas(16) uint8_t ram[RAM_SIZE];
};

/* Loads an ELF executable into zeroed memory and points the processor at its start. */
void machine_load(struct machine *machine, const char *path);

/* The host address of `size` guest bytes. Faults and returns NULL if they are not all memory. */
uint8_t *machine_memory(struct machine *machine, uint32_t address, uint64_t size);

void machine_fault(struct machine *machine, const char *cause);
void machine_system_call(struct machine *machine);

#endif
