// Builds the graphs of a phase's routines. Phases are built last to first, so that a field leaves its phase only if a
// later one really reads it.
#include "plan/split/splitter.h"

Dim slab_size(const Splitter *s, SlabSymbol which) {
    return dim_symbol(s->split->first_slab_symbol + (int)which);
}

Shape slab_shape(const Splitter *s, const Shape *shape, int axis) {
    Shape slab = graph_canonical_shape(s->p->graph, shape);
    slab.dims[axis] = slab_size(s, SLAB_ROWS);
    return slab;
}

static int add_symbol_for(Cloner *c, const Function *function) {
    Arena *arena = c->s->p->arena;
    int number = c->s->split->symbols.count;
    PUSH(arena, c->s->split->symbols,
         (Symbol){.kind = SYMBOL_SIZE,
                  .type = I64,
                  .function = function,
                  .same_as = dim_symbol(number),
                  .guard = NO_SECTION,
                  .verdict = NO_SYMBOL});
    PUSH(arena, c->phase->derived, number);
    return number;
}

int add_derived_symbol(Cloner *c, const Builder *b) {
    return add_symbol_for(c, b->function);
}

// --- Ports

Cloner routine_begin(Splitter *s, Phase *phase) {
    Routine *routine = NEW(s->p->arena, Routine);
    routine->number = s->split->routines.count;
    PUSH(s->p->arena, s->split->routines, routine);
    return (Cloner){s, phase, routine, .reach = NO_SYMBOL};
}

int routine_add_input(Cloner *c, Port port, Scalar type, const Shape *shape) {
    Planner *p = c->s->p;
    const Node *source = port_is_field(&port) ? producer(p, port.subject) : c->phase->last;
    graph_add_node(p->arena, &c->routine->graph,
                   (Node){.kind = NODE_INPUT, .name = source->name, .place = source->place, .domain = *shape});
    port.inner = graph_add_field(p->arena, &c->routine->graph, type, shape);
    PUSH(p->arena, c->routine->inputs, port);
    return port.inner;
}

void routine_add_output(Cloner *c, Port port) {
    Arena *arena = c->s->p->arena;
    Graph *graph = &c->routine->graph;
    const Field *field = &graph->fields.items[port.inner];
    const Node *node = &graph->nodes.items[field->node];
    View view = {type_scalar(field->type), field->shape, .fields = CLONE(arena, int, &port.inner, 1)};
    PUSH(arena, graph->outputs, (NamedView){node->name, node->place, view});
    PUSH(arena, c->routine->outputs, port);
}

static Shape shape_of_rows(Dim count, const Shape *row) {
    Shape shape = {row->rank + 1, {count}};
    memcpy(shape.dims + 1, row->dims, (size_t)row->rank * sizeof *row->dims);
    return shape;
}

static int input_for(Cloner *c, int field, const Shape *row) {
    Planner *p = c->s->p;
    Port port = {row ? PORT_ROWS : PORT_WHOLE, field, .row = row ? *row : (Shape){0}};
    EACH (known, c->routine->inputs)
        if (known->kind == port.kind && known->subject == field && rows_alike(&known->row, &port.row))
            return known->inner;
    Shape shape = row ? shape_of_rows(slab_size(c->s, SLAB_ROWS), row) : p->graph->fields.items[field].shape;
    p->wanted[field] = true;
    return routine_add_input(c, port, p->graph->fields.items[field].type, &shape);
}

static RowSymbols add_band_symbols(Cloner *c, const Band *band) {
    int first = add_symbol_for(c, band->first);
    return (RowSymbols){first, add_symbol_for(c, band->count)};
}

// In a round, a band might change from pass to pass.
const Port *routine_band(Cloner *c, const Node *node, int number, bool in_slab) {
    Planner *p = c->s->p;
    const Band *band = number == NO_BAND ? NULL : &placement_of(c->s, node)->bands.items[number];
    if (!band || c->loop || (band->moves && !in_slab)) return NULL;
    const Placement *source = placement_of(c->s, producer(p, band->field));
    bool is_in_routine = c->s->clones[band->field][false].routine == c->routine->number + 1;
    if (source->repeated || is_in_routine) return NULL;
    EACH (known, c->bands)
        if (known->band == band) return &known->port;

    Port port = {band->moves ? PORT_BAND : PORT_FIXED_BAND, band->field, .row = band->row};
    port.band = add_band_symbols(c, band);
    Shape shape = shape_of_rows(dim_symbol(port.band.count), &band->row);
    p->wanted[band->field] = true;
    port.inner = routine_add_input(c, port, p->graph->fields.items[band->field].type, &shape);
    if (!band->moves) PUSH(p->arena, c->phase->fixed_bands, port);
    PUSH(p->arena, c->bands, (BandInput){band, port});
    return &c->bands.items[c->bands.count - 1].port;
}

// --- Nodes

void routine_alias(Cloner *c, int field, bool in_slab, int inner) {
    c->s->clones[field][in_slab] = (Clone){c->routine->number + 1, inner};
}

int routine_field(Cloner *c, int field, const Shape *row) {
    const Clone *clone = &c->s->clones[field][row != NULL];
    int n = c->s->p->graph->fields.items[field].node;
    if (clone->routine != c->routine->number + 1 && c->s->placements[n].repeated) routine_clone(c, n, row != NULL);
    return clone->routine == c->routine->number + 1 ? clone->inner : input_for(c, field, row);
}

// A border that folds back makes a neighbourhood reach as far one way as the other.
static void extend_reach(Cloner *c, const Node *stencil) {
    Builder *b = ir_begin(c->s->p->arena);
    Inst **margins = inline_for_whole(c, b, stencil->map.margins, NULL);
    Inst *so_far = c->reach == NO_SYMBOL ? ir_int(b, I64, 0) : ir_dim(b, dim_symbol(c->reach));
    ir_result(b, ir_binary(b, IR_ADD, so_far, ir_binary(b, IR_MAX, margins[0], margins[1])));
    c->reach = add_derived_symbol(c, b);
}

// Whatever a node reads comes before it, and before its own reach counts.
void routine_prepare(Cloner *c, int n, bool in_slab) {
    EACH (access, c->s->placements[n].accesses)
        if (!routine_band(c, &c->s->p->graph->nodes.items[n], access->band, in_slab))
            routine_field(c, access->field, in_slab && access->local ? &access->row : NULL);
}

static const Function *helper_for_whole(void *cloner, const Function *function) {
    return function_for_whole(cloner, NULL, function);
}

int routine_add_copy(Cloner *c, const Node *node, const Function *body, bool in_slab) {
    Planner *p = c->s->p;
    Graph *graph = &c->routine->graph;
    Node copy = *node;
    copy.body = body;
    if (copy.kind == NODE_SCATTER) copy.scatter.onto = NULL; // its finish may be in another routine
    node_change_helpers(p->arena, &copy, helper_for_whole, c);
    if (in_slab) copy.domain = slab_shape(c->s, &node->domain, node_leading_axis(node));
    graph_add_node(p->arena, graph, copy);
    int first = graph->fields.count;
    for (int i = 0; i < node->field_count - (in_slab && node_selects(node)); i++) {
        const Field *field = &p->graph->fields.items[node->first_field + i];
        bool has_own_rows = in_slab && node->kind != NODE_SCATTER;
        Shape shape = has_own_rows ? slab_shape(c->s, &field->shape, 0) : field->shape;
        graph_add_field(p->arena, graph, field->type, &shape);
        graph->fields.items[first + i].zeroed = field->zeroed;
        routine_alias(c, node->first_field + i, in_slab, first + i);
    }
    return first;
}

int routine_clone(Cloner *c, int n, bool in_slab) {
    const Node *node = &c->s->p->graph->nodes.items[n];
    routine_prepare(c, n, in_slab);
    if (in_slab && needs_halo(node)) extend_reach(c, node);
    const Function *body = in_slab ? body_for_slab(c, node, COPY_PLAIN, -1) : function_for_whole(c, node, node->body);
    return routine_add_copy(c, node, body, in_slab);
}

void routine_yield_fields(Cloner *c, const Node *node, int first, Port like) {
    Planner *p = c->s->p;
    for (int i = 0; i < node->field_count - (like.kind == PORT_SELECTED); i++) {
        like.subject = node->first_field + i;
        like.inner = first + i;
        if (like.kind != PORT_WHOLE) like.row = row_of_field(p, like.subject);
        if (p->wanted[like.subject]) routine_add_output(c, like);
    }
}

// --- Phases

void list_ports(Splitter *s, Phase *phase, const Routine *routine, Kernel *kernel) {
    if (!routine) return;
    Arena *arena = s->p->arena;
    EACH (port, routine->inputs) {
        if (port_is_field(port)) ints_add(arena, &kernel->reads, port->subject);
        if (port->kind == PORT_WHOLE) ints_add(arena, &phase->wholes, port->subject);
    }
    EACH (port, routine->outputs)
        if (port_is_field(port)) PUSH(arena, kernel->writes, port->subject);
    EACH (node, routine->graph.nodes) {
        bool is_step = routine == phase->main && node_computes(node);
        if (is_step && (!kernel->steps.count || kernel->steps.items[kernel->steps.count - 1] != node->name))
            kernel_add_step(arena, kernel, node);
    }
}

// The steps before the scan that it does not need are dead there.
static const Routine *make_totals(Splitter *s, const Forming *forming, const Partial *carry) {
    Cloner c = routine_begin(s, forming->phase);
    EACH (n, forming->roots) {
        const Node *node = &s->p->graph->nodes.items[*n];
        if (!yields_rows(node) || node->always_runs) continue;
        if (folds_across_rows(node)) {
            clone_totals(&c, *n, carry->first);
            break;
        }
        routine_clone(&c, *n, true);
    }
    return c.routine;
}

static void make_main(Splitter *s, const Forming *forming) {
    Phase *phase = forming->phase;
    bool in_slab = phase->kind == PHASE_SPLIT;
    Cloner c = routine_begin(s, phase);
    c.has_halo = forming->has_halo;
    EACH (n, forming->roots) {
        const Node *node = &s->p->graph->nodes.items[*n];
        if (in_slab && folds_across_rows(node))
            clone_across_rows(&c, *n);
        else
            routine_yield_fields(&c, node, routine_clone(&c, *n, in_slab),
                                 (Port){.kind = in_slab ? PORT_ROWS : PORT_WHOLE});
    }
    if (forming->updated) {
        RowSymbols rows = add_band_symbols(&c, forming->updated);
        phase->updated = CLONE(s->p->arena, RowSymbols, &rows, 1);
    }
    phase->main = c.routine;
    phase->reach = c.reach;
    if (in_slab) complete_partials(&c, forming->roots);
}

typedef struct {
    Arena *arena;
    Kernel *kernel;
} Frames;

static void note_frame(void *frames, Inst *inst) {
    Frames *f = frames;
    if (inst->op != IR_STORE) return;
    PUSH(f->arena, f->kernel->reads, inst->args[1]->index);
    PUSH(f->arena, f->kernel->writes, inst->index);
}

void make_routines(Splitter *s, const Forming *forming, Kernel *kernel) {
    Arena *arena = s->p->arena;
    Phase *phase = forming->phase;
    if (phase->kind == PHASE_HOST) PUSH(arena, kernel->writes, phase->last->first_field);
    if (phase->kind == PHASE_HISTORY) ir_walk(phase->last->body, note_frame, &(Frames){arena, kernel});
    if (phase->kind == PHASE_EFFECT)
        EACH (read, s->p->info[forming->roots.items[0]].reads) ints_add(arena, &kernel->reads, read->field);
    if (phase->kind != PHASE_SPLIT && phase->kind != PHASE_WHOLE) {
        kernel_add_step(arena, kernel, phase->last);
        return;
    }
    make_main(s, forming);
    list_ports(s, phase, phase->main, kernel);
    for (int i = 0; phase->updated && i < kernel->writes.count; i++)
        ints_add(arena, &kernel->reads, s->p->graph->fields.items[kernel->writes.items[i]].updates);
    EACH (partial, phase->partials) {
        if (partial->is_carry) phase->totals = make_totals(s, forming, partial);
        list_ports(s, phase, partial->combine, kernel);
        list_ports(s, phase, partial->finish, kernel);
    }
    EACH (accumulator, phase->accumulators)
        if (accumulator->field >= 0) PUSH(arena, kernel->writes, accumulator->field);
}
