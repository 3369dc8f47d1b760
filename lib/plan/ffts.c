// Writes each transform out as maps, and transforms whose lines fit on the chip and have only small prime factors. The
// maps then fuse into those as any others do.
//
// A longer line takes a pass through memory for each factor of its length (Stockham's form of Cooley and Tukey, 1965).
// With `done` the product of the earlier factors, and `left` that of the later ones, a pass of some radix
//
//     reads the line as          [done, radix, left], and turns [d, r, l] by d r / (done radix) of a circle
//     transforms and writes it   [radix, done, left], along the first of these
//
// So every pass writes in order, and the last one writes the result, where the maps that follow can have it.
//
// A length n with a large prime factor becomes a convolution, of a length of our choice (Bluestein, 1970). With the
// chirp c[k] = exp(-pi i k^2 / n), the transform of x is c times the convolution of c x with the conjugate of c. The
// chirp and the transform of its conjugate, the filter, are made before any loops. Where the padded line fits on the
// chip, both transforms are one kernel; otherwise the second takes its passes in reverse, and so shares one.
//
// The plan relies on the very length. One that is found only during the run is taken to be as awkward as can be.
#include "plan/planner.h"

#include "plan/factors.h"
#include "scalar/roots_of_unity.h"

enum {
    LINE_BYTES_ON_CHIP = 64 << 10,
    LONGEST_COLUMN = 2048, // of which a GPU's block holds several side by side
    USUAL_LENGTH = 1024,
};

// Complex numbers in two fields that follow one another.
typedef struct {
    int first_field;
    Shape shape;
} Signal;

typedef struct {
    Scalar type;
    Dim length, padded;
    Signal chirp, filter;
} Tables;

typedef struct {
    Planner *p;
    VEC(Tables) tables; // that the node in hand can read
    // Of that node:
    const Node *node;
    Scalar type;
} Expander;

// How the lines along an axis are transformed.
typedef struct {
    int axis;
    int count;
    Dim radices[MAX_FACTORS];
    Dim rests[MAX_FACTORS]; // the length over each radix
} Passes;

// --- Nodes

static Shape with_length(Shape shape, int axis, Dim length) {
    shape.dims[axis] = length;
    return shape;
}

static Complex load_at(const Expander *x, Builder *b, Signal signal, Inst *offset) {
    return (Complex){ir_load(b, x->type, signal.first_field, offset),
                     ir_load(b, x->type, signal.first_field + 1, offset)};
}

static Complex load_here(const Expander *x, Builder *b, Signal signal) {
    return load_at(x, b, signal, ir_position(b));
}

static const Function *yielding(Builder *b, Complex value) {
    ir_result(b, value.real);
    ir_result(b, value.imaginary);
    return ir_optimize(b->arena, b->function, MAX_ELEMENTS);
}

static Signal add_signal(const Expander *x, Node node, Shape shape, const char *role) {
    Graph *graph = x->p->graph;
    Signal signal = {graph->fields.count, shape};
    graph_add_node(x->p->arena, graph, node);
    for (int part = 0; part < 2; part++) {
        int field = graph_add_field(x->p->arena, graph, x->type, &shape);
        graph->fields.items[field].role = role;
    }
    return signal;
}

static Node map_over(const Expander *x, Shape domain, const Function *body) {
    return (Node){.kind = NODE_MAP, .name = x->node->name, .place = x->node->place, .domain = domain, .body = body};
}

static Signal add_map(const Expander *x, Shape domain, const Function *body, const char *role) {
    return add_signal(x, map_over(x, domain, body), domain, role);
}

// The result has the elements of `uncut`, but no more than `kept` has room for.
static Signal add_transform_on_chip(const Expander *x, Signal source, int axis, Shape uncut, Shape kept) {
    Builder *b = ir_begin(x->p->arena);
    Node node = map_over(x, source.shape, yielding(b, load_here(x, b, source)));
    node.kind = NODE_FFT;
    node.hints = x->node->hints;
    node.fft = (FftNode){{axis, axis + 1}, .uncut = CLONE(x->p->arena, Shape, &uncut, 1)};
    return add_signal(x, node, kept, "transformed");
}

// --- Choices

static int64_t longest_on_chip(const Expander *x, const Shape *shape, int axis) {
    bool is_row = premise(x->p, shape, axis + 1, shape->rank, 0, 1);
    return is_row ? LINE_BYTES_ON_CHIP / (2 * scalar_bytes(x->type)) : LONGEST_COLUMN;
}

// The least that is 4, 5, 6 or 7 times a power of two.
static int64_t padded_length(int64_t length) {
    int64_t least = 2 * length - 1;
    return round_up(least, MAX(power_of_two_down(least) / 4, 1));
}

static void add_pass(Passes *passes, int64_t radix, int64_t length) {
    passes->radices[passes->count] = dim_constant(radix);
    passes->rests[passes->count++] = dim_constant(length / radix);
}

static void add_smooth_passes(Passes *passes, int64_t smooth, int64_t length, bool in_reverse) {
    Factors factors = split_evenly(smooth, LONGEST_COLUMN);
    for (int i = 0; i < factors.count; i++)
        add_pass(passes, factors.items[in_reverse ? factors.count - 1 - i : i], length);
}

static Passes late_passes(const LateLengths *late, int axis, bool in_reverse) {
    Passes passes = {axis, LATE_FFT_PASSES, {{0}}, {{0}}};
    for (int i = 0; i < LATE_FFT_PASSES; i++) {
        int pass = in_reverse ? LATE_FFT_PASSES - 1 - i : i;
        passes.radices[i] = late->radices[pass];
        passes.rests[i] = late->rests[pass];
    }
    return passes;
}

// The part of a length that a convolution has to transform, or 1. A short rough part gets a pass of its own, which
// spares the whole line the padding.
static int64_t convolved_part(const Expander *x, const Shape *shape, int axis, int64_t length) {
    int64_t rough = rough_part(length);
    if (rough == 1) return 1;
    bool fits_whole = padded_length(length) <= longest_on_chip(x, shape, axis);
    return fits_whole || padded_length(rough) > LONGEST_COLUMN ? length : rough;
}

// --- Passes

static Signal convolve(Expander *x, Signal source, int axis, Dim length, Shape kept);

static Shape domain_of_pass(const Shape *shape, const Passes *passes, int pass) {
    Shape domain = with_length(*shape, passes->axis, passes->radices[pass]);
    for (int axis = domain.rank++; axis > passes->axis + 1; axis--) domain.dims[axis] = domain.dims[axis - 1];
    domain.dims[passes->axis + 1] = passes->rests[pass];
    return domain;
}

static Inst *product_of_radices(Builder *b, const Passes *passes, int first, int end) {
    Inst *product = ir_int(b, I64, 1);
    for (int pass = first; pass < end; pass++)
        product = ir_ternary(b, IR_OFFSET, product, ir_dim(b, passes->radices[pass]), ir_int(b, I64, 0));
    return product;
}

// `line` is the shape in which the passes were asked for.
static Signal arrange_for_pass(const Expander *x, Signal source, const Shape *line, const Passes *passes, int pass) {
    Shape domain = domain_of_pass(line, passes, pass);
    if (!pass) return (Signal){source.first_field, domain};
    Builder *b = ir_begin(x->p->arena);
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < line->rank; axis++)
        indices[axis] = ir_domain_index(b, &domain, axis + (axis > passes->axis));
    Inst *digit = indices[passes->axis];
    Inst *rest = ir_domain_index(b, &domain, passes->axis + 1);
    Inst *left = product_of_radices(b, passes, pass + 1, passes->count);
    Inst *done = ir_subscript(b, ir_binary(b, IR_DIV, rest, left), product_of_radices(b, passes, 0, pass));
    Inst *row = ir_ternary(b, IR_OFFSET, done, ir_dim(b, passes->radices[pass]), digit);
    Inst *along = ir_ternary(b, IR_OFFSET, row, left, ir_subscript(b, ir_binary(b, IR_MOD, rest, left), left));
    indices[passes->axis] = ir_subscript(b, along, ir_dim(b, line->dims[passes->axis]));

    Complex value = load_at(x, b, source, ir_flatten(b, line, indices));
    Inst *circle = product_of_radices(b, passes, 0, pass + 1);
    Complex twiddle = complex_root_of_unity(b, x->type, ir_binary(b, IR_MUL, done, digit), circle);
    return add_map(x, domain, yielding(b, complex_rotate(b, value, twiddle)), "turned");
}

static Signal make_passes(Expander *x, Signal source, const Passes *passes, Shape kept) {
    Shape line = source.shape;
    for (int pass = 0; pass < passes->count; pass++) {
        Dim radix = passes->radices[pass];
        source = arrange_for_pass(x, source, &line, passes, pass);
        if (radix.symbol == NO_SYMBOL && rough_part(radix.constant) > 1)
            source = convolve(x, source, passes->axis, radix, source.shape);
        else
            source = add_transform_on_chip(x, source, passes->axis, line, pass + 1 < passes->count ? line : kept);
    }
    return source;
}

// `length` is a constant, unless it is the padded one of a late length.
static Signal transform(Expander *x, Signal source, int axis, Dim length, bool in_reverse, Shape kept) {
    Passes passes = {.axis = axis};
    if (length.symbol != NO_SYMBOL) {
        passes = late_passes(x->node->fft.late, axis, in_reverse);
        return make_passes(x, source, &passes, kept);
    }
    int64_t convolved = convolved_part(x, &source.shape, axis, length.constant);
    if (convolved > 1 && convolved == length.constant) return convolve(x, source, axis, length, kept);
    if (convolved == 1 && length.constant <= longest_on_chip(x, &source.shape, axis))
        return add_transform_on_chip(x, source, axis, source.shape, kept);
    if (convolved > 1) add_pass(&passes, convolved, length.constant);
    add_smooth_passes(&passes, length.constant / convolved, length.constant, in_reverse);
    return make_passes(x, source, &passes, kept);
}

// --- Convolutions

// It is even, around the ends of the padded line, and 0 in between.
static Signal add_chirp(const Expander *x, Dim length, Shape domain) {
    Builder *b = ir_begin(x->p->arena);
    Inst *index = ir_domain_index(b, &domain, 0);
    Inst *distance = ir_binary(b, IR_MIN, index, ir_binary(b, IR_SUB, ir_dim(b, domain.dims[0]), index));
    Inst *circle = ir_binary(b, IR_MUL, ir_dim(b, length), ir_int(b, I64, 2));
    Inst *part = ir_binary(b, IR_MOD, ir_binary(b, IR_MUL, distance, distance), circle);
    Complex chirp = complex_root_of_unity(b, x->type, part, circle);
    Inst *is_near = ir_binary(b, IR_LT, distance, ir_dim(b, length));
    Inst *zero = ir_float(b, x->type, 0);
    Complex value = {ir_select(b, is_near, chirp.real, zero), ir_select(b, is_near, chirp.imaginary, zero)};
    return add_map(x, domain, yielding(b, value), "chirp");
}

// It also has the scale of the transform back.
static Signal add_filter(Expander *x, Signal chirp) {
    Builder *b = ir_begin(x->p->arena);
    Dim padded = chirp.shape.dims[0];
    Inst *count = ir_cast(b, x->type, ir_dim(b, padded));
    Complex value = load_here(x, b, chirp);
    value.real = ir_binary(b, IR_DIV, value.real, count);
    value.imaginary = ir_binary(b, IR_DIV, ir_unary(b, IR_NEG, value.imaginary), count);
    return transform(x, add_map(x, chirp.shape, yielding(b, value), "filter"), 0, padded, false, chirp.shape);
}

static Tables find_tables(Expander *x, Dim length) {
    EACH (known, x->tables)
        if (known->type == x->type && dim_equal(known->length, length)) return *known;
    bool is_late = length.symbol != NO_SYMBOL;
    Dim padded = is_late ? x->node->fft.late->padded : dim_constant(padded_length(length.constant));
    Tables tables = {x->type, length, padded, .chirp = add_chirp(x, length, (Shape){1, {padded}})};
    tables.filter = add_filter(x, tables.chirp);
    PUSH(x->p->arena, x->tables, tables);
    return tables;
}

static Signal pad_with_zeros(const Expander *x, Signal source, int axis, const Tables *tables) {
    Builder *b = ir_begin(x->p->arena);
    Shape domain = with_length(source.shape, axis, tables->padded);
    Inst *indices[MAX_RANK];
    for (int k = 0; k < domain.rank; k++) indices[k] = ir_domain_index(b, &domain, k);
    Inst *length = ir_dim(b, source.shape.dims[axis]);
    Inst *scope = ir_open_scope(b);
    Inst *is_inside = ir_open_if(b, ir_binary(b, IR_LT, indices[axis], length));
    Complex chirp = load_at(x, b, tables->chirp, indices[axis]);
    indices[axis] = ir_subscript(b, indices[axis], length);
    Complex value = complex_rotate(b, load_at(x, b, source, ir_flatten(b, &source.shape, indices)), chirp);
    ir_jump(b, scope, (Inst *[]){value.real, value.imaginary}, 2);
    ir_close(b, is_inside);
    ir_jump(b, scope, (Inst *[]){ir_float(b, x->type, 0), ir_float(b, x->type, 0)}, 2);
    ir_close(b, scope);
    return add_map(x, domain, yielding(b, (Complex){scope->phis.items[0], scope->phis.items[1]}), "padded");
}

static Signal convolve(Expander *x, Signal source, int axis, Dim length, Shape kept) {
    Tables tables = find_tables(x, length);
    Signal padded = pad_with_zeros(x, source, axis, &tables);
    Signal spectrum = transform(x, padded, axis, tables.padded, false, padded.shape);

    Builder *b = ir_begin(x->p->arena);
    Complex filter = load_at(x, b, tables.filter, ir_domain_index(b, &padded.shape, axis));
    Complex product = complex_swap(complex_rotate(b, load_here(x, b, spectrum), filter));
    Signal filtered = add_map(x, padded.shape, yielding(b, product), "filtered");
    Signal convolution = transform(x, filtered, axis, tables.padded, true, kept);

    b = ir_begin(x->p->arena);
    Complex chirp = load_at(x, b, tables.chirp, ir_domain_index(b, &kept, axis));
    return add_map(x, kept, yielding(b, complex_rotate(b, complex_swap(load_here(x, b, convolution)), chirp)),
                   "transformed");
}

// --- The graph

// Gives its length: a constant that the plan relies on from now on, or a symbol if it is late.
static Dim take_node(Expander *x, const Node *node, const Shape *domain) {
    Planner *p = x->p;
    int axis = node->fft.axes.first;
    Dim size = domain->dims[axis];
    x->node = node;
    x->type = p->graph->fields.items[node->first_field].type;
    if (size.symbol != NO_SYMBOL && p->graph->symbols.items[size.symbol].awaits.count) return size;
    int64_t length = p->symbols || size.symbol == NO_SYMBOL ? dim_value(size, p->symbols) : USUAL_LENGTH;
    premise(p, domain, axis, axis + 1, length, length);
    return dim_constant(length < 1 || length > LONGEST_FFT ? 1 : length); // such a step fails its check, if it runs
}

static void expand_fft(Expander *x, const Node *node) {
    Graph *graph = x->p->graph;
    int axis = node->fft.axes.first;
    Shape domain = graph_canonical_shape(graph, &node->domain);
    Shape kept = graph_canonical_shape(graph, &graph->fields.items[node->first_field].shape);
    Dim length = take_node(x, node, &domain);
    Signal signal = add_map(x, domain, node->body, "untransformed");
    if (length.symbol == NO_SYMBOL)
        signal = transform(x, signal, axis, length, node->fft.goes_back, kept);
    else
        signal = convolve(x, signal, axis, length, kept);

    Builder *b = ir_begin(x->p->arena);
    Node result = map_over(x, kept, yielding(b, load_here(x, b, signal)));
    result.first_field = node->first_field;
    result.field_count = node->field_count;
    add_node_with_its_fields(x->p, result);
}

// A branch may never be taken, so it makes its own.
static void make_tables_for_loop(Expander *x, const Node *entry) {
    const Graph *graph = x->p->graph;
    int open_branches = 0;
    for (const Node *node = entry; node->kind != NODE_LEAVE || node->mark.section != entry->mark.section; node++) {
        if (is_mark(node) && !graph->sections.items[node->mark.section].loops)
            open_branches += (node->kind == NODE_ENTER) - (node->kind == NODE_LEAVE);
        if (node->kind != NODE_FFT || open_branches) continue;
        Shape domain = graph_canonical_shape(graph, &node->domain);
        Dim length = take_node(x, node, &domain);
        int64_t convolved =
            length.symbol == NO_SYMBOL ? convolved_part(x, &domain, node->fft.axes.first, length.constant) : 1;
        if (convolved > 1) find_tables(x, dim_constant(convolved));
    }
}

void expand_ffts(Planner *p) {
    Expander x = {.p = p};
    IntVec tables_outside = {0}; // how many there were as each open section began
    NodeVec originals = p->graph->nodes;
    p->graph->nodes = (NodeVec){0};
    EACH (node, originals) {
        if (node->kind == NODE_ENTER) {
            make_tables_for_loop(&x, node);
            PUSH(p->arena, tables_outside, x.tables.count);
        } else if (is_mark(node) && tables_outside.count) {
            x.tables.count = tables_outside.items[tables_outside.count - 1];
            tables_outside.count -= node->kind == NODE_LEAVE;
        }
        if (node->kind == NODE_FFT)
            expand_fft(&x, node);
        else
            add_node_with_its_fields(p, *node);
    }
}
