/* Runs each instruction on operands from the edges of their range, and prints a checksum for each.
 */
#include "console.h"

static const uint32_t edges[] = {0,      1,      2,          31,         32,         0x80,
                                 0x7fff, 0x8000, 0x7fffffff, 0x80000000, 0x9abcdef1, 0xffffffff};
#define EDGE_COUNT (sizeof edges / sizeof *edges)

/* In `text`, %0 is the result, %1 and %2 are operands, %3 points to four words, and %4 is 4 to 7
 * bytes further on. */
#define CHECK(text)                                                                             \
    do {                                                                                        \
        uint32_t sum = 0;                                                                       \
        for (uint32_t i = 0; i < EDGE_COUNT * EDGE_COUNT; i++) {                                \
            uint32_t a = edges[i / EDGE_COUNT], b = edges[i % EDGE_COUNT], result = 0x12345678; \
            uint32_t words[4] = {a, b, ~a, b + 0x01020304};                                     \
            __asm__ volatile(".set noreorder\n" text "\n.set reorder"                           \
                             : "+&r"(result)                                                    \
                             : "r"(a), "r"(b), "r"(words), "r"((char *)words + 4 + i / 5 % 4)   \
                             : "hi", "lo", "memory");                                           \
            sum = (((sum >> 7 | sum << 25) + result) * 33 + words[1]) * 33 + words[2];          \
        }                                                                                       \
        console_print_hex(sum);                                                                 \
    } while (0)

#define THREE(op) CHECK(op " %0, %1, %2")
#define CONSTANT(op, value) CHECK(op " %0, %1, " #value)
#define HI_LO(op)                              \
    CHECK("mthi %2; mtlo %0;" op "; mfhi %0"); \
    CHECK("mthi %2; mtlo %0;" op "; mflo %0")
#define DIVIDE(op) HI_LO("beqz %2, 1f; nop;" op " $0, %1, %2; 1:")
#define BRANCH(op) CHECK(op ", 1f; addiu %0, %0, 1; addiu %0, %0, 2; 1:")

static void check_arithmetic(void)
{
    THREE("addu");
    THREE("subu");
    THREE("and");
    THREE("or");
    THREE("xor");
    THREE("nor");
    THREE("slt");
    THREE("sltu");
    THREE("sllv");
    THREE("srlv");
    THREE("srav");
    THREE("movz");
    THREE("movn");
    THREE("mul");
    CONSTANT("addiu", -2);
    CONSTANT("slti", -1);
    CONSTANT("sltiu", -1);
    CONSTANT("andi", 0x8001);
    CONSTANT("ori", 0x8001);
    CONSTANT("xori", 0x8001);
    CONSTANT("sll", 5);
    CONSTANT("srl", 31);
    CONSTANT("sra", 17);
    CHECK("lui %0, 0x8001");
    CHECK("clz %0, %1");
    CHECK("clo %0, %1");
    HI_LO("mult %1, %2");
    HI_LO("multu %1, %2");
    HI_LO("madd %1, %2");
    HI_LO("maddu %1, %2");
    HI_LO("msub %1, %2");
    HI_LO("msubu %1, %2");
    DIVIDE("div");
    DIVIDE("divu");
}

static void check_memory(void)
{
    CHECK("lb %0, -1(%4)");
    CHECK("lbu %0, -1(%4)");
    CHECK("lh %0, 2(%3)");
    CHECK("lhu %0, 2(%3)");
    CHECK("lw %0, 4(%3)");
    CHECK("lwl %0, 0(%4)");
    CHECK("lwr %0, 0(%4)");
    CHECK("sb %1, 1(%4)");
    CHECK("sh %1, 6(%3)");
    CHECK("sw %1, 4(%3)");
    CHECK("swl %1, 0(%4)");
    CHECK("swr %1, 0(%4)");
}

static void check_branches(void)
{
    BRANCH("beq %1, %2");
    BRANCH("bne %1, %2");
    BRANCH("beq %1, %1");
    BRANCH("blez %1");
    BRANCH("bgtz %1");
    BRANCH("bltz %1");
    BRANCH("bgez %1");
    CHECK("move %0, %1; beq %0, %2, 1f; addiu %0, %0, 1; addiu %0, %0, 2; 1:");
}

int guest_main(uint32_t number)
{
    (void)number;
    check_arithmetic();
    check_memory();
    check_branches();
    return 42;
}
