// Runs one Arm loop at the guest addresses 0x10000, 0x20000 and 0x30000 for 6, 3 and 1 units of
// work. With an argument the code cache is flushed in between, so that all three have one host
// address.
#include <cstdint>
#include <cstdlib>
#include <dynarmic/interface/A32/a32.h>
#include <dynarmic/interface/A32/config.h>

namespace
{
struct Machine final : Dynarmic::A32::UserCallbacks {
    Dynarmic::A32::Jit *jit = nullptr;

    std::uint32_t MemoryRead32(std::uint32_t address) override
    {
        static const std::uint32_t loop[] = {
            0xe0000092, // mul r0, r2, r0: the wait for these is the work, however the loop is laid
                        // out
            0xe0000092, 0xe0000092, 0xe0000092, 0xe0000092, 0xe0000092,
            0xe2511001, // subs r1, r1, #1
            0x1afffff7, // bne to the start
            0xef000000, // svc 0
        };
        std::uint32_t index = address % 0x10000 / 4;
        return index < 9 ? loop[index] : 0xeafffffe; // or: b .
    }
    void CallSVC(std::uint32_t) override
    {
        jit->HaltExecution();
    }
    std::uint64_t GetTicksRemaining() override
    {
        return std::uint64_t{1} << 48;
    }
    void AddTicks(std::uint64_t) override
    {
    }

    // The guest touches no data, and does nothing wrong.
    std::uint8_t MemoryRead8(std::uint32_t) override
    {
        std::abort();
    }
    std::uint16_t MemoryRead16(std::uint32_t) override
    {
        std::abort();
    }
    std::uint64_t MemoryRead64(std::uint32_t) override
    {
        std::abort();
    }
    void MemoryWrite8(std::uint32_t, std::uint8_t) override
    {
        std::abort();
    }
    void MemoryWrite16(std::uint32_t, std::uint16_t) override
    {
        std::abort();
    }
    void MemoryWrite32(std::uint32_t, std::uint32_t) override
    {
        std::abort();
    }
    void MemoryWrite64(std::uint32_t, std::uint64_t) override
    {
        std::abort();
    }
    void InterpreterFallback(std::uint32_t, std::size_t) override
    {
        std::abort();
    }
    void ExceptionRaised(std::uint32_t, Dynarmic::A32::Exception) override
    {
        std::abort();
    }
};
} // namespace

int main(int count, char **)
{
    Machine machine;
    Dynarmic::A32::UserConfig settings;
    settings.callbacks = &machine;
    Dynarmic::A32::Jit jit{settings};
    machine.jit = &jit;
    for (int round = 0; round < 20; round++) {
        std::uint32_t entry = 0;
        for (std::uint32_t units : {6, 3, 1}) {
            if (count > 1)
                jit.ClearCache();
            jit.SetCpsr(0x10);
            jit.Regs()[1] = units * 1500000;
            jit.Regs()[15] = entry += 0x10000;
            while (jit.Regs()[1] != 0)
                jit.Run();
        }
    }
}
