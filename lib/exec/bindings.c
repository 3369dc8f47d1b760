#include "exec/bindings.h"

#include "scalar/passes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ASSUMED_ELEMENTS_LOG2 = 24 };

void bindings_init(Arena *arena, Bindings *b, const Graph *graph) {
    int count = graph->symbols.count;
    *b = (Bindings){.given = NEW_ARRAY(arena, Array *, graph->inputs.count),
                    .inputs = NEW_ARRAY(arena, Array *, graph->inputs.count),
                    .settings = NEW_ARRAY(arena, Number, count),
                    .was_set = NEW_ARRAY(arena, bool, count),
                    .symbols = NEW_ARRAY(arena, Number, count),
                    .middle_symbols = NEW_ARRAY(arena, Number, count),
                    .source = NEW_ARRAY(arena, int, count),
                    .graph = graph};
    for (int i = 0; i < count; i++) bindings_unset(b, i);
}

void bindings_destroy(Bindings *b) {
    for (int i = 0; b->graph && i < b->graph->inputs.count; i++) bindings_take(b, i, NULL, NULL);
    free(b->values);
}

// --- Binding and setting

Array *bindings_convert(const Bindings *b, int number, Array *array, Error *error) {
    const NamedView *input = &b->graph->inputs.items[number].array;
    if (array->extent.rank != input->view.shape.rank) {
        error_at(error, STATUS_INVALID, input->place, "the input '%s' has rank %d, but its data has the shape %s",
                 input->name, input->view.shape.rank, extent_text(&array->extent).text);
        return NULL;
    }
    Leniency leniency = b->graph->inputs.items[number].type_is_inferred ? ROUNDS_NOTHING : b->leniency;
    Array *converted = array_convert(array, input->view.type, leniency, error);
    if (!converted) error_wrap(error, input->place, "in the data of '%s'", input->name);
    return converted;
}

void bindings_take(Bindings *b, int number, Array *given, Array *converted) {
    array_retain(given);
    array_release(b->given[number]);
    array_release(b->inputs[number]);
    b->given[number] = given;
    b->inputs[number] = converted;
}

bool bindings_bind_defaults(Bindings *b, Error *error) {
    for (int i = 0; i < b->graph->inputs.count; i++) {
        Array *data = b->graph->inputs.items[i].data;
        if (!data || b->inputs[i]) continue;
        Array *converted = bindings_convert(b, i, data, error);
        if (!converted) return false;
        bindings_take(b, i, data, converted);
    }
    return true;
}

static void take_setting(Bindings *b, int symbol, Number value) {
    b->settings[symbol] = value;
    b->was_set[symbol] = true;
}

bool bindings_set(Bindings *b, int symbol, Scalar type, Number value, Error *error) {
    const Symbol *info = &b->graph->symbols.items[symbol];
    Number accepted;
    if (!symbol_accept(info, type, value, &accepted, error)) return false;
    bool must_be_exact = b->leniency != ROUNDS_ANY_NUMBER && scalar_is_integer(type) && scalar_is_float(info->type);
    if (must_be_exact && (Wide)accepted.f != number_wide(type, value))
        return error_set(error, STATUS_INVALID,
                         "the param '%s' is %s, which would round %s; pass a float to allow that", info->name,
                         scalar_name(info->type), number_format(type, value).text);
    take_setting(b, symbol, accepted);
    if (info->is_real_part) take_setting(b, symbol + 1, (Number){.f = 0});
    return true;
}

bool bindings_set_complex(Bindings *b, int symbol, const double parts[2], Error *error) {
    Number accepted[2];
    if (!symbol_accept_complex(&b->graph->symbols.items[symbol], parts, accepted, error)) return false;
    for (int part = 0; part < 2; part++) take_setting(b, symbol + part, accepted[part]);
    return true;
}

void bindings_unset(Bindings *b, int symbol) {
    const Symbol *info = &b->graph->symbols.items[symbol];
    b->settings[symbol] = info->value;
    b->was_set[symbol] = info->was_set;
    if (info->is_real_part) bindings_unset(b, symbol + 1);
}

// --- Resolving

bool bindings_evaluate(Bindings *b, const Function *function, Error *error) {
    size_t needed = 2 * (size_t)function->inst_count;
    if (needed > b->value_capacity) {
        Number *larger = realloc(b->values, needed * sizeof *larger);
        if (!larger) return error_no_memory(error);
        b->values = larger;
        b->value_capacity = needed;
    }
    Fault fault = ir_interpret(function, b->symbols, b->values);
    fault.passes_begun = b->passes_begun;
    fault.earlier_passes = b->earlier_passes;
    return !fault.site || b->assumed || fault_report(fault, b->symbols, error);
}

bool bindings_compute(Bindings *b, int symbol, Error *error) {
    const Function *function = b->graph->symbols.items[symbol].function;
    if (!bindings_evaluate(b, function, error)) return false;
    if (function->results.count) b->symbols[symbol] = b->values[function->results.items[0]->id];
    return true;
}

static bool is_free_size(const Bindings *b, Dim dim) {
    return dim.symbol != NO_SYMBOL && b->graph->symbols.items[dim.symbol].kind == SYMBOL_SIZE &&
           b->source[dim.symbol] < 0 && !b->was_set[dim.symbol];
}

// That of its data. Where sizes may be made up, that of a model will do. NULL if there is neither.
static const Extent *extent_of_input(const Bindings *b, int number, Strictness strictness) {
    if (b->inputs[number]) return &b->inputs[number]->extent;
    return strictness == ASSUME_SIZES ? b->graph->inputs.items[number].expected : NULL;
}

static void take_sizes(Bindings *b, int number, const Extent *extent) {
    const Shape *shape = &b->graph->inputs.items[number].array.view.shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!is_free_size(b, shape->dims[axis])) continue;
        b->symbols[shape->dims[axis].symbol].i = extent->sizes[axis];
        b->source[shape->dims[axis].symbol] = number;
    }
}

static bool check_unbound(Bindings *b, const Input *input, Strictness strictness, Error *error) {
    const NamedView *array = &input->array;
    if (strictness == NEED_DATA && input->file_problem)
        return error_at(error, STATUS_INVALID, array->place, "%s", input->file_problem);
    if (strictness == NEED_DATA)
        return error_at(error, STATUS_INVALID, array->place,
                        "the input '%s' has no data; give it some, as with --in %s=FILE", array->name, array->name);
    for (int axis = 0; axis < array->view.shape.rank; axis++) {
        Dim dim = array->view.shape.dims[axis];
        if (!is_free_size(b, dim) || b->graph->symbols.items[dim.symbol].has_value) continue;
        const char *name = b->graph->symbols.items[dim.symbol].name;
        if (strictness == NEED_SIZES)
            return error_at(error, STATUS_INVALID, array->place,
                            "the input '%s' has no data, and its size '%s' has no value; give one, as with --set %s=N",
                            array->name, name, name);
        b->symbols[dim.symbol].i = INT64_C(1) << (ASSUMED_ELEMENTS_LOG2 / array->view.shape.rank);
        b->assumed = true;
    }
    return true;
}

static bool disagree(const Bindings *b, const Input *input, const Extent *extent, int axis, Error *error) {
    Dim dim = input->array.view.shape.dims[axis];
    const Symbol *symbol = dim.symbol == NO_SYMBOL ? NULL : &b->graph->symbols.items[dim.symbol];
    int64_t wanted = dim_value(dim, b->symbols);
    char reason[256];
    if (symbol && b->source[dim.symbol] >= 0)
        snprintf(reason, sizeof reason, "the size '%s' is %" PRId64 " in the input '%s', and they must agree",
                 symbol->name, wanted, b->graph->inputs.items[b->source[dim.symbol]].array.name);
    else if (symbol && symbol->name)
        snprintf(reason, sizeof reason, "the size '%s' was set to %" PRId64 ", and they must agree", symbol->name,
                 wanted);
    else
        snprintf(reason, sizeof reason, "its %s shape has size %" PRId64 " there",
                 input->declared_shape ? "declared" : "compiled", wanted);
    return error_at(error, STATUS_INVALID, input->array.place,
                    "the data of '%s' has the shape %s, so size %" PRId64 " on axis %d, but %s", input->array.name,
                    extent_text(extent).text, extent->sizes[axis], axis, reason);
}

// Sizes that are given outright are checked first, since later checks would blame a step for them.
static bool check_shapes(const Bindings *b, bool computed, Error *error) {
    for (int i = 0; i < b->graph->inputs.count; i++) {
        const Input *input = &b->graph->inputs.items[i];
        for (int axis = 0; b->inputs[i] && axis < b->inputs[i]->extent.rank; axis++) {
            Dim dim = input->array.view.shape.dims[axis];
            bool is_computed = dim.symbol != NO_SYMBOL && b->graph->symbols.items[dim.symbol].kind == SYMBOL_COMPUTED;
            if (is_computed != computed || (computed && b->assumed)) continue;
            if (dim_value(dim, b->symbols) != b->inputs[i]->extent.sizes[axis])
                return disagree(b, input, &b->inputs[i]->extent, axis, error);
        }
    }
    return true;
}

static bool is_sure_to_run(const Bindings *b, int guard) {
    if (guard == NO_SECTION) return true;
    const Section *section = &b->graph->sections.items[guard];
    return section->loops && section->passes.symbol != section->control && dim_value(section->passes, b->symbols) &&
           is_sure_to_run(b, section->guard);
}

// A guarded size that fails is 0 for now, and the plan computes it again if it comes to its step.
static bool compute_at_start(Bindings *b, int symbol, Error *error) {
    const Symbol *info = &b->graph->symbols.items[symbol];
    if (is_sure_to_run(b, info->guard)) return bindings_compute(b, symbol, error);
    Error postponed;
    b->symbols[info->verdict].i = !bindings_compute(b, symbol, &postponed);
    return true;
}

bool bindings_resolve(Bindings *b, Strictness strictness, Error *error) {
    const Graph *graph = b->graph;
    b->assumed = false;
    b->passes_begun = 0;
    for (int i = 0; i < graph->symbols.count; i++) {
        const Symbol *symbol = &graph->symbols.items[i];
        if (!symbol->awaits.count) b->symbols[i] = b->settings[i]; // the others may belong to a kept result
        b->source[i] = -1;
        if (symbol->kind != SYMBOL_PARAM || symbol->has_value || b->was_set[i]) continue;
        if (strictness != ASSUME_SIZES)
            return error_set(error, STATUS_INVALID, "the param '%s' has no value; give it one, as with --set %s=VALUE",
                             symbol->name, symbol->name);
        b->symbols[i] = number_cast(symbol->type, I64, (Number){.i = 1});
        b->assumed = true;
    }
    for (int i = 0; i < graph->inputs.count; i++) {
        const Extent *extent = extent_of_input(b, i, strictness);
        if (extent) take_sizes(b, i, extent);
    }
    for (int i = 0; i < graph->inputs.count; i++)
        if (!b->inputs[i] && !check_unbound(b, &graph->inputs.items[i], strictness, error)) return false;
    if (!check_shapes(b, false, error)) return false;
    for (int i = 0; i < graph->symbols.count; i++)
        if (graph->symbols.items[i].function && !graph->symbols.items[i].awaits.count && !compute_at_start(b, i, error))
            return false;
    return check_shapes(b, true, error);
}
