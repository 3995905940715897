/* What JITPROF_RECORD needs of the in-process sampler. The rest is in jitprof/sampler.h. */
#ifndef JP_SAMPLE_SAMPLER_H
#define JP_SAMPLE_SAMPLER_H

#include "announce/tap.h"

extern const struct jp_sampling jp_sampling_for_record;

#endif
