// The beginning and the end of making a trip: its grid, and its Code.
#include "plan/trips/maker.h"

#include "graph/facts.h"

#include <stdlib.h>

enum { MOST_SOURCES = 12, COST_LIMIT = 1024 };

void refuse_with_advice(TripMaker *t, Advice advice) {
    if (t->loop && section_has_stencils(t->p, t->section)) t->p->plan->sections[t->section].for_trips = advice;
    refuse(t, advice.problem);
}

void refuse(TripMaker *t, const char *obstacle) {
    t->obstacle = obstacle;
    longjmp(t->refusal, 1);
}

// --- The grid

bool shape_fits_in(const Graph *graph, Builder *b, const Shape *small, const Shape *large) {
    Prover prover = graph_prover(graph, b);
    for (int axis = 0; axis < small->rank && small->rank == large->rank; axis++)
        if (!proves_at_most(&prover, ir_dim(b, small->dims[axis]), 0, ir_dim(b, large->dims[axis]))) return false;
    return small->rank == large->rank;
}

// As a stencil that is written with slices or with indices does.
static bool reads_nearby(const Planner *p, const Node *reader, const Read *read) {
    const Field *field = &p->graph->fields.items[read->field];
    bool is_updated = field->updates == NO_FIELD && reader->field_count &&
                      p->graph->fields.items[reader->first_field].updates == read->field;
    return !read->here && !read->repeated && !is_updated && field->shape.rank &&
           field->shape.rank == reader->domain.rank;
}

// On a staggered grid, each array is the longest along another axis. The grid stays if some sizes cannot be compared.
static void grow_to_hold(const Graph *graph, Builder *b, Shape *grid, const Shape *shape) {
    Shape both = *grid;
    for (int axis = 0; axis < grid->rank; axis++) {
        Shape own = shape_slice(grid, axis, axis + 1);
        Shape other = shape_slice(shape, axis, axis + 1);
        if (shape_fits_in(graph, b, &own, &other))
            both.dims[axis] = shape->dims[axis];
        else if (!shape_fits_in(graph, b, &other, &own))
            return;
    }
    *grid = both;
}

Shape choose_grid(const Planner *p, int first, int end) {
    Arena *scratch = arena_scratch(p->arena);
    Builder *b = ir_begin(scratch);
    Shape grid = {0};
    bool is_settled = false;
    for (int n = first; n < end && !is_settled; n++) {
        const Node *node = &p->graph->nodes.items[n];
        is_settled = p->info[n].live && node_margins(node) && node->domain.rank;
        if (is_settled) grid = node->domain;
        EACH (read, p->info[n].reads) {
            if (is_settled || !reads_nearby(p, node, read)) continue;
            Shape shape = graph_canonical_shape(p->graph, &p->graph->fields.items[read->field].shape);
            if (shape_fits_in(p->graph, b, &shape, &node->domain)) shape = node->domain;
            if (shape.rank > grid.rank) grid = shape;
            if (shape.rank == grid.rank) grow_to_hold(p->graph, b, &grid, &shape);
        }
    }
    arena_free(scratch);
    return grid;
}

static unsigned axes_with_reach(const TripMaker *t) {
    unsigned axes = 0;
    for (int n = t->first; n < t->end; n++) {
        const Function *margins = t->p->info[n].live ? node_margins(node_at(t, n)) : NULL;
        for (int i = 0; margins && i < margins->results.count; i++)
            axes |= (unsigned)!ir_is_int(margins->results.items[i], 0) << i / 2;
    }
    return axes;
}

// Above rank 3, some axes have to share one of the tile's, which only those without a reach can.
static void choose_axes(TripMaker *t) {
    Axes *axes = &t->kernel->axes;
    int rank = grid_of(t)->rank;
    unsigned reaching = axes_with_reach(t);
    *axes = (Axes){MAX(rank - 2, 0), rank - 1};
    if (rank <= TILE_AXES) return;
    for (; axes->first > 0; axes->first--, axes->end--) {
        unsigned before = reaching % (1U << axes->first);
        unsigned after = reaching >> axes->end;
        if ((!before || axes->first == 1) && (!after || axes->end == rank - 1)) return;
    }
    refuse(t, "its rank is above 3, and its steps reach along too many axes");
}

Shape axes_along(const TripMaker *t, int along) {
    int ends[] = {0, t->kernel->axes.first, t->kernel->axes.end, grid_of(t)->rank};
    return shape_slice(grid_of(t), ends[along], ends[along + 1]);
}

int grid_axis(const TripMaker *t, int along) {
    int firsts[] = {0, t->kernel->axes.first, t->kernel->axes.end};
    return axes_along(t, along).rank == 1 ? firsts[along] : NO_AXIS;
}

// --- Parts

int add_value(TripMaker *t, Scalar type, ValueState state) {
    if (t->values.count == MAX_VALUES) refuse(t, "a cell would need too many registers");
    PUSH(t->scratch, t->values, state);
    PUSH(t->p->arena, t->trip->values, type);
    return t->values.count - 1;
}

static void note_load(void *found, Inst *inst) {
    *(bool *)found |= inst->op == IR_LOAD || inst->op == IR_COUNTER;
}

int add_fold(TripMaker *t, const Fold *fold) {
    bool reads = false;
    ir_walk(fold->combine, note_load, &reads);
    if (reads || ir_count(fold->combine, IR_CHECK)) refuse(t, "the operator of a fold reads an array, or may fault");
    PUSH(t->p->arena, t->kernel->code.collectives, fold);
    return t->kernel->code.collectives.count - 1;
}

static Terminal make_terminal(TripMaker *t, int field, int value, const Placement *placement) {
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
    Placement whole = whole_grid(t);
    return (Terminal){.value = value,
                      .next = value,
                      .locate = locate_element(t, &shape, placement),
                      .is_whole = shape_equal(&shape, grid_of(t)) && placements_equal(t, placement, &whole),
                      .is_dense = rows_are_dense(t, &shape, placement)};
}

void add_sink(TripMaker *t, int field, int sink) {
    int value = value_of_field(t, field);
    PUSH(t->p->arena, t->trip->sinks, make_terminal(t, field, value, &t->fields[field].placement));
    PUSH(t->p->arena, t->kernel->code.sinks, sink);
}

int next_in_loop(const TripMaker *t, int field) {
    if (t->loop)
        EACH (join, t->loop->joins)
            if (join->field == field) return join->sources[1];
    return field;
}

// --- The Code

static bool has_effects(const Stage *stage) {
    const Function *body = stage->bodies[ZONE_ANY];
    return stage->kind != STAGE_MAP || ir_count(body, IR_STORE) || ir_count(body, IR_CHECK);
}

// Gives the values that are needed, by number.
static const bool *drop_idle_stages(TripMaker *t) {
    Trip *trip = t->trip;
    bool *needed = NEW_ARRAY(t->scratch, bool, t->values.count);
    bool *stays = NEW_ARRAY(t->scratch, bool, trip->stages.count);
    EACH (sink, trip->sinks) needed[sink->value] = needed[sink->next] = true;
    for (int s = trip->stages.count - 1; s >= 0; s--) {
        const Stage *stage = &trip->stages.items[s];
        stays[s] = has_effects(stage);
        for (int i = 0; i < stage->value_count; i++) stays[s] |= needed[stage->first_value + i];
        EACH (tap, stage->taps) needed[tap->value] |= stays[s];
    }
    int count = 0;
    for (int s = 0; s < trip->stages.count; s++)
        if (stays[s]) trip->stages.items[count++] = trip->stages.items[s];
    trip->stages.count = count;
    return needed;
}

static void add_sources(TripMaker *t, const bool *needed) {
    for (int value = 0; value < t->values.count; value++) {
        const ValueState *state = &t->values.items[value];
        if (state->field == NO_FIELD || !needed[value]) continue;
        Terminal source = make_terminal(t, state->field, value, &state->placement);
        int next = next_in_loop(t, state->field);
        if (next != state->field) source.next = t->fields[next].value;
        PUSH(t->p->arena, t->trip->sources, source);
        PUSH(t->p->arena, t->kernel->code.sources, state->field);
    }
    EACH (field, t->scalars) PUSH(t->p->arena, t->kernel->code.sources, *field);
}

static void measure_stages(TripMaker *t) {
    Trip *trip = t->trip;
    int cost = 0;
    bool has_lists = false;
    EACH (stage, trip->stages) {
        cost += ir_cost(stage->bodies[ZONE_INTERIOR]);
        has_lists |= stage_has_list(stage);
        for (int axis = 0; axis < TILE_AXES; axis++)
            trip->reach[axis] = MAX(trip->reach[axis], MAX(stage->stale.back[axis], stage->stale.ahead[axis]));
    }
    if (trip->sources.count > MOST_SOURCES || cost > COST_LIMIT) refuse(t, "a cell would need too many registers");
    for (int axis = 0; axis < TILE_AXES; axis++) {
        if (!trip->wraps[axis]) continue;
        if (has_lists) refuse(t, "it has listed cells, and borders that wrap");
        if (trip->least_kept[axis]) refuse(t, "a step copies cells to a border that also wraps");
    }
    t->cost = cost;
}

void finish_trip(TripMaker *t, IntVec stored) {
    Code *code = &t->kernel->code;
    code->finish = make_finish(t, stored);
    add_sources(t, drop_idle_stages(t));
    measure_stages(t);
    code->body = make_pass(t);
    code->zone = make_zone_test(t);
    code->trip = t->trip;
    t->trip->scalar_count = t->scalars.count;
    ir_result(t->facts, t->holds);
    t->trip->holds = ir_optimize(t->p->arena, t->facts->function, MAX_ELEMENTS);
}

static void begin_trip(TripMaker *t) {
    const Graph *graph = t->p->graph;
    t->trip = NEW(t->p->arena, Trip);
    t->facts = ir_begin(t->scratch);
    t->holds = ir_bool(t->facts, true);
    t->roles = NEW_ARRAY(t->scratch, Role, graph->nodes.count);
    t->bodies = NEW_ARRAY(t->scratch, const Function *, graph->nodes.count);
    t->is_staged = NEW_ARRAY(t->scratch, bool, graph->nodes.count);
    t->fields = NEW_ARRAY(t->scratch, FieldState, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++) t->fields[field].value = NO_VALUE;
    choose_axes(t);
    assign_roles(t);
}

const char *try_trip(TripMaker *t, void (*make)(TripMaker *t, void *context), void *context) {
    t->scratch = arena_scratch(t->p->arena);
    if (!setjmp(t->refusal)) {
        begin_trip(t);
        make(t, context);
    }
    t->nodes.items = CLONE(t->p->arena, int, t->nodes.items, t->nodes.count);
    qsort(t->nodes.items, (size_t)t->nodes.count, sizeof(int), compare_ints);
    arena_free(t->scratch);
    return t->obstacle;
}
