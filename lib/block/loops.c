// Loops in blocks. The types at the head of a loop depend on those at its end, so the body is lowered again, from
// the join of the two, until they agree.
#include "block/lowering.h"

#include "support/basics.h"

enum { MAX_PASSES = 32 + MAX_MEMBERS, SHORT_LOOP = 1024 };

// Remembered so that nested loops do not start their search afresh in each pass of the loops around them.
typedef struct SettledLoop {
    const Ast *ast;
    const Value **entry, **types;
} SettledLoop;

typedef struct {
    Lowering *l;
    const Ast *ast;
    int local_count;
    const Value **entry;
    const Value **types;      // at the head; NULL for locals that the loop does not assign
    Inst *first, *end, *last; // of a `for`

    // Of the pass in hand:
    Inst *inst, *next_count;
    const Value **head;
    EdgeVec breaks, repeats;
} Loop;

typedef struct {
    Lowering *l;
    const Ast *ast;
    const Value *value;
} Trial;

static void lower_trial(void *trial) {
    Trial *t = trial;
    t->value = lower(t->l, t->ast);
}

const Value *lower_tentatively(Lowering *l, const Ast *ast) {
    Frame *frame = l->frame;
    if (!frame->breaks) return lower(l, ast);
    Lowering before = *l;
    Frame saved = *frame;
    saved.locals = CLONE(l->arena, const Value *, frame->locals, frame->names.count);
    Region *region = l->b->region;
    int breaks = frame->breaks->count, nexts = frame->nexts ? frame->nexts->count : 0;
    Trial trial = {l, ast, NULL};
    if (arena_try(l->arena, l->arena->error, lower_trial, &trial)) return trial.value;
    if (l->arena->error->status != STATUS_INVALID || is_exhausted(l)) arena_unwind(l->arena);
    before.doubt = l->doubt ? l->doubt : CLONE(l->arena, Error, l->arena->error, 1);
    *l = before;
    *frame = saved;
    l->b->region = region;
    frame->breaks->count = breaks;
    if (frame->nexts) frame->nexts->count = nexts;
    return NULL;
}

static void open_loop(Loop *loop) {
    Lowering *l = loop->l;
    InstVec firsts = {0};
    for (int i = 0; i < loop->local_count; i++)
        if (loop->types[i]) conform(l, loop->entry[i], loop->types[i], loop->ast->place, &firsts);
    if (loop->first) PUSH(l->arena, firsts, loop->first);
    loop->inst = ir_open_loop(l->b, firsts);

    Inst *const *phis = loop->inst->phis.items;
    loop->head = CLONE(l->arena, const Value *, loop->entry, loop->local_count);
    for (int i = 0; i < loop->local_count; i++)
        if (loop->types[i]) loop->head[i] = rebuild(l, loop->types[i], &phis);
    l->frame->locals = CLONE(l->arena, const Value *, loop->head, loop->local_count);
}

// After a fault the values are meaningless, and might never meet the loop's condition.
static void leave_on_fault(Loop *loop) {
    Lowering *l = loop->l;
    if (loop->first && loop->end->range.high - loop->first->range.low <= SHORT_LOOP) return;
    depart_if(l, &loop->breaks, ir_input(l->b, IR_FAULTED, BOOL, 0), &NIL_VALUE);
    loop->breaks.items[loop->breaks.count - 1].locals = NULL;
}

static void test_condition(Loop *loop) {
    Lowering *l = loop->l;
    const Ast *test = ast_item(loop->ast, 0);
    Inst *holds = value_condition(l, lower(l, test), test->place);
    bool always = test->kind == AST_LITERAL && ir_is_int(holds, true);
    if (!always) depart_on(l, &loop->breaks, test, holds, false, &NIL_VALUE);
}

static void lower_body(Loop *loop) {
    Lowering *l = loop->l;
    if (l->unreachable) return;
    EdgeVec nexts = {0}, *outer = l->frame->nexts;
    l->frame->nexts = &nexts;
    Inst *scope = ir_open_scope(l->b);
    const Ast *body = ast_item(loop->ast, loop->ast->items.count - 1);
    bool is_sequence = body->kind == AST_SEQUENCE;
    for (int i = 0; i < (is_sequence ? body->items.count : 1); i++)
        lower_tentatively(l, is_sequence ? ast_item(body, i) : body);
    depart(l, &nexts, &NIL_VALUE);
    EACH (next, nexts) next->value = &NIL_VALUE;
    arrive(l, scope, nexts, loop->ast->place);
    l->frame->nexts = outer;
}

static void lower_counted_body(Loop *loop) {
    Lowering *l = loop->l;
    Inst *count = loop->inst->phis.items[loop->inst->phis.count - 1];
    count = ir_ternary(l->b, IR_BOUNDED, count, loop->first, loop->end);
    *find_local(l, ast_item(loop->ast, 0)->name) = value_scalar(l, count);
    lower_body(loop);
    if (l->unreachable) return;
    depart_if(l, &loop->breaks, ir_binary(l->b, IR_EQ, count, loop->last), &NIL_VALUE);
    loop->next_count = ir_binary(l->b, IR_ADD, count, ir_int(l->b, I64, 1));
}

static void lower_pass(Loop *loop) {
    Lowering *l = loop->l;
    EdgeVec *outer = l->frame->breaks;
    l->frame->breaks = &loop->breaks;
    open_loop(loop);
    leave_on_fault(loop);
    if (loop->ast->kind == AST_WHILE) test_condition(loop);
    if (loop->ast->kind == AST_FOR)
        lower_counted_body(loop);
    else
        lower_body(loop);
    if (loop->ast->kind == AST_DO_WHILE) test_condition(loop);
    depart(l, &loop->repeats, &NIL_VALUE);
    l->frame->breaks = outer;
}

// Gives a type to the weak leaves that the loop changes.
static const Value *harden(Lowering *l, const Value *head, const Value *end) {
    Value *type = CLONE(l->arena, Value, head, 1);
    int member = head->kind == VALUE_UNION ? -1 : find_member(end, head);
    if (member >= 0 && end->kind == VALUE_UNION) end = end->items[member];
    if (head->weak && member >= 0 && end->inst != head->inst) {
        type->type = value_stored_type(l, head)->scalar;
        type->weak = false;
    }
    type->items = NEW_ARRAY(l->arena, const Value *, head->count);
    for (int i = 0; i < head->count; i++) type->items[i] = harden(l, head->items[i], member >= 0 ? end->items[i] : end);
    return type;
}

// Widens the types at the head by what the pass found. False if they were right already.
static bool revise_types(Loop *loop, bool hardening) {
    bool changed = false;
    for (int i = 0; loop->repeats.count && i < loop->local_count; i++) {
        if (!loop->types[i]) continue;
        const Value *end = loop->repeats.items[0].locals[i];
        const Value *type = hardening ? harden(loop->l, loop->head[i], end)
                                      : join_types(loop->l, (const Value *[]){loop->entry[i], loop->types[i], end}, 3);
        changed |= !same_type(type, loop->types[i]);
        loop->types[i] = type;
    }
    return changed;
}

static bool same_entry(const Value *a, const Value *b) {
    for (int i = 0; i < a->count && a->count == b->count; i++)
        if (!same_entry(a->items[i], b->items[i])) return false;
    return same_type(a, b) && (!a->weak || a->inst->value.u == b->inst->value.u);
}

static SettledLoop *find_settled(const Loop *loop) {
    EACH (settled, loop->l->settled_loops) {
        bool same = (*settled)->ast == loop->ast;
        for (int i = 0; same && i < loop->local_count; i++) same = same_entry((*settled)->entry[i], loop->entry[i]);
        if (same) return *settled;
    }
    return NULL;
}

static void guess_types(Loop *loop) {
    Lowering *l = loop->l;
    const SettledLoop *settled = find_settled(loop);
    if (settled) {
        loop->types = settled->types;
        return;
    }
    loop->types = NEW_ARRAY(l->arena, const Value *, loop->local_count);
    NameVec assigned = {0};
    add_assigned_names(l->arena, loop->ast, &assigned);
    EACH (name, assigned) {
        int i = names_find(l->frame->names, *name);
        loop->types[i] = join_types(l, &loop->entry[i], 1);
    }
    PUSH(l->arena, l->settled_loops,
         CLONE(l->arena, SettledLoop, (&(SettledLoop){loop->ast, loop->entry, loop->types}), 1));
}

// Unlinks the last instruction of a region. The conversions made for it stay, unused.
static void drop_last(Region *region) {
    Inst **link = &region->first, *dropped = region->last;
    for (region->last = NULL; *link != dropped; link = &(*link)->next) region->last = *link;
    *link = NULL;
}

static void settle(Loop *loop) {
    Lowering *l = loop->l;
    Region *region = l->b->region;
    const Error *doubt = l->doubt;
    int returns = l->frame->returns.count, breaks = loop->breaks.count;
    int nexts = l->frame->nexts ? l->frame->nexts->count : 0;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        lower_pass(loop);
        if (!revise_types(loop, false) && !revise_types(loop, true)) return;
        drop_last(region);
        l->b->region = region;
        l->unreachable = false;
        l->doubt = doubt;
        l->frame->returns.count = returns;
        if (l->frame->nexts) l->frame->nexts->count = nexts;
        loop->breaks.count = breaks;
        loop->repeats.count = 0;
    }
    fail_at(l->arena, loop->ast->place, "the types of the locals in this loop never settle");
}

static void jump_back(Loop *loop) {
    Lowering *l = loop->l;
    EACH (edge, loop->repeats) {
        l->b->region = edge->region;
        InstVec values = {0};
        for (int i = 0; i < loop->local_count; i++)
            if (loop->types[i]) conform(l, edge->locals[i], loop->types[i], loop->ast->place, &values);
        if (loop->first) PUSH(l->arena, values, loop->next_count);
        ir_jump(l->b, loop->inst, values.items, values.count);
    }
    ir_close(l->b, loop->inst);
}

// Reads the range of a `for`, and gives the condition under which it is empty.
static Inst *read_range(Loop *loop) {
    Lowering *l = loop->l;
    const Ast *ast = loop->ast, *from = ast_item(ast, 1), *to = ast_item(ast, 2);
    bool inclusive = same_text(ast->name, "..");
    loop->first = value_integer(l, lower(l, from), from->place, "the start of a range");
    Inst *bound = value_integer(l, lower(l, to), to->place, "the end of a range"), *one = ir_int(l->b, I64, 1);
    loop->end = inclusive ? ir_binary(l->b, IR_ADD, bound, one) : bound;
    loop->last = inclusive ? bound : ir_binary(l->b, IR_SUB, bound, one);

    const Value **variable = find_local(l, ast_item(ast, 0)->name);
    if ((*variable)->kind != VALUE_SCALAR || !scalar_is_integer((*variable)->type) || (*variable)->type == U64)
        *variable = value_scalar(l, loop->first);
    return ir_binary(l->b, inclusive ? IR_LT : IR_LE, bound, loop->first);
}

const Value *lower_loop(Lowering *l, const Ast *ast) {
    Loop loop = {.l = l, .ast = ast, .local_count = l->frame->names.count};
    Inst *empty = ast->kind == AST_FOR ? read_range(&loop) : NULL;
    loop.entry = CLONE(l->arena, const Value *, l->frame->locals, loop.local_count);
    Inst *scope = ir_open_scope(l->b);
    if (empty && !ir_is_int(empty, false)) depart_if(l, &loop.breaks, empty, &NIL_VALUE);
    guess_types(&loop);
    settle(&loop);
    jump_back(&loop);
    // A loop that only a fault can end still leaves its locals their types.
    if (loop.breaks.count == 1 && !loop.breaks.items[0].locals) loop.breaks.items[0].locals = loop.head;
    return arrive(l, scope, loop.breaks, ast->place);
}
