jitprof_bench(warmstart warmstart.c ours.c peer.c USES jp_warmstart jp_must)
