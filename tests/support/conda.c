#include "support/conda.h"

#include "support/command.h"

const char *conda_prefix(const char *package)
{
    need_program("micromamba");
    return run_ok("'%s/tests/support/conda-prefix.sh' '%s' | tr -d '\\n'; exit ${PIPESTATUS[0]}",
                  JP_SOURCE_DIR, package)
        .out;
}
