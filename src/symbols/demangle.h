#ifndef JP_SYMBOLS_DEMANGLE_H
#define JP_SYMBOLS_DEMANGLE_H

/* The source form of a C++ or Rust symbol, for free(); NULL if `name` is not mangled. A function
 * keeps its parameters, which tell overloads apart, and a suffix such as "@plt". */
char *jp_demangle(const char *name);

#endif
