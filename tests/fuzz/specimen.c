/* A small program whose ELF file is a seed: for symbols, source lines and unwind rules. */
int specimen_leaf(int value);
int specimen_caller(int (*callee)(int *), int count);
int specimen_realigner(int (*callee)(int *), int count);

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
    return callee(__builtin_alloca((unsigned)count)) + twice(count);
}

int specimen_realigner(int (*callee)(int *), int count)
{
    if (count == 0)
        return total;
    _Alignas(64) int aligned[16] = {count};
    return callee(aligned) + callee(__builtin_alloca((unsigned)count));
}
