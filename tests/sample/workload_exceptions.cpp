#include "sample/workload.h"

#include <stdexcept>

void throw_and_catch(void)
{
    try {
        throw std::runtime_error("expected");
    } catch (const std::exception &error) {
        CHECK(*error.what() == 'e');
    }
}
