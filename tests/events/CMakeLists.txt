jitprof_test(recording_test.c USES jp_events)
