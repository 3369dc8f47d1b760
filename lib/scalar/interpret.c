// Runs the scalar IR on the host, for sizes and for the uniform values that kernels take as arguments.
#include "scalar/passes.h"

typedef struct {
    const Number *symbols;
    Number *values;
    Fault fault;
    int64_t fuel; // the instructions that may yet run; without any, loops end
} Machine;

static Number evaluate(Machine *m, const Inst *inst) {
    Number x[MAX_OPERANDS] = {0};
    for (int i = 0; i < inst->arg_count; i++) x[i] = m->values[inst->args[i]->id];
    switch (inst->op) {
    case IR_CONST:
    case IR_OPAQUE: return inst->value;
    case IR_PARAM:
    case IR_COUNTER:
    case IR_SIZE: return m->symbols ? m->symbols[inst->index] : (Number){0};
    case IR_POSITION: return (Number){0};
    case IR_FAULTED: return (Number){.u = m->fault.site != NULL};
    case IR_CHECK:
        if (!x[0].u && !m->fault.site) m->fault = (Fault){inst->site, .culprit = x[2]};
        return x[0].u ? x[1] : (Number){0};
    default: return op_evaluate(inst->op, inst->type, inst->args[0]->type, x);
    }
}

// One phi may be handed to another, so all values are parked before any is taken.
static void hand_over(Machine *m, const Inst *carrier, const Inst *target, Number *parked) {
    for (int i = 0; i < carrier->arg_count; i++) parked[i] = m->values[carrier->args[i]->id];
    for (int i = 0; i < carrier->arg_count; i++) m->values[target->phis.items[i]->id] = parked[i];
}

// Returns the target of the jump that left the region.
static const Inst *run_region(Machine *m, const Region *region, Number *parked) {
    EACH_INST (inst, *region) {
        const Inst *target = NULL;
        m->fuel--;
        if (inst->op == IR_JUMP) {
            hand_over(m, inst, inst->target, parked);
            return inst->target;
        }
        if (inst->op == IR_LOOP) {
            hand_over(m, inst, inst, parked);
            do target = run_region(m, &inst->body, parked);
            while (target == inst && m->fuel > 0);
        } else if (inst->op == IR_SCOPE || inst->op == IR_IF) {
            if (inst->op == IR_SCOPE || m->values[inst->args[0]->id].u) target = run_region(m, &inst->body, parked);
        } else {
            m->values[inst->id] = evaluate(m, inst);
        }
        if (target && target != inst) return target;
    }
    return NULL;
}

static void run_function(Machine *m, const Function *function) {
    Number *parked = m->values + function->inst_count;
    run_region(m, &function->entry, parked);
    run_region(m, &function->body, parked);
}

Fault ir_interpret(const Function *function, const Number *symbols, Number *values) {
    Machine machine = {.symbols = symbols, .values = values, .fuel = INT64_MAX};
    run_function(&machine, function);
    return machine.fault;
}

bool ir_interpret_briefly(const Function *function, Number *values, int64_t *fuel) {
    Machine machine = {.values = values, .fuel = *fuel};
    run_function(&machine, function);
    *fuel = machine.fuel;
    return machine.fuel > 0 && !machine.fault.site;
}
