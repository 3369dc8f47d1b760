// Loops in blocks. The types at the head of a loop depend on those at its end, so the body is lowered again, from
// the join of the two, until they agree.
#include "block/lowering.h"

#include "scalar/compare.h"
#include "support/basics.h"

enum { MAX_PASSES = 32 + MAX_MEMBERS, SHORT_LOOP = 1024, LOOP_BUCKETS = 256 };

typedef struct {
    Locals entry;
    const Value **types;
} Settlement;

// Remembered so that nested loops do not start their search afresh in each pass of the loops around them.
typedef struct KnownLoop {
    const Ast *ast;
    IntVec mentioned, assigned; // slots; no other local bears on its types
    VEC(Settlement) settlements;
    struct KnownLoop *next;
} KnownLoop;

typedef struct {
    Lowering *l;
    const Ast *ast;
    IntVec assigned;
    Locals entry;
    const Value **types; // at the head, of each local that the loop assigns

    // Of a `for`:
    Inst *first, *last;
    Inst *end; // NULL if the count may wrap, as it does for a u64 from 2^63
    // With a step those count the passes, and the variable is start + count * step, within low...high unless that is
    // NULL.
    Inst *start, *step, *low, *high;

    // Of the pass in hand:
    Inst *inst, *next_count;
    Locals head;
    EdgeVec breaks, repeats;
} Loop;

typedef struct {
    Lowering *l;
    const Ast *ast;
    const Value *value;
} Trial;

static void lower_trial(void *trial) {
    Trial *t = trial;
    t->value = lower_packed(t->l, t->ast);
}

const Value *lower_tentatively(Lowering *l, const Ast *ast) {
    Frame *frame = l->frame;
    if (!frame->breaks) return lower_packed(l, ast);
    Lowering before = *l;
    Frame saved = *frame;
    Region *region = l->b->region;
    int breaks = frame->breaks->count;
    int nexts = frame->nexts ? frame->nexts->count : 0;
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

// What a path hands to the head of the loop.
static InstVec carried(const Loop *loop, Locals locals, Inst *count) {
    InstVec leaves = {0};
    for (int i = 0; i < loop->assigned.count; i++)
        conform(loop->l, locals_get(locals, loop->assigned.items[i]), loop->types[i], loop->ast->place, &leaves);
    if (loop->first) PUSH(loop->l->arena, leaves, count);
    return leaves;
}

static void open_loop(Loop *loop) {
    Lowering *l = loop->l;
    loop->inst = ir_open_loop(l->b, carried(loop, loop->entry, loop->first));

    Inst *const *phis = loop->inst->phis.items;
    loop->head = loop->entry;
    for (int i = 0; i < loop->assigned.count; i++)
        locals_set(l->arena, &loop->head, loop->assigned.items[i], rebuild(l, loop->types[i], &phis));
    l->frame->locals = loop->head;
}

// After a fault the values are meaningless, and might never meet the loop's condition.
static void leave_on_fault(Loop *loop) {
    Lowering *l = loop->l;
    if (loop->end && loop->last->range.high - loop->first->range.low < SHORT_LOOP) return;
    depart_if(l, &loop->breaks, ir_input(l->b, IR_FAULTED, BOOL, 0), &NIL_VALUE);
    loop->breaks.items[loop->breaks.count - 1].is_fault = true;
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
    EdgeVec nexts = {0};
    EdgeVec *outer = l->frame->nexts;
    l->frame->nexts = &nexts;
    Junction junction = open_junction(l);
    const Ast *body = ast_item(loop->ast, loop->ast->items.count - 1);
    bool is_sequence = body->kind == AST_SEQUENCE;
    for (int i = 0; i < (is_sequence ? body->items.count : 1); i++)
        lower_tentatively(l, is_sequence ? ast_item(body, i) : body);
    depart(l, &nexts, &NIL_VALUE);
    EACH (next, nexts) next->value = &NIL_VALUE;
    arrive(l, junction, nexts, loop->ast->place);
    l->frame->nexts = outer;
}

static void lower_counted_body(Loop *loop) {
    Lowering *l = loop->l;
    Inst *counter = loop->inst->phis.items[loop->inst->phis.count - 1];
    Inst *count = loop->end ? ir_ternary(l->b, IR_BOUNDED, counter, loop->first, loop->end) : counter;
    Inst *variable =
        loop->step ? ir_binary(l->b, IR_ADD, loop->start, ir_binary(l->b, IR_MUL, count, loop->step)) : count;
    if (loop->high) variable = ir_ternary(l->b, IR_BOUNDED, variable, loop->low, loop->high);
    set_local(l, ast_item(loop->ast, 0)->name, value_variable(l, variable));
    lower_body(loop);
    if (l->unreachable) return;
    if (ir_is_const(count)) count = counter; // or a loop of one pass or none would no longer be seen to count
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

static bool is_changed(const Value *head, const Value *end) {
    if (head->kind != VALUE_COMPLEX) return end->inst != head->inst || end->computed > head->computed;
    return end->kind != VALUE_COMPLEX || is_changed(head->items[0], end->items[0]) ||
           is_changed(head->items[1], end->items[1]);
}

// Gives a type to the weak numbers that the loop changes.
static const Value *harden(Lowering *l, const Value *head, const Value *end) {
    Value *type = CLONE(l->arena, Value, head, 1);
    int member = head->kind == VALUE_UNION ? -1 : find_member(end, head);
    if (member >= 0 && end->kind == VALUE_UNION) end = end->items[member];
    if (value_is_number(head))
        return head->weak && member >= 0 && is_changed(head, end) ? without_weakness(l, head) : head;
    type->items = NEW_ARRAY(l->arena, const Value *, head->count);
    for (int i = 0; i < head->count; i++)
        type->items[i] = harden(l, head->items[i], member >= 0 ? end->items[end->kind == VALUE_SCRATCH ? 0 : i] : end);
    return type;
}

// Widens the types at the head by what the pass found. False if they were right already.
static bool revise_types(Loop *loop, bool hardening) {
    bool changed = false;
    for (int i = 0; loop->repeats.count && i < loop->assigned.count; i++) {
        int slot = loop->assigned.items[i];
        const Value *start = locals_get(loop->entry, slot);
        const Value *end = locals_get(loop->repeats.items[0].locals, slot);
        const Value *type = hardening ? harden(loop->l, locals_get(loop->head, slot), end)
                                      : join_types(loop->l, (const Value *[]){start, loop->types[i], end}, 3);
        changed |= !same_type(type, loop->types[i]);
        loop->types[i] = type;
    }
    return changed;
}

static bool same_entry(const Value *a, const Value *b) {
    for (int i = 0; i < a->count && a->count == b->count; i++)
        if (!same_entry(a->items[i], b->items[i])) return false;
    return same_type(a, b) && (!a->weak || !a->inst || a->inst->value.u == b->inst->value.u);
}

static KnownLoop *know_loop(Lowering *l, const Ast *ast) {
    if (!l->known_loops) l->known_loops = NEW_ARRAY(l->arena, KnownLoop *, LOOP_BUCKETS);
    KnownLoop **bucket = &l->known_loops[(uintptr_t)ast * UINT64_C(0x9e3779b97f4a7c15) >> 32 & (LOOP_BUCKETS - 1)];
    for (KnownLoop *known = *bucket; known; known = known->next)
        if (known->ast == ast) return known;
    KnownLoop known = {.ast = ast, .mentioned = mentioned_slots(l, ast), .next = *bucket};
    NameVec assigned = {0};
    add_assigned_names(l->arena, ast, &assigned);
    EACH (name, assigned) PUSH(l->arena, known.assigned, find_slot(l, *name));
    slots_sort(&known.assigned);
    return *bucket = CLONE(l->arena, KnownLoop, &known, 1);
}

static const Settlement *find_settlement(const KnownLoop *known, Locals entry) {
    EACH (settlement, known->settlements) {
        int same = 0;
        for (const int *slots = known->mentioned.items; same < known->mentioned.count; same++)
            if (!same_entry(locals_get(settlement->entry, slots[same]), locals_get(entry, slots[same]))) break;
        if (same == known->mentioned.count) return settlement;
    }
    return NULL;
}

static const Value **entry_types(const Loop *loop) {
    const Value **types = NEW_ARRAY(loop->l->arena, const Value *, loop->assigned.count);
    for (int i = 0; i < loop->assigned.count; i++)
        types[i] = join_types(loop->l, (const Value *[]){locals_get(loop->entry, loop->assigned.items[i])}, 1);
    return types;
}

// Unlinks the last instruction of a region. The conversions made for it stay, unused.
static void drop_last(Region *region) {
    Inst **link = &region->first;
    Inst *dropped = region->last;
    for (region->last = NULL; *link != dropped; link = &(*link)->next) region->last = *link;
    *link = NULL;
}

static void settle(Loop *loop) {
    Lowering *l = loop->l;
    Region *region = l->b->region;
    const Error *doubt = l->doubt;
    int warnings = l->environment->ledger->warnings.count;
    int returns = l->frame->returns.count;
    int breaks = loop->breaks.count;
    int nexts = l->frame->nexts ? l->frame->nexts->count : 0;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        lower_pass(loop);
        if (!revise_types(loop, false) && !revise_types(loop, true)) return;
        drop_last(region);
        l->b->region = region;
        l->unreachable = false;
        l->doubt = doubt;
        l->environment->ledger->warnings.count = warnings; // an integer may yet turn out to be a float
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
        InstVec values = carried(loop, edge->locals, loop->next_count);
        ir_jump(l->b, loop->inst, values.items, values.count);
    }
    ir_close(l->b, loop->inst);
}

// A bound of a range, as an i64 or else a u64.
static Inst *read_bound(Lowering *l, const Ast *ast, const char *role) {
    const Value *value = value_present(l, lower(l, ast), ast->place);
    Inst *bound = value_integer(l, value, ast->place, role);
    int member = find_member(value, &(Value){.kind = VALUE_SCALAR, .type = I64});
    const Value *number = value->kind == VALUE_UNION ? value->items[member] : value;
    return number->type == U64 && !ir_fits(number->inst, I64) ? number->inst : bound;
}

static Inst *read_step(Lowering *l, const Ast *ast) {
    const Value *value = lower(l, ast);
    Inst *step = value_integer(l, value, ast->place, "a step");
    Inst *is_positive = ir_binary(l->b, IR_LT, ir_int(l->b, I64, 0), step);
    if (value_is_constant(value) && ir_is_int(is_positive, false))
        fail_at(l->arena, ast->place, "the step of a range must be positive; to count down, write a.downto(b)");
    lower_check(l, is_positive, step, step, ast->place, "the step of a range must be positive, but is {value}");
    return ir_binary(l->b, IR_MAX, step, ir_int(l->b, I64, 1));
}

// The loop has the range as if it went up by ones.
static void count_passes_instead(Loop *loop, Inst *stride, bool goes_down) {
    Builder *b = loop->l->b;
    loop->start = goes_down ? loop->last : loop->first;
    loop->step = goes_down ? ir_unary(b, IR_NEG, stride) : stride;
    loop->low = loop->first;
    loop->high = loop->end;
    Inst *distance = ir_binary(b, IR_SUB, loop->last, loop->first);
    if (!ir_is_int(stride, 1))
        distance = ir_cast(b, I64, ir_binary(b, IR_DIV, ir_cast(b, U64, distance), ir_cast(b, U64, stride)));
    bool may_wrap = !loop->end || loop->last->range.high - loop->first->range.low >= INT64_MAX;
    loop->first = ir_int(b, I64, 0);
    loop->last = distance;
    loop->end = may_wrap ? NULL : ir_binary(b, IR_ADD, distance, ir_int(b, I64, 1));
}

// Reads the range of a `for`, and gives the condition under which it is empty.
static Inst *read_range(Loop *loop) {
    Lowering *l = loop->l;
    Builder *b = l->b;
    const Ast *ast = loop->ast;
    warn_of_backward_range(l, ast);
    bool goes_down = same_text(ast->name, "downto");
    bool inclusive = goes_down || same_text(ast->name, "..");
    Inst *from = read_bound(l, ast_item(ast, 1), "the start of a range");
    Inst *to = read_bound(l, ast_item(ast, 2), "the end of a range");
    Inst *start = goes_down ? to : from;
    Inst *stop = goes_down ? from : to;
    Inst *empty = inclusive ? ir_integer_less(b, stop, start) : ir_unary(b, IR_NOT, ir_integer_less(b, start, stop));

    // A range can only be longer than 2^64, and meet its last count early, if it starts below 0. It then never ends.
    if (stop->type == U64 && start->range.low < 0) {
        Inst *starts_below = ir_binary(b, IR_LT, start, ir_int(b, I64, 0));
        stop = ir_select(b, starts_below, ir_binary(b, IR_MIN, stop, ir_int(b, U64, INT64_MAX)), stop);
    }
    Inst *one = ir_int(b, I64, 1);
    Inst *bound = ir_cast(b, I64, stop);
    loop->first = ir_cast(b, I64, start);
    loop->last = inclusive ? bound : ir_binary(b, IR_SUB, bound, one);
    if (stop->type != U64) loop->end = inclusive ? ir_binary(b, IR_ADD, bound, one) : bound;
    bool has_step = ast->items.count > 4;
    if (goes_down || has_step) count_passes_instead(loop, has_step ? read_step(l, ast_item(ast, 3)) : one, goes_down);

    const Value *variable = find_local(l, ast_item(ast, 0)->name);
    if (variable->kind != VALUE_SCALAR || !scalar_is_integer(variable->type) || variable->type == U64)
        set_local(l, ast_item(ast, 0)->name, value_variable(l, ir_cast(b, I64, from)));
    return empty;
}

// The path past an empty range is there even if it is never taken, so that a local's value from before always joins
// with those from inside. Only a nil is left out then, so that a local which the loop is the first to set is no union.
static void skip_if_empty(Loop *loop, Inst *empty) {
    Lowering *l = loop->l;
    for (int i = 0; ir_is_int(empty, false) && i < loop->assigned.count; i++) {
        int slot = loop->assigned.items[i];
        locals_set(l->arena, &l->frame->locals, slot, assume_present(l, locals_get(loop->entry, slot)));
    }
    depart_if(l, &loop->breaks, empty, &NIL_VALUE);
    l->frame->locals = loop->entry;
}

const Value *lower_loop(Lowering *l, const Ast *ast) {
    KnownLoop *known = know_loop(l, ast);
    Loop loop = {.l = l, .ast = ast, .assigned = known->assigned};
    Inst *empty = ast->kind == AST_FOR ? read_range(&loop) : NULL;
    loop.entry = l->frame->locals;
    Junction junction = open_junction(l);
    if (empty) skip_if_empty(&loop, empty);
    const Settlement *settlement = find_settlement(known, loop.entry);
    loop.types = settlement ? settlement->types : entry_types(&loop);
    settle(&loop);
    if (!settlement) PUSH(l->arena, known->settlements, (Settlement){loop.entry, loop.types});
    jump_back(&loop);
    // A loop that only a fault can end still leaves its locals their types.
    Edge *only = loop.breaks.count == 1 ? loop.breaks.items : NULL;
    if (only && only->is_fault) *only = (Edge){only->region, only->value, loop.head, false};
    return arrive(l, junction, loop.breaks, ast->place);
}
