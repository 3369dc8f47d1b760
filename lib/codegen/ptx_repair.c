// The assembler of CUDA 12.9 and 13.0, and so driver 580, can turn
//     mul.lo.s64 p, x, C;  mov.b64 {_, high}, p;  mad.lo.s32 r, high, D, y;
// into one multiplication of x, if it knows x to fit 32 bits. That is the form of x % 3 and of many hashes. With a
// shift in place of the move it is right, and otherwise makes the same machine code.
#include "codegen/ptx_repair.h"

#include "support/text.h"

#include <stdio.h>

// As LLVM writes it from version 21 on, and before that.
static const char *const UNPACKINGS[] = {"\tmov.b64 {_, %31[^}]}, %31[^;];%n",
                                         "\t{ .reg .b32 tmp; mov.b64 {tmp, %31[^}]}, %31[^;]; }%n"};

static bool repair_line(Text *text, const char *line, size_t length) {
    char copy[128], high[32], whole[32];
    if (length >= sizeof copy) return false;
    memcpy(copy, line, length);
    copy[length] = '\0';
    for (int i = 0; i < COUNT_OF(UNPACKINGS); i++) {
        int matched = 0;
        if (sscanf(copy, UNPACKINGS[i], high, whole, &matched) != 2 || (size_t)matched != length) continue;
        text_add(text, "\t{ .reg .b64 high; shr.u64 high, %s, 32; cvt.u32.u64 %s, high; }\n", whole, high);
        return true;
    }
    return false;
}

const char *ptx_repair(Arena *arena, const char *ptx) {
    Text text = {.arena = arena};
    for (size_t length; *ptx; ptx += length + (ptx[length] == '\n')) {
        length = strcspn(ptx, "\n");
        if (!repair_line(&text, ptx, length)) text_add(&text, "%.*s\n", (int)length, ptx);
    }
    return text_string(&text);
}
