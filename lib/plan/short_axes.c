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
// So nothing of size n * n is stored. A thread's loads have to lie beside its neighbours', or be the same as theirs, or
// else be very few.
#include "plan/reduces.h"

#include "plan/compose.h"
#include "plan/serial_folds.h"
#include "scalar/access.h"
#include "scalar/dependences.h"

enum {
    TINY = 4,                // an axis, or a fold, that is short however it reads
    MOST_STREAMED_TERMS = 8, // of a fold that reads each element once, where vectors matter
    MOST_WRITTEN_TERMS = 32, // the rest of a fold is loops
    LONGEST_WINDOW = LONGEST_SINGLE_RUN,
    MOST_COMMON_TERMS = 1024,     // that all results go through; lanes that share more lose little in joining them
    WRITTEN_COST = 1024,          // of all the terms that are written out
    MOST_REPEATED_COST = 32,      // of the maps that several loops each compute
    FEWEST_TINY_FOLDS = 1 << 12,  // below which a launch costs more than either way
    FEWEST_SHORT_FOLDS = 1 << 17, // that fill a GPU with a thread each
    FEWEST_POSITIONS_FOR_FIELDS = 1 << 14,
    LONGEST_STEP = 4, // between the elements that neighbouring threads read
    DEEPEST_SUBSCRIPT = 6,
    MOST_FIELD_WORDS = 16, // of a fold that has taken in an axis, or other folds
};

typedef struct {
    Planner *p;
    int n;
    const Node *reduce;
    bool is_reused; // over its own domain, so that its rows could stay on the chip
    WholeBody body;
    const unsigned *depends;
    unsigned folded, kept; // the axes, but for those of size 1
    int last_source;       // the latest node that it loads from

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
    if (inst->op != IR_LOAD) return;
    s->last_source = MAX(s->last_source, s->p->graph->fields.items[inst->index].node);
    if (!(axes & s->folded)) return;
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

static bool survey_reduce(Survey *s, Arena *arena, WholeBody body) {
    const Shape *domain = &s->reduce->domain;
    for (int axis = 0; axis < domain->rank; axis++)
        if (!dim_stretches(domain->dims[axis]))
            *(folded_axes(s->reduce) >> axis & 1 ? &s->folded : &s->kept) |= 1U << axis;
    s->body = body;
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

// Each thread has a window of its own, or else all of them read the same terms. Results that have a map's elements in
// common, as the coordinates of a force do, are better off as fields.
static bool may_loop(const Survey *s) {
    return (s->follows_all || !s->follows_some) && s->body.repeated_cost <= (s->shared ? 0 : MOST_REPEATED_COST);
}

// Rows are read in vectors by a reduce, and a contraction does better than any but a tiny fold.
static bool is_short(const Survey *s) {
    bool can_fuse = !s->is_reused && !s->p->wanted[s->reduce->first_field];
    if (has_terms(s, TINY)) return !s->strays || !s->streams || can_fuse;
    if (s->strays || (s->follows_some && !s->follows_all) || !has_results(s, FEWEST_SHORT_FOLDS)) return false;
    if (s->streams) return has_terms(s, MOST_STREAMED_TERMS);
    if (!may_loop(s)) return has_terms(s, MOST_WRITTEN_TERMS);
    return has_terms(s, s->follows_all ? LONGEST_WINDOW : MOST_COMMON_TERMS);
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

static bool suits_a_thread(const Survey *s, int *lengths) {
    return is_short(s) && (choose_written_axes(s, lengths) || (may_loop(s) && !has_terms(s, TINY)));
}

static Node folding_map(const Survey *s, const int *lengths) {
    Builder *b = ir_begin(s->p->arena);
    Shape results = shape_of_results(s->p, s->reduce);
    return map_that_finishes(s->p, s->reduce, b, fold_serially(b, s->reduce, s->body.function, &results, lengths));
}

// --- Folds that share a map take one loop
//
// As the two sums of a weighted mean do. One map finds the scalars of all, and each has a map that finishes its own.

typedef struct {
    Planner *p;
    const int *reads;
    const bool *is_reused;
    const Node **finishers; // by node: the map that is to take the place of a fold that was joined to an earlier one
    NodePairVec pairs;
} Shortener;

static bool has_same_terms(const Node *reduce, const Node *other) {
    return shape_equal(&reduce->domain, &other->domain) && folded_axes(reduce) == folded_axes(other);
}

// The survey's reduce, and those right after it that could as well stand in its place.
static IntVec find_siblings(const Shortener *t, const Survey *first, Arena *arena) {
    Planner *p = t->p;
    IntVec siblings = {0};
    PUSH(arena, siblings, first->n);
    int words = fold_words(first->reduce->reduce.fold);
    for (int n = first->n + 1; n < p->graph->nodes.count; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (node->kind == NODE_MAP && (node->map.is_view || shape_equal(&node->domain, &first->reduce->domain)))
            continue;
        Survey s = {p, n, .reduce = node};
        if (!is_candidate(&s) || !has_same_terms(first->reduce, node)) break;
        words += fold_words(node->reduce.fold);
        if (words > MOST_FIELD_WORDS || !survey_reduce(&s, arena, whole_body_of(p, arena, n, t->reads))) break;
        if (s.last_source >= first->n) break;
        PUSH(arena, siblings, n);
    }
    return siblings;
}

static Node map_that_finishes_part(Planner *p, const Node *reduce, const Node *joined, int first_field) {
    const Fold *fold = reduce->reduce.fold;
    Builder *b = ir_begin(p->arena);
    Shape results = shape_of_results(p, reduce);
    Inst *indices[MAX_RANK];
    find_kept_indices(b, reduce, &results, indices);
    Inst *offset = offset_of_result(b, joined, indices);
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) scalars[i] = ir_load(b, fold->types[i], first_field + i, offset);
    return map_that_finishes(p, reduce, b, scalars);
}

static bool fold_with_siblings(Shortener *t, const Survey *first, Arena *arena) {
    Planner *p = t->p;
    const Node *nodes = p->graph->nodes.items;
    if (!first->body.repeated_cost || has_terms(first, MOST_STREAMED_TERMS)) return false;
    IntVec siblings = find_siblings(t, first, arena);
    if (siblings.count == 1) return false;
    Node joined = *first->reduce;
    for (int i = 1; i < siblings.count; i++)
        joined.reduce.fold = fold_beside(p->arena, joined.reduce.fold, nodes[siblings.items[i]].reduce.fold);
    Survey s = {p, first->n, .reduce = &joined};
    int lengths[MAX_RANK] = {0};
    if (!survey_reduce(&s, arena, whole_body_of_all(p, arena, siblings, t->reads)) || !suits_a_thread(&s, lengths))
        return false;

    give_fields_for_scalars(p, &joined, "in one loop");
    int field = joined.first_field;
    EACH (n, siblings) {
        Node finisher = map_that_finishes_part(p, &nodes[*n], &joined, field);
        if (*n == first->n)
            PUSH(p->arena, t->pairs, (NodePair){*n, folding_map(&s, lengths), finisher});
        else
            t->finishers[*n] = CLONE(p->arena, Node, &finisher, 1);
        field += nodes[*n].reduce.fold->count;
    }
    return true;
}

// The map of a lone fold is in place at once, so that a later fold can take it in.
static bool shorten(Shortener *t, int n, Arena *arena) {
    Node *node = &t->p->graph->nodes.items[n];
    Survey s = {t->p, n, node, .is_reused = t->is_reused[n]};
    if (!survey_reduce(&s, arena, whole_body_of(t->p, arena, n, t->reads))) return false;
    if (fold_with_siblings(t, &s, arena)) return true;
    int lengths[MAX_RANK] = {0};
    if (!suits_a_thread(&s, lengths)) return false;
    *node = folding_map(&s, lengths);
    return true;
}

bool turn_short_folds_into_maps(Planner *p) {
    NodeVec nodes = p->graph->nodes;
    Shortener t = {p, count_reads_of_nodes(p), find_reused_nodes(p),
                   .finishers = NEW_ARRAY(p->arena, const Node *, nodes.count)};
    bool has_changed = false;
    for (int n = 0; n < nodes.count; n++) {
        Survey s = {p, n, .reduce = &nodes.items[n]};
        if (t.finishers[n] || !is_candidate(&s)) continue;
        if (!has_terms(&s, LONGEST_WINDOW) || !has_results(&s, FEWEST_TINY_FOLDS)) continue;
        Arena *scratch = arena_scratch(p->arena);
        has_changed |= shorten(&t, n, scratch);
        arena_free(scratch);
    }
    for (int n = 0; n < nodes.count; n++)
        if (t.finishers[n]) nodes.items[n] = *t.finishers[n];
    put_in_pairs(p, &t.pairs);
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
        if (survey_reduce(&s, scratch, whole_body_of(p, scratch, n, reads))) consider_fields(&s, &pairs);
        arena_free(scratch);
    }
    return put_in_pairs(p, &pairs);
}
