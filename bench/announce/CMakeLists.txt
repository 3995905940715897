jitprof_bench(announce announce.c baselines.c USES jitprof::jitprof_shared)
