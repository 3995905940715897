if(JITPROF_TOOL)
  jitprof_bench(page page.c USES jp_events)
endif()
