/* The plain way to run a guest. The recompiler is tested against it, and calls it for whatever is
 * too rare to translate. */
#ifndef MIPS_INTERPRETER_H
#define MIPS_INTERPRETER_H

#include "decode.h"

#include <jitprof/frames.h>

/* Runs until the machine stops. */
void interpreter_run(struct machine *machine, struct jitprof_guest_stack *calls);

/* Carries out the instruction at machine->pc, which is no branch. False if the machine stopped. */
bool interpret(struct machine *machine, struct instruction in);

#endif
