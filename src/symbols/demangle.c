#include "symbols/demangle.h"

#include "base/must.h"

#include <libiberty/demangle.h>

char *jp_demangle(const char *name)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    size_t size = strcspn(name, "@");
    char *symbol = jp_copy((struct jp_span){name, size});
    char *plain = cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    char *whole = plain ? jp_format("%s%s", plain, name + size) : NULL;
    free(plain);
    free(symbol);
    return whole;
}
