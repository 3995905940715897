jitprof_internal(jp_histogram USES jp_sample)
