// Copying a function through the builder: inlining, rewriting and optimising are all this one walk.
#include "scalar/passes.h"

#include "scalar/flatten.h"
#include "scalar/loops.h"
#include "support/basics.h"

typedef struct {
    Builder *b;
    const bool *live;
    Inst **copies; // by the id of the original
    Inst *const *arguments;
    Rewrite rewrite;
    ReplaceCollective replace_collective;
    void *context;
    const bool *rolled;    // by id: the loops that stay loops; NULL for all
    bool flattens;         // short branches
    const bool *dissolves; // by id: the scratch arrays whose copies are only lists of cells, as operands; or NULL
} Copier;

static bool copy_region(Copier *c, const Region *region);

Inst *ir_remake(Builder *b, const Inst *old, Inst **args) {
    return ir_make(b, (Model){old->op, old->type, old->index, old->arg_count, args, old->value, old->site, old->pinned,
                              old->on_device});
}

static Inst *copy_of(const Copier *c, const Inst *old) {
    return c->copies[old->id];
}

static bool is_dissolved(const Copier *c, const Inst *old) {
    return c->dissolves && c->dissolves[old->id];
}

static Inst *list_of_cells(const Copier *c, Inst *const *cells, int count) {
    Inst list = {.arg_count = count,
                 .args = cells ? CLONE(c->b->arena, Inst *, cells, count) : NEW_ARRAY(c->b->arena, Inst *, count)};
    return CLONE(c->b->arena, Inst, &list, 1);
}

// The copies of the values that `carrier` hands to the live phis of `target`.
static InstVec carried(Copier *c, const Inst *carrier, const Inst *target) {
    InstVec values = {0};
    EACH (phi, target->phis) {
        if (!c->live[(*phi)->id]) continue;
        Inst *copy = copy_of(c, carrier->args[(*phi)->index]);
        if (!is_dissolved(c, *phi)) {
            PUSH(c->b->arena, values, copy);
            continue;
        }
        for (int i = 0; i < copy->arg_count; i++) PUSH(c->b->arena, values, copy->args[i]);
        if (!copy_of(c, *phi)) c->copies[(*phi)->id] = copy; // from which bind_phis has the count
    }
    return values;
}

static void bind_phis(Copier *c, const Inst *old, Inst *const *values) {
    EACH (phi, old->phis) {
        if (!c->live[(*phi)->id]) continue;
        int count = is_dissolved(c, *phi) ? copy_of(c, *phi)->arg_count : 1;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is a value for each live phi
        c->copies[(*phi)->id] = is_dissolved(c, *phi) ? list_of_cells(c, values, count) : *values;
        values += count;
    }
}

static Inst *dissolve(const Copier *c, const Inst *old) {
    if (old->op == IR_SCRATCH) {
        Inst *list = list_of_cells(c, NULL, (int)old->args[0]->value.i);
        for (int i = 0; i < list->arg_count; i++) list->args[i] = copy_of(c, old->args[1]);
        return list;
    }
    const Inst *before = copy_of(c, old->args[0]);
    int64_t cell = clamp(old->args[1]->value.i, 0, before->arg_count - 1); // which a guard may rule out
    if (old->op == IR_READ) return before->args[cell];
    Inst *after = list_of_cells(c, before->args, before->arg_count);
    after->args[cell] = copy_of(c, old->args[2]);
    return after;
}

static void copy_value(Copier *c, const Inst *old) {
    if (is_dissolved(c, old->op == IR_READ ? old->args[0] : old)) {
        c->copies[old->id] = dissolve(c, old);
        return;
    }
    Inst *args[MAX_RANK] = {0};
    for (int i = 0; i < old->arg_count; i++) args[i] = copy_of(c, old->args[i]);
    Inst *copy = old->op == IR_ARGUMENT && c->arguments ? c->arguments[old->index] : NULL;
    if (!copy && c->rewrite) copy = c->rewrite(c->context, c->b, old, args);
    c->copies[old->id] = copy ? copy : ir_remake(c->b, old, args);
}

static bool leaves(const Inst *inst, const Inst *scope) {
    return inst && inst->op == IR_JUMP && inst->target == scope;
}

// A scope that only picks between values that exist already becomes selects.
static bool copy_as_selects(Copier *c, const Inst *scope) {
    const Inst *test = scope->body.first;
    if (test->op != IR_IF || !leaves(test->body.first, scope) || !leaves(test->next, scope)) return false;
    EACH (phi, scope->phis)
        if ((*phi)->is_scratch && c->live[(*phi)->id] && !is_dissolved(c, *phi)) return false;
    InstVec yes = carried(c, test->body.first, scope);
    InstVec no = carried(c, test->next, scope);
    for (int i = 0; i < yes.count; i++)
        yes.items[i] = ir_select(c->b, copy_of(c, test->args[0]), yes.items[i], no.items[i]);
    bind_phis(c, scope, yes.items);
    return true;
}

static bool copy_scope(Copier *c, const Inst *old) {
    if (copy_as_selects(c, old)) return true;
    if (c->flattens && is_short_branch(old)) {
        flatten_scope(c->b, old, c->live, c->copies);
        return true;
    }
    bool left_only_at_end = old->jumps.count == 1 && old->jumps.items[0] == old->body.last;
    if (left_only_at_end) return copy_region(c, &old->body); // see copy_jump
    Inst *scope = c->copies[old->id] = ir_open_scope(c->b);
    copy_region(c, &old->body);
    ir_close(c->b, scope);
    if (scope->jumps.count) bind_phis(c, old, scope->phis.items);
    return scope->jumps.count > 0;
}

static bool copy_jump(Copier *c, const Inst *old) {
    InstVec values = carried(c, old, old->target);
    Inst *target = copy_of(c, old->target);
    if (target)
        ir_jump(c->b, target, values.items, values.count);
    else
        bind_phis(c, old->target, values.items); // its scope was dissolved
    return !target;
}

static bool is_written_out(const Copier *c, const Inst *loop) {
    if (!c->rolled || c->rolled[loop->id]) return false;
    if (!loop->jumps.count) return true;
    Count count = ir_count_of(loop);
    const Inst *first = copy_of(c, count.first);
    const Inst *last = copy_of(c, count.last);
    return ir_is_const(first) && ir_is_const(last) && last->value.u - first->value.u < MAX_CONSTANT_PASSES;
}

// The jump back has no target in the copy, so it only binds the phis for the next pass.
static bool copy_passes(Copier *c, const Inst *loop) {
    c->copies[loop->id] = NULL;
    bind_phis(c, loop, carried(c, loop, loop).items);
    while (copy_region(c, &loop->body)) {
    }
    return false;
}

static bool copy_loop(Copier *c, const Inst *old) {
    if (is_written_out(c, old)) return copy_passes(c, old);
    Inst *loop = c->copies[old->id] = ir_open_loop(c->b, carried(c, old, old));
    bind_phis(c, old, loop->phis.items);
    EACH (phi, old->phis)
        if (c->live[(*phi)->id]) copy_of(c, *phi)->range = (*phi)->range;
    copy_region(c, &old->body);
    ir_close(c->b, loop);
    return false;
}

static bool copy_if(Copier *c, const Inst *old) {
    Inst *condition = copy_of(c, old->args[0]);
    if (ir_is_const(condition)) return !condition->value.u || copy_region(c, &old->body);
    Inst *test = ir_open_if(c->b, condition);
    copy_region(c, &old->body);
    ir_close(c->b, test);
    return true;
}

static bool copy_collective(Copier *c, const Inst *old) {
    InstVec operands = carried(c, old, old);
    Inst **values = c->replace_collective ? c->replace_collective(c->context, c->b, operands.items, operands.count)
                                          : ir_collective(c->b, old->index, operands.items, operands.count)->phis.items;
    if (values) bind_phis(c, old, values);
    return values || !c->replace_collective;
}

// These return whether control can go on to what follows.
static bool copy_inst(Copier *c, const Inst *old) {
    switch (old->op) {
    case IR_SCOPE: return copy_scope(c, old);
    case IR_LOOP: return copy_loop(c, old);
    case IR_IF: return copy_if(c, old);
    case IR_JUMP: return copy_jump(c, old);
    case IR_COLLECTIVE: return copy_collective(c, old);
    default: copy_value(c, old); return true;
    }
}

static bool copy_region(Copier *c, const Region *region) {
    EACH_INST (old, *region) {
        if (!c->live[old->id]) continue;
        Place outer = ir_written_at(c->b, old->place);
        bool goes_on = copy_inst(c, old);
        c->b->place = outer;
        if (!goes_on) return false;
    }
    return true;
}

static Inst **copy_function(Copier *c, const Function *function) {
    Arena *arena = c->b->arena;
    if (!c->b->function->place.source) c->b->function->place = function->place;
    if (!c->live) c->live = ir_liveness(arena, function);
    c->copies = NEW_ARRAY(arena, Inst *, function->inst_count);
    copy_region(c, &function->entry);
    copy_region(c, &function->body);
    Inst **results = NEW_ARRAY(arena, Inst *, function->results.count);
    for (int i = 0; i < function->results.count; i++) results[i] = copy_of(c, function->results.items[i]);
    return results;
}

Inst **ir_inline(Builder *b, const Function *function, Inst *const *arguments, Rewrite rewrite, void *context) {
    return copy_function(&(Copier){.b = b, .arguments = arguments, .rewrite = rewrite, .context = context}, function);
}

Inst **ir_inline_collectives(Builder *b, const Function *function, Rewrite rewrite,
                             ReplaceCollective replace_collective, void *context) {
    return copy_function(
        &(Copier){.b = b, .rewrite = rewrite, .replace_collective = replace_collective, .context = context}, function);
}

static Function *copy_whole(Copier c, const Function *function) {
    Inst **results = copy_function(&c, function);
    for (int i = 0; i < function->results.count; i++) ir_result(c.b, results[i]);
    return c.b->function;
}

Function *ir_copy_unrolled(Arena *arena, const Function *function, const bool *rolled) {
    return copy_whole((Copier){.b = ir_begin(arena), .rolled = rolled}, function);
}

Function *ir_copy_dissolving(Arena *arena, const Function *function, const bool *is_fixed) {
    return copy_whole((Copier){.b = ir_begin(arena), .dissolves = is_fixed}, function);
}

Function *ir_without_short_branches(Arena *arena, const Function *function) {
    return copy_whole((Copier){.b = ir_begin(arena), .flattens = true}, function);
}

static void import_value(Copier *c, const Inst *old) {
    if (copy_of(c, old)) return;
    for (int i = 0; i < old->arg_count; i++) import_value(c, old->args[i]);
    Place outer = ir_written_at(c->b, old->place);
    copy_value(c, old);
    c->b->place = outer;
}

Inst *ir_import(Builder *b, const Function *function, const Inst *value, Rewrite rewrite, void *context) {
    Copier c = {b, .copies = NEW_ARRAY(b->arena, Inst *, function->inst_count), .rewrite = rewrite, .context = context};
    import_value(&c, value);
    return copy_of(&c, value);
}

Function *ir_copy(Builder *b, const Function *function, Rewrite rewrite, void *context) {
    Inst **results = ir_inline(b, function, NULL, rewrite, context);
    for (int i = 0; i < function->results.count; i++) ir_result(b, results[i]);
    return b->function;
}

static int count_live(const Function *function, const bool *live) {
    int count = 0;
    for (int id = 0; id < function->inst_count; id++) count += live[id];
    return count;
}

// Each copy drops what the one before left unused, and starts its loops from narrower ranges. It is the last if it
// makes just what was live; but one that drops something from a function with loops never is, and need not be kept.
Function *ir_optimize(Arena *arena, const Function *function, int64_t size_limit) {
    enum { MOST_COPIES = 5 };
    Arena *scratch = arena_scratch(arena);
    for (int copies = 1;; copies++) {
        const bool *live = ir_liveness(scratch, function);
        int live_count = count_live(function, live);
        bool may_be_last = copies == MOST_COPIES || live_count == function->inst_count || !ir_count(function, IR_LOOP);
        Builder *b = ir_begin(may_be_last ? arena : scratch);
        b->size_limit = size_limit;
        Function *copy = copy_whole((Copier){.b = b, .live = live}, function);
        if (may_be_last && (copy->inst_count == live_count || copies == MOST_COPIES)) {
            arena_free(scratch);
            return copy;
        }
        function = copy;
    }
}

const Function *ir_finish(Arena *arena, const Builder *b) {
    const Function *function = ir_optimize(arena, b->function, MAX_ELEMENTS);
    ir_verify(arena, function);
    return function;
}
