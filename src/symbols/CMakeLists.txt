if(JITPROF_TOOL)
  jitprof_internal(jp_symbols USES jp_must jp_events jp_sample elf dw iberty capstone z m)
endif()
