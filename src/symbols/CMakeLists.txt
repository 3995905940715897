if(JITPROF_TOOL)
  jitprof_internal(jp_symbols USES jp_must jp_walk elf dw iberty capstone z m)
endif()
