if(JITPROF_TOOL)
  jitprof_internal(jp_view USES jp_profile jansson m)
endif()
