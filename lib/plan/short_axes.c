// Takes short axes out of a GPU's reduces, and into the code of one thread.
//
// A short fold with many results gains nothing from lanes that work together. It becomes a map, which then fuses with
// whatever reads it, another fold included. And where a short kept axis has several positions read one element of a
// map, it becomes fields. For the forces among bodies, as they are written in NumPy:
//
//     d = x[j, c] - x[i, c]            over [n, n, 3]    is written into both reduces
//     r2 = sum over c of d * d                           becomes a map over [n, n]
//     force = sum over j of d / r2                       becomes a reduce over [n, n] of three sums, which inlines r2
//
// So nothing of size n * n is stored. A thread's loads have to lie beside its neighbours', or else be very few.
#include "plan/reduces.h"

#include "plan/compose.h"
#include "plan/serial_folds.h"
#include "scalar/access.h"
#include "scalar/dependences.h"

enum {
    TINY = 4,                     // an axis, or a fold, that is short however it reads
    MOST_STREAMED_TERMS = 8,      // of a fold that reads each element once, where vectors matter
    MOST_WRITTEN_TERMS = 32,      // the rest of a fold is loops
    LONGEST_WINDOW = 1024,        // which is no more than LONGEST_SINGLE_RUN
    WRITTEN_COST = 1024,          // of all the terms that are written out
    FEWEST_TINY_FOLDS = 1 << 12,  // below which a launch costs more than either way
    FEWEST_SHORT_FOLDS = 1 << 17, // that fill a GPU with a thread each
    FEWEST_POSITIONS_FOR_FIELDS = 1 << 14,
    LONGEST_STEP = 4, // between the elements that neighbouring threads read
    DEEPEST_SUBSCRIPT = 6,
    MOST_FIELD_WORDS = 16, // of a fold that has taken in an axis
};

typedef struct {
    Planner *p;
    int n;
    const Node *reduce;
    bool is_reused; // over its own domain, so that its rows could stay on the chip
    WholeBody body;
    const unsigned *depends;
    unsigned folded, kept; // the axes, but for those of size 1

    // Of the loads that go along the fold:
    bool strays;       // neighbouring results read far apart
    bool streams;      // each element is read once
    bool follows_all;  // the kept axes
    bool follows_some; // of them
    unsigned shared;   // the kept axes that one read of a map leaves out, if it has all the others
} Survey;

// The size of an axis if it is from 1 to `most`, or else 0. The plan then holds only for that size.
static int short_length(Planner *p, const Shape *domain, int axis, int most) {
    if (!premise(p, domain, axis, axis + 1, 1, most)) return 0;
    if (domain->dims[axis].symbol != NO_SYMBOL && !p->symbols) return 0;
    int length = (int)shape_count(domain, axis, axis + 1, p->symbols);
    return premise(p, domain, axis, axis + 1, length, length) ? length : 0;
}

// --- How a reduce reads

// Clamping and wrapping move only a few.
static bool rises_slowly(const Survey *s, Inst *subscript, int axis, int room) {
    if (!(s->depends[subscript->id] >> axis & 1)) return true;
    Subscript parts = subscript_of(subscript);
    if (parts.is_known) return parts.steps[axis] >= -LONGEST_STEP && parts.steps[axis] <= LONGEST_STEP;
    Op op = subscript->op;
    if (!room || (op != IR_MIN && op != IR_MAX && op != IR_MOD && op != IR_BOUNDED && op != IR_CHECK)) return false;
    for (int i = op == IR_CHECK; i < 2; i++)
        if (!rises_slowly(s, subscript->args[i], axis, room - 1)) return false;
    return true;
}

static bool lies_along(const Survey *s, const Access *access, int axis) {
    for (int i = 0; i + 1 < access->rank; i++)
        if (s->depends[access->subscripts[i]->id] >> axis & 1) return false;
    return rises_slowly(s, access->subscripts[access->rank - 1], axis, DEEPEST_SUBSCRIPT);
}

static bool is_own_map(const Survey *s, int field) {
    const Node *source = producer(s->p, field);
    return source->kind == NODE_MAP && !source->stored && !source->map.is_view && !s->p->wanted[field];
}

static void note_load(void *survey, Inst *inst) {
    Survey *s = survey;
    unsigned axes = s->depends[inst->id];
    if (inst->op != IR_LOAD || !(axes & s->folded)) return;
    Access access = access_of(NULL, &s->reduce->domain, inst->args[0]);
    s->strays |= !lies_along(s, &access, 31 - __builtin_clz(s->kept));
    s->streams |= access_is_injective(&access);
    s->follows_all |= (axes & s->kept) == s->kept;
    s->follows_some |= (axes & s->kept) != 0;
    bool leaves_one_out = __builtin_popcount(s->kept & ~axes) == 1 && axes & s->kept && !(s->folded & ~axes);
    if (leaves_one_out && is_own_map(s, inst->index)) s->shared |= s->kept & ~axes;
}

static bool is_plain(const Function *function) {
    return !ir_count(function, IR_LOOP) && !ir_count(function, IR_SCRATCH);
}

static bool is_candidate(const Survey *s) {
    const Node *node = s->reduce;
    if (!s->p->options.on_gpu || !s->p->options.fuse || !s->p->info[s->n].live || node->kind != NODE_REDUCE)
        return false;
    Shape kept = kept_shape(node);
    return !node_piece(node) && !node->hints.block && !node->hints.grid && folded_axes(node) && !shape_is_single(&kept);
}

static bool survey_reduce(Survey *s, Arena *arena, const int *reads) {
    const Shape *domain = &s->reduce->domain;
    for (int axis = 0; axis < domain->rank; axis++)
        if (!dim_stretches(domain->dims[axis]))
            *(folded_axes(s->reduce) >> axis & 1 ? &s->folded : &s->kept) |= 1U << axis;
    s->body = whole_body_of(s->p, arena, s->n, reads);
    if (!s->body.function || !is_plain(s->body.function) || !is_plain(s->reduce->reduce.fold->combine)) return false;
    s->depends = ir_find_dependences(arena, s->body.function);
    ir_walk(s->body.function, note_load, s);
    return true;
}

// --- A short fold becomes a map

static bool has_terms(const Survey *s, int most) {
    Axes axes = s->reduce->reduce.axes;
    return premise(s->p, &s->reduce->domain, axes.first, axes.end, 1, most);
}

static bool has_results(const Survey *s, int least) {
    Shape results = shape_of_results(s->p, s->reduce);
    return premise(s->p, &results, 0, results.rank, least, MAX_ELEMENTS);
}

// Rows are read in vectors by a reduce, and a contraction does better than any but a tiny fold. Two loops would each
// compute a map that both read.
static bool is_short(const Survey *s) {
    bool can_fuse = !s->is_reused && !s->p->wanted[s->reduce->first_field];
    if (has_terms(s, TINY)) return !s->strays || !s->streams || can_fuse;
    if (s->strays || (s->follows_some && !s->follows_all) || !has_results(s, FEWEST_SHORT_FOLDS)) return false;
    if (s->streams) return has_terms(s, MOST_STREAMED_TERMS);
    return has_terms(s, s->follows_all && !s->body.repeats_maps ? LONGEST_WINDOW : MOST_WRITTEN_TERMS);
}

// From the last axis back. False if some need loops.
static bool choose_written_axes(const Survey *s, int *lengths) {
    const ReduceNode *reduce = &s->reduce->reduce;
    int room = MIN(MOST_WRITTEN_TERMS, WRITTEN_COST / (ir_cost(s->body.function) + ir_cost(reduce->fold->combine) + 1));
    for (int axis = reduce->axes.end - 1; axis >= reduce->axes.first; axis--) {
        lengths[axis] = short_length(s->p, &s->reduce->domain, axis, room);
        if (!lengths[axis]) return false;
        room /= lengths[axis];
    }
    return true;
}

static bool fold_in_map(const Survey *s, Node *map) {
    int lengths[MAX_RANK] = {0};
    if (!is_short(s)) return false;
    bool may_loop = s->follows_all && !s->body.repeats_maps && !has_terms(s, TINY);
    if (!choose_written_axes(s, lengths) && !may_loop) return false;
    Builder *b = ir_begin(s->p->arena);
    Shape results = shape_of_results(s->p, s->reduce);
    *map = map_that_finishes(s->p, s->reduce, b, fold_serially(b, s->reduce, s->body.function, &results, lengths));
    return true;
}

// Each map is in place at once, so that a later fold can take it in.
bool turn_short_folds_into_maps(Planner *p) {
    const int *reads = count_reads_of_nodes(p);
    const bool *is_reused = find_reused_nodes(p);
    bool has_changed = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        Survey s = {p, n, &p->graph->nodes.items[n], .is_reused = is_reused[n]};
        if (!is_candidate(&s) || !has_terms(&s, LONGEST_WINDOW) || !has_results(&s, FEWEST_TINY_FOLDS)) continue;
        Arena *scratch = arena_scratch(p->arena);
        has_changed |= survey_reduce(&s, scratch, reads) && fold_in_map(&s, &p->graph->nodes.items[n]);
        arena_free(scratch);
    }
    return has_changed;
}

// --- A short kept axis becomes fields

static Shape without_axis(const Shape *shape, int axis) {
    Shape rest = {0};
    for (int i = 0; i < shape->rank; i++)
        if (i != axis) rest.dims[rest.rank++] = shape->dims[i];
    return rest;
}

// Its fields are the first fold's scalars, for each index along the axis in turn.
static Node reduce_side_by_side(const Survey *s, int axis, int length) {
    Arena *arena = s->p->arena;
    const Shape *domain = &s->reduce->domain;
    const Fold *fold = s->reduce->reduce.fold;
    Node wide = *s->reduce;
    wide.domain = without_axis(domain, axis);
    wide.reduce.leading_axis = MAX(0, wide.reduce.leading_axis - (axis <= wide.reduce.leading_axis));
    if (axis < wide.reduce.axes.first) wide.reduce.axes = (Axes){wide.reduce.axes.first - 1, wide.reduce.axes.end - 1};

    Builder *body = ir_begin(arena);
    Inst *indices[MAX_RANK];
    for (int i = 0; i < wide.domain.rank; i++) indices[i + (i >= axis)] = ir_domain_index(body, &wide.domain, i);
    for (int index = 0; index < length; index++) {
        indices[axis] = ir_subscript(body, ir_int(body, I64, index), ir_dim(body, domain->dims[axis]));
        Inst **operands = inline_at(body, s->body.function, domain, indices);
        for (int i = 0; i < fold->count; i++) ir_result(body, operands[i]);
        if (index) wide.reduce.fold = fold_beside(arena, wide.reduce.fold, fold);
    }
    wide.body = body->function;
    give_fields_for_scalars(s->p, &wide, "side by side");
    return wide;
}

static Node map_that_picks(const Survey *s, const Node *wide, int axis) {
    int count = s->reduce->reduce.fold->count;
    Builder *b = ir_begin(s->p->arena);
    Shape results = shape_of_results(s->p, s->reduce);
    Inst *indices[MAX_RANK];
    find_kept_indices(b, s->reduce, &results, indices);
    Inst *own = indices[axis];
    for (int i = axis; i < wide->domain.rank; i++) indices[i] = indices[i + 1];
    Inst *offset = offset_of_result(b, wide, indices);
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, count);
    for (int i = 0; i < wide->field_count; i++) {
        Inst *total = ir_load(b, wide->reduce.fold->types[i], wide->first_field + i, offset);
        Inst *is_own = ir_binary(b, IR_EQ, own, ir_int(b, I64, i / count));
        scalars[i % count] = i < count ? total : ir_select(b, is_own, total, scalars[i % count]);
    }
    return map_that_finishes(s->p, s->reduce, b, scalars);
}

static void consider_fields(const Survey *s, NodePairVec *pairs) {
    const Shape *domain = &s->reduce->domain;
    int most =
        MIN(MOST_FIELD_WORDS / fold_words(s->reduce->reduce.fold), WRITTEN_COST / (ir_cost(s->body.function) + 1));
    if (!s->shared || !premise(s->p, domain, 0, domain->rank, FEWEST_POSITIONS_FOR_FIELDS, MAX_ELEMENTS)) return;
    for (int axis = domain->rank - 1; axis >= 0; axis--) {
        int length = s->shared >> axis & 1 ? short_length(s->p, domain, axis, MIN(TINY, most)) : 0;
        if (!length) continue;
        Node wide = reduce_side_by_side(s, axis, length);
        PUSH(s->p->arena, *pairs, (NodePair){s->n, wide, map_that_picks(s, &wide, axis)});
        return;
    }
}

bool turn_short_axes_into_fields(Planner *p) {
    const int *reads = count_reads_of_nodes(p);
    const bool *is_reused = find_reused_nodes(p);
    NodePairVec pairs = {0};
    for (int n = 0; n < p->graph->nodes.count; n++) {
        Survey s = {p, n, .reduce = &p->graph->nodes.items[n]};
        if (!is_candidate(&s) || is_reused[n] || s.reduce->domain.rank < 3) continue;
        Arena *scratch = arena_scratch(p->arena);
        if (survey_reduce(&s, scratch, reads)) consider_fields(&s, &pairs);
        arena_free(scratch);
    }
    return put_in_pairs(p, &pairs);
}
