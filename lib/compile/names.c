#include "compile/names.h"

ProgramNames names_of(Arena *arena, const Graph *graph) {
    ProgramNames names = {.graph = graph};
    for (int i = 0; i < graph->inputs.count; i++)
        name_table_add(arena, &names.inputs, graph->inputs.items[i].array.name, i);
    for (int i = 0; i < graph->symbols.count; i++)
        if (graph->symbols.items[i].name) name_table_add(arena, &names.symbols, graph->symbols.items[i].name, i);
    for (int i = 0; i < graph->outputs.count; i++)
        name_table_add(arena, &names.outputs, graph->outputs.items[i].name, i);
    for (int i = 0; i < graph->kept.count; i++) name_table_set(arena, &names.kept, graph->kept.items[i].name, i);
    return names;
}

static int report_unknown(const char *what, const Suggestion *suggestion, Error *error) {
    error_set(error, STATUS_USAGE, "there is no %s '%s'%s", what, suggestion->unknown,
              suggestion_hint(suggestion).text);
    return NO_NAME;
}

int names_find_input(const ProgramNames *names, const char *name, Error *error) {
    int input = name_table_find(&names->inputs, name);
    if (input != NO_NAME) return input;
    Suggestion suggestion = {.unknown = name};
    EACH (known, names->graph->inputs) suggestion_offer(&suggestion, known->array.name);
    return report_unknown("input", &suggestion, error);
}

int names_find_symbol(const ProgramNames *names, const char *name, Error *error) {
    int symbol = name_table_find(&names->symbols, name);
    if (symbol != NO_NAME) return symbol;
    const Binding *binding = find_binding(&names->graph->environment, name);
    if (binding && binding->kind == BINDING_CONSTANT) {
        error_set(error, STATUS_USAGE, "the param '%s' is const, so it is set on the builder, before compiling", name);
        return NO_NAME;
    }
    if (binding && binding->kind == BINDING_FORMULA) {
        error_set(error, STATUS_USAGE, "'%s' is a constant, and cannot be set; make it a param", name);
        return NO_NAME;
    }
    Suggestion suggestion = {.unknown = name};
    EACH (known, names->graph->symbols)
        if (known->name) suggestion_offer(&suggestion, known->name);
    return report_unknown("param or size", &suggestion, error);
}

int names_find_output(const ProgramNames *names, const char *name, Error *error) {
    int output = name_table_find(&names->outputs, name);
    if (output != NO_NAME) return output;
    Suggestion suggestion = {.unknown = name};
    EACH (known, names->graph->outputs) suggestion_offer(&suggestion, known->name);
    return report_unknown("output", &suggestion, error);
}

const View *names_find_result(const ProgramNames *names, const char *name, Error *error) {
    const Graph *graph = names->graph;
    int output = name_table_find(&names->outputs, name);
    if (output != NO_NAME) return &graph->outputs.items[output].view;
    int kept = name_table_find(&names->kept, name);
    if (kept != NO_NAME) return &graph->kept.items[kept].view;
    Suggestion suggestion = {.unknown = name};
    EACH (known, graph->kept) suggestion_offer(&suggestion, known->name);
    EACH (known, graph->outputs) suggestion_offer(&suggestion, known->name);
    report_unknown("output or kept array", &suggestion, error);
    return NULL;
}
