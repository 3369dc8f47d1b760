// Nests a contraction in the one that takes its result as the left operand, so that the result is never stored. Between
// the two may stand any maps, and the folds that normalise a row:
//
//     score[i, k]   any function of the inner contraction's result
//     peak[i]       the greatest score of the row                    may be left out
//     weight[i, k]  exp(score - peak[i]); without a peak, any function
//     total[i]      the sum of the row's weights                     may be left out
//     out[i, j]     the sum over k of weight[i, k] * right[k, j], divided by total[i] before the sum or after
//
// The folds need no sweep of their own: the total can divide at the end, and when the peak rises, what has been summed
// so far shrinks by exp(old peak - new peak) (Milakov and Gimelshein, 2018; Dao et al., 2022).
//
// Nothing here goes by spelling. All the functions are copied into one builder, at one set of indices, where equal
// values are one instruction.
#include "plan/nests.h"

#include "plan/compose.h"
#include "plan/operands.h"
#include "plan/products.h"
#include "scalar/access.h"

enum {
    WIDEST = 128, // the inner depth, and the outer columns: a warp holds its rows' whole
    SHALLOWEST = 64,
    FEWEST_ROWS = 16, // of a batch
    COSTLIEST_PART = 160,
    MOST_MAPS_BETWEEN = 6,
};

typedef enum { PEAK, TOTAL, ROW_FOLDS } RowFold;

typedef struct {
    Planner *p;
    Group *inner, *outer;
    int scores; // a field
    Builder *b;
    Inst *indices[CONTRACTION_INDICES]; // the outer ones
    Inst *score_offset, *stored_score;

    int folds[ROW_FOLDS]; // fields, or NO_FIELD
    Inst *row_offsets[ROW_FOLDS];
    bool needs_peak; // which keeps the total from 0
    bool failed;

    // Of the function in hand:
    Inst *const *own_indices;
    Inst *total, *total_offset; // in the finish
} Nester;

// --- Which kernels

static bool is_plain_product(const Kernel *kernel) {
    if (kernel->pattern != PATTERN_CONTRACTION || kernel->code.inner || kernel->updates) return false;
    const Contraction *contraction = kernel->contraction;
    if (contraction->terms != TERMS_PLAIN_PRODUCTS || contraction->products.count != 1) return false;
    for (Side side = LEFT; side < SIDES; side++) {
        const Function *operand = kernel->code.operands[side];
        if (scalar_is_half(operand->results.items[0]->type) || ir_cost(operand) > COSTLIEST_PART) return false;
    }
    return kernel->code.fold->count == 1 && !kernel->hints.block && !kernel->hints.grid;
}

static bool are_chained(const Kernel *inner, const Kernel *outer) {
    if (!is_plain_product(inner) || inner->writes.count != 1 || inner->epoch != outer->epoch) return false;
    const Shape *in = inner->contraction->axes;
    const Shape *out = outer->contraction->axes;
    Shape in_batches = shape_without_ones(&in[BATCH_INDEX]);
    Shape out_batches = shape_without_ones(&out[BATCH_INDEX]);
    return shape_equal(&in_batches, &out_batches) && shape_equal(&in[ROW_INDEX], &out[ROW_INDEX]) &&
           shape_equal(&in[COLUMN_INDEX], &out[DEPTH_INDEX]);
}

// Only rows are shared out among blocks.
static bool sizes_suit(const Nester *n) {
    const Shape *axes = n->outer->kernel.contraction->axes;
    Shape lines = axes[BATCH_INDEX];
    for (int i = 0; i < axes[ROW_INDEX].rank; i++) lines.dims[lines.rank++] = axes[ROW_INDEX].dims[i];
    return premise_of_count(n->p, &n->inner->kernel.contraction->axes[DEPTH_INDEX], 1, WIDEST) &&
           premise_of_count(n->p, &axes[COLUMN_INDEX], 1, WIDEST) &&
           premise_of_count(n->p, &axes[DEPTH_INDEX], SHALLOWEST, MAX_ELEMENTS) &&
           premise_of_count(n->p, &axes[ROW_INDEX], FEWEST_ROWS, MAX_ELEMENTS) &&
           premise_of_count(n->p, &lines, n->p->options.nested_rows, MAX_ELEMENTS);
}

static bool follows_contraction(const Planner *p, int n, int room) {
    EACH (read, p->info[n].reads) {
        const NodeInfo *source = producer_info(p, read->field);
        if (!read->here || !node_computes(producer(p, read->field))) continue;
        if (source->inlined ? room && follows_contraction(p, (int)(source - p->info), room - 1)
                            : p->groups.items[source->kernel].operands != NULL)
            return true;
    }
    return false;
}

bool may_lie_in_nest(Planner *p, int n, int cost, const Node *spreader) {
    if (!spreader || !p->options.nested_rows || cost > COSTLIEST_PART) return false;
    int last = spreader->domain.rank;
    int column = (spreader->reduce.axes.end < last ? last : spreader->reduce.axes.first) - 1;
    return column >= 0 && follows_contraction(p, n, MOST_MAPS_BETWEEN) &&
           premise(p, &spreader->domain, column, column + 1, 1, WIDEST);
}

static bool is_absorbed(const Nester *n, int field) {
    return field == n->scores || field == n->folds[PEAK] || field == n->folds[TOTAL];
}

static bool makes_only_absorbed(const Nester *n, const Group *group) {
    EACH (root, group->roots) {
        const Node *node = &n->p->graph->nodes.items[*root];
        if (node->field_count != 1 || !is_absorbed(n, node->first_field)) return false;
    }
    return group->roots.count > 0;
}

static bool nothing_else_needs_them(const Nester *n, const bool *is_wanted) {
    EACH (group, n->p->groups) {
        bool goes = group == n->inner || makes_only_absorbed(n, group);
        EACH (field, group->kernel.writes)
            if (is_absorbed(n, *field) && (!goes || is_wanted[*field])) return false;
        EACH (field, group->kernel.reads)
            if (is_absorbed(n, *field) && !goes && group != n->outer) return false;
    }
    return true;
}

// --- One builder for all

static bool is_cast_of(const Inst *value, const Inst *source) {
    return value == source || (value->op == IR_CAST && value->args[0] == source);
}

// A peak's only check is that its row is not empty.
static bool is_row_fold(const Node *node, RowFold kind) {
    if (node->kind != NODE_REDUCE || node->field_count != 1 || node_piece(node)) return false;
    const Fold *fold = node->reduce.fold;
    const Inst *result = node->reduce.finish->results.items[0];
    if (result->op == (kind == PEAK ? IR_CHECK : IR_CAST)) result = result->args[kind == PEAK];
    bool is_plain = fold->count == 1 && result->op == IR_ARGUMENT;
    return is_plain && (kind == PEAK ? fold->extreme == IR_MAX : is_sum_of_doubles(fold));
}

static Inst *stand_in_for(const Nester *n, RowFold kind) {
    if (n->folds[kind] == NO_FIELD) return NULL;
    return ir_input(n->b, IR_ARGUMENT, n->p->graph->fields.items[n->folds[kind]].type, 1 + (int)kind);
}

static bool has_domain_of_scores(const Nester *n, const Node *node) {
    Shape scores = graph_canonical_shape(n->p->graph, &n->p->graph->fields.items[n->scores].shape);
    return shape_equal(&node->domain, &scores);
}

// Any other field is left a load.
static Inst *load_of_fold(Nester *n, int field, Inst *offset) {
    const Node *node = producer(n->p, field);
    for (RowFold kind = PEAK; kind < ROW_FOLDS && has_domain_of_scores(n, node); kind++) {
        if (!is_row_fold(node, kind)) continue;
        n->failed |= n->folds[kind] != NO_FIELD && (n->folds[kind] != field || n->row_offsets[kind] != offset);
        n->folds[kind] = field;
        n->row_offsets[kind] = offset;
        return stand_in_for(n, kind);
    }
    return NULL;
}

// As operands.c makes of a divisor that it sets aside.
static bool tests_total_for_zero(const Nester *n, const Inst *old, Inst *const *args) {
    if (old->op != IR_NE || !ir_is_const(args[1]) || args[1]->value.f != 0) return false;
    return args[0]->op == IR_ABS && args[0]->args[0] == stand_in_for(n, TOTAL);
}

static Inst *at_outer_indices(void *nester, Builder *b, const Inst *old, Inst **args) {
    Nester *n = nester;
    n->failed |= old->op == IR_CHECK || old->op == IR_LOOP;
    if (old->op == IR_INDEX) return n->own_indices[old->index];
    if (old->op == IR_STORE) {
        n->score_offset = args[0];
        return n->stored_score = args[1];
    }
    if (tests_total_for_zero(n, old, args)) {
        n->needs_peak = true;
        return ir_bool(b, true);
    }
    if (old->op != IR_LOAD) return NULL;
    if (old->index != n->scores) return load_of_fold(n, old->index, args[0]);
    n->failed |= args[0] != n->score_offset;
    return n->stored_score;
}

static Inst *copy_at(Nester *n, const Function *function, Inst *const *indices) {
    n->own_indices = indices;
    Inst **results = ir_inline(n->b, function, NULL, at_outer_indices, n);
    return function->results.count ? results[0] : NULL;
}

// NULL unless the fold runs along the outer depth, in the row at hand.
static Inst *operand_of_fold(Nester *n, RowFold kind) {
    const Node *node = producer(n->p, n->folds[kind]);
    Axes axes = node->reduce.axes;
    Shape folded = shape_slice(&node->domain, axes.first, axes.end);
    Inst *indices[MAX_RANK];
    indices_at(n->b, &node->domain, n->score_offset, indices);
    if (ir_flatten(n->b, &folded, indices + axes.first) != n->indices[DEPTH_INDEX]) return NULL;
    if (offset_of_result(n->b, node, indices) != n->row_offsets[kind]) return NULL;
    int number = (int)(node - n->p->graph->nodes.items);
    return copy_at(n, compose_by_indices(n->p, n->b->arena, number, &(IntVec){0}), indices);
}

// --- The parts

// Only then does a total of 0 or of infinity give the same, whether it divides the terms or their sum.
static bool is_never_negative(const Inst *value) {
    if (value->op == IR_SELECT) return is_never_negative(value->args[1]) && is_never_negative(value->args[2]);
    return value->op == IR_EXP || value->op == IR_ABS || (ir_is_const(value) && value->value.f >= 0);
}

// The total may divide only after the sum.
static void note_total(void *nester, Inst *inst) {
    Nester *n = nester;
    if (inst->op != IR_LOAD || n->folds[TOTAL] != NO_FIELD || !is_row_fold(producer(n->p, inst->index), TOTAL)) return;
    const Node *node = producer(n->p, inst->index);
    if (!has_domain_of_scores(n, node)) return;
    Inst *indices[MAX_RANK];
    indices_at(n->b, &node->domain, n->score_offset, indices);
    load_of_fold(n, inst->index, offset_of_result(n->b, node, indices));
}

static void note_stand_in(void *failed, Inst *inst) {
    *(bool *)failed |= inst->op == IR_ARGUMENT && inst->index > 0;
}

static const Function *exponential_of_difference(Arena *arena, Scalar type) {
    Builder *b = ir_begin(arena);
    Inst *difference = ir_binary(b, IR_SUB, ir_input(b, IR_ARGUMENT, type, 0), ir_input(b, IR_ARGUMENT, type, 1));
    ir_result(b, ir_unary(b, IR_EXP, difference));
    return b->function;
}

static Inst *with_total(void *nester, UNUSED Builder *b, const Inst *old, Inst **args) {
    Nester *n = nester;
    if (old->op != IR_LOAD || !is_absorbed(n, old->index)) return NULL;
    n->failed |= old->index != n->folds[TOTAL] || args[0] != n->total_offset;
    return n->failed ? NULL : n->total;
}

static const Function *finish_with_total(Nester *n, bool divides) {
    Builder *b = ir_begin(n->b->arena);
    Inst *sum = ir_input(b, IR_ARGUMENT, F64, 0);
    if (n->folds[TOTAL] != NO_FIELD) {
        n->total = ir_cast(b, stand_in_for(n, TOTAL)->type, ir_input(b, IR_ARGUMENT, F64, 1));
        n->total_offset = ir_import(b, n->b->function, n->row_offsets[TOTAL], NULL, NULL);
    }
    if (divides) sum = ir_binary(b, IR_DIV, sum, ir_cast(b, F64, n->total));
    ir_inline(b, n->outer->kernel.code.finish, &sum, with_total, n);
    return ir_optimize(n->p->arena, b->function, MAX_ELEMENTS);
}

// False if the left operand is not as the top of this file has it.
static bool find_parts(Nester *n, Code *code) {
    Inst *const *outer = n->indices;
    copy_at(n, n->inner->kernel.code.finish, (Inst *[]){outer[BATCH_INDEX], outer[ROW_INDEX], outer[DEPTH_INDEX]});
    if (n->failed || ir_count(n->inner->kernel.code.finish, IR_STORE) != 1) return false;
    Inst *weight = copy_at(n, code->operands[LEFT], outer);
    ir_walk(code->finish, note_total, n);
    bool divides = weight->op == IR_DIV && weight->args[1] == stand_in_for(n, TOTAL);
    if (divides) weight = weight->args[0];
    if (n->folds[TOTAL] != NO_FIELD) {
        const Inst *summed = operand_of_fold(n, TOTAL);
        if (!summed || !is_cast_of(summed, weight) || (divides && !is_never_negative(weight))) return false;
    }
    Inst *score = weight;
    if (n->folds[PEAK] != NO_FIELD) {
        const Inst *difference = weight->op == IR_EXP ? weight->args[0] : weight;
        if (weight->op != IR_EXP || difference->op != IR_SUB || difference->args[1] != stand_in_for(n, PEAK))
            return false;
        score = difference->args[0];
        code->weight = exponential_of_difference(n->p->arena, weight->type);
        if (operand_of_fold(n, PEAK) != score) return false;
    }
    ir_result(n->b, score);
    code->operands[LEFT] = ir_optimize(n->p->arena, n->b->function, MAX_ELEMENTS);
    ir_walk(code->operands[LEFT], note_stand_in, &n->failed);
    code->finish = finish_with_total(n, divides);
    bool is_cheap = ir_cost(code->operands[LEFT]) <= COSTLIEST_PART && ir_cost(code->finish) <= COSTLIEST_PART;
    return !n->failed && is_cheap && (code->weight || !n->needs_peak);
}

// --- The kernel

static bool reads_absorbed(const Nester *n, const Function *function) {
    int fields[] = {n->scores, n->folds[PEAK], n->folds[TOTAL]};
    LoadSearch search = {0};
    for (int i = 0; i < COUNT_OF(fields); i++) {
        search.field = fields[i];
        ir_walk(function, ir_find_load, &search);
    }
    return search.found;
}

// There may be more scores than an index can count, so long as nothing needs their offset.
static void list_indexed_shapes(const Nester *n, Kernel *nest, const Kernel *outer) {
    const Graph *graph = n->p->graph;
    Shape scores = graph_canonical_shape(graph, &graph->fields.items[n->scores].shape);
    bool counts_scores = ir_liveness(n->b->arena, n->b->function)[n->score_offset->id];
    const Kernel *parts[] = {&n->inner->kernel, outer};
    nest->indexed_shapes.count = 0;
    for (int i = 0; i < COUNT_OF(parts); i++) {
        EACH (shape, parts[i]->indexed_shapes) {
            Shape canonical = graph_canonical_shape(graph, shape);
            if (counts_scores || !shape_equal(&canonical, &scores)) PUSH(n->p->arena, nest->indexed_shapes, *shape);
        }
    }
    EACH (field, nest->reads) PUSH(n->p->arena, nest->indexed_shapes, graph->fields.items[*field].shape);
}

static void merge_kernels(const Nester *n, Code code) {
    Planner *p = n->p;
    Kernel outer = n->outer->kernel;
    Kernel *nest = &n->outer->kernel;
    Code *inner = CLONE(p->arena, Code, &n->inner->kernel.code, 1);
    inner->finish = NULL;
    code.inner = inner;
    Contraction *contraction = CLONE(p->arena, Contraction, outer.contraction, 1);
    contraction->inner = n->inner->kernel.contraction;
    *nest = (Kernel){.pattern = outer.pattern,
                     .domain = outer.domain,
                     .axes = outer.axes,
                     .code = code,
                     .reused = -1,
                     .reuser = -1,
                     .epoch = outer.epoch,
                     .reason = n->inner == p->groups.items ? NULL : outer.reason,
                     .contraction = contraction};
    IntVec nodes = {0};
    EACH (group, p->groups) {
        if (group != n->inner && group != n->outer && !makes_only_absorbed(n, group)) continue;
        EACH (number, group->nodes) ints_add(p->arena, &nodes, *number);
        if (group == n->outer) continue;
        group->kernel.reads.count = group->kernel.writes.count = 0;
        group->kernel.can_fault = false;
    }
    describe_kernel(p, nest, (int)(n->outer - p->groups.items), nodes);
    list_indexed_shapes(n, nest, &outer);
}

static bool try_nesting(Planner *p, Group *inner, Group *outer, const bool *is_wanted) {
    Arena *scratch = arena_scratch(p->arena);
    Nester n = {p, inner, outer, inner->kernel.writes.items[0], ir_begin(scratch), .folds = {NO_FIELD, NO_FIELD}};
    for (ContractionIndex index = 0; index < CONTRACTION_INDICES; index++)
        n.indices[index] = ir_index(n.b, (int)index, ir_element_count(n.b, &outer->kernel.contraction->axes[index]));
    Code code = outer->kernel.code;
    code.is_needed = NULL; // a block makes whole rows
    bool nests = find_parts(&n, &code) && !reads_absorbed(&n, code.operands[RIGHT]) &&
                 nothing_else_needs_them(&n, is_wanted) && sizes_suit(&n);
    if (nests) merge_kernels(&n, code);
    arena_free(scratch);
    return nests;
}

void nest_contractions(Planner *p, const bool *is_wanted) {
    if (!p->options.fuse || !p->options.nested_rows) return;
    EACH (outer, p->groups) {
        if (!is_plain_product(&outer->kernel)) continue;
        IntVec reads = outer->kernel.reads;
        EACH (field, reads) {
            if (!node_computes(producer(p, *field))) continue;
            Group *inner = &p->groups.items[producer_info(p, *field)->kernel];
            if (are_chained(&inner->kernel, &outer->kernel) && try_nesting(p, inner, outer, is_wanted)) break;
        }
    }
}
