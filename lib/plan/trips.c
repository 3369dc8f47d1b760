// Temporal blocking: makes, of a counted loop of stencils, a kernel that does many passes in one trip through memory.
//
// The kernel's body is one pass of one cell, from the values that the cell holds to the next ones. Each step of the
// loop is a stage, and each stencil begins with a collective that brings in the neighbours' values, its taps:
//
//     repeat:                                     body(u, c):                    the cell holds u and c
//         v = stencil c * (u[-1] + u[1])   ──>        left, right = collective(u, u)      taps -1 and 1
//         u = map v * v                               v = c * (left + right)
//                                                     yield v * v, c
//
// A border rule becomes a choice among taps, by how far the cell is from the border. The form keeps a tile of cells in
// registers, whose halo goes stale by the pass's reach each time (overlapped tiling; Holewinski et al., 2012). Stale
// cells compute nonsense that is thrown away, so only a stage that could fault or loop has to skip them.
#include "plan/planner.h"

#include "scalar/neighbours.h"

#include <stdlib.h>

enum { MAX_REACH = 8, MAX_TAPS = 256, MAX_HELD = 12, TRIP_COST_LIMIT = 1024 };

typedef struct {
    Planner *p;
    const Section *loop;
    int number;
    Kernel *kernel;
    Trip *trip;
    IntVec stages; // nodes

    // Of the body in hand:
    Builder *b;
    bool interior;
    Inst **values; // by field
    Inst *indices[MAX_RANK];
    // Of the stage in hand:
    const Node *node;
    int margins[MAX_RANK][2];
    Exchange exchange;
    IntVec exchanged; // the field of each of its values
    InstVec tapped;
} TripMaker;

static const Node *node_at(const TripMaker *t, int n) {
    return &t->p->graph->nodes.items[n];
}

static Scalar type_of(const TripMaker *t, int field) {
    return t->p->graph->fields.items[field].type;
}

// The axes before the kernel's first one lie along the tile's first axis, and those after it along its last.
static int tile_axis(const TripMaker *t, int axis) {
    return (axis >= t->kernel->axes.first) + (axis >= t->kernel->axes.end);
}

// --- Which loops, and what their cells hold

static bool is_made_inside(const TripMaker *t, int field) {
    return producer_info(t->p, field)->section == t->number;
}

static void hold(TripMaker *t, int field, bool loaded) {
    EACH (held, t->trip->held) {
        if (held->field != field) continue;
        held->loaded |= loaded;
        return;
    }
    PUSH(t->p->arena, t->trip->held, (Held){field, type_of(t, field), loaded, UNBOUND_FIELD});
}

static const char *survey_read(TripMaker *t, const Node *reader, const Read *read) {
    const Node *source = producer(t->p, read->field);
    bool near = reader->domain.rank && (read->here || read->neighbour);
    if (!is_made_inside(t, read->field)) {
        if (near) hold(t, read->field, true);
        return NULL;
    }
    if (source->domain.rank && !near) return "a step reads an array of the loop at any position";
    if (!source->domain.rank && read->neighbour) return "its steps have different domains";
    if (source->kind == NODE_JOIN) hold(t, read->field, true);
    return NULL;
}

static bool read_margins(TripMaker *t, const Node *node) {
    memset(t->margins, 0, sizeof t->margins);
    for (int i = 0; node_margins(node) && i < node->map.margins->results.count; i++) {
        const Inst *margin = node->map.margins->results.items[i];
        if (!ir_is_const(margin) || margin->value.i > MAX_REACH) return false;
        t->margins[i / 2][i % 2] = (int)margin->value.i;
    }
    return true;
}

static void note_wraps(void *context, Inst *inst) {
    TripMaker *t = context;
    for (int axis = 0; inst->op == IR_NEIGHBOUR && axis < inst->arg_count; axis++)
        t->trip->wraps[tile_axis(t, axis)] |=
            neighbour_border(inst, axis) == BORDER_WRAP && !ir_is_int(inst->args[axis], 0);
}

static const char *survey_stage(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    if (is_mark(node)) return "it holds another loop or a branch";
    if (node->kind != NODE_JOIN && (node->kind != NODE_MAP || t->p->info[n].stores_itself))
        return "it has steps other than maps and stencils";
    if (node->hints.block || node->hints.grid) return "a step has launch hints";
    if (!shape_equal(&node->domain, &t->kernel->domain) && (node->domain.rank || node->kind == NODE_JOIN))
        return "its steps have different domains";
    if (node->kind == NODE_JOIN) return NULL;
    if (!read_margins(t, node)) return "a neighbourhood is not constant, or reaches further than 8";
    EACH (symbol, t->p->info[n].symbols)
        if (*symbol != t->loop->counter && graph_varies_in(t->p->graph, *symbol, t->number)) return "its sizes change";
    EACH (read, t->p->info[n].reads) {
        const char *obstacle = survey_read(t, node, read);
        if (obstacle) return obstacle;
    }
    ir_walk(node->body, note_wraps, t);
    for (int i = 0; i < 2 * node->domain.rank; i++) {
        int *margin = &t->trip->margin.cells[tile_axis(t, i / 2)];
        *margin = MAX(*margin, t->margins[i / 2][i % 2]);
    }
    PUSH(t->p->arena, t->stages, n);
    t->kernel->cost += t->p->info[n].cost;
    return NULL;
}

static unsigned axes_with_reach(const Node *stencil) {
    unsigned axes = 0;
    for (int i = 0; i < stencil->map.margins->results.count; i++)
        axes |= (unsigned)!ir_is_int(stencil->map.margins->results.items[i], 0) << i / 2;
    return axes;
}

// Above rank 3, some axes have to share one of the tile's, which only those without a reach can.
static bool choose_axes(Kernel *kernel, unsigned reaching) {
    int rank = kernel->domain.rank;
    kernel->axes.first = MAX(rank - 2, 0);
    kernel->axes.end = rank - 1;
    if (rank <= TILE_AXES) return true;
    for (; kernel->axes.first > 0; kernel->axes.first--, kernel->axes.end--) {
        unsigned before = reaching % (1U << kernel->axes.first);
        unsigned after = reaching >> kernel->axes.end;
        if ((!before || kernel->axes.first == 1) && (!after || kernel->axes.end == rank - 1)) return true;
    }
    return false;
}

static const char *survey_loop(TripMaker *t) {
    Planner *p = t->p;
    int first = p->enters[t->number] + 1;
    int leave = p->leaves[t->number];
    unsigned reaching = 0;
    for (int n = first; n < leave; n++) {
        if (!p->info[n].live || !node_margins(node_at(t, n))) continue;
        t->kernel->domain = node_at(t, n)->domain;
        reaching |= axes_with_reach(node_at(t, n));
    }
    if (!t->kernel->domain.rank) return "it has no stencil";
    if (t->loop->stop != NO_SYMBOL) return "it tests a condition after every pass";
    if (t->loop->histories.count) return "it collects every pass";
    if (t->loop->sizes.count) return "its sizes change";
    if (!choose_axes(t->kernel, reaching))
        return "its rank is above 3, and its neighbourhoods reach along too many axes";
    for (int n = first; n < leave; n++) {
        bool is_own_mark = is_mark(node_at(t, n)) && node_at(t, n)->mark.section == t->number;
        const char *obstacle = p->info[n].live && !is_own_mark ? survey_stage(t, n) : NULL;
        if (obstacle) return obstacle;
    }
    EACH (join, t->loop->joins) {
        if (!shape_equal(&p->graph->fields.items[join->sources[1]].shape, &t->kernel->domain))
            return "its steps have different domains";
        hold(t, join->field, false);
        if (!is_made_inside(t, join->sources[1]) || producer(p, join->sources[1])->kind == NODE_JOIN)
            hold(t, join->sources[1], true);
    }
    if (t->trip->held.count > MAX_HELD || t->kernel->cost > TRIP_COST_LIMIT)
        return "a cell would need too many registers";
    return NULL;
}

// --- Values

// Narrow types are held in whole words, which they then need no masks to be read from.
static Inst *from_held(Builder *b, Scalar type, Inst *word) {
    if (held_type(type) == type) return word;
    if (scalar_is_half(type)) return ir_bitcast(b, type, from_held(b, U16, word));
    Inst *low = ir_int(b, I32, (int64_t)scalar_min(type));
    Inst *end = ir_int(b, I32, (int64_t)scalar_max(type) + 1);
    return ir_cast(b, type, ir_ternary(b, IR_BOUNDED, word, low, end));
}

static Inst *to_held(Builder *b, Inst *value) {
    return ir_cast(b, held_type(value->type), scalar_is_half(value->type) ? ir_bitcast(b, U16, value) : value);
}

static bool folds_back(const TripMaker *t, const Inst *neighbour, int axis) {
    BorderKind border = neighbour_border(neighbour, axis);
    return !t->interior && (border == BORDER_CLAMP || border == BORDER_REFLECT || border == BORDER_MIRROR);
}

// The steps that a read may come to along one axis.
static void possible_steps(const TripMaker *t, const Inst *neighbour, int axis, int *low, int *high) {
    Range range = neighbour->args[axis]->range;
    *low = (int)MIN(MAX(range.low, -t->margins[axis][0]), t->margins[axis][1]);
    *high = (int)MAX(MIN(range.high, t->margins[axis][1]), *low);
    if (!folds_back(t, neighbour, axis)) return;
    // The longest step, taken from the last cell, comes back this far on the other side.
    BorderKind border = neighbour_border(neighbour, axis);
    int longest = MAX(-*low, *high);
    int turned = border == BORDER_MIRROR ? longest : border == BORDER_REFLECT ? MAX(longest - 1, 0) : 0;
    *low = MIN(*low, -turned);
    *high = MAX(*high, turned);
}

// The number of a tap, which is added if it is new; -1 for the cell itself.
static int tap_number(TripMaker *t, int field, Tap tap) {
    if (!tap.steps[0] && !tap.steps[1] && !tap.steps[2]) return -1;
    tap.value = ints_add(t->p->arena, &t->exchanged, field);
    for (int i = 0; i < t->exchange.taps.count; i++)
        if (!memcmp(&t->exchange.taps.items[i], &tap, sizeof tap)) return i;
    PUSH(t->p->arena, t->exchange.taps, tap);
    return t->exchange.taps.count - 1;
}

// Picks among the taps by the steps from `axis` on. Without `steps` it only notes those taps.
static Inst *pick_tap(TripMaker *t, const Inst *neighbour, Inst *const *steps, Tap tap, int axis) {
    if (axis == neighbour->arg_count) {
        int number = t->exchange.taps.count > MAX_TAPS ? -1 : tap_number(t, neighbour->index, tap);
        return steps && number >= 0 ? t->tapped.items[number] : t->values[neighbour->index];
    }
    Inst *picked = NULL;
    int low;
    int high;
    possible_steps(t, neighbour, axis, &low, &high);
    for (int step = low; step <= high; step++) {
        if (low || high) tap.steps[tile_axis(t, axis)] = step;
        Inst *value = pick_tap(t, neighbour, steps, tap, axis + 1);
        picked = steps && picked
                     ? ir_select(t->b, ir_binary(t->b, IR_EQ, steps[axis], ir_int(t->b, I64, step)), value, picked)
                     : value;
    }
    return picked;
}

static void note_taps(void *maker, Inst *inst) {
    if (inst->op == IR_NEIGHBOUR) pick_tap(maker, inst, NULL, (Tap){0}, 0);
}

static Inst *cell_argument(TripMaker *t, int axis, int which, Inst *end) {
    Inst *argument = ir_input(t->b, IR_ARGUMENT, I64, trip_cell_argument(t->trip, tile_axis(t, axis), which));
    return ir_ternary(t->b, IR_BOUNDED, argument, ir_int(t->b, I64, 0), end);
}

// As much of a step as stays inside.
static Inst *shortened_step(TripMaker *t, int axis, Inst *step) {
    Builder *b = t->b;
    Inst *end = ir_int(b, I64, MAX_REACH + 1);
    Inst *nearest = step;
    if (step->range.high > 0) nearest = ir_binary(b, IR_MIN, nearest, cell_argument(t, axis, CELLS_AFTER, end));
    if (step->range.low < 0)
        nearest = ir_binary(b, IR_MAX, nearest,
                            ir_binary(b, IR_SUB, ir_int(b, I64, 0), cell_argument(t, axis, CELLS_BEFORE, end)));
    return nearest;
}

// Every axis is longer than the reach, so one reflection is enough, and it takes no branch.
static Inst *folded_step(TripMaker *t, BorderKind border, int axis, Inst *step) {
    Builder *b = t->b;
    Inst *nearest = shortened_step(t, axis, step);
    if (border == BORDER_CLAMP) return nearest;
    Inst *excess = ir_binary(b, IR_SUB, step, nearest);
    Inst *mirrored = ir_binary(b, IR_SUB, nearest, excess);
    Inst *sign = ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, excess, ir_int(b, I64, 1)), ir_int(b, I64, -1));
    return border == BORDER_MIRROR ? mirrored : ir_binary(b, IR_ADD, mirrored, sign);
}

static Inst *read_neighbour(TripMaker *t, const Inst *neighbour, Inst **steps) {
    for (int axis = 0; axis < neighbour->arg_count; axis++)
        if (folds_back(t, neighbour, axis))
            steps[axis] = folded_step(t, neighbour_border(neighbour, axis), axis, steps[axis]);
    return pick_tap(t, neighbour, steps, (Tap){0}, 0);
}

// --- Sums of integers, row by row

static const Inst *without_casts(const Inst *value) {
    while (value->op == IR_CAST || value->op == IR_BOUNDED) value = value->args[0];
    return value;
}

// Which row of the neighbourhood all the terms of a sum come from; 0 if not from one.
static int row_of(const TripMaker *t, const Inst *value, int depth) {
    value = without_casts(value);
    if (value->op == IR_ADD && depth <= 2 * MAX_REACH) {
        int row = row_of(t, value->args[0], depth + 1);
        return row && row == row_of(t, value->args[1], depth + 1) ? row : 0;
    }
    for (int i = 0; i < t->tapped.count; i++) {
        const Tap *tap = &t->exchange.taps.items[i];
        int centre = 1 + MAX_REACH * (2 * MAX_REACH + 2);
        if (value == without_casts(t->tapped.items[i]))
            return centre + tap->steps[0] * (2 * MAX_REACH + 1) + tap->steps[1];
        if (value == without_casts(t->values[t->exchanged.items[tap->value]])) return centre;
    }
    return 0;
}

// Makes (rest + a) + term into rest + (a + term), if `a` is of the term's row and `rest` is not. Otherwise NULL.
static Inst *add_to_its_row(TripMaker *t, Inst *sum, Inst *term) {
    if (sum->op != IR_ADD) return NULL;
    int row = row_of(t, term, 0);
    if (!row || row == row_of(t, sum, 0)) return NULL;
    for (int side = 0; side < 2; side++) {
        Inst *of_row = sum->args[side];
        Inst *rest = sum->args[1 - side];
        if (row == row_of(t, of_row, 0)) return ir_binary(t->b, IR_ADD, rest, ir_binary(t->b, IR_ADD, of_row, term));
    }
    return NULL;
}

// The sum of a row is the same for the cells above and below, so a thread computes it once for them all.
static Inst *add_by_rows(TripMaker *t, Inst *left, Inst *right) {
    Inst *regrouped = add_to_its_row(t, left, right);
    return regrouped ? regrouped : add_to_its_row(t, right, left);
}

// --- The body

static Inst *substitute(void *context, Builder *b, const Inst *old, Inst **args) {
    TripMaker *t = context;
    const Shape *domain = &t->node->domain;
    switch (old->op) {
    case IR_INDEX: return t->indices[old->index];
    case IR_POSITION: return ir_flatten(b, domain, t->indices);
    case IR_COUNTER:
        return old->index == t->loop->counter
                   ? ir_ternary(b, IR_BOUNDED, ir_input(b, IR_ARGUMENT, I64, trip_counter_argument(t->trip)),
                                ir_int(b, I64, 0), ir_dim(b, dim_symbol(t->loop->control)))
                   : NULL;
    case IR_LOAD:
        return is_made_inside(t, old->index) || (domain->rank && old->args[0]->op == IR_POSITION)
                   ? t->values[old->index]
                   : NULL;
    case IR_INSIDE:
        return t->interior ? ir_bool(b, true) : ir_binary(b, IR_EQ, args[0], shortened_step(t, old->index, args[0]));
    case IR_NEIGHBOUR: return read_neighbour(t, old, args);
    case IR_ADD: return scalar_is_integer(old->type) ? add_by_rows(t, args[0], args[1]) : NULL;
    default: return NULL;
    }
}

// Adds the stage's reach to `reach`.
static void exchange_taps(TripMaker *t, Reach *reach) {
    Builder *b = t->b;
    t->exchange = (Exchange){0};
    t->exchanged = (IntVec){0};
    t->tapped = (InstVec){0};
    read_margins(t, t->node);
    ir_walk(t->node->body, note_taps, t);
    if (!t->exchange.taps.count) return;
    InstVec operands = {0};
    Reach own = {0};
    EACH (field, t->exchanged) PUSH(t->p->arena, t->exchange.values, (Exchanged){held_type(type_of(t, *field)), {{0}}});
    EACH (tap, t->exchange.taps) {
        PUSH(b->arena, operands, to_held(b, t->values[t->exchanged.items[tap->value]]));
        for (int axis = 0; axis < TILE_AXES; axis++) {
            int *of_value = &t->exchange.values.items[tap->value].reach.cells[axis];
            *of_value = MAX(*of_value, abs(tap->steps[axis]));
            own.cells[axis] = MAX(own.cells[axis], *of_value);
        }
    }
    Inst *collective = ir_collective(b, t->trip->exchanges.count, operands.items, operands.count);
    for (int i = 0; i < operands.count; i++)
        PUSH(b->arena, t->tapped,
             from_held(b, type_of(t, t->exchanged.items[t->exchange.taps.items[i].value]), collective->phis.items[i]));
    PUSH(t->p->arena, t->trip->exchanges, t->exchange);
    for (int axis = 0; axis < TILE_AXES; axis++) reach->cells[axis] += own.cells[axis];
}

// A uniform check that every cell makes fails in the true cells too. In a branch, stale values may be what leads to it.
static void note_hazard(void *hazardous, Inst *inst) {
    bool is_in_branch = inst->home->owner != NULL;
    bool may_fail_alone = inst->op == IR_CHECK && (is_in_branch || !inst->args[0]->uniform);
    *(bool *)hazardous |= inst->op == IR_LOOP || may_fail_alone;
}

// Stale values must neither fault nor keep a loop going, so a stage that can do either skips the cells that have them.
static void add_stage(TripMaker *t, int stage, Reach *reach) {
    Builder *b = t->b;
    t->node = node_at(t, t->stages.items[stage]);
    exchange_taps(t, reach);
    if (!t->interior) PUSH(t->p->arena, t->trip->stages, *reach);
    bool hazardous = false;
    ir_walk(t->node->body, note_hazard, &hazardous);
    Inst *fresh = hazardous ? ir_input(b, IR_ARGUMENT, BOOL, trip_fresh_argument(t->trip, stage)) : ir_bool(b, true);
    Inst *scope = ir_open_scope(b);
    Inst *test = ir_open_if(b, fresh);
    Inst **values = ir_inline(b, t->node->body, NULL, substitute, t);
    ir_jump(b, scope, values, t->node->field_count);
    ir_close(b, test);
    for (int i = 0; i < t->node->field_count; i++) values[i] = ir_int(b, values[i]->type, 0);
    ir_jump(b, scope, values, t->node->field_count);
    ir_close(b, scope);
    for (int i = 0; i < t->node->field_count; i++) t->values[t->node->first_field + i] = scope->phis.items[i];
}

static void find_indices(TripMaker *t) {
    const Shape *domain = &t->kernel->domain;
    for (int first = 0, end = 0; first < domain->rank; first = end) {
        while (end < domain->rank && tile_axis(t, end) == tile_axis(t, first)) end++;
        Shape axes = shape_slice(domain, first, end);
        ir_unflatten(t->b, &axes, cell_argument(t, first, CELL_INDEX, ir_element_count(t->b, &axes)),
                     t->indices + first);
    }
}

static const Function *make_body(TripMaker *t, bool interior) {
    Arena *scratch = arena_scratch(t->p->arena);
    Builder *b = t->b = ir_begin(scratch);
    Trip *trip = t->trip;
    t->interior = interior;
    t->values = NEW_ARRAY(b->arena, Inst *, t->p->graph->fields.count);
    for (int i = 0; i < trip->held.count; i++) {
        const Held *held = &trip->held.items[i];
        t->values[held->field] = from_held(b, held->type, ir_input(b, IR_ARGUMENT, held_type(held->type), i));
    }
    find_indices(t);
    Reach reach = {0};
    for (int stage = 0; stage < t->stages.count; stage++) add_stage(t, stage, &reach);
    if (!interior) trip->reach = reach;
    EACH (held, trip->held) {
        int next = held->field;
        EACH (join, t->loop->joins)
            if (join->field == held->field) next = join->sources[1];
        ir_result(b, to_held(b, t->values[next]));
    }
    const Function *body = ir_optimize(t->p->arena, b->function, MAX_ELEMENTS);
    arena_free(scratch);
    return body;
}

// Each joined field is written to a new one, which it then comes to stand for.
static void add_sinks(TripMaker *t) {
    Graph *graph = t->p->graph;
    EACH (held, t->trip->held) {
        PUSH(t->p->arena, t->kernel->code.sources, held->loaded ? held->field : -1);
        if (is_made_inside(t, held->field)) {
            held->sink = graph->fields.count;
            Field sink = graph->fields.items[held->field];
            sink.role = "after the trip";
            PUSH(t->p->arena, graph->fields, sink);
        }
        PUSH(t->p->arena, t->kernel->code.sinks, held->sink);
    }
}

const char *add_trip_kernel(Planner *p, int section) {
    Kernel kernel = {.pattern = PATTERN_TRIP, .reused = -1, .reuser = -1, .code.starts = -1};
    TripMaker t = {p, &p->graph->sections.items[section], section, &kernel, .trip = NEW(p->arena, Trip)};
    const char *obstacle = survey_loop(&t);
    if (obstacle) return obstacle;
    kernel.code.body = make_body(&t, false);
    kernel.code.interior = make_body(&t, true);
    EACH (exchange, t.trip->exchanges)
        if (exchange->taps.count > MAX_TAPS) return "a neighbourhood is too large";
    kernel.code.trip = t.trip;

    add_sinks(&t);
    describe_kernel(p, &kernel, p->plan->kernels.count, t.stages);
    p->plan->sections[section].trip = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}
