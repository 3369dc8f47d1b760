#include "graph/graph.h"

#include "support/basics.h"
#include "types/precision.h"

int graph_add_node(Arena *arena, Graph *graph, Node node) {
    node.place = arena_place(arena, node.place);
    node.first_field = graph->fields.count;
    node.field_count = 0;
    PUSH(arena, graph->nodes, node);
    return graph->nodes.count - 1;
}

int graph_add_field(Arena *arena, Graph *graph, Scalar type, const Shape *shape) {
    PUSH(arena, graph->fields,
         (Field){.node = graph->nodes.count - 1,
                 .type = type,
                 .shape = *shape,
                 .updates = NO_FIELD,
                 .range = range_of_type(type)});
    graph->nodes.items[graph->nodes.count - 1].field_count++;
    return graph->fields.count - 1;
}

Dim graph_canonical(const Graph *graph, Dim dim) {
    while (dim.symbol != NO_SYMBOL && !dim_equal(dim, graph->symbols.items[dim.symbol].same_as))
        dim = graph->symbols.items[dim.symbol].same_as;
    return dim;
}

Shape graph_canonical_shape(const Graph *graph, const Shape *shape) {
    Shape canonical = *shape;
    for (int axis = 0; axis < shape->rank; axis++) canonical.dims[axis] = graph_canonical(graph, shape->dims[axis]);
    return canonical;
}

void graph_equate(Graph *graph, Dim a, Dim b) {
    a = graph_canonical(graph, a);
    b = graph_canonical(graph, b);
    if (a.symbol != b.symbol) graph->symbols.items[MAX(a.symbol, b.symbol)].same_as = a.symbol < b.symbol ? a : b;
}

bool graph_varies_in(const Graph *graph, int symbol, int section) {
    const Section *in = &graph->sections.items[section];
    if (symbol == NO_SYMBOL) return false;
    EACH (awaited, graph->symbols.items[symbol].awaits)
        if (*awaited >= in->first_symbol && *awaited < in->end_symbol) return true;
    return false;
}

bool graph_shape_varies_in(const Graph *graph, const Shape *shape, int section) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (graph_varies_in(graph, shape->dims[axis].symbol, section)) return true;
    return false;
}

const Join *section_join(const Section *section, int field) {
    EACH (join, section->joins)
        if (join->field == field) return join;
    return NULL;
}

const Section *graph_whole_loop(const Graph *graph, const Section *loop) {
    return loop->is_quiet ? &graph->sections.items[loop->twin] : loop;
}

int64_t graph_first_counter(const Graph *graph, const Section *loop, const Number *symbols) {
    return loop->is_quiet ? symbols[graph_whole_loop(graph, loop)->counter].i + 1 : 0;
}

// Quiet passes with no condition need not have been counted, since they may be one map or none.
PassOutcome graph_pass_outcome(const Graph *graph, const Section *loop, const Number *symbols) {
    PassOutcome own = {symbols[loop->counter].i + 1, loop->stop != NO_SYMBOL && symbols[loop->stop].i};
    if (!loop->has_quiet_passes) return own;
    const Section *quiet = &graph->sections.items[loop->twin];
    if (symbols[quiet->control].i == own.passes) return own;
    if (quiet->stop == NO_SYMBOL) return (PassOutcome){symbols[quiet->control].i, false};
    return (PassOutcome){symbols[quiet->counter].i, symbols[quiet->stop].i};
}

static const char *type_of_symbol(const Symbol *symbol) {
    if (symbol->kind == SYMBOL_SIZE) return "a size: a whole number from 0 to 2^56";
    return scalar_name(symbol->is_real_part ? scalar_complex(symbol->type) : symbol->type);
}

bool symbol_accept(const Symbol *symbol, Scalar type, Number value, Number *result, Error *error) {
    bool is_size = symbol->kind == SYMBOL_SIZE;
    bool fits = (type != BOOL || symbol->type == BOOL) && number_convert(symbol->type, type, value, result);
    if (fits && symbol->is_output_as_single && !single_gives_back(result->f))
        return error_set(error, STATUS_INVALID,
                         "%s would be rounded in the output '%s', which is f32 since the param had no type and a value "
                         "that f32 holds; declare its type, or set it before compiling",
                         number_format(type, value).text, symbol->name);
    if (fits && (!is_size || (result->i >= 0 && result->i <= MAX_ELEMENTS))) return true;
    return error_set(error, STATUS_INVALID, "%s does not fit '%s', which is %s", number_format(type, value).text,
                     symbol->name, type_of_symbol(symbol));
}

bool symbol_accept_complex(const Symbol *symbol, const double parts[2], Number results[2], Error *error) {
    if (!symbol->is_real_part)
        return error_set(error, STATUS_INVALID, "a complex number does not fit '%s', which is %s", symbol->name,
                         type_of_symbol(symbol));
    return symbol_accept(symbol, F64, (Number){.f = parts[0]}, &results[0], error) &&
           symbol_accept(symbol, F64, (Number){.f = parts[1]}, &results[1], error);
}
