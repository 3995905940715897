/* The CPU that this build runs on. */
#ifndef JP_BASE_MACHINE_H
#define JP_BASE_MACHINE_H

#include <elf.h>

#if defined(__x86_64__)
#define JP_HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define JP_HOST_MACHINE EM_AARCH64
#else
#error "jitprof runs on x86-64 and AArch64; define JITPROF_DISABLE to build a host without it"
#endif

#endif
