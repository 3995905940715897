jitprof_program(noperf noperf.c)
