// Gathers once where several arrays are read at one loaded subscript, and only their combination is used.
//
//     score[source] / degree[source]     becomes     share = score / degree, and then share[source]
//
// Each gather moves a whole sector for one element, so their count is what a walk over edges costs.
#include "plan/reduces.h"

enum {
    FEWEST_POSITIONS = 1 << 22, // that make up for a launch
    FEWEST_USES = 4,            // of each element
    DEEPEST_VALUE = 16,
};

// What a value is made of, beside uniform ones.
typedef struct {
    const Inst *gather; // the first; all have its subscript and its array's shape
    bool has_several;
    bool has_others;
    int depth;
} Makeup;

typedef struct {
    Planner *p;
    Makeup *makeups;  // by id
    const Inst *best; // the last value that is made of several
    Inst *offset;     // of its first gather, in the copy
    int table;        // a field
} Gatherer;

static const Inst *bare_subscript(const Inst *load) {
    const Inst *value = load->args[0];
    while (value->op == IR_CHECK || value->op == IR_BOUNDED || value->op == IR_CAST) {
        if (value->op == IR_CAST && value->type != I64) break;
        value = value->args[value->op == IR_CHECK];
    }
    return value;
}

static Shape shape_of_array(const Gatherer *g, const Inst *load) {
    return graph_canonical_shape(g->p->graph, &g->p->graph->fields.items[load->index].shape);
}

static bool is_gather(const Gatherer *g, const Inst *load) {
    bool is_checked_late = g->p->graph->fields.items[load->index].checked_by.count;
    return shape_of_array(g, load).rank == 1 && bare_subscript(load)->op == IR_LOAD && !is_checked_late;
}

static bool are_alike(const Gatherer *g, const Inst *one, const Inst *other) {
    Dim size = shape_of_array(g, one).dims[0];
    return bare_subscript(one) == bare_subscript(other) && dim_equal(size, shape_of_array(g, other).dims[0]);
}

// A bound, or a divisor that is not 0, may hold only where it stands.
static bool can_move(const Inst *inst) {
    bool divides = (inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM) && !scalar_is_float(inst->type);
    bool is_place = inst->op == IR_INDEX || inst->op == IR_POSITION || inst->op == IR_BOUNDED;
    return op_is(inst->op, OP_PURE) && !divides && !is_place;
}

static void note_makeup(void *gatherer, Inst *inst) {
    Gatherer *g = gatherer;
    Makeup *own = &g->makeups[inst->id];
    EACH (phi, inst->phis) g->makeups[(*phi)->id].has_others = true;
    if (inst->op == IR_LOAD && is_gather(g, inst)) {
        own->gather = inst;
        return;
    }
    own->has_others = !can_move(inst);
    for (int i = 0; i < inst->arg_count; i++) {
        const Makeup *part = &g->makeups[inst->args[i]->id];
        own->has_others |= part->has_others || part->depth == DEEPEST_VALUE;
        own->has_several |= part->has_several;
        own->depth = MAX(own->depth, part->depth + 1);
        if (!own->gather) own->gather = part->gather;
        if (!part->gather) continue;
        own->has_others |= !are_alike(g, own->gather, part->gather);
        own->has_several |= own->gather->index != part->gather->index;
    }
    if (own->has_several && !own->has_others) g->best = inst;
}

static Inst *at_position(Builder *b, Inst **copies, const Inst *old) {
    if (copies[old->id]) return copies[old->id];
    if (old->op == IR_LOAD) return ir_load(b, old->type, old->index, ir_position(b));
    Inst *args[3] = {0};
    for (int i = 0; i < old->arg_count; i++) args[i] = at_position(b, copies, old->args[i]);
    return copies[old->id] = ir_remake(b, old, args);
}

static Inst *from_table(void *gatherer, Builder *b, const Inst *old, Inst **args) {
    Gatherer *g = gatherer;
    if (old == g->makeups[g->best->id].gather) g->offset = args[0];
    return old == g->best ? ir_load(b, old->type, g->table, g->offset) : NULL;
}

// The plan then holds while the table's size stays below the next power of two.
static bool is_worth_a_table(Planner *p, const Shape *domain, const Shape *table) {
    if (!premise_of_count(p, domain, FEWEST_POSITIONS, MAX_ELEMENTS)) return false;
    if (!premise(p, table, 0, 1, 1, MAX_ELEMENTS)) return false;
    int64_t size = power_of_two_up(dim_value(table->dims[0], p->symbols));
    return premise(p, table, 0, 1, 1, size) && premise_of_count(p, domain, FEWEST_USES * size, MAX_ELEMENTS);
}

static void take_out_table(Gatherer *g, int n, NodePairVec *pairs) {
    Planner *p = g->p;
    Node reader = p->graph->nodes.items[n];
    Shape shape = shape_of_array(g, g->makeups[g->best->id].gather);
    g->table = p->graph->fields.count;
    const Function *body = ir_optimize(p->arena, ir_copy(ir_begin(p->arena), reader.body, from_table, g), MAX_ELEMENTS);
    bool loads_less = ir_count(body, IR_LOAD) < ir_count(reader.body, IR_LOAD);
    if (!loads_less || !is_worth_a_table(p, &reader.domain, &shape)) return;
    Builder *b = ir_begin(p->arena);
    ir_result(b, at_position(b, NEW_ARRAY(p->arena, Inst *, reader.body->inst_count), g->best));
    add_loose_field(p, g->best->type, &shape, "table");
    Node table = {.kind = NODE_MAP,
                  .name = reader.name,
                  .place = reader.place,
                  .domain = shape,
                  .body = b->function,
                  .first_field = g->table,
                  .field_count = 1,
                  .stored = true};
    reader.body = body;
    PUSH(p->arena, *pairs, (NodePair){n, table, reader});
}

static bool may_gather(const Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    bool is_plain =
        node->kind == NODE_MAP || node->kind == NODE_REDUCE || (node->kind == NODE_SCATTER && !node->scatter.onto);
    return p->info[n].live && is_plain && p->info[n].reads.count > 2 && !p->info[n].stores_itself &&
           !section_has_stencils(p, p->info[n].section);
}

bool combine_gathers(Planner *p) {
    NodePairVec pairs = {0};
    for (int n = 0; p->options.fuse && p->symbols && n < p->graph->nodes.count; n++) {
        if (!may_gather(p, n)) continue;
        const Function *body = p->graph->nodes.items[n].body;
        Arena *scratch = arena_scratch(p->arena);
        Gatherer g = {p, .makeups = NEW_ARRAY(scratch, Makeup, body->inst_count)};
        ir_walk(body, note_makeup, &g);
        if (g.best) take_out_table(&g, n, &pairs);
        arena_free(scratch);
    }
    return put_in_pairs(p, &pairs);
}
