if(JITPROF_TOOL)
  jitprof_internal(jp_import USES jp_symbols jp_sample jp_must zstd)
endif()
