// If-conversion (Allen et al., 1983). Every instruction is computed, each jump notes the condition under which it would
// have been taken, and a phi picks among its jumps by those.
#include "scalar/flatten.h"

#include "scalar/passes.h"

enum { SHORT_COST = 256, COSTLY_OPERATION = 20 };

static bool lies_within(const Inst *inst, const Inst *scope) {
    while (inst && inst != scope) inst = inst->home->owner;
    return inst != NULL;
}

// A divisor may be known not to be 0 only where it stands.
static bool can_be_computed_anyway(const Inst *inst) {
    bool divides = (inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM) && !scalar_is_float(inst->type);
    bool is_cheap = OPS[inst->op].cost < COSTLY_OPERATION;
    return op_is(inst->op, OP_PURE) && is_cheap && (!divides || ir_is_const(inst->args[1]));
}

static bool add_cost(const Region *region, const Inst *scope, int *cost) {
    EACH_INST (inst, *region) {
        for (int i = 0; i < inst->arg_count; i++)
            if (inst->args[i]->is_scratch) return false;
        bool is_control = inst->op == IR_SCOPE || inst->op == IR_IF;
        bool stays_within = inst->op == IR_JUMP && lies_within(inst->target, scope);
        if (!is_control && !stays_within && !can_be_computed_anyway(inst)) return false;
        *cost += OPS[inst->op].cost;
        if (*cost > SHORT_COST || !add_cost(&inst->body, scope, cost)) return false;
    }
    return true;
}

bool is_short_branch(const Inst *scope) {
    return scope->jumps.count && add_cost(&scope->body, scope, &(int){0});
}

typedef struct {
    Builder *b;
    const bool *live;
    Inst **copies; // for a jump, its condition
} Flattener;

static void flatten_region(const Flattener *f, const Region *region, Inst *path);

// Gives the condition under which control goes on after it.
static Inst *join_jumps(const Flattener *f, const Inst *scope) {
    Inst *path = ir_bool(f->b, false);
    EACH (jump, scope->jumps) path = ir_binary(f->b, IR_OR, f->copies[(*jump)->id], path);
    EACH (phi, scope->phis) {
        Inst *picked = NULL;
        for (int i = scope->jumps.count - 1; f->live[(*phi)->id] && i >= 0; i--) {
            const Inst *jump = scope->jumps.items[i];
            Inst *value = f->copies[jump->args[(*phi)->index]->id];
            picked = picked ? ir_select(f->b, f->copies[jump->id], value, picked) : value;
        }
        f->copies[(*phi)->id] = picked;
    }
    return path;
}

static Inst *flatten_inst(const Flattener *f, const Inst *inst, Inst *path) {
    Builder *b = f->b;
    Inst *args[3] = {0};
    switch (inst->op) {
    case IR_JUMP: f->copies[inst->id] = path; return path;
    case IR_SCOPE: {
        flatten_region(f, &inst->body, path);
        Inst *joined = join_jumps(f, inst);
        return is_short_branch(inst) ? path : joined;
    }
    case IR_IF: {
        Inst *condition = f->copies[inst->args[0]->id];
        flatten_region(f, &inst->body, ir_binary(b, IR_AND, condition, path));
        return ir_binary(b, IR_AND, ir_unary(b, IR_NOT, condition), path);
    }
    default:
        for (int i = 0; i < inst->arg_count; i++) args[i] = f->copies[inst->args[i]->id];
        f->copies[inst->id] = ir_remake(b, inst, args);
        return path;
    }
}

static void flatten_region(const Flattener *f, const Region *region, Inst *path) {
    EACH_INST (inst, *region) {
        Place outer = ir_written_at(f->b, inst->place);
        if (f->live[inst->id]) path = flatten_inst(f, inst, path);
        f->b->place = outer;
    }
}

void flatten_scope(Builder *b, const Inst *scope, const bool *live, Inst **copies) {
    flatten_inst(&(Flattener){b, live, copies}, scope, ir_bool(b, true));
}
