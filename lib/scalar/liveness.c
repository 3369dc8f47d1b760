// Which instructions are needed, by marking from the stores, the pinned checks and the results. A branch or a loop is
// needed only if something in it is, or a value that it yields (aggressive dead-code elimination; Cytron et al., 1991).
#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    bool *live;
    InstVec pending;
} Marker;

static void mark(Marker *m, Inst *inst) {
    if (!inst || m->live[inst->id]) return;
    m->live[inst->id] = true;
    PUSH(m->arena, m->pending, inst);
}

static void mark_root(void *marker, Inst *inst) {
    if (inst->op == IR_STORE || inst->pinned) mark(marker, inst);
}

// Values that flow into a phi are needed only if the phi is, so jumps and loops do not mark their operands.
static void mark_needs(Marker *m, const Inst *inst) {
    mark(m, inst->home->owner);
    mark(m, inst->target);
    EACH (jump, inst->jumps) mark(m, *jump);
    if (inst->op == IR_PHI) {
        if (inst->target->op == IR_LOOP) mark(m, inst->target->args[inst->index]);
        EACH (jump, inst->target->jumps) mark(m, (*jump)->args[inst->index]);
    } else if (inst->op != IR_JUMP && inst->op != IR_LOOP) {
        for (int i = 0; i < inst->arg_count; i++) mark(m, inst->args[i]);
    }
    if (inst->op == IR_COLLECTIVE)
        EACH (phi, inst->phis) mark(m, *phi);
}

bool *ir_liveness(Arena *arena, const Function *function) {
    Marker marker = {.arena = arena, .live = NEW_ARRAY(arena, bool, function->inst_count)};
    ir_walk(function, mark_root, &marker);
    EACH (result, function->results) mark(&marker, *result);
    while (marker.pending.count) mark_needs(&marker, marker.pending.items[--marker.pending.count]);
    return marker.live;
}

static void count_uses(void *used, Inst *inst) {
    for (int i = 0; i < inst->arg_count; i++) ((bool *)used)[inst->args[i]->id] = true;
}

void ir_drop_unused_params(Arena *arena, Function *function) {
    bool *used = NEW_ARRAY(arena, bool, function->inst_count);
    ir_walk(function, count_uses, used);
    EACH (result, function->results) used[(*result)->id] = true;
    Inst **link = &function->entry.first;
    for (function->entry.last = NULL; *link;) {
        if ((*link)->op == IR_PARAM && !used[(*link)->id]) {
            *link = (*link)->next;
        } else {
            function->entry.last = *link;
            link = &(*link)->next;
        }
    }
}

static void pin_if_dead(void *live, Inst *inst) {
    if (inst->op == IR_CHECK && !((const bool *)live)[inst->id]) inst->pinned = true;
}

void ir_pin_unused_checks(Arena *arena, Function *function) {
    ir_walk(function, pin_if_dead, ir_liveness(arena, function));
}
