// Each float gets a taint, which starts where a value comes in, goes through selects, phis and scratch arrays as the
// value does, and passes from operands to their result. A NaN whose taint is a number was made here:
//
//     x = load             taint(x) = abs x
//     y = x - w            taint(y) = taint(x) + taint(w)
//     z = select c, y, 1   taint(z) = select c, taint(y), 0
//
// No taint is negative, so adding them makes no NaN of its own. A NaN that is dropped on the way counts for nothing,
// and one that meets a given NaN is lost in that. A NaN's own bits could not tell, since a GPU does not keep them; and
// with bools for taints, LLVM takes minutes over the logic of a long block.
#include "scalar/nans.h"

#include "scalar/passes.h"

#include <math.h>

// --- Traced values

static void add_slots(Arena *arena, SlotVec *slots, Traced *first, const Traced *end) {
    for (Traced *traced = first; traced < end; traced++) PUSH(arena, *slots, &traced->value);
    for (Traced *traced = first; traced < end; traced++)
        if (scalar_is_float(traced->value->type)) PUSH(arena, *slots, &traced->taint);
}

SlotVec traced_slots(Arena *arena, Traced *values, int count, int head) {
    SlotVec slots = {0};
    if (!count) return slots;
    add_slots(arena, &slots, values, values + head);
    add_slots(arena, &slots, values + head, values + count);
    return slots;
}

InstVec traced_pack(Arena *arena, Traced *values, int count, int head) {
    SlotVec slots = traced_slots(arena, values, count, head);
    InstVec packed = {0};
    EACH (slot, slots) PUSH(arena, packed, **slot);
    return packed;
}

// Undoes traced_pack. Of `models` only the types count.
static Traced *traced_unpack(Arena *arena, Inst *const *packed, Inst *const *models, int count, int head) {
    Traced *values = NEW_ARRAY(arena, Traced, count);
    for (int i = 0; i < count; i++) values[i].value = models[i];
    SlotVec slots = traced_slots(arena, values, count, head);
    EACH (slot, slots) **slot = *packed++;
    return values;
}

Inst *ir_made_nan(Builder *b, Scalar type) {
    return ir_make(b, (Model){.op = IR_CONST, .type = type, .index = NAN_IS_MADE, .value.f = NAN});
}

static Inst *is_nan(Builder *b, Inst *value) {
    return ir_binary(b, IR_NE, value, value);
}

Inst *ir_taint_of_given(Builder *b, Inst *value) {
    return ir_unary(b, IR_ABS, ir_cast(b, F32, value));
}

Inst *ir_is_made_nan(Builder *b, Traced traced) {
    return ir_binary(b, IR_AND, is_nan(b, traced.value), ir_binary(b, IR_EQ, traced.taint, traced.taint));
}

Inst *ir_trap_nan(Builder *b, Inst *value, Site site) {
    site.excuses_given_nans = true;
    return ir_check(b, ir_binary(b, IR_EQ, value, value), value, value, site);
}

// --- Which functions need tracing

static bool takes_in(Op op) {
    return op == IR_PARAM || op == IR_LOAD || op == IR_NEIGHBOUR || op == IR_REAL || op == IR_IMAGINARY ||
           op == IR_BITCAST;
}

static bool may_make_nan(const Inst *inst) {
    switch (inst->op) {
    case IR_CONST: return inst->index == NAN_IS_MADE;
    case IR_CHECK: return inst->site->excuses_given_nans;
    case IR_SELECT:
    case IR_CAST:
    case IR_NEG:
    case IR_ABS:
    case IR_MIN:
    case IR_MAX: return false;
    default: return scalar_is_float(inst->type) && op_is(inst->op, OP_PURE) && !takes_in(inst->op);
    }
}

static void find_maker(void *found, Inst *inst) {
    *(bool *)found |= may_make_nan(inst);
}

bool ir_may_make_nan(const Function *function) {
    bool found = false;
    ir_walk(function, find_maker, &found);
    return found;
}

// --- Tracing

typedef struct {
    Builder *b;
    Traced *copies; // by the id of the original
    const Traced *arguments;
    int head;
} Tracer;

static Traced *copies_of(const Tracer *t, Inst *const *originals, int count) {
    Traced *copies = NEW_ARRAY(t->b->arena, Traced, count);
    for (int i = 0; i < count; i++) copies[i] = t->copies[originals[i]->id];
    return copies;
}

static InstVec packed_operands(const Tracer *t, const Inst *old, int head) {
    return traced_pack(t->b->arena, copies_of(t, old->args, old->arg_count), old->arg_count, head);
}

static void bind_phis(Tracer *t, const Inst *old, const Inst *copy, int head) {
    const Traced *phis = traced_unpack(t->b->arena, copy->phis.items, old->phis.items, old->phis.count, head);
    for (int i = 0; i < old->phis.count; i++) t->copies[old->phis.items[i]->id] = phis[i];
}

// The same operation on taints, wherever its operands are floats.
static Inst *move_taints(Builder *b, const Inst *old, const Traced *x) {
    Inst *args[3];
    for (int i = 0; i < old->arg_count; i++) args[i] = x[i].taint ? x[i].taint : x[i].value;
    return ir_make(b, (Model){.op = old->op, .type = F32, .arg_count = old->arg_count, .args = args});
}

static Inst *inherit_taints(Builder *b, const Inst *old, const Traced *x, Inst *result) {
    Inst *none = ir_float(b, F32, 0);
    Inst *taint = none;
    for (int i = 0; i < old->arg_count; i++) {
        if (!x[i].taint || x[i].taint == none || x[i].taint == taint) continue;
        taint = taint == none ? x[i].taint : ir_binary(b, IR_ADD, taint, x[i].taint);
    }
    bool may_drop_nan = old->op == IR_POW || old->op == IR_HYPOT;
    return may_drop_nan ? ir_select(b, is_nan(b, result), taint, none) : taint;
}

static Inst *taint_of(Builder *b, const Inst *old, const Traced *x, Inst *result) {
    if (takes_in(old->op)) return ir_taint_of_given(b, result);
    switch (old->op) {
    case IR_CONST: return ir_float(b, F32, isnan(old->value.f) && old->index != NAN_IS_MADE ? NAN : 0);
    case IR_CHECK: return x[1].taint;
    case IR_COPYSIGN: return x[0].taint;
    case IR_SELECT:
    case IR_SCRATCH:
    case IR_READ:
    case IR_WRITE: return move_taints(b, old, x);
    default: return inherit_taints(b, old, x, result);
    }
}

static Traced trace_value(const Tracer *t, const Inst *old) {
    if (old->op == IR_ARGUMENT) return t->arguments[old->index];
    const Traced *x = copies_of(t, old->args, old->arg_count);
    Inst *args[MAX_RANK] = {0};
    for (int i = 0; i < old->arg_count; i++) args[i] = x[i].value;
    if (old->op == IR_CHECK && old->site->excuses_given_nans)
        args[0] = ir_binary(t->b, IR_OR, args[0], is_nan(t->b, x[1].taint));
    Inst *result = ir_remake(t->b, old, args);
    bool has_taint = scalar_is_float(old->type) && old->op != IR_STORE;
    return (Traced){result, has_taint ? taint_of(t->b, old, x, result) : NULL};
}

static void trace_region(Tracer *t, const Region *region);

static void trace_construct(Tracer *t, const Inst *old, Inst *copy) {
    t->copies[old->id].value = copy;
    if (old->op == IR_LOOP) bind_phis(t, old, copy, 0);
    trace_region(t, &old->body);
    ir_close(t->b, copy);
    if (old->op == IR_SCOPE) bind_phis(t, old, copy, 0);
}

static void trace_inst(Tracer *t, const Inst *old) {
    Builder *b = t->b;
    if (old->op == IR_SCOPE) {
        trace_construct(t, old, ir_open_scope(b));
    } else if (old->op == IR_IF) {
        trace_construct(t, old, ir_open_if(b, t->copies[old->args[0]->id].value));
    } else if (old->op == IR_LOOP) {
        trace_construct(t, old, ir_open_loop(b, packed_operands(t, old, 0)));
    } else if (old->op == IR_JUMP) {
        InstVec values = packed_operands(t, old, 0);
        ir_jump(b, t->copies[old->target->id].value, values.items, values.count);
    } else if (old->op == IR_COLLECTIVE) {
        InstVec operands = packed_operands(t, old, t->head);
        bind_phis(t, old, ir_collective(b, old->index, operands.items, operands.count), t->head);
    } else {
        t->copies[old->id] = trace_value(t, old);
    }
}

static void trace_region(Tracer *t, const Region *region) {
    EACH_INST (old, *region) trace_inst(t, old);
}

Traced *ir_inline_traced(Builder *b, const Function *function, const Traced *arguments, int head) {
    Tracer t = {b, NEW_ARRAY(b->arena, Traced, function->inst_count), arguments, head};
    if (!b->function->place.source) b->function->place = function->place;
    trace_region(&t, &function->entry);
    trace_region(&t, &function->body);
    return copies_of(&t, function->results.items, function->results.count);
}
