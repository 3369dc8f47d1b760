#include "scalar/variance.h"

#include "scalar/passes.h"

typedef struct {
    bool *varies;
    bool changed;
} Marker;

static void mark(Marker *m, const Inst *inst, bool varies) {
    varies &= !inst->is_scratch;
    m->changed |= varies && !m->varies[inst->id];
    m->varies[inst->id] |= varies;
}

static void mark_varying(void *marker, Inst *inst) {
    Marker *m = marker;
    if (inst->op != IR_JUMP && inst->op != IR_LOOP) {
        mark(m, inst, ir_is_location(inst) || inst->op == IR_STORE || inst->op == IR_READ);
        bool names_position = inst->op == IR_CHECK && inst->args[inst->arg_count - 1]->op == IR_POSITION;
        for (int i = 0; i < inst->arg_count - names_position; i++) mark(m, inst, m->varies[inst->args[i]->id]);
        return;
    }
    const Inst *target = inst->op == IR_JUMP ? inst->target : inst;
    for (const Inst *around = inst; around != target; around = around->home->owner)
        mark(m, target, m->varies[around->id]);
    for (int i = 0; i < inst->arg_count; i++)
        mark(m, target->phis.items[i], m->varies[target->id] || m->varies[inst->args[i]->id]);
}

bool *ir_find_variance(Arena *arena, const Function *function) {
    Marker m = {.varies = NEW_ARRAY(arena, bool, function->inst_count)};
    do {
        m.changed = false;
        ir_walk(function, mark_varying, &m);
    } while (m.changed);
    return m.varies;
}

bool ir_lies_in_varying(const bool *varies, const Inst *inst) {
    for (const Inst *around = inst->home->owner; around; around = around->home->owner)
        if (varies[around->id]) return true;
    return false;
}

const Inst *ir_array_behind(const bool *varies, const Inst *array) {
    for (;;) {
        const Inst *scope = array->op == IR_PHI && array->target->op == IR_SCOPE ? array->target : NULL;
        if (scope && (varies[scope->id] || ir_lies_in_varying(varies, scope)))
            array = scope->jumps.items[0]->args[array->index];
        else if (array->op == IR_WRITE && ir_lies_in_varying(varies, array))
            array = array->args[0];
        else
            return array;
    }
}
