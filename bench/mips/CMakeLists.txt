if(TARGET mips AND JITPROF_TOOL)
  jitprof_bench(mips mips.c)
endif()
