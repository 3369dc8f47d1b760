#include "graph/facts.h"

#include "scalar/offsets.h"
#include "scalar/passes.h"

Inst *graph_canonical_symbol(const Graph *graph, Builder *b, const Inst *old) {
    if (old->op != IR_SIZE && old->op != IR_PARAM) return NULL;
    Dim canonical = graph_canonical(graph, dim_symbol(old->index));
    return old->op == IR_PARAM && canonical.symbol == old->index ? NULL : ir_dim(b, canonical);
}

// By the time that a size is used, its checks have passed.
static Inst *without_checks(void *graph, Builder *b, const Inst *old, Inst **args) {
    if (old->op != IR_CHECK) return graph_canonical_symbol(graph, b, old);
    const Inst *test = args[0];
    return test->op == IR_WITHIN && test->args[0] == args[1] ? ir_subscript(b, args[1], test->args[1]) : args[1];
}

static Inst *value_of(const Graph *graph, Builder *b, const Function *function) {
    enum { LONGEST = 200 };
    if (!function || !function->results.count || function->inst_count > LONGEST) return NULL;
    if (ir_count(function, IR_LOOP) || ir_count(function, IR_SCOPE)) return NULL;
    return ir_inline(b, function, NULL, without_checks, (void *)graph)[0];
}

static Inst *definition(const void *context, Builder *b, const Inst *size) {
    const Graph *graph = context;
    Inst *value = value_of(graph, b, graph->symbols.items[size->index].function);
    return value && ir_subscript_itself(value) == size ? NULL : value;
}

static Inst *end_of_counter(const void *context, Builder *b, const Inst *counter) {
    const Graph *graph = context;
    const Symbol *symbol = &graph->symbols.items[counter->index];
    if (symbol->kind != SYMBOL_COUNTER) return NULL;
    return ir_dim(b, graph_canonical(graph, graph_whole_loop(graph, &graph->sections.items[symbol->section])->passes));
}

Prover graph_prover(const Graph *graph, Builder *b) {
    return (Prover){.b = b, .definition = definition, .end = end_of_counter, .context = graph};
}
