/* In percent:   self  total
 *   update       10     60
 *   physics      30     30
 *   render       25     40
 *   transform    35     35   of which 20 are for update, and 15 for render
 * One percent lasts `number` milliseconds. */
#include "timed.h"

static NOINLINE void transform(uint32_t milliseconds)
{
    FOR_MILLISECONDS(milliseconds) SPIN();
}

static NOINLINE void physics(uint32_t percent)
{
    FOR_MILLISECONDS(30 * percent) SPIN();
}

static NOINLINE void update(uint32_t percent)
{
    physics(percent);
    transform(20 * percent);
    FOR_MILLISECONDS(10 * percent) SPIN();
}

static NOINLINE void render(uint32_t percent)
{
    transform(15 * percent);
    FOR_MILLISECONDS(25 * percent) SPIN();
}

int guest_main(uint32_t number)
{
    update(number);
    render(number);
    return 0;
}
