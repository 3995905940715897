/* Generates a loop, announces it and runs it. Try: JITPROF=perfmap perf record ./minimal */
#include <jitprof/jitprof.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Counts its argument down to 0, and returns. */
#if defined(__x86_64__)
static const unsigned char countdown[] = {0x48, 0xff, 0xcf, /* dec rdi */
                                          0x75, 0xfb,       /* jnz back */
                                          0xc3};            /* ret */
#else
static const unsigned countdown[] = {0xf1000400,  /* subs x0, x0, #1 */
                                     0x54ffffe1,  /* b.ne back */
                                     0xd65f03c0}; /* ret */
#endif

int main(void)
{
    struct jitprof *jp;
    int status = jitprof_open(&jp, NULL);
    if (status != 0)
        fprintf(stderr, "profiling: %s\n", jitprof_strerror(status));

    size_t size = sizeof countdown;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    memcpy(code, countdown, size);
    __builtin___clear_cache(code, code + size);
    if (mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
        return 1;

    jitprof_add(jp, code, size, "countdown");
    ((void (*)(long))code)(1000000000);
    jitprof_remove(jp, code, size);

    jitprof_close(jp);
    return 0;
}
