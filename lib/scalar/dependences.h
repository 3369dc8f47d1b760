// Which axes of the domain each value of a function depends on.
#pragma once

#include "scalar/ir.h"

enum { READS_MEMORY = 1 << MAX_RANK }; // beside a bit for each axis: it comes of a load that depends on some

// A check's position is only for its message.
static inline int ir_operand_count(const Inst *inst) {
    return inst->op == IR_CHECK ? inst->arg_count - 1 : inst->arg_count;
}

// By id. The function must go by its indices, and not by its position.
unsigned *ir_find_dependences(Arena *arena, const Function *function);
