#include "graph/print.h"

#include "scalar/passes.h"

#include <inttypes.h>

static const char *const SYMBOL_NAMES[] = {
    [SYMBOL_PARAM] = "param",     [SYMBOL_SIZE] = "size",       [SYMBOL_COMPUTED] = "computed",
    [SYMBOL_VERDICT] = "verdict", [SYMBOL_FETCHED] = "fetched", [SYMBOL_COUNTER] = "counter",
    [SYMBOL_JOINED] = "joined",
};

static void print_dim(Text *text, Dim dim) {
    if (dim.symbol == NO_SYMBOL)
        text_add(text, "%" PRId64, dim.constant);
    else
        text_add(text, "$%d", dim.symbol);
}

void print_shape(Text *text, const Shape *shape) {
    text_put(text, " [");
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis) text_put(text, ", ");
        print_dim(text, shape->dims[axis]);
    }
    text_put(text, "]");
}

void print_field(Text *text, const Graph *graph, int field) {
    const Field *info = &graph->fields.items[field];
    text_add(text, " #%d: %s", field, scalar_name(info->type));
    print_shape(text, &info->shape);
    if (info->role) text_add(text, ", %s", info->role);
    if (info->zeroed) text_put(text, ", zeroed");
    if (info->updates != NO_FIELD) text_add(text, ", updating #%d", info->updates);
    if (info->kept) text_put(text, ", kept");
    if (info->is_history) text_put(text, ", a history");
}

void print_function(Text *text, const char *role, const Function *function) {
    if (!function) return;
    text_add(text, " %s:\n", role);
    ir_print(text, function);
}

void print_fold(Text *text, const char *role, const Fold *fold) {
    text_add(text, " %s", role);
    if (fold->commutative) text_put(text, ", commutative");
    if (fold->exact) text_put(text, ", exact");
    if (fold->tallies) text_put(text, ", tallies");
    for (int i = 0; fold->adds_in_singles && i < fold->count; i++)
        if (fold->adds_in_singles[i]) text_add(text, ", #%d in singles", i);
    if (fold->backwards) text_put(text, ", backwards");
    if (fold->sequential) text_put(text, ", sequential");
    if (fold->inclusive) text_put(text, ", inclusive");
    if (fold->state_count) text_add(text, ", a recurrence with a state of %d", fold->state_count);
    text_put(text, " from");
    for (int i = 0; i < fold->count; i++)
        text_add(text, " %s(%s)", scalar_name(fold->types[i]), number_format(fold->types[i], fold->identity[i]).text);
    text_put(text, ":\n");
    ir_print(text, fold->combine);
}

static void print_symbol(Text *text, const Symbol *symbol, int number) {
    text_add(text, "$%d: %s %s", number, SYMBOL_NAMES[symbol->kind], scalar_name(symbol->type));
    if (symbol->name) text_add(text, " %s", symbol->name);
    if (symbol->kind == SYMBOL_FETCHED) text_add(text, " from #%d", symbol->field);
    if (symbol_is_set_by_section(symbol)) text_add(text, " of section %d", symbol->section);
    if (symbol->guard != NO_SECTION) text_add(text, ", guarded by section %d", symbol->guard);
    if (symbol->verdict != NO_SYMBOL) text_add(text, ", with verdict $%d", symbol->verdict);
    if (symbol->same_as.symbol != number) {
        text_put(text, ", equal to ");
        print_dim(text, symbol->same_as);
    }
    text_put(text, "\n");
    if (symbol->function) ir_print(text, symbol->function);
}

// --- Sections

static void print_section(Text *text, const Section *section) {
    if (!section->loops) {
        text_add(text, " the first arm if $%d\n", section->control);
        return;
    }
    text_add(text, " counts $%d up to $%d", section->counter, section->control);
    if (section->is_quiet) text_add(text, " as the quiet passes of section %d", section->twin);
    if (section->stop != NO_SYMBOL) text_add(text, ", or until $%d", section->stop);
    text_put(text, "\n");
}

static void print_joins(Text *text, const Section *section, int side) {
    EACH (join, section->joins)
        if (join->sources[side] != UNBOUND_FIELD)
            text_add(text, " #%d becomes #%d\n", join->field, join->sources[side]);
    EACH (join, section->sizes) {
        text_add(text, " $%d becomes ", join->symbol);
        print_dim(text, join->sources[side]);
        text_put(text, "\n");
    }
}

static void print_mark(Text *text, const Graph *graph, const Node *node) {
    const Section *section = &graph->sections.items[node->mark.section];
    text_add(text, ", section %d\n", node->mark.section);
    if (node->kind == NODE_ENTER)
        print_section(text, section);
    else
        print_joins(text, section, node->kind == NODE_LEAVE);
}

// --- Nodes

static void print_traits(Text *text, const Node *node) {
    Axes axes = node_axes(node);
    if (axes.end > axes.first) text_add(text, ", along axes %d...%d", axes.first, axes.end);
    if (node->kind == NODE_SORT)
        text_add(text, ", by #%d%s", node->first_field + node->sort.key, node->sort.descending ? " descending" : "");
    if (node->kind == NODE_PARTITION)
        text_add(text, ", pass %d by #%d, with digit starts #%d", node->partition.pass,
                 node->first_field + node->partition.key, node->partition.starts);
    if (node_selects(node)) text_put(text, ", selects");
    if (node_is_on_host(node)) text_put(text, ", on the host");
    if (node->always_runs) text_put(text, ", always runs");
    if (node->stored) text_put(text, ", stored");
}

static void print_node(Text *text, const Graph *graph, const Node *node) {
    text_add(text, "\n%s %s", NODE_NAMES[node->kind], node->name);
    if (is_mark(node)) {
        print_mark(text, graph, node);
        return;
    }
    text_put(text, " over");
    print_shape(text, &node->domain);
    print_traits(text, node);
    text_put(text, "\n");
    for (int i = 0; i < node->field_count; i++) {
        print_field(text, graph, node->first_field + i);
        text_put(text, "\n");
    }
    print_function(text, "body", node->body);
    print_function(text, "margins", node_margins(node));
    if (node_fold(node)) print_fold(text, "fold", node_fold(node));
    if (node->kind == NODE_REDUCE) print_function(text, "finish", node->reduce.finish);
    print_function(text, "piece", node_piece(node));
    if (node->kind == NODE_PARTITION) print_function(text, "digit", node->partition.digit);
}

static void print_view(Text *text, const char *role, const NamedView *array) {
    text_add(text, "%s %s: %s", role, array->name, type_text(text->arena, array->view.type));
    print_shape(text, &array->view.shape);
    text_put(text, " in");
    for (int i = 0; i < array->view.type->leaves; i++) text_add(text, " #%d", array->view.fields[i]);
    text_put(text, "\n");
}

void graph_print(Text *text, const Graph *graph) {
    for (int i = 0; i < graph->symbols.count; i++) print_symbol(text, &graph->symbols.items[i], i);
    EACH (node, graph->nodes) print_node(text, graph, node);
    text_put(text, "\n");
    EACH (output, graph->outputs) print_view(text, "output", output);
    EACH (kept, graph->kept) print_view(text, "kept", kept);
}
