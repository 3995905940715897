jitprof_bench(record record.c)
