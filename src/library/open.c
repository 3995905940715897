/* The one call that joins the announcer to the sampler. Being here, it draws the sampler out of the
 * static library too, for a host that only sets JITPROF=record. */
#include "announce/control.h"
#include "sample/sampler.h"

int jitprof_open(struct jitprof **jp, const struct jitprof_options *options)
{
    return jp_open(jp, options, JP_SOURCE_LIBRARY, &jp_sampling_for_record);
}
