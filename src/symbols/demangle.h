#ifndef JP_SYMBOLS_DEMANGLE_H
#define JP_SYMBOLS_DEMANGLE_H

#include "base/util.h"

/* A name can refer to its own parts, and so double with every few bytes. A longer one stays
 * mangled. */
#define JP_DEMANGLED_LIMIT (256 * JP_KIB)

/* The source form of a C++ or Rust symbol, for free(); NULL if `name` is not mangled. A function
 * keeps its parameters, which tell overloads apart, and a suffix such as "@plt". */
char *jp_demangle(const char *name);

#endif
