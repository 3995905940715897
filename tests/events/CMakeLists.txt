jitprof_test(recording_test.c USES jp_events)
if(JITPROF_TOOL)
  jitprof_test(fixture_test.c USES jp_events test_report)
endif()
