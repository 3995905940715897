/* A build of the project as a user or a packager makes it, with no options. */
#ifndef JP_TESTS_RELEASE_H
#define JP_TESTS_RELEASE_H

#include "support/command.h"

#define SOURCE "'" JP_SOURCE_DIR "'"
#define HOST SOURCE "/tests/packaging/host"
#define RELEASE "'" JP_BUILD_DIR "/release'"

/* Tests share the build, so whatever uses it holds this lock. */
#define WITH_RELEASE                                                                 \
    "mkdir -p " RELEASE " && exec 9>" RELEASE "/lock && flock 9 && cmake -S " SOURCE \
    " -B " RELEASE " && cmake --build " RELEASE " -j $(nproc) && "

/* Installs it to one prefix, and moves that to ./prefix. */
static inline void install_and_move(void)
{
    run_ok(WITH_RELEASE "cmake --install " RELEASE
                        " --prefix \"$PWD/first place\" && mv 'first place' prefix");
}

#endif
