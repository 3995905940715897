if(JITPROF_TOOL)
  jitprof_bench(import import.c)
  add_dependencies(bench_import fakejit jitprof)
endif()
