jitprof_internal(jp_events USES jp_base)
