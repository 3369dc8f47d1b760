// fft, as a forward transform of complex numbers for each axis, between maps. How each is done is for the planner to
// say; see plan/ffts.c.
//
//     inverse          the parts are swapped before and after, and the last map scales them
//     real             the first transform keeps the first half of each line
//     real, inverse    the last transform has the other half mirrored in, and only the real part is kept
#include "graph/checker.h"

#include "block/complex_values.h"
#include "scalar/roots_of_unity.h"

// The parts of complex numbers, in two fields.
typedef struct {
    int fields[2];
    Shape shape;
} Signal;

typedef struct {
    Step *step;
    bool is_inverse, is_real;
    IntVec axes;
    Scalar type; // of a part
    Signal signal;
} Transform;

// --- Sizes

static IntVec check_axes(Step *step) {
    const Term *term = &step->keys[KEY_AXIS];
    IntVec axes = {0};
    if (!step->domain->rank) fail_at(step->arena, step->draft->place, "'fft' needs an axis, but its domain has rank 0");
    if (!term_given(term)) PUSH(step->arena, axes, step->domain->rank - 1);
    for (int i = 0; i < term_count(term); i++) {
        int axis = check_axis(step, term_item(term, i));
        if (ints_contain(axes, axis))
            fail_at(step->arena, term_item(term, i)->phrase.place, "axis %d is named twice", axis);
        PUSH(step->arena, axes, axis);
    }
    if (!axes.count) fail_at(step->arena, term->phrase.place, "'fft' needs an axis, but the list is empty");
    return axes;
}

static void require_length(Checker *c, Dim length, Place place, const char *whose) {
    Builder *b = ir_begin(c->arena);
    Inst *value = ir_dim(b, length);
    Inst *holds = ir_binary(b, IR_WITHIN, ir_binary(b, IR_SUB, value, ir_int(b, I64, 1)), ir_int(b, I64, LONGEST_FFT));
    const char *message = arena_format(c->arena, "'fft' needs a length from 1 to 2^31, but %s is {value}", whose);
    require(c, b, holds, value, (Site){place, message, .limit = dim_constant(0)});
}

static Dim size_of(Checker *c, Builder *b, Inst *value) {
    ir_result(b, value);
    return computed_size(c, b);
}

static Dim length_of_half(Checker *c, Dim length) {
    Builder *b = ir_begin(c->arena);
    return size_of(c, b,
                   ir_binary(b, IR_ADD, ir_binary(b, IR_DIV, ir_dim(b, length), ir_int(b, I64, 2)), ir_int(b, I64, 1)));
}

static Dim length_of_whole(Checker *c, Dim half) {
    Builder *b = ir_begin(c->arena);
    Inst *intervals = ir_binary(b, IR_MAX, ir_binary(b, IR_SUB, ir_dim(b, half), ir_int(b, I64, 1)), ir_int(b, I64, 0));
    return size_of(c, b, ir_binary(b, IR_MUL, intervals, ir_int(b, I64, 2)));
}

// The padded length's bits are dealt out to the passes in turn. `passes` has a bit for each whose radix counts.
static Dim late_product(Checker *c, Dim length, unsigned passes) {
    Builder *b = ir_begin(c->arena);
    Inst *one = ir_int(b, I64, 1);
    Inst *valid = ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, ir_dim(b, length), ir_int(b, I64, LONGEST_FFT)), one);
    Inst *widest_lag = ir_binary(b, IR_MUL, ir_binary(b, IR_SUB, valid, one), ir_int(b, I64, 2));
    Inst *bits = ir_binary(b, IR_SUB, ir_int(b, I64, 64), ir_unary(b, IR_LEADING_ZEROS, widest_lag));
    Inst *dealt = ir_int(b, I64, 0);
    for (int pass = 0; pass < LATE_FFT_PASSES; pass++) {
        Inst *rounded_up = ir_binary(b, IR_ADD, bits, ir_int(b, I64, LATE_FFT_PASSES - 1 - pass));
        Inst *own = ir_binary(b, IR_DIV, rounded_up, ir_int(b, I64, LATE_FFT_PASSES));
        if (passes >> pass & 1) dealt = ir_binary(b, IR_ADD, dealt, own);
    }
    return size_of(c, b, ir_binary(b, IR_SHL, one, dealt));
}

// NULL for a length that is known as a run starts.
static const LateLengths *late_lengths(Checker *c, Dim length) {
    const unsigned all = (1U << LATE_FFT_PASSES) - 1;
    if (length.symbol == NO_SYMBOL || !c->graph->symbols.items[length.symbol].awaits.count) return NULL;
    LateLengths *late = NEW(c->arena, LateLengths);
    late->padded = late_product(c, length, all);
    for (int pass = 0; pass < LATE_FFT_PASSES; pass++) {
        late->radices[pass] = late_product(c, length, 1U << pass);
        late->rests[pass] = late_product(c, length, all & ~(1U << pass));
    }
    return late;
}

// The planner may have to split the axis in two, so at the highest rank two others count as one.
static Shape with_room_for_an_axis(Checker *c, Shape shape, int *axis) {
    if (shape.rank < MAX_RANK) return shape;
    int first = *axis < MAX_RANK - 2 ? MAX_RANK - 2 : 1;
    Shape pair = shape_slice(&shape, first, first + 2);
    shape.dims[first] = count_of_elements(c, &pair);
    shape.rank--;
    for (int later = first + 1; later < shape.rank; later++) shape.dims[later] = shape.dims[later + 1];
    *axis -= *axis > first;
    return shape;
}

// --- Nodes

static Complex load_at(const Transform *t, Builder *b, Inst *offset) {
    return (Complex){ir_load(b, t->type, t->signal.fields[0], offset),
                     ir_load(b, t->type, t->signal.fields[1], offset)};
}

static Node node_yielding(const Transform *t, NodeKind kind, Builder *b, Complex value, const Shape *domain) {
    ir_result(b, value.real);
    if (value.imaginary) ir_result(b, value.imaginary);
    Node node = step_node(t->step, kind, b);
    node.domain = *domain;
    if (kind != NODE_FFT) node.hints = (LaunchHints){0};
    return node;
}

static void add_signal(Transform *t, Node node, const Shape *shape, const char *role) {
    Graph *graph = t->step->checker->graph;
    graph_add_node(t->step->arena, graph, node);
    for (int part = 0; part < 2; part++) {
        t->signal.fields[part] = graph_add_field(t->step->arena, graph, t->type, shape);
        graph->fields.items[t->signal.fields[part]].role = role;
    }
    t->signal.shape = *shape;
}

static void add_transform(Transform *t, int axis, Dim kept_length) {
    Checker *c = t->step->checker;
    Shape result = t->signal.shape;
    result.dims[axis] = kept_length;
    Shape domain = with_room_for_an_axis(c, t->signal.shape, &axis);
    Shape kept = domain;
    kept.dims[axis] = kept_length;

    Builder *b = ir_begin(c->arena);
    Node node = node_yielding(t, NODE_FFT, b, load_at(t, b, ir_position(b)), &domain);
    node.fft = (FftNode){{axis, axis + 1}, t->is_inverse, .late = late_lengths(c, domain.dims[axis])};
    add_signal(t, node, &kept, "transformed");
    t->signal.shape = result;
}

// The parts are swapped here. Terms that are not given are 0, and those that are their own mirror images are real.
static void add_mirror_image(Transform *t, int axis, Dim length) {
    Builder *b = ir_begin(t->step->arena);
    Shape domain = t->signal.shape;
    domain.dims[axis] = length;
    require_countable(t->step->checker, &domain, t->step->draft->place);
    Inst *indices[MAX_RANK];
    for (int k = 0; k < domain.rank; k++) indices[k] = ir_domain_index(b, &domain, k);
    Inst *index = indices[axis];
    Inst *image = ir_binary(b, IR_SUB, ir_dim(b, length), index);
    Inst *term = ir_binary(b, IR_MIN, index, image);
    Inst *given = ir_dim(b, t->signal.shape.dims[axis]);
    indices[axis] = ir_subscript(b, ir_binary(b, IR_MIN, term, ir_binary(b, IR_SUB, given, ir_int(b, I64, 1))), given);

    Complex value = complex_swap(load_at(t, b, ir_flatten(b, &t->signal.shape, indices)));
    Inst *zero = ir_float(b, t->type, 0);
    Inst *is_missing = ir_binary(b, IR_LE, given, term);
    Inst *is_own_image =
        ir_binary(b, IR_OR, ir_binary(b, IR_EQ, index, ir_int(b, I64, 0)), ir_binary(b, IR_EQ, index, image));
    Inst *imag = ir_select(b, ir_binary(b, IR_LT, image, index), ir_unary(b, IR_NEG, value.imaginary), value.imaginary);
    value.real = ir_select(b, is_missing, zero, value.real);
    value.imaginary = ir_select(b, ir_binary(b, IR_OR, is_missing, is_own_image), zero, imag);
    add_signal(t, node_yielding(t, NODE_MAP, b, complex_swap(value), &domain), &domain, "mirrored");
}

static View add_result(const Transform *t) {
    Builder *b = ir_begin(t->step->arena);
    Complex value = load_at(t, b, ir_position(b));
    if (t->is_inverse) {
        Inst *count = ir_float(b, F64, 1);
        EACH (axis, t->axes)
            count = ir_binary(b, IR_MUL, count, ir_cast(b, F64, ir_dim(b, t->signal.shape.dims[*axis])));
        Inst *scale = ir_cast(b, t->type, ir_binary(b, IR_DIV, ir_float(b, F64, 1), count));
        value = (Complex){ir_binary(b, IR_MUL, value.imaginary, scale),
                          t->is_real ? NULL : ir_binary(b, IR_MUL, value.real, scale)};
    }
    graph_add_node(t->step->arena, t->step->checker->graph, node_yielding(t, NODE_MAP, b, value, &t->signal.shape));
    return add_fields(t->step->checker, value.imaginary ? type_complex(t->type) : type_scalar(t->type),
                      &t->signal.shape);
}

// --- The step

static Scalar declared_part_type(const Transform *t) {
    const Step *step = t->step;
    bool gives_reals = t->is_real && t->is_inverse;
    bool has_parts = step->type->scalar == F32 || step->type->scalar == F64;
    if (step->type->kind != (gives_reals ? TYPE_SCALAR : TYPE_COMPLEX) || !has_parts)
        fail_at(step->arena, step->keys[KEY_TYPE].phrase.place, "the result of this 'fft' is %s, not %s",
                gives_reals ? "f32 or f64" : "c64 or c128", type_text(step->arena, step->type));
    return step->type->scalar;
}

static Scalar part_type_for(Lowering *l, const Value *value) {
    Scalar type = value_stored_type(l, value)->scalar;
    return scalar_is_integer(type) ? l->default_float : type == F64 ? F64 : F32;
}

static void add_operands(Transform *t) {
    Step *step = t->step;
    Lowering *l = step->l;
    Place place = step->value.place;
    const Value *value = value_storable(l, value_present(l, lower_blocks(l, &step->value), place), place);
    if (!value_is_number(value))
        fail_at(step->arena, place, "'fft' takes numbers, not %s; complex(re, im) makes one of two parts",
                value_type_text(l, value));
    if (value->kind == VALUE_COMPLEX && t->is_real && !t->is_inverse)
        fail_at(step->arena, place,
                "with 'real', 'fft' takes real numbers, but these are %s; take their `real`, or leave the key out",
                value_type_text(l, value));
    t->type = step->type ? declared_part_type(t) : part_type_for(l, value);
    Complex parts = value_as_complex(l, value, t->type);
    if (t->is_inverse) parts = complex_swap(parts);
    add_signal(t, node_yielding(t, NODE_MAP, step->b, parts, step->domain), step->domain, "untransformed");
}

static void check_forward(Transform *t) {
    for (int i = t->axes.count - 1; i >= 0; i--) {
        Dim length = t->signal.shape.dims[t->axes.items[i]];
        bool is_halved = t->is_real && i == t->axes.count - 1;
        add_transform(t, t->axes.items[i], is_halved ? length_of_half(t->step->checker, length) : length);
    }
}

// The axes go the other way round, so that a kernel which ends a forward transform can go on with this one.
static void check_inverse(Transform *t, const Dim *given_length) {
    Checker *c = t->step->checker;
    for (int i = 0; i < t->axes.count; i++) {
        int axis = t->axes.items[i];
        if (t->is_real && i == t->axes.count - 1) {
            Dim length = given_length ? *given_length : length_of_whole(c, t->signal.shape.dims[axis]);
            Place place = given_length ? t->step->keys[KEY_LENGTH].phrase.place : t->step->draft->place;
            require_length(c, length, place, given_length ? "'length'" : "2 (m - 1), the default of 'length',");
            add_mirror_image(t, axis, length);
        }
        add_transform(t, axis, t->signal.shape.dims[axis]);
    }
}

View check_fft(Step *step) {
    Checker *c = step->checker;
    Transform t = {step, term_bool(c->arena, &step->keys[KEY_INVERSE], "inverse"),
                   .is_real = term_bool(c->arena, &step->keys[KEY_REAL], "real")};
    const Term *length_term = &step->keys[KEY_LENGTH];
    bool has_length = term_given(length_term);
    if (has_length && !(t.is_real && t.is_inverse))
        fail_at(c->arena, length_term->phrase.place,
                "'length' needs both 'real' and 'inverse'; to transform fewer or more values, give the step a 'shape'");
    // It has to be lowered before the step's indices have names.
    Dim length = has_length ? check_size(c, term_phrase(c->arena, length_term, "length")) : dim_constant(0);

    begin_step(step);
    t.axes = check_axes(step);
    EACH (axis, t.axes)
        require_length(c, step->domain->dims[*axis], step->draft->place,
                       arena_format(c->arena, "that of axis %d", *axis));
    add_operands(&t);
    if (t.is_inverse)
        check_inverse(&t, has_length ? &length : NULL);
    else
        check_forward(&t);
    return add_result(&t);
}
