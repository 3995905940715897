/* The same recursion, compiled with frame pointers and without. Each level takes about 270 bytes.
 */
#ifndef JP_TESTS_RECURSION_H
#define JP_TESTS_RECURSION_H

#include <stdint.h>

typedef void recursion_fn(unsigned depth, void (*leaf)(uint64_t), uint64_t argument);
recursion_fn recurse_with_fp, recurse_without_fp, recurse_in_library;

#endif
