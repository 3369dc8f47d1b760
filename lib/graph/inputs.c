// Params, inputs, and the sizes that their shapes name.
#include "graph/checker.h"

#include "block/lexer.h"
#include "support/basics.h"
#include "types/complex_text.h"
#include "types/convert.h"
#include "types/precision.h"

#include <math.h>

static const char *check_new_name(Checker *c, Phrase name, const char *role) {
    check_name(c, &(Term){.phrase = name}, role);
    if (find_own_binding(c->environment, name.text))
        fail_at(c->arena, name.place, "the name '%s' is already taken", name.text);
    return name.text;
}

bool accumulates_in_singles(Checker *c, const Term *term) {
    if (!term_given(term)) term = &c->draft->accumulate;
    if (!term_given(term)) return false;
    const char *type = term_phrase(c->arena, term, "accumulate").text;
    if (!same_text(type, "f32") && !same_text(type, "f64"))
        fail_at(c->arena, term->phrase.place, "'accumulate' must be f32 or f64, not '%s'", type);
    return same_text(type, "f32");
}

// What gives an input the type and the shape that it does not declare, or NULL.
static const Array *example_of(const InputDraft *input) {
    return input->model ? input->model : input->data;
}

static Scalar choose_default_float(Checker *c) {
    const Type *declared = declared_type(c, &c->draft->default_float);
    if (declared && (declared->kind != TYPE_SCALAR || (declared->scalar != F32 && declared->scalar != F64)))
        fail_at(c->arena, c->draft->default_float.phrase.place, "'float' must be f32 or f64");
    if (declared) return declared->scalar;
    EACH (param, c->draft->params)
        if (term_given(&param->type) && type_holds(declared_type(c, &param->type), F64)) return F64;
    EACH (input, c->draft->inputs) {
        const Type *type = declared_type(c, &input->type);
        const Array *example = example_of(input);
        if (!type && example)
            type = array_natural_type(c->arena, example, visible_records(c->environment), F32, input->name.place);
        if (type && type_holds(type, F64)) return F64;
        if (!term_given(&input->type) && example && !singles_give_back(example)) return F64;
    }
    return F32;
}

// --- Params

static Number read_value(Checker *c, const char *name, Phrase text, Scalar *type) {
    Number value;
    if (!number_parse(text.text, type, &value))
        fail_at(c->arena, text.place,
                "the value of '%s' must be true, false, a number that f64 holds or [re, im], not '%s'", name,
                text.text);
    return value;
}

// `values` gets the real and the imaginary part.
static void give_value(Checker *c, Symbol *symbol, Phrase text, Number values[2]) {
    if (!text.text) return;
    Error error;
    double parts[2];
    bool fits;
    if (complex_parse(text.text, parts)) {
        fits = symbol_accept_complex(symbol, parts, values, &error);
    } else {
        Scalar type;
        Number value = read_value(c, symbol->name, text, &type);
        fits = symbol_accept(symbol, type, value, values, &error);
        values[1] = (Number){0};
    }
    if (!fits) fail_at(c->arena, text.place, "%s", error.message);
    symbol->value = values[0];
    symbol->has_value = true;
}

static Scalar type_of_param(Checker *c, const ParamDraft *draft, const Type *declared) {
    const char *name = draft->name.text;
    if (declared) return type_paired_scalar(declared);
    if (!draft->value.text) fail_at(c->arena, draft->name.place, "the param '%s' needs a value or a type", name);
    Scalar type = C128;
    if (!complex_parse(draft->value.text, (double[2]){0})) read_value(c, name, draft->value, &type);
    return type;
}

static int add_param(Checker *c, Symbol symbol, Number imaginary) {
    int number = add_symbol(c, symbol);
    if (!symbol.is_real_part) return number;
    symbol.name = NULL;
    symbol.is_real_part = false;
    symbol.value = imaginary;
    add_symbol(c, symbol);
    return number;
}

static void check_param(Checker *c, const void *param) {
    const ParamDraft *draft = param;
    if (draft->is_unreadable || (c->lacks_data && !draft->value.text)) arena_give_up(c->arena);
    const char *name = check_new_name(c, draft->name, "a param");
    const Type *declared = declared_type(c, &draft->type);
    bool is_size = draft_has_size(c->draft, name);
    bool constant = term_bool(c->arena, &draft->constant, "const");
    if (declared && !kind_is_number(declared->kind))
        fail_at(c->arena, draft->type.phrase.place, "a param is a scalar, not a tuple, a record or a union");

    Scalar type = is_size ? I64 : type_of_param(c, draft, declared);
    Symbol symbol = {.kind = is_size ? SYMBOL_SIZE : SYMBOL_PARAM,
                     .name = name,
                     .type = scalar_part(type),
                     .is_real_part = scalar_is_complex(type),
                     .was_set = draft->setting.text != NULL};
    Number values[2] = {0};
    give_value(c, &symbol, draft->value, values);
    give_value(c, &symbol, draft->setting, values);
    if (constant && !symbol.has_value) fail_at(c->arena, draft->name.place, "the const param '%s' needs a value", name);

    Binding binding = {.name = name,
                       .kind = constant  ? BINDING_CONSTANT
                               : is_size ? BINDING_SIZE
                                         : BINDING_PARAM,
                       .type = type,
                       .weak = !declared && !is_size && type != U64,
                       .value = values[0],
                       .imaginary = values[1],
                       .home = spec_namespace(c)};
    if (!constant) binding.symbol = add_param(c, symbol, values[1]);
    add_binding(c, binding);
}

// --- Inputs

static void declare_sizes(Checker *c, const void *input) {
    const Term *shape = &((const InputDraft *)input)->shape;
    for (int i = 0; i < term_count(shape); i++) {
        const char *entry = term_phrase(c->arena, term_item(shape, i), "shape").text;
        bool is_taken = find_own_binding(c->environment, entry) || draft_constant(c->draft, entry);
        if (!is_name(entry) || is_taken) continue;
        int symbol = add_symbol(c, (Symbol){.kind = SYMBOL_SIZE, .name = entry, .type = I64});
        add_binding(c, (Binding){.name = entry, .kind = BINDING_SIZE, .symbol = symbol, .home = spec_namespace(c)});
    }
}

// The sizes stay open, so that other data needs no recompilation; only a 1, which stretches, is compiled in.
static Shape shape_of_data(Checker *c, const Extent *extent) {
    Shape shape = {.rank = extent->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = extent->sizes[axis] == 1
                               ? dim_constant(1)
                               : dim_symbol(add_symbol(c, (Symbol){.kind = SYMBOL_SIZE, .type = I64}));
    return shape;
}

// The value that a size has in the data of some input, or else the size as it is.
static Dim size_in_data(const Checker *c, Dim size) {
    EACH (input, c->graph->inputs) {
        Shape shape = graph_canonical_shape(c->graph, &input->array.view.shape);
        const Extent *extent = input->data ? &input->data->extent : input->expected;
        for (int axis = 0; extent && axis < MIN(shape.rank, extent->rank); axis++)
            if (dim_equal(shape.dims[axis], size)) return dim_constant(extent->sizes[axis]);
    }
    return size;
}

bool shapes_look_alike(void *checker, const Shape *a, const Shape *b) {
    const Checker *c = checker;
    Shape first = graph_canonical_shape(c->graph, a);
    Shape second = graph_canonical_shape(c->graph, b);
    bool are_alike = a->rank == b->rank;
    for (int axis = 0; are_alike && axis < a->rank; axis++)
        are_alike = dim_equal(first.dims[axis], second.dims[axis]) ||
                    dim_equal(size_in_data(c, first.dims[axis]), size_in_data(c, second.dims[axis]));
    return are_alike;
}

static const Function *check_sample(Checker *c, const Term *term) {
    static const char RULE[] = "'sample' must be [low, high]: two finite numbers, the first the smaller";
    if (term_count(term) != 2) fail_at(c->arena, term->phrase.place, RULE);
    Lowering *l = lowering_begin(c->arena, c->environment, NULL, NULL);
    Builder *b = l->b;
    for (int i = 0; i < 2; i++) {
        Phrase phrase = term_phrase(c->arena, term_item(term, i), "sample");
        Scalar type;
        Number number;
        const Value *end = number_parse(phrase.text, &type, &number) ? value_scalar(l, ir_const(b, type, number))
                                                                     : lower_block(l, parse_block(c->arena, phrase));
        if (end->kind != VALUE_SCALAR) fail_at(c->arena, phrase.place, RULE);
        ir_result(b, ir_cast(b, F64, end->inst));
    }
    Inst *width = ir_binary(b, IR_SUB, b->function->results.items[1], b->function->results.items[0]);
    Inst *holds = ir_binary(b, IR_AND, ir_binary(b, IR_LT, ir_float(b, F64, 0), width),
                            ir_binary(b, IR_LT, width, ir_float(b, F64, INFINITY)));
    if (ir_is_int(holds, false)) fail_at(c->arena, term->phrase.place, RULE);
    lower_check(l, holds, holds, holds, term->phrase.place, RULE);
    return finish_function(c->arena, b);
}

static _Noreturn void refuse_undeclared(Checker *c, const InputDraft *draft) {
    if (c->lacks_data) arena_give_up(c->arena);
    if (draft->file_problem) fail_at(c->arena, draft->name.place, "%s", draft->file_problem);
    fail_at(c->arena, draft->name.place, "the input '%s' has no data, so it needs a declared type and shape",
            draft->name.text);
}

// `as_computed` gets the type that blocks see.
static Input check_input(Checker *c, const InputDraft *draft, const Type **as_computed) {
    Input input = {.array = {.name = draft->name.text, .place = draft->name.place},
                   .data = draft->model ? NULL : draft->data,
                   .file_problem = draft->model ? NULL : draft->file_problem,
                   .declared_shape = term_given(&draft->shape),
                   .type_is_inferred = !term_given(&draft->type) && !term_given(&c->draft->default_float)};
    if (draft->is_unreadable) arena_give_up(c->arena);
    const Type *type = declared_type(c, &draft->type);
    const Array *example = example_of(draft);
    if (!example && (!type || !input.declared_shape)) refuse_undeclared(c, draft);
    if (!type)
        type = array_natural_type(c->arena, example, visible_records(c->environment), c->environment->default_float,
                                  draft->name.place);
    Shape shape = input.declared_shape ? check_shape(c, &draft->shape, "shape") : shape_of_data(c, &example->extent);
    if (draft->model && example->extent.rank == shape.rank)
        input.expected = CLONE(c->arena, Extent, &example->extent, 1);
    const Type *first = type->kind == TYPE_UNION ? type->fields[1] : type;
    if (term_given(&draft->labels) && kind_is_number(first->kind) && !scalar_is_integer(first->scalar))
        fail_at(c->arena, draft->labels.phrase.place, "'labels' needs an input of an integer type, not %s",
                type_text(c->arena, type));
    if (term_given(&draft->sample)) input.sample = check_sample(c, &draft->sample);

    graph_add_node(c->arena, c->graph,
                   (Node){.kind = NODE_INPUT, .name = draft->name.text, .place = draft->name.place, .domain = shape});
    if (input.data) array_hold(c->arena, array_retain(input.data));
    input.array.view = add_fields(c, type_with_pairs(c->arena, type), &shape);
    *as_computed = type;
    return input;
}

static void add_input(Checker *c, const void *input) {
    const Type *type;
    PUSH(c->arena, c->graph->inputs, check_input(c, input, &type));
    PUSH(c->arena, c->input_types, type);
}

static void bind_input(Checker *c, const void *input) {
    const NamedView *array = &((const Input *)input)->array;
    const Type *type = c->input_types.items[(const Input *)input - c->graph->inputs.items];
    const char *name = check_new_name(c, (Phrase){.text = array->name, .place = array->place}, "an input");
    add_binding(c, (Binding){.name = name, .kind = BINDING_ARRAY, .view = split_pairs(c, array, type)});
}

static void check_floats(Checker *c, UNUSED const void *nothing) {
    c->environment->default_float = choose_default_float(c);
    accumulates_in_singles(c, &c->draft->accumulate); // which is checked although there may be no fold
}

void check_params_and_inputs(Checker *c) {
    const Draft *draft = c->draft;
    c->environment->default_float = F32;
    try_definition(c, NULL, check_floats, NULL);
    check_constants(c, true);
    c->environment->scope.first_own = c->environment->bindings.count;
    EACH (param, draft->params) try_definition(c, param->name.text, check_param, param);
    EACH (input, draft->inputs) try_definition(c, NULL, declare_sizes, input);
    check_constants(c, false);
    EACH (input, draft->inputs) try_definition(c, input->name.text, add_input, input);
    // Bound last, since the shape of one input cannot read another, and their nodes come before any other.
    EACH (input, c->graph->inputs) try_definition(c, input->array.name, bind_input, input);
}
