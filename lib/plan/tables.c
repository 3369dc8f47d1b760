// Takes what is costly, and the same for many positions, out of a node and into a table.
//
//     image = sum over [y, x, a] of sino[a, x * cos(theta[a]) + y * sin(theta[a])]
//
// Here each cosine would be computed for every pixel. It depends on `a` alone, so a map over that axis computes it
// once, and the reduce loads it. The counter of a `for` up to a size or a param is an axis too.
//
// A table has all its elements computed, whatever branches stood around the value. So it takes in only what can neither
// fault nor read out of range.
#include "plan/reduces.h"

enum {
    MOST_AXES = 2 * MAX_RANK,
    CANNOT_MOVE = 1 << MOST_AXES, // beside the bits for the axes
    LEAST_COST = 20,              // of a value's slow operations
    FEWEST_POSITIONS = 1 << 22,   // that make up for a launch
    FEWEST_USES = 32,             // of each element
    DEEPEST_VALUE = 256,          // as it is copied by recursion
    LARGEST_TABLE = 1 << 22,      // which has to stay in the cache
};

typedef struct {
    unsigned axes;
    Shape shape;
    InstVec values;
    int first_field;
} Table;

typedef struct {
    Planner *p;
    int n;
    Node *node;
    // The domain's axes, and then the counters.
    Dim sizes[MOST_AXES];
    const Inst *counters[MOST_AXES];
    int axis_count;
    unsigned *depends; // by id
    int *costs;        // by id: of the slow operations of the same axes, along the costliest path
    int *depths;       // by id
    bool *is_tabled;   // by id
    int last_source;   // the latest node that a table needs
    VEC(Table) tables;
    Inst *indices[MOST_AXES]; // in the function being built
} Tabler;

// --- What each value depends on

static bool is_counter(const Inst *inst) {
    if (inst->op != IR_BOUNDED || inst->args[0]->op != IR_PHI || inst->range.low < 0 || inst->type != I64) return false;
    const Inst *end = inst->args[2];
    return inst->args[0]->target->op == IR_LOOP && (end->op == IR_SIZE || end->op == IR_PARAM || ir_is_const(end));
}

static int axis_of(const Tabler *t, const Inst *inst) {
    for (int axis = t->node->domain.rank; axis < t->axis_count; axis++)
        if (t->counters[axis] == inst) return axis;
    return inst->op == IR_INDEX ? inst->index : -1;
}

static void add_counter(Tabler *t, const Inst *counter) {
    const Inst *end = counter->args[2];
    t->counters[t->axis_count] = counter;
    t->sizes[t->axis_count++] = ir_is_const(end) ? dim_constant(end->value.i) : dim_symbol(end->index);
}

static bool is_always_inside(const Tabler *t, const Inst *subscript, Dim size) {
    if (ir_is_const(subscript)) return size.symbol == NO_SYMBOL && ir_within(subscript, 0, size.constant - 1);
    int axis = axis_of(t, subscript);
    return axis >= 0 && dim_equal(t->sizes[axis], size);
}

// A table of what the steps before have just folded would come between their kernel and this node.
static bool can_move_load(const Tabler *t, const Inst *load) {
    const Planner *p = t->p;
    const Node *source = producer(p, load->index);
    if (source->kind == NODE_REDUCE && shape_equal(&source->domain, &t->node->domain)) return false;
    Shape whole = graph_canonical_shape(p->graph, &p->graph->fields.items[load->index].shape);
    Shape shape = shape_without_ones(&whole);
    Inst *offset = load->args[0];
    if (!shape.rank) return ir_is_int(offset, 0);
    for (int axis = shape.rank - 1; axis > 0; axis--, offset = offset->args[0])
        if (offset->op != IR_OFFSET || !is_always_inside(t, offset->args[2], shape.dims[axis])) return false;
    return is_always_inside(t, offset, shape.dims[0]);
}

static bool can_move(const Tabler *t, const Inst *inst) {
    if (inst->op == IR_LOAD) return can_move_load(t, inst);
    if (inst->op == IR_BOUNDED) return !inst->home->owner; // any other may hold only in its branch
    return op_is(inst->op, OP_PURE) || inst->op == IR_COUNTER;
}

static bool is_slow(const Inst *inst) {
    bool divides = inst->op == IR_DIV && scalar_is_float(inst->type);
    return !inst->uniform && (op_is(inst->op, OP_INEXACT) || divides || inst->op == IR_SQRT);
}

static void note_dependences(void *tabler, Inst *inst) {
    Tabler *t = tabler;
    EACH (phi, inst->phis) t->depends[(*phi)->id] = CANNOT_MOVE;
    if (is_counter(inst) && t->axis_count < MOST_AXES) add_counter(t, inst);
    int axis = axis_of(t, inst);
    if (axis >= 0) {
        t->depends[inst->id] = 1U << axis;
        return;
    }
    t->depends[inst->id] = can_move(t, inst) ? 0 : CANNOT_MOVE;
    for (int i = 0; i < inst->arg_count; i++) {
        t->depends[inst->id] |= t->depends[inst->args[i]->id];
        t->depths[inst->id] = MAX(t->depths[inst->id], t->depths[inst->args[i]->id] + 1);
    }
    for (int i = 0; i < inst->arg_count; i++)
        if (t->depends[inst->args[i]->id] == t->depends[inst->id])
            t->costs[inst->id] = MAX(t->costs[inst->id], t->costs[inst->args[i]->id]);
    if (t->depths[inst->id] > DEEPEST_VALUE) t->depends[inst->id] |= CANNOT_MOVE;
    if (is_slow(inst)) t->costs[inst->id] += OPS[inst->op].cost * scalar_bytes(inst->type) / (int)sizeof(float);
}

// --- Which values

// Its rank is -1 if there are too many.
static Shape shape_of_axes(const Tabler *t, unsigned axes) {
    Shape shape = {0};
    if (__builtin_popcount(axes) > MAX_RANK) return (Shape){.rank = -1};
    for (int axis = 0; axis < t->axis_count; axis++)
        if (axes >> axis & 1) shape.dims[shape.rank++] = t->sizes[axis];
    return shape;
}

static bool has_elements(const Tabler *t, unsigned axes, int64_t least, int64_t most) {
    Shape shape = shape_of_axes(t, axes);
    return shape.rank > 0 && premise(t->p, &shape, 0, shape.rank, least, most);
}

// LLVM takes out of a fold's loop what does not go along it.
static bool is_worth_a_table(const Tabler *t, const Inst *value) {
    unsigned axes = t->depends[value->id];
    if (!axes || axes & CANNOT_MOVE || t->costs[value->id] < LEAST_COST || !scalar_is_float(value->type)) return false;
    unsigned domain = (1U << t->node->domain.rank) - 1;
    Axes folded = node_axes(t->node);
    unsigned repeated = ~domain | ((1U << folded.end) - (1U << folded.first));
    if (!(domain & ~axes) || (t->node->kind == NODE_REDUCE && !(axes & repeated))) return false;
    for (int axis = t->node->domain.rank; axis < t->axis_count; axis++) // as a param may be negative, or huge
        if (axes >> axis & 1 && !has_elements(t, 1U << axis, 1, LARGEST_TABLE)) return false;
    return has_elements(t, domain | axes, FEWEST_POSITIONS, MAX_ELEMENTS) && has_elements(t, axes, 0, LARGEST_TABLE) &&
           has_elements(t, domain & ~axes, FEWEST_USES, MAX_ELEMENTS);
}

static Table *table_for(Tabler *t, unsigned axes) {
    EACH (table, t->tables)
        if (table->axes == axes) return table;
    PUSH(t->p->arena, t->tables, (Table){axes, .shape = shape_of_axes(t, axes)});
    return &t->tables.items[t->tables.count - 1];
}

// A value is tabled where it is last made of the same axes.
static void table_operands(void *tabler, Inst *inst) {
    Tabler *t = tabler;
    for (int i = 0; i < inst->arg_count; i++) {
        Inst *value = inst->args[i];
        bool goes_on = t->depends[inst->id] == t->depends[value->id] && scalar_is_float(inst->type);
        if (goes_on || t->is_tabled[value->id] || !is_worth_a_table(t, value)) continue;
        t->is_tabled[value->id] = true;
        Table *table = table_for(t, t->depends[value->id]);
        PUSH(t->p->arena, table->values, value);
    }
}

// --- Building

// ir_import would go on to a counter's phi.
static Inst *import(Tabler *t, Builder *b, Inst **copies, const Inst *old) {
    if (copies[old->id]) return copies[old->id];
    if (axis_of(t, old) >= 0) return t->indices[axis_of(t, old)];
    if (old->op == IR_LOAD) t->last_source = MAX(t->last_source, t->p->graph->fields.items[old->index].node);
    Inst *args[3] = {0};
    for (int i = 0; i < old->arg_count; i++) args[i] = import(t, b, copies, old->args[i]);
    return copies[old->id] = ir_remake(b, old, args);
}

static Node make_table(Tabler *t, Table *table) {
    Planner *p = t->p;
    Builder *b = ir_begin(p->arena);
    for (int axis = 0, own = 0; axis < t->axis_count; axis++)
        if (table->axes >> axis & 1) t->indices[axis] = ir_domain_index(b, &table->shape, own++);
    Inst **copies = NEW_ARRAY(p->arena, Inst *, t->node->body->inst_count);
    table->first_field = p->graph->fields.count;
    EACH (value, table->values) {
        ir_result(b, import(t, b, copies, *value));
        add_loose_field(p, (*value)->type, &table->shape, "table");
    }
    return (Node){.kind = NODE_MAP,
                  .name = t->node->name,
                  .place = t->node->place,
                  .domain = table->shape,
                  .body = b->function,
                  .first_field = table->first_field,
                  .field_count = table->values.count,
                  .stored = true};
}

static Inst *from_table(void *tabler, Builder *b, const Inst *old, Inst **args) {
    Tabler *t = tabler;
    int axis = axis_of(t, old);
    if (axis >= 0) return t->indices[axis] = ir_remake(b, old, args);
    if (!t->is_tabled[old->id]) return NULL;
    const Table *table = table_for(t, t->depends[old->id]);
    Inst *indices[MAX_RANK];
    int rank = 0;
    for (axis = 0; axis < t->axis_count; axis++)
        if (table->axes >> axis & 1) indices[rank++] = t->indices[axis];
    int number = 0;
    while (table->values.items[number] != old) number++;
    return ir_load(b, old->type, table->first_field + number, ir_flatten(b, &table->shape, indices));
}

// --- The pass

typedef struct {
    Node table;
    int after; // a node
} Insertion;

typedef VEC(Insertion) InsertionVec;

// A table comes as early as it can, so that it does not stand between nodes that could share a kernel.
static int earliest_place(const Tabler *t) {
    const Planner *p = t->p;
    int after = t->n - 1;
    bool awaits_sizes = false;
    EACH (symbol, p->info[t->n].symbols)
        EACH (awaited, p->graph->symbols.items[*symbol].awaits)
            awaits_sizes |= p->graph->symbols.items[*awaited].kind == SYMBOL_FETCHED;
    while (!awaits_sizes && after > t->last_source && node_computes(&p->graph->nodes.items[after])) after--;
    return after;
}

static bool may_have_tables(const Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    bool is_plain = node->kind == NODE_MAP || node->kind == NODE_REDUCE || node->kind == NODE_SCATTER;
    if (!p->info[n].live || !is_plain || !node->domain.rank || node_margins(node)) return false;
    return p->info[n].cost >= LEAST_COST && !section_has_stencils(p, p->info[n].section);
}

static void take_out_tables(Planner *p, int n, InsertionVec *insertions) {
    Node *node = &p->graph->nodes.items[n];
    Arena *scratch = arena_scratch(p->arena);
    int count = node->body->inst_count;
    Tabler t = {.p = p,
                .n = n,
                .node = node,
                .axis_count = node->domain.rank,
                .depends = NEW_ARRAY(scratch, unsigned, count),
                .costs = NEW_ARRAY(scratch, int, count),
                .depths = NEW_ARRAY(scratch, int, count),
                .is_tabled = NEW_ARRAY(scratch, bool, count),
                .last_source = -1};
    memcpy(t.sizes, node->domain.dims, sizeof node->domain.dims);
    ir_walk(node->body, note_dependences, &t);
    ir_walk(node->body, table_operands, &t);
    EACH (table, t.tables) {
        Node map = make_table(&t, table);
        PUSH(p->arena, *insertions, (Insertion){map, earliest_place(&t)});
    }
    if (t.tables.count) node->body = ir_copy(ir_begin(p->arena), node->body, from_table, &t);
    arena_free(scratch);
}

bool make_tables(Planner *p) {
    NodeVec nodes = p->graph->nodes;
    InsertionVec insertions = {0};
    for (int n = 0; p->options.fuse && n < nodes.count; n++)
        if (may_have_tables(p, n)) take_out_tables(p, n, &insertions);
    if (!insertions.count) return false;
    p->graph->nodes = (NodeVec){0};
    for (int n = -1; n < nodes.count; n++) {
        if (n >= 0) add_node_with_its_fields(p, nodes.items[n]);
        EACH (insertion, insertions)
            if (insertion->after == n) add_node_with_its_fields(p, insertion->table);
    }
    return true;
}
