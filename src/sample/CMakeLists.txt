jitprof_internal(jp_sample USES jp_events)
