jitprof_program(noperf noperf.c)

# What is profiled is built without sanitizers, whose start-up and checks would be in its profile.
jitprof_program(fakejit fakejit.c)
target_compile_options(fakejit PRIVATE -fno-sanitize=all)
target_link_options(fakejit PRIVATE -fno-sanitize=all)
