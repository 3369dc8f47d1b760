// A write takes over the slot of its array, and a phi that of what is handed to it. So an array is copied only if it is
// alive after it has been taken over, which is where a program could tell. Swapping two arrays swaps two numbers.
//
//     b = a               the same value
//     b[i] = 5            copies first, if `a` is read later
//     b[j] = 6            in place
//
// Liveness is the usual backward analysis. The walk is made again until the heads of loops have learnt what their
// passes need.
#include "schedule/scratch_slots.h"

#include "scalar/passes.h"
#include "scalar/variance.h"
#include "support/basics.h"

typedef struct {
    Arena *arena;
    SlotPlan plan;
    RackVec *racks;
    InstVec *alive_at; // by the id of a scope or a loop: where jumps to it land, without its phis
    bool has_learnt;
} Planner;

// --- Racks

static bool same_cells(const Inst *a, const Inst *b) {
    return a->op == b->op && a->index == b->index && a->value.u == b->value.u;
}

static int rack_for(Planner *p, const Inst *made) {
    for (int i = 0; i < p->racks->count; i++) {
        const Rack *rack = &p->racks->items[i];
        if (rack->type == made->type && rack->leaf == made->index && same_cells(rack->cells, made->args[0])) return i;
    }
    PUSH(p->arena, *p->racks, (Rack){made->type, made->index, .cells = made->args[0]});
    return p->racks->count - 1;
}

static void assign_rack(void *planner, Inst *inst) {
    Planner *p = planner;
    int *racks = p->plan.racks;
    if (inst->op == IR_SCRATCH) racks[inst->id] = rack_for(p, inst);
    if (inst->op == IR_WRITE) racks[inst->id] = racks[inst->args[0]->id];
    if (inst->op != IR_JUMP && inst->op != IR_LOOP) return;
    const Inst *target = inst->op == IR_JUMP ? inst->target : inst;
    for (int i = 0; i < inst->arg_count; i++) racks[target->phis.items[i]->id] = racks[inst->args[i]->id];
}

static void make_room(Planner *p, const Inst *array, InstVec busy, int more) {
    Rack *rack = &p->racks->items[p->plan.racks[array->id]];
    EACH (other, busy) more += p->plan.racks[(*other)->id] == p->plan.racks[array->id];
    if (more > MOST_SLOTS)
        fail_at(p->arena, p->plan.function->place, "a step has over %d scratch arrays of one size at once", MOST_SLOTS);
    rack->slots = MAX(rack->slots, more);
}

// --- Sets, which are small and never changed

static bool holds(InstVec set, const Inst *value) {
    EACH (member, set)
        if (*member == value) return true;
    return false;
}

static InstVec with(const Planner *p, InstVec set, Inst *value) {
    if (!value->is_scratch || holds(set, value)) return set;
    set.capacity = set.count;
    PUSH(p->arena, set, value);
    return set;
}

// Without what `maker` yields.
static InstVec without(const Planner *p, InstVec set, const Inst *maker) {
    InstVec rest = {0};
    EACH (member, set)
        if (*member != maker && (*member)->target != maker) PUSH(p->arena, rest, *member);
    return rest;
}

// --- The walk; each of these gives what is alive before

static InstVec take_over(Planner *p, const Inst *taker, int operands, InstVec alive) {
    SlotClaim claim = {0};
    for (int i = 0; i < operands; i++) {
        if (holds(alive, taker->args[i])) {
            if (!claim.copies) claim.copies = NEW_ARRAY(p->arena, bool, taker->arg_count);
            claim.copies[i] = true;
        }
        alive = with(p, alive, taker->args[i]);
    }
    claim.busy = alive;
    InstVec copied = {0};
    for (int i = 0; claim.copies && i < operands; i++) {
        if (!claim.copies[i]) continue;
        int earlier = 0;
        EACH (other, copied) earlier += p->plan.racks[(*other)->id] == p->plan.racks[taker->args[i]->id];
        make_room(p, taker->args[i], alive, earlier + 1);
        PUSH(p->arena, copied, taker->args[i]);
    }
    p->plan.claims[taker->id] = claim;
    return alive;
}

static InstVec walk_region(Planner *p, const Region *region, InstVec alive);

static InstVec walk_loop(Planner *p, const Inst *loop) {
    InstVec at_head = without(p, walk_region(p, &loop->body, (InstVec){0}), loop);
    p->has_learnt |= at_head.count > p->alive_at[loop->id].count;
    p->alive_at[loop->id] = at_head;
    return take_over(p, loop, loop->arg_count, at_head);
}

static InstVec walk_inst(Planner *p, const Inst *inst, InstVec alive) {
    switch (inst->op) {
    case IR_SCRATCH:
        alive = without(p, alive, inst);
        make_room(p, inst, alive, 1);
        p->plan.claims[inst->id].busy = alive;
        return alive;
    case IR_READ: return with(p, alive, inst->args[0]);
    case IR_WRITE: return take_over(p, inst, 1, without(p, alive, inst));
    case IR_JUMP: return take_over(p, inst, inst->arg_count, p->alive_at[inst->target->id]);
    case IR_LOOP: return walk_loop(p, inst);
    case IR_SCOPE: p->alive_at[inst->id] = without(p, alive, inst); return walk_region(p, &inst->body, (InstVec){0});
    case IR_IF: {
        InstVec if_taken = walk_region(p, &inst->body, (InstVec){0});
        EACH (array, if_taken) alive = with(p, alive, *array);
        return alive;
    }
    default: return alive;
    }
}

static InstVec walk_region(Planner *p, const Region *region, InstVec alive) {
    InstVec insts = {0};
    EACH_INST (inst, *region) PUSH(p->arena, insts, inst);
    for (int i = insts.count - 1; i >= 0; i--) alive = walk_inst(p, insts.items[i], alive);
    return alive;
}

// --- Positions side by side

typedef struct {
    SlotPlan *plan;
    const bool *varies;
} StepCheck;

static bool keeps_in_step(const StepCheck *c, const Inst *inst) {
    if ((inst->op == IR_READ || inst->op == IR_WRITE) && c->varies[inst->args[1]->id]) return false;
    if (inst->op == IR_LOOP && c->varies[inst->id]) return false;
    if (!ir_lies_in_varying(c->varies, inst)) return true;
    if (inst->op == IR_LOOP || inst->op == IR_SCRATCH || c->plan->claims[inst->id].copies) return false;
    for (int i = 0; inst->op == IR_JUMP && i < inst->arg_count; i++) {
        const Inst *phi = inst->target->phis.items[i];
        if (phi->is_scratch && ir_array_behind(c->varies, inst->args[i]) != ir_array_behind(c->varies, phi))
            return false;
    }
    return true;
}

static void check_step(void *check, Inst *inst) {
    const StepCheck *c = check;
    c->plan->is_in_step = c->plan->is_in_step && keeps_in_step(c, inst);
}

SlotPlan plan_slots(Arena *arena, const Function *function, RackVec *racks) {
    int count = function->inst_count;
    Planner p = {arena,
                 {function, NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, SlotClaim, count), .is_in_step = true},
                 racks,
                 .alive_at = NEW_ARRAY(arena, InstVec, count)};
    ir_walk(function, assign_rack, &p);
    do {
        p.has_learnt = false;
        walk_region(&p, &function->body, (InstVec){0});
    } while (p.has_learnt);
    ir_walk(function, check_step, &(StepCheck){&p.plan, ir_find_variance(arena, function)});
    return p.plan;
}
