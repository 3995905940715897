jitprof_internal(jp_announce USES jp_events ${CMAKE_DL_LIBS})
