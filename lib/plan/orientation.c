// Turns each reduce so that its lanes lie along the axis in which its arrays are contiguous.
//
// Every form puts neighbouring lanes on the last axis of the domain, whose order is only the user's spelling. The
// result is the same wherever the folded axes stand among the kept ones, so they are moved:
//
//     sum of a[k, i] over [i, k]     strided along k      becomes [k, i], a fold down columns
//     sum of a[i, k] over [k, i]     strided along i      becomes [i, k], a fold along rows
//
// The folded axes may also trade places, if the operands' order is free. So may the kept ones, and a map then puts the
// results in order; but only where an array is read once, and so is far larger than those.
//
// A GPU turns one more kind: many long rows that all read the same vectors, as in f(edge[i], x[k]). Along rows, each
// would fetch those from the far cache. With a lane for each row, one fetch serves a whole warp.
#include "plan/reduces.h"

#include "scalar/access.h"

enum {
    NO_TURN = -1,
    DEEPEST_MAP = 16,
    STRIDE_COST = 4, // beside 1 for a row that is computed
    FEWEST_SHARING_ROWS = 256,
    SHORTEST_SHARED_ROW = 16384, // shorter ones stay in the first cache
};

typedef struct {
    Planner *p;
    const int *sites; // by node: how often it is read
    const Node *reduce;
    Builder *b;        // of the body in hand
    unsigned *depends; // by id in that: the axes that a value follows
    int depth;

    int strided[MAX_RANK], contiguous[MAX_RANK]; // reads, along each axis
    bool has_shared_reads;                       // that follow the folded axes alone
    bool has_own_reads;                          // that may follow both kinds
    bool reads_whole_domain;                     // some read follows every axis
    bool is_fixed;                               // it cannot be turned
} Survey;

// --- How a reduce reads

static void note_access(Survey *s, Inst *offset) {
    const Shape *domain = &s->reduce->domain;
    Access access = access_of(s->b, domain, offset);
    unsigned followed = 0;
    unsigned strided = 0;
    unsigned drifting = 0; // a computed row changes more slowly than one that follows an index
    for (int i = 0; i < access.rank; i++) {
        Subscript subscript = subscript_of(access.subscripts[i]);
        if (!subscript.is_known) {
            unsigned axes = s->depends[access.subscripts[i]->id];
            s->has_own_reads = true;
            followed |= axes;
            if (i + 1 < access.rank) drifting |= axes;
            continue;
        }
        for (int axis = 0; axis < domain->rank; axis++) {
            int64_t step = subscript.steps[axis];
            followed |= (unsigned)(step != 0) << axis;
            strided |= (unsigned)(step != 0 && i + 1 < access.rank) << axis;
        }
    }
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!(followed >> axis & 1)) continue;
        s->strided[axis] += strided >> axis & 1 ? STRIDE_COST : (int)(drifting >> axis & 1);
        s->contiguous[axis] += !(strided >> axis & 1);
    }
    bool follows_all = true;
    for (int axis = 0; axis < domain->rank; axis++)
        follows_all &= followed >> axis & 1 || dim_stretches(domain->dims[axis]);
    s->reads_whole_domain |= follows_all;
    bool follows_fold = followed & folded_axes(s->reduce);
    bool follows_rest = followed & ~folded_axes(s->reduce);
    s->has_shared_reads |= follows_fold && !follows_rest;
    s->has_own_reads |= follows_fold && follows_rest;
}

// Whether a map that is read at the position will be computed there, whichever way the reduce is turned.
static bool will_be_inlined(const Survey *s, int field) {
    const Node *source = producer(s->p, field);
    if (source->kind != NODE_MAP || source->stored || s->p->wanted[field] || s->depth == DEEPEST_MAP) return false;
    bool has_one_reader = s->sites[source - s->p->graph->nodes.items] == 1;
    return shape_equal(&source->domain, &s->reduce->domain) &&
           (source->map.is_view || (has_one_reader && s->p->options.fuse));
}

static void survey_body(Survey *s, const Function *body);

// What has come through a branch or a loop is not traced, and then follows none.
static unsigned axes_behind(const Survey *s, const Inst *inst) {
    if (inst->op == IR_POSITION) return (1U << s->reduce->domain.rank) - 1;
    unsigned axes = inst->op == IR_INDEX ? 1U << inst->index : 0;
    for (int i = 0; i < (inst->op == IR_CHECK ? 2 : inst->arg_count); i++) axes |= s->depends[inst->args[i]->id];
    return axes;
}

static void note_inst(void *survey, Inst *inst) {
    Survey *s = survey;
    s->is_fixed |= inst->op == IR_NEIGHBOUR;
    s->depends[inst->id] = axes_behind(s, inst);
    if (inst->op != IR_LOAD) return;
    if (ir_moves_tile(inst) && will_be_inlined(s, inst->index))
        survey_body(s, producer(s->p, inst->index)->body);
    else
        note_access(s, inst->args[0]);
}

static void survey_body(Survey *s, const Function *body) {
    Builder *outer = s->b;
    unsigned *outer_depends = s->depends;
    Arena *scratch = arena_scratch(s->p->arena);
    s->b = ir_begin(scratch);
    s->depth++;
    const Function *copy = ir_copy(s->b, body, NULL, NULL);
    s->depends = NEW_ARRAY(scratch, unsigned, copy->inst_count);
    ir_walk(copy, note_inst, s);
    s->depth--;
    s->depends = outer_depends;
    s->b = outer;
    arena_free(scratch);
}

// --- Which axis goes last

static int last_kept_axis(const Node *reduce) {
    Axes axes = reduce->reduce.axes;
    return axes.end < reduce->domain.rank ? reduce->domain.rank - 1 : axes.first - 1;
}

// A fold that finds a position counts on meeting them in rising order.
static bool may_go_last(const Survey *s, int axis) {
    const Node *reduce = s->reduce;
    const Fold *fold = reduce->reduce.fold;
    if (!(folded_axes(reduce) >> axis & 1)) return axis == last_kept_axis(reduce) || s->reads_whole_domain;
    return axis == reduce->reduce.axes.end - 1 || (fold->commutative && !(fold->extreme && fold->count > 1));
}

static bool shares_long_rows(const Survey *s) {
    const Shape *domain = &s->reduce->domain;
    Axes axes = s->reduce->reduce.axes;
    if (!s->p->options.on_gpu || !s->has_shared_reads || s->has_own_reads) return false;
    if (axes.first != 1 || axes.end != domain->rank || s->strided[0]) return false;
    return premise(s->p, domain, 0, 1, FEWEST_SHARING_ROWS, MAX_ELEMENTS) &&
           premise(s->p, domain, 1, axes.end, SHORTEST_SHARED_ROW, MAX_ELEMENTS);
}

static int best_axis(const Survey *s) {
    int best = s->reduce->domain.rank - 1;
    for (int axis = best - 1; axis >= 0; axis--)
        if (s->contiguous[axis] && s->strided[axis] < s->strided[best] && may_go_last(s, axis)) best = axis;
    return best == s->reduce->domain.rank - 1 && shares_long_rows(s) ? 0 : best;
}

// The other kept axes come first, and then the other folded ones.
static void turn(Planner *p, Node *reduce, int last) {
    unsigned folded = folded_axes(reduce);
    int order[MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < reduce->domain.rank; axis++)
        if (axis != last && !(folded >> axis & 1)) order[count++] = axis;
    int first = count;
    for (int axis = 0; axis < reduce->domain.rank; axis++)
        if (axis != last && folded >> axis & 1) order[count++] = axis;
    order[count] = last;
    reduce->reduce.axes = (Axes){first, first + __builtin_popcount(folded)};
    reorder_reduce(p->arena, reduce, order);
}

// The turned reduce gets fields of its own, and a map takes over the old ones.
static void add_with_results_reordered(Planner *p, const Node *reduce, int last) {
    Node turned = *reduce;
    turned.stored = false;
    turn(p, &turned, last);
    Shape wanted = kept_shape(reduce);
    Shape found = kept_shape(&turned);
    graph_add_node(p->arena, p->graph, turned);

    Builder *b = ir_begin(p->arena);
    Inst *indices[MAX_RANK + 1];
    ir_unflatten(b, &wanted, ir_position(b), indices);
    int moved = __builtin_popcount(~folded_axes(reduce) & ((1U << last) - 1));
    indices[wanted.rank] = indices[moved];
    for (int axis = moved; axis < wanted.rank; axis++) indices[axis] = indices[axis + 1];
    for (int i = 0; i < reduce->field_count; i++) {
        Scalar type = p->graph->fields.items[reduce->first_field + i].type;
        int field = graph_add_field(p->arena, p->graph, type, &found);
        p->graph->fields.items[field].role = "turned";
        ir_result(b, ir_load(b, type, field, ir_flatten(b, &found, indices)));
    }
    Node map = node_like(reduce, NODE_MAP, b->function);
    map.domain = p->graph->fields.items[reduce->first_field].shape;
    map.hints = (LaunchHints){0};
    map.first_field = reduce->first_field;
    map.field_count = reduce->field_count;
    add_node_with_its_fields(p, map);
}

static void add_turned(Planner *p, Node reduce, int last) {
    if (!(folded_axes(&reduce) >> last & 1) && last != last_kept_axis(&reduce)) {
        add_with_results_reordered(p, &reduce, last);
        return;
    }
    turn(p, &reduce, last);
    add_node_with_its_fields(p, reduce);
}

// --- The pass

// The axis that a node had better have last, or NO_TURN.
static int choose_turn(Planner *p, const int *sites, const Node *node) {
    if (node->kind != NODE_REDUCE || node_piece(node) || node->domain.rank < 2 || !folded_axes(node)) return NO_TURN;
    Survey s = {p, sites, .reduce = node};
    survey_body(&s, node->body);
    int last = s.is_fixed ? NO_TURN : best_axis(&s);
    return last == node->domain.rank - 1 ? NO_TURN : last;
}

bool orient_reduces(Planner *p) {
    NodeVec nodes = p->graph->nodes;
    const int *sites = count_reads_of_nodes(p);
    const bool *is_reused = find_reused_nodes(p);
    int *turns = NEW_ARRAY(p->arena, int, nodes.count);
    bool changes = false;
    for (int n = 0; n < nodes.count; n++) {
        turns[n] = p->info[n].live && !is_reused[n] ? choose_turn(p, sites, &nodes.items[n]) : NO_TURN;
        changes |= turns[n] != NO_TURN;
    }
    if (!changes) return false;
    p->graph->nodes = (NodeVec){0};
    for (int n = 0; n < nodes.count; n++) {
        if (turns[n] == NO_TURN)
            add_node_with_its_fields(p, nodes.items[n]);
        else
            add_turned(p, nodes.items[n], turns[n]);
    }
    return true;
}
