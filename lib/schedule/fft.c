#include "schedule/fft.h"

#include "scalar/passes.h"

Scalar fft_part_type(const Specialized *kernel) {
    EACH_INST (inst, kernel->code.body->body)
        if (inst->op == IR_COLLECTIVE) return inst->args[0]->type;
    return F32;
}

int fft_count(const Specialized *kernel) {
    return ir_count(kernel->code.body, IR_COLLECTIVE);
}
