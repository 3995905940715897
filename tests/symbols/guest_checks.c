#include "guest_checks.h"

#include <inttypes.h>

struct jp_guest_symbols *load_symbols(const char *path)
{
    struct jp_guest_symbols *symbols;
    struct jp_error error;
    require(jp_guest_symbols_load(&symbols, path, &error) == 0, "%s", error.message);
    return symbols;
}

const char *refusal_of(const char *path)
{
    struct jp_guest_symbols *symbols;
    struct jp_error error;
    require(jp_guest_symbols_load(&symbols, path, &error) < 0, "%s was accepted", path);
    assert_contains(error.message, path);
    return test_format("%s", error.message);
}

const char *function_at(struct jp_guest_symbols *symbols, uint64_t address)
{
    struct jp_guest_function function;
    if (!jp_guest_symbols_find(symbols, address, &function))
        return "none";
    return test_format("%s %" PRIx64 " %" PRIx64, function.name, function.start, function.size);
}
