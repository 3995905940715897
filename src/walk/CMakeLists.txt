jitprof_internal(jp_walk USES jp_events)
