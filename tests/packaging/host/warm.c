/* Links both libraries at once. */
#include <jitprof/jitprof.h>
#include <jitprof/warmstart.h>

int main(void)
{
    struct jitprof *jp;
    struct jitprof_warm *warm;
    if (jitprof_open(&jp, NULL) != 0 || jitprof_warm_open(&warm, "host.warm", NULL) != 0)
        return 1;
    jitprof_close(jp);
    return jitprof_warm_close(warm) != 0;
}
