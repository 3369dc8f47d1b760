// The rules of the scalar IR: types agree, every value is visible where it is used, and every region ends in a jump.
#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    bool *visible; // by id; for a scope or a loop, whether it is open
} Verifier;

static void require(const Verifier *v, bool holds, const Inst *inst, const char *rule) {
    if (!holds) fail(v->arena, STATUS_INVALID, "internal error: '%s' %s", OPS[inst->op].name, rule);
}

static bool carries_phis(const Inst *carrier, const Inst *target) {
    if (carrier->arg_count != target->phis.count) return false;
    for (int i = 0; i < carrier->arg_count; i++)
        if (carrier->args[i]->type != target->phis.items[i]->type ||
            carrier->args[i]->is_scratch != target->phis.items[i]->is_scratch)
            return false;
    return true;
}

static bool well_typed(const Inst *inst) {
    Inst *const *x = inst->args;
    bool takes_array = inst->op == IR_READ || inst->op == IR_WRITE;
    for (int i = 0; inst->op != IR_JUMP && inst->op != IR_LOOP && i < inst->arg_count; i++)
        if (x[i]->is_scratch != (takes_array && i == 0)) return false;
    switch (inst->op) {
    case IR_SCRATCH: return x[0]->type == I64 && x[0]->uniform;
    case IR_READ:
    case IR_WRITE: return x[0]->type == inst->type && x[1]->type == I64;
    case IR_LOAD:
    case IR_STORE: return x[0]->type == I64;
    case IR_IF: return x[0]->type == BOOL;
    case IR_CHECK: return x[0]->type == BOOL && x[1]->type == inst->type;
    case IR_SELECT: return x[0]->type == BOOL && x[1]->type == x[2]->type;
    case IR_JUMP: return carries_phis(inst, inst->target);
    case IR_LOOP:
    case IR_COLLECTIVE: return carries_phis(inst, inst);
    case IR_REAL:
    case IR_IMAGINARY: return scalar_is_complex(x[0]->type) && scalar_part(x[0]->type) == inst->type;
    case IR_CAST: return true;
    case IR_BITCAST: return scalar_bytes(x[0]->type) == scalar_bytes(inst->type);
    case IR_LDEXP: return scalar_is_float(x[0]->type) && x[1]->type == I32;
    default:
        for (int i = 1; i < inst->arg_count; i++)
            if (x[i]->type != x[0]->type) return false;
        return !op_needs_floats(inst->op) || scalar_is_float(inst->type);
    }
}

static void show_phis(Verifier *v, const Inst *inst, bool visible) {
    EACH (phi, inst->phis) v->visible[(*phi)->id] = visible;
}

static bool ends_region(const Inst *inst) {
    return inst && (inst->op == IR_JUMP || inst->op == IR_LOOP || (inst->op == IR_SCOPE && !inst->jumps.count));
}

static void verify_region(Verifier *v, const Region *region) {
    EACH_INST (inst, *region) {
        for (int i = 0; i < inst->arg_count; i++)
            require(v, v->visible[inst->args[i]->id], inst, "uses a value that it cannot see");
        require(v, well_typed(inst), inst, "has operands of the wrong type");
        require(v, inst->op != IR_JUMP || v->visible[inst->target->id], inst, "is outside its target");
        require(v, inst->op != IR_COLLECTIVE || !region->owner, inst, "is conditional");
        require(v, !ends_region(inst) || !inst->next, inst, "is followed by code that cannot run");
        v->visible[inst->id] = true;
        show_phis(v, inst, inst->op != IR_SCOPE);
        if (inst->op != IR_SCOPE && inst->op != IR_LOOP && inst->op != IR_IF) continue;

        verify_region(v, &inst->body);
        require(v, ends_region(inst->body.last), inst, "does not end in a jump");
        EACH_INST (inner, inst->body) {
            v->visible[inner->id] = false;
            show_phis(v, inner, false);
        }
        v->visible[inst->id] = false;
        show_phis(v, inst, inst->op == IR_SCOPE);
    }
}

void ir_verify(Arena *arena, const Function *function) {
    Verifier verifier = {arena, NEW_ARRAY(arena, bool, function->inst_count)};
    verify_region(&verifier, &function->entry);
    verify_region(&verifier, &function->body);
    EACH (result, function->results)
        require(&verifier, verifier.visible[(*result)->id], *result, "is not a visible result");
}
