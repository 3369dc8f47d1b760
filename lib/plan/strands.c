// Cuts a node of very many fields into strands of a few, which fusion then keeps apart.
//
// LLVM and a GPU's assembler take time by the square of the arrays in a kernel, and its fields have long since run out
// of registers. Yet most such nodes do the same to each field by itself: a map over a wide record, or the sums of a
// table's columns. Their strands are quick to compile, and if they are alike they share their code.
//
// A strand is a copy of the node with only some of its results. Of a fold it has the scalars that those need, and
// whatever these are combined with. A node stays whole if its strands would repeat much of each other's work.
#include "plan/planner.h"

#include "support/basics.h"

enum {
    STRAND_FIELDS = 32,
    MOST_WHOLE_FIELDS = 64,
    REPEATED_SHARE = 4, // strands may add this part of the node's work,
    HIDDEN_COST = 4,    // and for each field as much as its store hides
};

typedef struct {
    Arena *arena;
    const Fold *fold; // of the whole node, or NULL
    int first;        // among its fields
    int count;
    IntVec scalars; // of that fold, in order
} Cutter;

// --- Parts of functions

static IntVec run_of(Arena *arena, int first, int count) {
    IntVec numbers = {0};
    for (int i = 0; i < count; i++) PUSH(arena, numbers, first + i);
    return numbers;
}

// The same function, with only these of its results. What the others need is dead, but still there.
static const Function *with_results(Arena *arena, const Function *function, IntVec chosen) {
    Function *part = CLONE(arena, Function, function, 1);
    part->results = (InstVec){0};
    EACH (number, chosen) PUSH(arena, part->results, function->results.items[*number]);
    return part;
}

static const Function *for_own_fields(const Cutter *c, const Function *function) {
    return with_results(c->arena, function, run_of(c->arena, c->first, c->count));
}

// For each of the fold's scalars, the strand's own argument, from `first` on.
static void number_arguments(const Cutter *c, Builder *b, int first, Inst **arguments) {
    EACH (scalar, c->scalars) arguments[*scalar] = ir_input(b, IR_ARGUMENT, c->fold->types[*scalar], first++);
}

// Of a function that takes the fold's scalars once or twice.
static const Function *on_own_scalars(const Cutter *c, const Function *function, int sides) {
    Builder *b = ir_begin(c->arena);
    Inst **arguments = NEW_ARRAY(c->arena, Inst *, sides * c->fold->count);
    for (int side = 0; side < sides; side++)
        number_arguments(c, b, side * c->scalars.count, arguments + side * c->fold->count);
    Inst **results = ir_inline(b, function, arguments, NULL, NULL);
    for (int i = 0; i < function->results.count; i++) ir_result(b, results[i]);
    return b->function;
}

static const Function *with_collective(Cutter *c, const Function *body, ReplaceCollective replace) {
    Builder *b = ir_begin(c->arena);
    Inst **results = ir_inline_collectives(b, body, NULL, replace, c);
    for (int i = 0; i < body->results.count; i++) ir_result(b, results[i]);
    return b->function;
}

static Inst **as_arguments(UNUSED void *cutter, Builder *b, Inst *const *operands, int count) {
    Inst **arguments = NEW_ARRAY(b->arena, Inst *, count);
    for (int i = 0; i < count; i++) arguments[i] = ir_input(b, IR_ARGUMENT, operands[i]->type, i);
    return arguments;
}

static Inst **of_own_scalars(void *cutter, Builder *b, Inst *const *operands, int count) {
    const Cutter *c = cutter;
    InstVec own = {0};
    EACH (scalar, c->scalars) PUSH(b->arena, own, operands[*scalar]);
    Inst **phis = ir_collective(b, 0, own.items, own.count)->phis.items;
    Inst **values = CLONE(b->arena, Inst *, operands, count); // of which nothing will need the others
    EACH (scalar, c->scalars) values[*scalar] = *phis++;
    return values;
}

// --- Parts of folds

typedef struct {
    const bool *live;
    bool *is_needed;
    int count;
} Needs;

static void note_argument(void *needs, Inst *inst) {
    Needs *n = needs;
    if (inst->op == IR_ARGUMENT && n->live[inst->id]) n->is_needed[inst->index % n->count] = true;
}

// The scalars that `user` takes, and those that they are combined with.
static void choose_scalars(Cutter *c, const Function *user) {
    Needs needs = {.is_needed = NEW_ARRAY(c->arena, bool, c->fold->count), .count = c->fold->count};
    for (int known = -1; known < c->scalars.count; user = with_results(c->arena, c->fold->combine, c->scalars)) {
        known = c->scalars.count;
        needs.live = ir_liveness(c->arena, user);
        ir_walk(user, note_argument, &needs);
        c->scalars.count = 0;
        for (int i = 0; i < needs.count; i++)
            if (needs.is_needed[i]) PUSH(c->arena, c->scalars, i);
    }
}

static const Fold *own_fold(const Cutter *c, Arena *arena) {
    const Fold *whole = c->fold;
    Fold *fold = CLONE(arena, Fold, whole, 1);
    fold->count = c->scalars.count;
    fold->types = NEW_ARRAY(arena, Scalar, fold->count);
    fold->identity = NEW_ARRAY(arena, Number, fold->count);
    if (whole->atomics) fold->atomics = NEW_ARRAY(arena, Op, fold->count);
    if (whole->adds_in_singles) fold->adds_in_singles = NEW_ARRAY(arena, bool, fold->count);
    for (int i = 0; i < fold->count; i++) {
        int scalar = c->scalars.items[i];
        fold->types[i] = whole->types[scalar];
        fold->identity[i] = whole->identity[scalar];
        if (whole->atomics) fold->atomics[i] = whole->atomics[scalar];
        if (whole->adds_in_singles) fold->adds_in_singles[i] = whole->adds_in_singles[scalar];
    }
    fold->combine = on_own_scalars(c, with_results(c->arena, whole->combine, c->scalars), 2);
    return fold;
}

// --- Strands, whose functions are as yet in the cutter's arena

static void cut_reduce(Cutter *c, Arena *arena, Node *strand) {
    const Function *finish = for_own_fields(c, strand->reduce.finish);
    choose_scalars(c, finish);
    strand->body = with_results(c->arena, strand->body, c->scalars);
    strand->reduce.finish = on_own_scalars(c, finish, 1);
    strand->reduce.fold = own_fold(c, arena);
}

static void cut_scan(Cutter *c, Arena *arena, Node *strand) {
    const Function *body = for_own_fields(c, strand->body);
    choose_scalars(c, with_collective(c, body, as_arguments));
    strand->body = with_collective(c, body, of_own_scalars);
    strand->scan.fold = own_fold(c, arena);
}

static void cut_scatter(Cutter *c, Arena *arena, Node *strand) {
    c->scalars = run_of(c->arena, c->first, c->count);
    IntVec results = {0};
    for (int bin = 0; bin < strand->body->results.count; bin += 1 + c->fold->count) {
        PUSH(c->arena, results, bin);
        EACH (scalar, c->scalars) PUSH(c->arena, results, bin + 1 + *scalar);
    }
    strand->body = with_results(c->arena, strand->body, results);
    strand->scatter.fold = own_fold(c, arena);
}

static const Function *live_part(void *arena, const Function *function) {
    return ir_copy(ir_begin(arena), function, NULL, NULL);
}

static Node cut_strand(Arena *arena, const Node *whole, int number) {
    int first = number * STRAND_FIELDS;
    Cutter c = {arena_scratch(arena), node_fold(whole), first, MIN(STRAND_FIELDS, whole->field_count - first), {0}};
    Node strand = *whole;
    strand.strand = number + 1;
    strand.first_field += first;
    strand.field_count = c.count;
    switch (whole->kind) {
    case NODE_REDUCE: cut_reduce(&c, arena, &strand); break;
    case NODE_SCAN: cut_scan(&c, arena, &strand); break;
    case NODE_SCATTER: cut_scatter(&c, arena, &strand); break;
    default: strand.body = for_own_fields(&c, whole->body); break;
    }
    strand.body = live_part(arena, strand.body);
    node_change_helpers(arena, &strand, live_part, arena);
    arena_free(c.arena);
    return strand;
}

// --- Which nodes

static bool may_be_cut(const Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    if (p->info[n].live_fields <= MOST_WHOLE_FIELDS || p->info[n].stores_itself) return false;
    for (int i = 0; i < node->field_count; i++)
        if (p->graph->fields.items[node->first_field + i].updates != NO_FIELD) return false;
    const Fold *fold = node_fold(node);
    switch (node->kind) {
    case NODE_MAP: return !node->map.as_whole;
    case NODE_REDUCE:
    case NODE_SCAN: return !fold->extreme && !fold->state_count;
    case NODE_SCATTER: return fold->atomics && fold->count == node->field_count && !node->scatter.onto;
    default: return false;
    }
}

typedef struct {
    int cost;
    int transfers; // loads and stores
} Work;

static void count_read(void *work, Inst *inst) {
    ((Work *)work)->transfers += inst->op == IR_LOAD || inst->op == IR_NEIGHBOUR;
}

static void add_work(Work *work, const Node *node) {
    const Fold *fold = node_fold(node);
    work->cost += ir_cost(node->body) + (fold ? ir_cost(fold->combine) : 0) + node->field_count;
    work->transfers += node->field_count;
    ir_walk(node->body, count_read, work);
}

static bool is_little_more(Work parts, Work whole, int fields) {
    return parts.cost - whole.cost <= whole.cost / REPEATED_SHARE + fields * HIDDEN_COST &&
           parts.transfers - whole.transfers <= whole.transfers / REPEATED_SHARE;
}

// None if the node is better whole.
static NodeVec strands_of(Arena *arena, const Node *node) {
    NodeVec strands = {0};
    Work whole = {0};
    Work parts = {0};
    add_work(&whole, node);
    while (strands.count * STRAND_FIELDS < node->field_count) {
        Node strand = cut_strand(arena, node, strands.count);
        add_work(&parts, &strand);
        bool folds_nothing = node_fold(&strand) && !node_fold(&strand)->count;
        if (folds_nothing || !is_little_more(parts, whole, node->field_count)) return (NodeVec){0};
        PUSH(arena, strands, strand);
    }
    return strands;
}

bool cut_wide_nodes(Planner *p) {
    NodeVec nodes = p->graph->nodes;
    NodeVec *strands = NEW_ARRAY(p->arena, NodeVec, nodes.count);
    bool has_changed = false;
    for (int n = 0; !p->graph->traps_nans && n < nodes.count; n++) {
        if (may_be_cut(p, n)) strands[n] = strands_of(p->arena, &nodes.items[n]);
        has_changed |= strands[n].count > 0;
    }
    if (!has_changed) return false;
    p->graph->nodes = (NodeVec){0};
    for (int n = 0; n < nodes.count; n++) {
        if (!strands[n].count) add_node_with_its_fields(p, nodes.items[n]);
        EACH (strand, strands[n]) add_node_with_its_fields(p, *strand);
    }
    return true;
}
