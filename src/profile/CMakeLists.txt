if(JITPROF_TOOL)
  jitprof_internal(jp_profile USES jp_import jp_symbols m)
endif()
