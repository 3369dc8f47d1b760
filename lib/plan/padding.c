// Lets a cooperative kernel run steps whose sizes change from pass to pass, as those of a[k + 1:, k] do.
//
// The host lays out each member once, for the largest that its parts can be: the whole axis. Each pass then works out
// the real sizes from the counters, and positions beyond them do nothing.
//
//     laid out for n      0 1 2 3 4 5 6 7
//     n - k - 1 = 5       0 1 2 3 4 . . .
//
// Arrays keep their real, dense layouts, so only the indices and the position have to be translated.
#include "plan/planner.h"

typedef struct {
    Planner *p;
    const Kernel *kernel;
    int section;
    bool failed;

    Builder *b;
    Shape domain; // of the function in hand
    Inst *indices[MAX_RANK];
    Inst *position, *parts[3]; // the real ones; NULL where they stay as they are
} Padder;

static bool size_varies(const Padder *d, Dim size) {
    return graph_varies_in(d->p->graph, size.symbol, d->section);
}

bool has_fixed_bound(const Graph *graph, Dim size, int section) {
    if (!graph_varies_in(graph, size.symbol, section)) return true;
    const Symbol *symbol = &graph->symbols.items[size.symbol];
    return symbol->is_part && has_fixed_bound(graph, symbol->whole, section);
}

static Inst *pad(void *padder, Builder *b, const Inst *old, Inst **args);

// A size that is fetched lives in a register, as a counter does.
static Inst *real_size(Padder *d, Dim size) {
    Builder *b = d->b;
    if (!size_varies(d, size)) return ir_dim(b, size);
    const Symbol *symbol = &d->p->graph->symbols.items[size.symbol];
    Inst *value = symbol->kind == SYMBOL_COMPUTED ? ir_inline(b, symbol->function, NULL, pad, d)[0]
                                                  : ir_input(b, IR_COUNTER, I64, size.symbol);
    if (!symbol->is_part) return value;
    return ir_subscript(b, value, ir_binary(b, IR_ADD, ir_dim(b, size), ir_int(b, I64, 1)));
}

// The host words a fault with the padded sizes.
static Inst *pad_check(Padder *d, const Inst *old, Inst **args) {
    Site site = *old->site;
    d->failed |= size_varies(d, site.limit);
    if (!site.domain || !graph_shape_varies_in(d->p->graph, site.domain, d->section)) return NULL;
    Shape domain = graph_canonical_shape(d->p->graph, site.domain);
    if (args[3] == d->position && shape_equal(&domain, &d->domain))
        args[3] = ir_position(d->b);
    else
        site.domain = NULL;
    Inst model = *old;
    model.site = CLONE(d->p->arena, Site, &site, 1);
    return ir_remake(d->b, &model, args);
}

static Inst *pad(void *padder, UNUSED Builder *b, const Inst *old, Inst **args) {
    Padder *d = padder;
    switch (old->op) {
    case IR_SIZE: return real_size(d, dim_symbol(old->index));
    case IR_POSITION: return d->position;
    case IR_INDEX: return d->parts[old->index];
    case IR_CHECK: return pad_check(d, old, args);
    default: return NULL;
    }
}

static Inst *real_offset(Padder *d, int first, int end) {
    Inst *offset = NULL;
    for (int axis = first; axis < end; axis++) {
        Inst *size = real_size(d, d->domain.dims[axis]);
        Inst *index = ir_subscript(d->b, d->indices[axis], size);
        offset = offset ? ir_ternary(d->b, IR_OFFSET, offset, size, index) : index;
    }
    return offset ? offset : ir_int(d->b, I64, 0);
}

// `ends` divides the axes among the kernel's three indices, or is NULL for a function that has only a position.
static void find_padded_indices(Padder *d, const int *ends) {
    if (!ends) ir_unflatten(d->b, &d->domain, ir_position(d->b), d->indices);
    for (int part = 0; ends && part < 3; part++) {
        Shape axes = shape_slice(&d->domain, ends[part], ends[part + 1]);
        ir_unflatten(d->b, &axes, ir_index(d->b, part, ir_element_count(d->b, &axes)), d->indices + ends[part]);
    }
}

// Beyond the real sizes it yields `fold`'s identity, if there is one.
static void inline_if_inside(Padder *d, const Function *function, const int *ends, const Fold *fold) {
    Builder *b = d->b;
    find_padded_indices(d, ends);
    Inst *is_inside = ir_bool(b, true);
    for (int axis = 0; axis < d->domain.rank; axis++)
        is_inside =
            ir_binary(b, IR_AND, is_inside, ir_binary(b, IR_LT, d->indices[axis], real_size(d, d->domain.dims[axis])));
    int count = function->results.count;
    Inst *scope = ir_open_scope(b);
    Inst *test = ir_open_if(b, is_inside);
    d->position = real_offset(d, 0, d->domain.rank);
    for (int part = 0; ends && part < 3; part++) d->parts[part] = real_offset(d, ends[part], ends[part + 1]);
    ir_jump(b, scope, ir_inline(b, function, NULL, pad, d), count);
    ir_close(b, test);
    ir_jump(b, scope, fold ? fold_identity(b, fold) : NULL, count);
    ir_close(b, scope);
    EACH (result, scope->phis) ir_result(b, *result);
}

static const Function *pad_function(Padder *d, const Function *function, Shape domain, const int *ends,
                                    const Fold *fold) {
    *d = (Padder){d->p, d->kernel, d->section, d->failed, ir_begin(d->p->arena), .domain = domain};
    if (graph_shape_varies_in(d->p->graph, &domain, d->section))
        inline_if_inside(d, function, ends, fold);
    else
        ir_copy(d->b, function, pad, d);
    return ir_optimize(d->p->arena, d->b->function, MAX_ELEMENTS);
}

static Shape shape_of_folds(const Kernel *kernel) {
    Shape shape = shape_slice(&kernel->domain, 0, kernel->axes.first);
    for (int axis = kernel->axes.end; axis < kernel->domain.rank; axis++)
        shape.dims[shape.rank++] = kernel->domain.dims[axis];
    return shape;
}

// A stencil's body is right in either zone.
const Code *pad_kernel(Planner *p, const Kernel *kernel, int section) {
    if (kernel->pattern != PATTERN_MAP && kernel->pattern != PATTERN_REDUCE) return NULL;
    Padder d = {p, kernel, .section = section};
    Code *code = CLONE(p->arena, Code, &kernel->code, 1);
    int ends[] = {0, kernel->axes.first, kernel->axes.end, kernel->domain.rank};
    code->interior = code->zone = NULL;
    code->body = pad_function(&d, code->body, kernel->domain, ends, code->fold);
    if (code->fold) {
        Fold *fold = CLONE(p->arena, Fold, code->fold, 1);
        fold->combine = pad_function(&d, fold->combine, (Shape){0}, NULL, NULL);
        code->fold = fold;
        code->finish = pad_function(&d, code->finish, shape_of_folds(kernel), NULL, NULL);
    }
    return d.failed ? NULL : code;
}
