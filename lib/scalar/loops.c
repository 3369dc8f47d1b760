#include "scalar/loops.h"

const Inst *ir_without_bounds(const Inst *value) {
    return value->op == IR_BOUNDED ? value->args[0] : value;
}

bool ir_counts_by_ones(const Inst *loop, const Inst *value) {
    if (value->op != IR_PHI || value->target != loop) return false;
    const Inst *next = loop->body.last->args[value->index];
    return next->op == IR_ADD && ir_without_bounds(next->args[0]) == value && ir_is_int(next->args[1], 1);
}

Count ir_count_of(const Inst *loop) {
    if (loop->jumps.count != 1 || loop->jumps.items[0] != loop->body.last) return (Count){0};
    const Inst *test = NULL;
    EACH_INST (inst, loop->body)
        if (inst->op == IR_IF) test = inst->args[0];
    for (int side = 0; test && test->op == IR_EQ && side < 2; side++) {
        const Inst *counter = ir_without_bounds(test->args[side]);
        const Inst *last = test->args[1 - side];
        bool is_fixed = last->uniform || last->id < loop->id;
        if (is_fixed && counter->type == I64 && ir_counts_by_ones(loop, counter))
            return (Count){counter, loop->args[counter->index], last};
    }
    return (Count){0};
}
