jitprof_bench(announce announce.c baselines.c USES jitprof::jitprof_shared)

if(JITPROF_TOOL)
  jitprof_bench(announce_gdb gdb.c)
endif()
