if(JITPROF_TOOL)
  jitprof_bench(symbols symbols.c USES jp_symbols)
endif()
