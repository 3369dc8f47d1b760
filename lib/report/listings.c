// A program's signature, and its code at each level.
#include "report/facts.h"

#include "graph/print.h"
#include "plan/print.h"

static void write_array(Text *text, const char *role, const NamedView *array, const Forecast *f) {
    const Graph *graph = f->bindings.graph;
    text_add(text, "%s %s: %s", role, array->name, type_text(text->arena, array->view.type));
    for (int axis = 0; axis < array->view.shape.rank; axis++) {
        Dim dim = graph_canonical(graph, array->view.shape.dims[axis]);
        const Symbol *symbol = dim.symbol == NO_SYMBOL ? NULL : &graph->symbols.items[dim.symbol];
        bool known =
            !symbol || (!symbol->awaits.count && (!f->bindings.assumed || f->bindings.source[dim.symbol] >= 0));
        text_add(text, axis ? ", " : " [");
        if (symbol && symbol->name) text_add(text, known ? "%s = " : "%s", symbol->name);
        if (known)
            text_add(text, "%lld", (long long)dim_value(dim, f->bindings.symbols));
        else if (!symbol->name)
            text_add(text, "?");
    }
    text_add(text, array->view.shape.rank ? "]\n" : "\n");
}

void report_signature(Text *text, Program *program) {
    const Forecast *f = forecast_sizes(text->arena, program);
    EACH (input, program->graph->inputs) write_array(text, "input ", &input->array, f);
    EACH (output, program->graph->outputs) write_array(text, "output", output, f);
}

void report_graph(Text *text, const Program *program) {
    graph_print(text, program->graph);
}

void report_plan(Text *text, Program *program) {
    plan_print(text, forecast(text->arena, program)->code->plan);
}

void report_scalar_form(Text *text, Program *program) {
    const Plan *plan = forecast(text->arena, program)->code->plan;
    EACH (kernel, plan->kernels) {
        if (!kernel->code.body) continue;
        text_add(text, "%skernel %s\n", kernel == plan->kernels.items ? "" : "\n", kernel->name);
        EACH (field, kernel->reads) text_add(text, " reads #%d: %s\n", *field, field_name(text->arena, plan, *field));
        EACH (field, kernel->writes) text_add(text, " writes #%d: %s\n", *field, field_name(text->arena, plan, *field));
        code_print(text, &kernel->code);
    }
}

void report_code(Text *text, Program *program, CodeLevel level) {
    if (level == LEVEL_MACHINE && program->context->target.kind != TARGET_NVPTX)
        fail(text->arena, STATUS_USAGE, "only code for a GPU is PTX");
    const Forecast *f = forecast(text->arena, program);
    VEC(Wanted) distinct = {0};
    EACH (wanted, f->wanted)
        if (!shares_code(*wanted, distinct.items, distinct.count)) PUSH(text->arena, distinct, *wanted);
    text_add(text, "%s", program_generate(text->arena, program, distinct.items, distinct.count, level).bytes);
}
