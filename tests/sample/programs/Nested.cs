// All of the time is spent in InnerLeaf, which is only ever called through MiddleStep.
using System.Runtime.CompilerServices;

static class Nested {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int InnerLeaf(int value) {
        for (int step = 0; step < 200000; step++) value = value * 33 + step;
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int MiddleStep(int value) {
        return InnerLeaf(value) ^ 1;
    }

    static void Main() {
        int value = 1;
        for (int round = 0; round < 4000; round++) value = MiddleStep(value);
    }
}
