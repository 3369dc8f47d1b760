#include "scalar/dependences.h"

static unsigned find_in_region(unsigned *depends, const Region *region) {
    unsigned of_all = 0;
    EACH_INST (inst, *region) {
        unsigned own = inst->op == IR_INDEX ? 1U << inst->index : 0;
        for (int i = 0; i < ir_operand_count(inst); i++) own |= depends[inst->args[i]->id];
        if (inst->op == IR_LOAD && own) own |= READS_MEMORY;
        // A second walk takes in what a loop's passes hand to each other.
        for (int walk = 0; inst->body.first && walk <= (inst->op == IR_LOOP); walk++) {
            own |= find_in_region(depends, &inst->body);
            EACH (phi, inst->phis) depends[(*phi)->id] = own;
        }
        of_all |= depends[inst->id] = own;
    }
    return of_all;
}

unsigned *ir_find_dependences(Arena *arena, const Function *function) {
    unsigned *depends = NEW_ARRAY(arena, unsigned, function->inst_count);
    find_in_region(depends, &function->entry);
    find_in_region(depends, &function->body);
    return depends;
}
