#include "guest_fixtures.h"

static const struct fixture dolphin = {".text section layout\n"
                                       "80004100 00000040 80004100 0 Player::Jump(int, float)\n"
                                       "80004140 00000010 80004140 0 add\n"
                                       "80004150 00000010 80004150 0 deadbeef\n"
                                       "80004200 zz_80004200_\n"
                                       "80004280 00000010 80004280 4 last \tgame.o\n"
                                       "\n.data section layout\n"
                                       "80004160 00000010 80004160 0 score\n"
                                       "\n.note section layout\n"
                                       "80004104 00000004 80004104 0 a remark\n",
                                       {{0x80004104, "Player::Jump(int, float) 80004100 40"},
                                        {0x8000414f, "add 80004140 10"},
                                        {0x80004150, "deadbeef 80004150 10"},
                                        {0x80004160, "none"},
                                        {0x80004204, "zz_80004200_ 80004200 80"},
                                        {0x80004280, "last 80004280 10"}}};

static const struct fixture old_dolphin = {".text\n80004100 00000040 80004100 0 jump\n",
                                           {{0x80004100, "jump 80004100 40"}}};

static const struct fixture codewarrior = {
    "Link map of __start\n"
    "  1] __start (func,global) found in crt.o \n"
    ">>> SYMBOL NOT FOUND: absent\n"
    "\n.init section layout\n"
    "  Starting        Virtual\n  address  Size   address\n  -----------------------\n"
    "  00000000 000020 80003100  4 __start \tcrt.o \n"
    "\nextab section layout\n"
    "  00000000 000008 80003200  4 @12 \tplayer.o \n"
    "\n.text section layout\n"
    "  00000000 00006c 80004100  1 .text \tplayer.o \n"
    "  00000000 000040 80004100  4 step__6PlayerFv \tplayer.o \n"
    "  UNUSED   000010 ........ spare__Fv player.o \n"
    "  00000040 00002c 80004140  4 __save_gpr \truntime.a runtime.o \n"
    "  00000044 000000 80004144 _savegpr_15 (entry of __save_gpr) \truntime.a runtime.o \n"
    "\nMemory map:\n            .text  80004100 0000006c 00000040\n",
    {{0x80003100, "__start 80003100 20"},
     {0x80003200, "none"},
     {0x80004100, "step__6PlayerFv 80004100 40"},
     {0x80004148, "__save_gpr 80004140 2c"}}};

static const struct fixture codewarrior_with_offsets = {
    ".text section layout\n"
    "  Starting        Virtual  File\n  address  Size   address  offset\n  -----------\n"
    "  00000000 000010 00000000 00000040  1 .text \tidle.o \n"
    "  00000000 000010 00000000 00000040  4 idle \tlibos.a idle.o \n"
    "  00000010 000010 00000010 00000050 16 *fill* \n"
    "  00000020 000008 00000020 00000060 32 wake \tidle.o \n"
    "\n.data section layout\n"
    "  00000000 000040 00000000 00000070  4 table \tidle.o \n",
    {{0x4, "idle 0 10"}, {0x10, "none"}, {0x20, "wake 20 8"}}};

static const struct fixture nocash = {"; a comment\n"
                                      "00000000 0\n"
                                      "08804000 .arm\n"
                                      "08804000 main,0120\n"
                                      "08804010 inner_loop\n"
                                      "08804120 .byt:0010\n"
                                      "  08804130\tvblank ; another comment\n"
                                      "08804138 @@again\n"
                                      "08804140 add , 0020\n"
                                      "08804180 label,0001\n"
                                      "088041a0 .dbl:0004\n\x1a",
                                      {{0, "none"},
                                       {0x08804014, "main 8804000 120"},
                                       {0x08804120, "none"},
                                       {0x0880413c, "vblank 8804130 10"},
                                       {0x08804140, "add 8804140 20"},
                                       {0x08804190, "label 8804180 20"}}};

static const struct fixture game_boy = {
    "00:0150 Start\n00:0158 Start.loop\n00:0200 Wait\n01:4000 Music\n01:4100 Tune\n02:4000 Title\n",
    {{0x160, "Start 150 b0"}, {0x4010, "Title or Music 4000 100"}}};

static const struct fixture ppsspp = {".text\n"
                                      ".module 1 08804000 00010000 game\n"
                                      ".module a 08900000 00001000 plugin\n"
                                      "00000100 00000040 1 1 draw scene\n"
                                      "00000100 00000020 a 1 hook\n"
                                      "08000000 00000010 0 1 stub\n"
                                      "00000200 00000004 1 2 score\n",
                                      {{0x08804110, "draw scene 8804100 40"},
                                       {0x08900100, "hook 8900100 20"},
                                       {0x08000000, "stub 8000000 10"},
                                       {0x08804200, "none"}}};

static const struct fixture old_ppsspp = {
    ".text\n08804100 00000040 08804100 1 draw\n08804200 00000004 08804200 2 score\n",
    {{0x08804100, "draw 8804100 40"}, {0x08804200, "none"}}};

static const struct fixture nm = {"\ngame.elf:\n"
                                  "         U memcpy\n"
                                  "00000010 A stack_size\n"
                                  "80003100 T _boot\n"
                                  "80003100 T boot\n"
                                  "80003200 d table\n"
                                  "80003110 00000040 t a\t/src/a.c:3\n"
                                  "80003160 W Player::jump(int, float)\n"
                                  "80003180 T _Z4stepi\n"
                                  "         w absent\n",
                                  {{0x10, "none"},
                                   {0x80003100, "boot 80003100 10"},
                                   {0x80003110, "a 80003110 40"},
                                   {0x80003150, "none"},
                                   {0x80003160, "Player::jump(int, float) 80003160 20"},
                                   {0x800031fc, "step(int) 80003180 80"},
                                   {0x80003200, "none"}}};

static const struct fixture posix_nm = {
    "add T 80003100 10\nf(int, char) t 80003120 b\nmemcpy U         \ntick T 80003140 \n"
    "buffer b 80003180 4\n",
    {{0x80003100, "add 80003100 10"},
     {0x80003120, "f(int, char) 80003120 b"},
     {0x80003140, "tick 80003140 40"}}};

static const struct fixture ld = {
    "Discarded input sections\n\n"
    " .text.gone     0x00000000       0x40 main.o\n\n"
    "Linker script and memory map\n\n"
    "LOAD main.o\n"
    ".overlay        0x80003100      0x200 load address 0x00001000\n"
    " *(.text .text.*)\n"
    " .text          0x80003100       0x48 build/main.o\n"
    "                0x80003110                main\n"
    "                0x80003118                .L80003118\n"
    "                0x80003120                middle = .\n"
    "                0x80003130                Vec::operator=(Vec const&)\n"
    " *fill*         0x80003148        0x8 \n"
    " .text.unlikely.a_static_function\n"
    "                0x80003150       0x20 build/main.o\n"
    "                                 0x28 (size before relaxing)\n"
    " .data          0x80003200       0x10 build/main.o\n"
    "                0x80003200                score\n"
    "OUTPUT(game.elf elf32-powerpc)\n",
    {{0x10, "none"},
     {0x80003100, "main.o 80003100 10"},
     {0x80003124, "main 80003110 20"},
     {0x80003130, "Vec::operator=(Vec const&) 80003130 18"},
     {0x80003148, "none"},
     {0x80003150, "a_static_function 80003150 20"},
     {0x80003200, "none"}}};

static const struct fixture ghidra_functions = {
    "\"Function Signature\",\"Location\",\"Name\",\"Function Size\"\n"
    "\"void boot(void)\",\"80000400\",\"boot\",\"136\"\n"
    "\"void blit(int x\\, int y)\",\"ram:80000500\",\"blit<a\\,b>\",\"1,024\"\n"
    "\"thunk puts()\",\"External[00000001]\",\"puts\",\"1\"\n"
    "\"f()\",\"menu::80100000\",\"menu\",\"16\"\n"
    "\"g()\",\"race::80100008\",\"race\",\"32\"\n",
    {{0x80000487, "boot 80000400 88"},
     {0x80000488, "none"},
     {0x80000500, "blit<a,b> 80000500 400"},
     {0x80100000, "menu 80100000 10"},
     {0x8010000c, "race or menu 80100008 8"}}};

static const struct fixture ghidra_symbols = {
    "Name;Location;Type;Namespace;Source\n"
    "jump;80000400;Function;Player;User Defined\n"
    "LAB_80000410;80000410;Instruction Label;Global;Default\n"
    ";;;;\n"
    "puts;80000440;Thunk Function;Global;Default\n"
    "score;80000460;Data Label;Global;User Defined\n",
    {{0x80000414, "Player::jump 80000400 40"},
     {0x80000440, "puts 80000440 20"},
     {0x80000460, "none"}}};

const struct fixture *const guest_fixtures[] = {
    &dolphin,
    &old_dolphin,
    &codewarrior,
    &codewarrior_with_offsets,
    &nocash,
    &game_boy,
    &ppsspp,
    &old_ppsspp,
    &nm,
    &posix_nm,
    &ld,
    &ghidra_functions,
    &ghidra_symbols,
};

const size_t guest_fixture_count = JP_LENGTH(guest_fixtures);
