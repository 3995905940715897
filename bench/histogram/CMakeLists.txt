jitprof_bench(histogram histogram.c USES jitprof_static test_loops test_papi)
