/* A small program whose ELF file is a seed: for symbols, source lines and unwind rules. */
int specimen_leaf(int value);
int specimen_caller(int (*callee)(int *), int count);

static volatile int total;

static inline int twice(int value)
{
    return total += 2 * value;
}

int specimen_leaf(int value)
{
    return twice(value) + 1;
}

int specimen_caller(int (*callee)(int *), int count)
{
    if (count == 0)
        return total;
    _Alignas(64) int aligned[16] = {count};
    int *varying = __builtin_alloca((unsigned)count);
    return callee(aligned) + callee(varying) + twice(count);
}
