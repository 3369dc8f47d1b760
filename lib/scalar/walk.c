#include "scalar/passes.h"

static void walk_region(const Region *region, void (*visit)(void *, Inst *), void *context) {
    EACH_INST (inst, *region) {
        visit(context, inst);
        if (inst->body.first) walk_region(&inst->body, visit, context);
    }
}

void ir_walk(const Function *function, void (*visit)(void *context, Inst *inst), void *context) {
    walk_region(&function->entry, visit, context);
    walk_region(&function->body, visit, context);
}

void ir_find_load(void *context, Inst *inst) {
    LoadSearch *search = context;
    search->found |= inst->op == IR_LOAD && inst->index == search->field;
}

typedef struct {
    Op op;
    int count, cost;
} Tally;

static void tally_inst(void *context, Inst *inst) {
    Tally *tally = context;
    tally->count += inst->op == tally->op;
    if (!inst->uniform) tally->cost += OPS[inst->op].cost;
}

int ir_count(const Function *function, Op op) {
    Tally tally = {.op = op};
    ir_walk(function, tally_inst, &tally);
    return tally.count;
}

int ir_cost(const Function *function) {
    Tally tally = {0};
    ir_walk(function, tally_inst, &tally);
    return tally.cost;
}
