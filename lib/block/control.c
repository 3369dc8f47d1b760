// Branches and jumps. Each construct is a scope; its paths depart as edges, and arrive together at its end.
#include "block/lowering.h"

Junction open_junction(Lowering *l) {
    return (Junction){ir_open_scope(l->b), l->frame->locals};
}

void depart(Lowering *l, EdgeVec *edges, const Value *value) {
    if (!l->unreachable) PUSH(l->arena, *edges, (Edge){l->b->region, value, l->frame->locals, false});
    l->unreachable = true;
    l->b->region = NEW(l->arena, Region); // takes whatever follows, and belongs to nothing
}

void depart_if(Lowering *l, EdgeVec *edges, Inst *condition, const Value *value) {
    if (l->unreachable) return;
    Inst *test = ir_open_if(l->b, condition);
    depart(l, edges, value);
    ir_close(l->b, test);
    l->unreachable = false;
}

void depart_on(Lowering *l, EdgeVec *edges, const Ast *test, Inst *holds, bool outcome, const Value *value) {
    if (l->unreachable) return;
    Locals leaving;
    Locals staying;
    bool may_leave = narrow_locals(l, test, outcome, &leaving);
    bool may_stay = narrow_locals(l, test, !outcome, &staying);
    if (may_leave) l->frame->locals = leaving;
    if (may_leave && may_stay) depart_if(l, edges, outcome ? holds : ir_unary(l->b, IR_NOT, holds), value);
    if (may_stay)
        l->frame->locals = staying;
    else
        depart(l, edges, value);
}

// The joined value is slot -1, and the locals follow.
static const Value *in_slot(const Edge *edge, int slot) {
    if (edge->is_fault) return &NEVER_VALUE;
    return slot < 0 ? edge->value : locals_get(edge->locals, slot);
}

static bool outlives(const Lowering *l, const Value *value, const Inst *scope) {
    for (int i = 0; i < value->count; i++)
        if (!outlives(l, value->items[i], scope)) return false;
    return !value->inst || ir_visible(l->b, value->inst, scope->home);
}

// The value that a slot has on every edge, if it needs no phi.
static const Value *unchanged(Lowering *l, const Inst *scope, EdgeVec edges, int slot) {
    const Value *common = NULL;
    EACH (edge, edges) {
        if (edge->is_fault) continue;
        common = common ? rejoin(l, common, in_slot(edge, slot)) : in_slot(edge, slot);
        if (!common) return NULL;
    }
    return common && outlives(l, common, scope) ? common : NULL;
}

static const Value *slot_type(Lowering *l, EdgeVec edges, int slot) {
    const Value **values = NEW_ARRAY(l->arena, const Value *, edges.count);
    for (int i = 0; i < edges.count; i++) values[i] = in_slot(&edges.items[i], slot);
    return join_types(l, values, edges.count);
}

// The instruction that a leaf is on every edge, if it needs no phi. Otherwise fills the gaps with zeros.
static Inst *settle_leaf(Lowering *l, const Inst *scope, const InstVec *leaves, int edge_count, int leaf) {
    Inst *common = NULL;
    bool same = true;
    for (int e = 0; e < edge_count; e++) {
        Inst *inst = leaves[e].items[leaf];
        same &= !inst || !common || inst == common;
        if (inst) common = inst;
    }
    if (!common || (same && ir_visible(l->b, common, scope->home))) return common;
    for (int e = 0; e < edge_count; e++)
        if (!leaves[e].items[leaf]) leaves[e].items[leaf] = ir_int(l->b, common->type, 0);
    return NULL;
}

// Makes the jumps and closes the scope. Returns what each leaf is after it.
static Inst **jump_together(Lowering *l, Inst *scope, EdgeVec edges, const InstVec *leaves) {
    int count = leaves[0].count;
    Inst **joined = NEW_ARRAY(l->arena, Inst *, count);
    for (int leaf = 0; leaf < count; leaf++) joined[leaf] = settle_leaf(l, scope, leaves, edges.count, leaf);
    for (int e = 0; e < edges.count; e++) {
        InstVec carried = {0};
        for (int leaf = 0; leaf < count; leaf++)
            if (!joined[leaf]) PUSH(l->arena, carried, leaves[e].items[leaf]);
        l->b->region = edges.items[e].region;
        ir_jump(l->b, scope, carried.items, carried.count);
    }
    ir_close(l->b, scope);
    for (int leaf = 0, phi = 0; leaf < count; leaf++)
        if (!joined[leaf]) joined[leaf] = scope->phis.items[phi++];
    return joined;
}

// The joined value, and the locals that some path has changed.
static IntVec slots_to_join(Lowering *l, Locals before, EdgeVec edges) {
    IntVec slots = {0};
    PUSH(l->arena, slots, -1);
    EACH (edge, edges) {
        if (edge->is_fault || !l->frame->names.count) continue;
        locals_compare(l->arena, before, edge->locals, &slots);
        before = edge->locals;
    }
    slots_sort(&slots);
    return slots;
}

const Value *arrive(Lowering *l, Junction junction, EdgeVec edges, Place place) {
    l->unreachable = !edges.count;
    if (l->unreachable) {
        l->b->region = NEW(l->arena, Region);
        return &NEVER_VALUE;
    }
    IntVec slots = slots_to_join(l, junction.before, edges);
    struct {
        const Value *kept, *type;
    } *joins = arena_alloc(l->arena, (size_t)slots.count, sizeof *joins);
    InstVec *leaves = NEW_ARRAY(l->arena, InstVec, edges.count);
    for (int i = 0; i < slots.count; i++) {
        joins[i].kept = unchanged(l, junction.scope, edges, slots.items[i]);
        if (joins[i].kept) continue;
        joins[i].type = slot_type(l, edges, slots.items[i]);
        for (int e = 0; e < edges.count; e++) {
            l->b->region = edges.items[e].region;
            conform_with_gaps(l, in_slot(&edges.items[e], slots.items[i]), joins[i].type, place, &leaves[e]);
        }
    }
    Inst *const *joined = jump_together(l, junction.scope, edges, leaves);
    const Value *result = joins[0].kept ? joins[0].kept : rebuild(l, joins[0].type, &joined);
    l->frame->locals = junction.before;
    for (int i = 1; i < slots.count; i++)
        locals_set(l->arena, &l->frame->locals, slots.items[i],
                   joins[i].kept ? joins[i].kept : rebuild(l, joins[i].type, &joined));
    return result;
}

static void lower_arm(Lowering *l, EdgeVec *edges, const Ast *arm) {
    const Value *value = lower_tentatively(l, arm);
    l->unreachable |= !value;
    depart(l, edges, value);
}

const Value *lower_if(Lowering *l, const Ast *ast) {
    EdgeVec edges = {0};
    Junction junction = {0};
    for (int i = 0; i + 1 < ast->items.count; i += 2) {
        Inst *condition = value_condition(l, lower(l, ast_item(ast, i)), ast_item(ast, i)->place);
        if (l->unreachable) break;
        if (!junction.scope) junction = open_junction(l);
        // An arm that the types rule out is not lowered, since it may use what its test was looking for.
        Locals taken;
        Locals passed;
        bool may_take = narrow_locals(l, ast_item(ast, i), true, &taken);
        bool may_pass = narrow_locals(l, ast_item(ast, i), false, &passed);
        Inst *test = may_take && may_pass ? ir_open_if(l->b, condition) : NULL;
        if (may_take) l->frame->locals = taken;
        if (may_take || !may_pass) lower_arm(l, &edges, ast_item(ast, i + 1));
        if (test) ir_close(l->b, test);
        if (!may_pass) break;
        l->frame->locals = passed;
        l->unreachable = false;
    }
    if (!junction.scope) return &NEVER_VALUE;
    lower_arm(l, &edges, ast_item(ast, ast->items.count - 1));
    return arrive(l, junction, edges, ast->place);
}

const Value *lower_logic(Lowering *l, const Ast *ast) {
    bool deciding = ast->kind == AST_OR;
    EdgeVec edges = {0};
    Junction junction = {0};
    EACH (operand, ast->items) {
        Inst *holds = value_condition(l, lower(l, *operand), (*operand)->place);
        if (!junction.scope) junction = open_junction(l);
        if (operand == &ast->items.items[ast->items.count - 1])
            depart(l, &edges, value_scalar(l, holds));
        else
            depart_on(l, &edges, *operand, holds, deciding, value_scalar(l, ir_bool(l->b, deciding)));
    }
    return arrive(l, junction, edges, ast->place);
}

const Value *lower_jump(Lowering *l, const Ast *ast) {
    Frame *frame = l->frame;
    EdgeVec *edges = ast->kind == AST_RETURN ? &frame->returns : ast->kind == AST_BREAK ? frame->breaks : frame->nexts;
    if (!edges && ast->kind == AST_NEXT && !frame->function) edges = &frame->returns; // as in a Ruby block
    if (!edges) fail_at(l->arena, ast->place, "'%s' is outside any loop", ast->name);
    depart(l, edges, lower_packed(l, ast_item(ast, 0)));
    return &NEVER_VALUE;
}
