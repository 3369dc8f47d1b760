// Builds each kernel's functions by inlining its nodes, in order, into one body.
//
// A load of an inlined field becomes a copy of its node's body, at the load's offset; copies at one offset are shared.
// A load of a root of the same kernel becomes the value that the root has just computed. What a reduce becomes depends
// on the kernel's pattern:
//
//     reduce, or scan with a fold of all    its operands are results of the body, and its finish joins the kernel's
//     resident                              a collective, after which every position has the row's fold; but as the
//                                           first kind, if it folds the columns
//     scan along the same axes              a collective that starts afresh with each row, stored at the row's end
//
// Kernels are built last to first, so that a field is stored only if something later really loads it.
#include "plan/compose.h"

#include "plan/bin_rows.h"
#include "plan/contraction_kernels.h"
#include "plan/fft_kernels.h"
#include "plan/nests.h"
#include "plan/wide.h"
#include "plan/zones.h"
#include "scalar/access.h"

typedef struct {
    int node;
    Inst *offset;
    Inst **values; // of its fields
    const Region *region;
} Computed;

typedef struct {
    Planner *p;
    int number;
    Kernel *kernel;
    Builder *b; // in a scratch arena
    VEC(Computed) computed;
    IntVec used, zoned; // nodes; and the stencils among them that have an interior
    const Node *update; // whose old fields are read from the memory that it takes over, or NULL
    // After a transform that is cut, the rest of the body runs only for the results that it keeps, at their offsets.
    Conditional if_kept;
    Inst *kept_offset;
} Composer;

// One node being inlined at one offset in its domain.
typedef struct {
    Composer *composer;
    const Node *node;
    Inst *offset;
    Inst *indices[MAX_RANK];
    Inst *exists; // whether there is an element at `offset`; NULL if there surely is
} Inlining;

static Inst *value_of(Composer *c, int field, Scalar type, Inst *offset);

// A kernel's own indices are three: the offset along its outer axes, along the collective's, and along the inner ones.
static Inst *part_index(Builder *b, const Kernel *kernel, int part, Shape *axes) {
    int ends[] = {0, kernel->axes.first, kernel->axes.end, kernel->domain.rank};
    *axes = shape_slice(&kernel->domain, ends[part], ends[part + 1]);
    return ir_index(b, part, ir_element_count(b, axes));
}

static void find_own_indices(Builder *b, const Kernel *kernel, Inst **indices) {
    for (int part = 0, axis = 0; part < 3; part++) {
        Shape axes;
        Inst *index = part_index(b, kernel, part, &axes);
        ir_unflatten(b, &axes, index, indices + axis);
        axis += axes.rank;
    }
}

// A domain that differs from the kernel's only in axes of size 1 has the same indices, and needs no division either.
void find_indices_in_kernel(Builder *b, const Kernel *kernel, const Shape *domain, Inst *offset, Inst **indices) {
    Shape long_axes = shape_without_ones(domain);
    Shape own_long_axes = shape_without_ones(&kernel->domain);
    if (offset->op != IR_POSITION || !shape_equal(&long_axes, &own_long_axes)) {
        indices_at(b, domain, offset, indices);
        return;
    }
    Inst *own[MAX_RANK];
    find_own_indices(b, kernel, own);
    for (int axis = 0, own_axis = 0; axis < domain->rank; axis++) {
        indices[axis] = ir_int(b, I64, 0);
        if (dim_stretches(domain->dims[axis])) continue;
        while (dim_stretches(kernel->domain.dims[own_axis])) own_axis++;
        indices[axis] = own[own_axis++];
    }
}

static void find_indices(Inlining *in) {
    find_indices_in_kernel(in->composer->b, in->composer->kernel, &in->node->domain, in->offset, in->indices);
}

// After a fault even an empty array is read, at 0. For an inlined one, what that reads in turn might lie anywhere.
static Inst *element_exists(const Inlining *in) {
    Builder *b = in->composer->b;
    if (!offset_is_guarded(in->offset)) return NULL;
    Inst *exists = ir_binary(b, IR_LT, ir_int(b, I64, 0), ir_element_count(b, &in->node->domain));
    Inst *outer = in->offset->args[0];
    return in->offset->op == IR_CHECK && is_invariant(outer) ? ir_binary(b, IR_AND, exists, outer) : exists;
}

// As a check, it costs the typical version nothing. It never is the first to fail.
static Inst *guard_offset(const Inlining *in, Inst *offset) {
    if (!in->exists || offset == in->offset || ir_is_int(offset, 0)) return offset;
    Site site = {in->node->place, "an empty array has no elements", dim_constant(0), .step = in->node->name};
    Inst *check = ir_check(in->composer->b, in->exists, offset, in->exists, site);
    if (check != offset) check->site = CLONE(in->composer->p->arena, Site, check->site, 1); // to outlive the builder
    return check;
}

// The two zones of a kernel cannot meet in a collective.
static StencilSite stencil_site(const Inlining *in) {
    const Kernel *kernel = in->composer->kernel;
    bool meets =
        kernel->pattern != PATTERN_MAP && kernel->pattern != PATTERN_REDUCE && kernel->pattern != PATTERN_SCATTER;
    return (StencilSite){&in->node->domain, in->indices,
                         !meets && in->offset->op == IR_POSITION && shape_equal(&in->node->domain, &kernel->domain)};
}

static Inst *lower_stencil_part(Inlining *in, const Inst *old, Inst **args) {
    Composer *c = in->composer;
    StencilSite at = stencil_site(in);
    if (at.zoned) ints_add(c->p->arena, &c->zoned, (int)(in->node - c->p->graph->nodes.items));
    if (old->op == IR_INSIDE) return lower_inside(c->b, &at, old->index, args[0]);
    bool moves = false;
    for (int axis = 0; axis < old->arg_count; axis++) moves |= !ir_is_int(args[axis], 0);
    Inst *offset =
        moves ? neighbour_offset(c->b, &at, old, args, producer_info(c->p, old->index)->inlined) : in->offset;
    return value_of(c, old->index, old->type, guard_offset(in, offset));
}

static Inst *substitute(void *context, UNUSED Builder *b, const Inst *old, Inst **args) {
    Inlining *in = context;
    if (old->op == IR_NEIGHBOUR || old->op == IR_INSIDE) return lower_stencil_part(in, old, args);
    if (old->op == IR_LOAD) return value_of(in->composer, old->index, old->type, guard_offset(in, args[0]));
    if (!in->node) return NULL;
    return old->op == IR_POSITION ? in->offset : old->op == IR_INDEX ? in->indices[old->index] : NULL;
}

static Inst **inline_body(Composer *c, int n, Inst *offset) {
    Inlining in = {c, &c->p->graph->nodes.items[n], offset, .exists = NULL};
    ints_add(c->p->arena, &c->used, n);
    find_indices(&in);
    in.exists = element_exists(&in);
    Place outer = ir_written_at(c->b, place_of_user(in.node->place));
    Inst **results = ir_inline(c->b, in.node->body, NULL, substitute, &in);
    c->b->place = outer;
    return results;
}

static Inst **inline_without_position(Composer *c, const Function *function, Inst *const *arguments) {
    return ir_inline(c->b, function, arguments, substitute, &(Inlining){.composer = c});
}

static Inst **remember(Composer *c, int n, Inst *offset, Inst **values) {
    PUSH(c->p->arena, c->computed, (Computed){n, offset, values, c->b->region});
    return values;
}

// `offset` is NULL for the fold of the current row.
static Inst **recall(const Composer *c, int n, const Inst *offset) {
    for (int i = c->computed.count - 1; i >= 0; i--) {
        const Computed *known = &c->computed.items[i];
        const Inst *owner = known->region->owner;
        bool in_reach = !owner || owner == c->if_kept.test || known->region == c->b->region;
        if (known->node == n && (!known->offset || known->offset == offset) && in_reach) return known->values;
    }
    return NULL;
}

const Node *update_of_group(const Planner *p, const Group *group) {
    return group->kernel.updates ? &p->graph->nodes.items[group->roots.items[group->roots.count - 1]] : NULL;
}

int field_in_memory(const Planner *p, const Node *update, int field) {
    for (int i = 0; update && i < update->field_count; i++) {
        int own = update->first_field + i;
        if (p->live[own] && p->graph->fields.items[own].updates == field) return own;
    }
    return field;
}

// What a loop carries keeps its range from pass to pass.
static Inst *load_field(Composer *c, int field, Scalar type, Inst *offset) {
    Inst *value = ir_load(c->b, type, field_in_memory(c->p, c->update, field), offset);
    Range range = c->p->graph->fields.items[field].range;
    if (producer(c->p, field)->kind != NODE_JOIN || !scalar_is_signed(type) || range.high >= scalar_max(type))
        return value;
    return ir_ternary(c->b, IR_BOUNDED, value, ir_int(c->b, type, (int64_t)range.low),
                      ir_int(c->b, type, (int64_t)range.high + 1));
}

static Inst *value_of(Composer *c, int field, Scalar type, Inst *offset) {
    int n = c->p->graph->fields.items[field].node;
    Inst **values = recall(c, n, offset);
    if (!values && c->p->info[n].inlined) values = remember(c, n, offset, inline_body(c, n, offset));
    return values ? values[field - producer(c->p, field)->first_field] : load_field(c, field, type, offset);
}

static void store_fields(Composer *c, const Node *node, Inst *offset, Inst *const *values) {
    for (int i = 0; i < node->field_count; i++)
        if (c->p->wanted[node->first_field + i]) ir_store(c->b, node->first_field + i, offset, values[i]);
}

// --- Folds

static Composer apart(const Composer *c) {
    return (Composer){.p = c->p, .number = c->number, .kernel = c->kernel, .b = ir_begin(c->b->arena)};
}

static const Function *finished(const Composer *c) {
    return ir_finish(c->p->arena, c->b);
}

// A function that combines may read arrays too.
static const Fold *compose_fold(const Composer *outer, const Fold *fold) {
    Composer c = apart(outer);
    Inst **results = inline_without_position(&c, fold->combine, NULL);
    for (int i = 0; i < fold->count; i++) ir_result(c.b, results[i]);
    Fold *composed = CLONE(c.p->arena, Fold, fold, 1);
    composed->combine = finished(&c);
    return composed;
}

static int add_collective(Composer *c, const Fold *fold) {
    PUSH(c->p->arena, c->kernel->code.collectives, compose_fold(c, fold));
    return c->kernel->code.collectives.count - 1;
}

// Stores a row's fold from one position along it.
static void store_row(Composer *c, const Node *node, Inst *const *scalars, Inst **values, bool at_end) {
    Builder *b = c->b;
    Shape outer;
    Shape along;
    Shape inner;
    Inst *row = part_index(b, c->kernel, 0, &outer);
    Inst *step = part_index(b, c->kernel, 1, &along);
    Inst *column = part_index(b, c->kernel, 2, &inner);
    Inst *wanted = at_end ? ir_binary(b, IR_SUB, ir_element_count(b, &along), ir_int(b, I64, 1)) : ir_int(b, I64, 0);
    Conditional when = ir_open_when(b, ir_binary(b, IR_EQ, step, wanted));
    store_fields(c, node, ir_ternary(b, IR_OFFSET, row, ir_element_count(b, &inner), column),
                 values ? values : inline_without_position(c, node->reduce.finish, scalars));
    ir_close_when(b, when);
}

static void add_reduce(Composer *c, int n, Composer *finish) {
    const Node *node = &c->p->graph->nodes.items[n];
    Code *code = &c->kernel->code;
    Builder *b = c->b;
    Inst **operands = inline_body(c, n, ir_position(b));
    if (c->kernel->pattern == PATTERN_RESIDENT && node->reduce.axes.first == c->kernel->axes.first) {
        Inst *collective = ir_collective(b, add_collective(c, node->reduce.fold), operands, node->reduce.fold->count);
        store_row(c, node, NULL,
                  remember(c, n, NULL, inline_without_position(c, node->reduce.finish, collective->phis.items)), false);
        return;
    }
    if (c->kernel->pattern == PATTERN_SCAN && node->reduce.axes.end - node->reduce.axes.first < node->domain.rank) {
        Shape along;
        Inst *first = ir_binary(b, IR_EQ, part_index(b, c->kernel, 1, &along), ir_int(b, I64, 0));
        const Fold *fold = compose_fold(c, node->reduce.fold);
        store_row(
            c, node,
            scan_segments(b, fold, operands, first, false, add_collective(c, fold_with_restarts(c->p->arena, fold))),
            NULL, true);
        return;
    }
    int first = code->fold ? code->fold->count : 0;
    const Fold *fold = compose_fold(c, node->reduce.fold);
    code->fold = code->fold ? fold_beside(c->p->arena, code->fold, fold) : fold;
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) {
        ir_result(b, operands[i]);
        scalars[i] = ir_input(finish->b, IR_ARGUMENT, fold->types[i], first + i);
    }
    store_fields(finish, node, ir_position(finish->b), inline_without_position(finish, node->reduce.finish, scalars));
}

// --- By the indices of a domain

static void find_domain_indices(Builder *b, const Shape *domain, Inst **indices) {
    for (int axis = 0; axis < domain->rank; axis++) indices[axis] = ir_domain_index(b, domain, axis);
}

const Function *compose_by_indices(Planner *p, Arena *arena, int n, IntVec *nodes) {
    const Node *node = &p->graph->nodes.items[n];
    Composer c = {.p = p, .kernel = &(Kernel){.domain = node->domain}, .b = ir_begin(arena), .used = *nodes};
    Inst *indices[MAX_RANK];
    find_domain_indices(c.b, &node->domain, indices);
    Inst **results = inline_body(&c, n, ir_flatten(c.b, &node->domain, indices));
    for (int i = 0; i < node->body->results.count; i++) ir_result(c.b, results[i]);
    *nodes = c.used;
    return ir_optimize(arena, c.b->function, MAX_ELEMENTS);
}

Inst *offset_of_result(Builder *b, const Node *reduce, Inst *const *indices) {
    Shape shape = {0};
    Inst *kept[MAX_RANK];
    for (int axis = 0; axis < reduce->domain.rank; axis++) {
        if (axis >= reduce->reduce.axes.first && axis < reduce->reduce.axes.end) continue;
        kept[shape.rank] = indices[axis];
        shape.dims[shape.rank++] = reduce->domain.dims[axis];
    }
    return ir_flatten(b, &shape, kept);
}

const Function *compose_finish(Planner *p, Group *group, const Function *completion, IntVec *nodes, const Fold **fold) {
    Composer c = {.p = p, .kernel = &group->kernel, .b = ir_begin(p->arena), .used = *nodes};
    const Node *reduce = &p->graph->nodes.items[group->roots.items[0]];
    Inst *indices[MAX_RANK];
    find_domain_indices(c.b, &reduce->domain, indices);
    Inst *offset = offset_of_result(c.b, reduce, indices);
    Inst **scalars = ir_inline(c.b, completion, NULL, NULL, NULL);
    EACH (n, group->roots) {
        const Node *root = &p->graph->nodes.items[*n];
        Inst **values =
            root == reduce ? inline_without_position(&c, reduce->reduce.finish, scalars) : inline_body(&c, *n, offset);
        if (!p->info[*n].stores_itself) store_fields(&c, root, offset, remember(&c, *n, offset, values));
    }
    *fold = compose_fold(&c, reduce->reduce.fold);
    *nodes = c.used;
    return c.b->function;
}

// --- Kernels

static void add_scatter(Composer *c, int n) {
    const Node *node = &c->p->graph->nodes.items[n];
    Code *code = &c->kernel->code;
    Inst **updates = inline_body(c, n, ir_position(c->b));
    code->fold = compose_fold(c, node->scatter.fold);
    for (int i = 0; i < node->body->results.count; i++) ir_result(c->b, updates[i]);
    for (int i = 0; i < node->field_count; i++) PUSH(c->p->arena, code->sinks, node->first_field + i);
    bool has_same_domain = shape_equal(&node->domain, &c->kernel->domain);
    c->kernel->scatter.own_axes = has_same_domain ? count_axes_with_own_bins(c->p->graph, node) : 0;
}

// The key is a result even where nothing wants it stored.
static void add_elements(Composer *c, int n, int key, const Function *of_key) {
    const Node *node = &c->p->graph->nodes.items[n];
    Code *code = &c->kernel->code;
    Inst **elements = inline_body(c, n, ir_position(c->b));
    for (int i = 0; i < node->field_count; i++) {
        bool is_stored = c->p->wanted[node->first_field + i];
        if (i == key)
            code->key = code->sinks.count;
        else if (!is_stored)
            continue;
        PUSH(c->p->arena, code->sinks, is_stored ? node->first_field + i : -1);
        ir_result(c->b, elements[i]);
    }
    code->finish = ir_optimize(c->p->arena, of_key, MAX_ELEMENTS);
}

static void add_partition(Composer *c, int n) {
    const PartitionNode *partition = &c->p->graph->nodes.items[n].partition;
    add_elements(c, n, partition->key, partition->digit);
    c->kernel->code.starts = partition->starts;
    c->kernel->partition.pass = partition->pass;
    c->kernel->partition.may_shuffle = partition->may_shuffle;
}

static void add_shortlist(Composer *c, int n) {
    const Node *node = &c->p->graph->nodes.items[n];
    add_elements(c, n, node->sort.key, node->sort.order);
    c->kernel->shortlist.length = c->p->graph->fields.items[node->first_field].shape.dims[node->sort.axes.first];
}

// The kernel's reduces all have the same pieces as this one.
static void add_pieces(Composer *c, const Node *node) {
    Composer piece = apart(c);
    Inst **ends = inline_without_position(&piece, node->reduce.piece, NULL);
    for (int side = 0; side < 2; side++) ir_result(piece.b, ends[side]);
    c->kernel->code.piece = finished(&piece);
    c->kernel->segments.count = c->p->graph->fields.items[node->first_field].shape.dims[0];
    add_collective(c, fold_with_restarts(c->p->arena, c->kernel->code.fold));
}

static void go_on_if_kept(Composer *c, const Shape *uncut, const Shape *kept) {
    Builder *b = c->b;
    Inst *indices[MAX_RANK];
    find_indices_in_kernel(b, c->kernel, uncut, ir_position(b), indices);
    int axis = 0;
    while (dim_equal(uncut->dims[axis], kept->dims[axis])) axis++;
    Inst *length = ir_dim(b, kept->dims[axis]);
    c->if_kept = ir_open_when(b, ir_binary(b, IR_LT, indices[axis], length));
    indices[axis] = ir_subscript(b, indices[axis], length);
    c->kept_offset = ir_flatten(b, kept, indices);
}

static Inst *offset_in_hand(const Composer *c) {
    return c->kept_offset ? c->kept_offset : ir_position(c->b);
}

static void add_fft(Composer *c, int n) {
    const Graph *graph = c->p->graph;
    const Node *node = &graph->nodes.items[n];
    Inst **parts = ir_collective(c->b, 0, inline_body(c, n, ir_position(c->b)), 2)->phis.items;
    if (fft_is_cut(graph, node)) go_on_if_kept(c, node->fft.uncut, &graph->fields.items[node->first_field].shape);
    store_fields(c, node, offset_in_hand(c), remember(c, n, offset_in_hand(c), parts));
}

// A scan's body numbers its one collective 0.
static void number_collective(Composer *c, const Node *scan) {
    Inst *last = NULL;
    EACH_INST (inst, c->b->function->body)
        if (inst->op == IR_COLLECTIVE) last = inst;
    if (last && ir_count(scan->body, IR_COLLECTIVE)) last->index = add_collective(c, scan->scan.fold);
}

static void add_node(Composer *c, int n, Composer *finish) {
    const Node *node = &c->p->graph->nodes.items[n];
    ir_written_at(c->b, place_of_user(node->place));
    if (node->kind == NODE_REDUCE) {
        add_reduce(c, n, finish);
    } else if (node->kind == NODE_SCATTER) {
        add_scatter(c, n);
    } else if (node->kind == NODE_PARTITION) {
        add_partition(c, n);
    } else if (node->kind == NODE_SORT) {
        add_shortlist(c, n);
    } else if (node->kind == NODE_FFT) {
        add_fft(c, n);
    } else {
        Inst *offset = offset_in_hand(c);
        Inst **values = remember(c, n, offset, inline_body(c, n, offset));
        if (node->kind == NODE_SCAN) number_collective(c, node);
        if (!c->p->info[n].inlined && !c->p->info[n].stores_itself) store_fields(c, node, offset, values);
    }
}

static void split_zones(Composer *c) {
    Code *code = &c->kernel->code;
    const Function *both = code->body;
    if (!c->zoned.count || !ir_count(both, IR_INTERIOR)) return;
    code->body = body_for_zone(c->p->arena, both, false);
    code->interior = body_for_zone(c->p->arena, both, true);

    Composer zone = apart(c);
    Inlining in = {&zone, &c->p->graph->nodes.items[c->zoned.items[0]], ir_position(zone.b), .exists = NULL};
    find_indices(&in);
    Inst **widest = inline_without_position(&zone, in.node->map.margins, NULL);
    EACH (n, c->zoned) {
        Inst **margins = inline_without_position(&zone, c->p->graph->nodes.items[*n].map.margins, NULL);
        for (int i = 0; i < 2 * in.node->domain.rank; i++) widest[i] = ir_binary(zone.b, IR_MAX, widest[i], margins[i]);
    }
    StencilSite at = stencil_site(&in);
    yield_zone(zone.b, &at, widest);
    code->zone = finished(&zone);
}

// A CPU vectorises along rows, so a row takes in more axes for as long as it is known to be short.
Axes row_axes(const Planner *p, const Shape *domain) {
    enum { SHORTEST_ROW = 16 };
    int axis = MAX(domain->rank - 1, 0);
    for (int64_t length = 1; !p->options.on_gpu && axis > 0; axis--) {
        Dim size = domain->dims[axis];
        if (size.symbol != NO_SYMBOL || size.constant >= SHORTEST_ROW) break;
        length *= size.constant;
        if (length >= SHORTEST_ROW) break;
    }
    return (Axes){axis, domain->rank};
}

static void compose_kernel(Planner *p, int k) {
    Group *group = &p->groups.items[k];
    Kernel *kernel = &group->kernel;
    if (kernel->pattern == PATTERN_MAP || kernel->pattern == PATTERN_SCATTER)
        kernel->axes = row_axes(p, &kernel->domain);
    Arena *scratch = arena_scratch(p->arena);
    Composer c = {.p = p, .number = k, .kernel = kernel, .b = ir_begin(scratch)};
    c.update = update_of_group(p, group);
    Composer finish = apart(&c);
    EACH (number, group->nodes) add_node(&c, *number, &finish);
    if (c.kept_offset) ir_close_when(c.b, c.if_kept);
    if (kernel->pattern == PATTERN_SEGMENTS) add_pieces(&c, &p->graph->nodes.items[group->roots.items[0]]);
    kernel->code.body = finished(&c);
    if (kernel->code.fold && kernel->pattern != PATTERN_SCATTER) kernel->code.finish = finished(&finish);
    split_zones(&c);
    describe_kernel(p, kernel, k, c.used);
    index_reduce_by_parts(p, kernel);
    arena_free(scratch);
}

void compose_kernels(Planner *p) {
    const bool *is_wanted = CLONE(p->arena, bool, p->wanted, p->graph->fields.count);
    for (int k = p->groups.count - 1; k >= 0; k--) {
        Kernel *kernel = &p->groups.items[k].kernel;
        const Chain *chain = p->groups.items[k].chain;
        kernel->code.starts = kernel->reused = kernel->reuser = -1;
        if (kernel->effect) kernel->code.body = kernel->effect->body;
        if (chain || kernel->effect)
            describe_kernel(p, kernel, k, chain ? chain->nodes : p->groups.items[k].nodes);
        else
            (kernel->pattern == PATTERN_CONTRACTION ? compose_contraction : compose_kernel)(p, k);
    }
    nest_contractions(p, is_wanted);
    EACH (group, p->groups)
        if (group->kernel.writes.count || group->kernel.can_fault || group->kernel.effect)
            PUSH(p->arena, p->plan->kernels, group->kernel);
}
