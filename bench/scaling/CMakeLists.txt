jitprof_bench(scaling scaling.c synthetic.c USES jp_events)
