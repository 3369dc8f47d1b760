// Temporal blocking: makes, of a counted loop of stencils, a kernel that does many passes in one trip through memory.
//
// Its body is one pass of one cell, from the values that the cell holds to the next ones. Each step of the loop is a
// stage, and each stencil begins with a collect that brings in the neighbours' values. The schedule keeps a tile of
// cells in registers, whose rim goes stale by the pass's reach each time (overlapped tiling, Holewinski et al., 2012).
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
} Blocker;

static const Node *node_at(const Blocker *k, int n) {
    return &k->p->graph->nodes.items[n];
}

static Scalar type_of(const Blocker *k, int field) {
    return k->p->graph->fields.items[field].type;
}

// The axes before the kernel's first one lie along the tile's first axis, and those after it along its last.
static int tile_axis(const Blocker *k, int axis) {
    return (axis >= k->kernel->first_axis) + (axis >= k->kernel->end_axis);
}

// --- Which loops, and what their cells hold

static bool is_made_inside(const Blocker *k, int field) {
    return producer_info(k->p, field)->section == k->number;
}

static void hold(Blocker *k, int field, bool loaded) {
    EACH (held, k->trip->held) {
        if (held->field != field) continue;
        held->loaded |= loaded;
        return;
    }
    PUSH(k->p->arena, k->trip->held, (Held){field, type_of(k, field), loaded, UNBOUND_FIELD});
}

static const char *survey_read(Blocker *k, const Node *reader, const Read *read) {
    const Node *source = producer(k->p, read->field);
    bool near = reader->domain.rank && (read->here || read->neighbour);
    if (!is_made_inside(k, read->field)) {
        if (near) hold(k, read->field, true);
        return NULL;
    }
    if (source->domain.rank && !near) return "a step reads an array of the loop at any position";
    if (!source->domain.rank && read->neighbour) return "its steps have different domains";
    if (source->kind == NODE_JOIN) hold(k, read->field, true);
    return NULL;
}

static bool read_margins(Blocker *k, const Node *node) {
    memset(k->margins, 0, sizeof k->margins);
    for (int i = 0; node->margins && i < node->margins->results.count; i++) {
        const Inst *margin = node->margins->results.items[i];
        if (!ir_is_const(margin) || margin->value.i > MAX_REACH) return false;
        k->margins[i / 2][i % 2] = (int)margin->value.i;
    }
    return true;
}

static void note_wraps(void *context, Inst *inst) {
    Blocker *k = context;
    for (int axis = 0; inst->op == IR_NEIGHBOUR && axis < inst->arg_count; axis++)
        k->trip->wraps[tile_axis(k, axis)] |=
            neighbour_border(inst, axis) == BORDER_WRAP && !ir_is_int(inst->args[axis], 0);
}

static const char *survey_stage(Blocker *k, int n) {
    const Node *node = node_at(k, n);
    if (is_mark(node)) return "it holds another loop or a branch";
    if (node->kind != NODE_JOIN && (node->kind != NODE_MAP || k->p->info[n].stores_itself))
        return "it has steps other than maps and stencils";
    if (node->hints.block || node->hints.grid) return "a step has launch hints";
    if (!shape_equal(&node->domain, &k->kernel->domain) && (node->domain.rank || node->kind == NODE_JOIN))
        return "its steps have different domains";
    if (node->kind == NODE_JOIN) return NULL;
    if (!read_margins(k, node)) return "a neighbourhood is not constant, or reaches further than 8";
    EACH (symbol, k->p->info[n].symbols)
        if (*symbol != k->loop->counter && graph_varies_in(k->p->graph, *symbol, k->number)) return "its sizes change";
    EACH (read, k->p->info[n].reads) {
        const char *obstacle = survey_read(k, node, read);
        if (obstacle) return obstacle;
    }
    ir_walk(node->body, note_wraps, k);
    for (int i = 0; i < 2 * node->domain.rank; i++) {
        int *margin = &k->trip->margin.cells[tile_axis(k, i / 2)];
        *margin = MAX(*margin, k->margins[i / 2][i % 2]);
    }
    PUSH(k->p->arena, k->stages, n);
    k->kernel->cost += k->p->info[n].cost;
    return NULL;
}

static unsigned axes_with_reach(const Node *stencil) {
    unsigned axes = 0;
    for (int i = 0; i < stencil->margins->results.count; i++)
        axes |= (unsigned)!ir_is_int(stencil->margins->results.items[i], 0) << i / 2;
    return axes;
}

// Above rank 3, some axes have to share one of the tile's, which only those without a reach can.
static bool choose_axes(Kernel *kernel, unsigned reaching) {
    int rank = kernel->domain.rank;
    kernel->first_axis = MAX(rank - 2, 0);
    kernel->end_axis = rank - 1;
    if (rank <= TILE_AXES) return true;
    for (; kernel->first_axis > 0; kernel->first_axis--, kernel->end_axis--) {
        unsigned before = reaching % (1U << kernel->first_axis), after = reaching >> kernel->end_axis;
        if ((!before || kernel->first_axis == 1) && (!after || kernel->end_axis == rank - 1)) return true;
    }
    return false;
}

static const char *survey_loop(Blocker *k) {
    Planner *p = k->p;
    int first = p->enters[k->number] + 1, leave = p->leaves[k->number];
    unsigned reaching = 0;
    for (int n = first; n < leave; n++) {
        if (!p->info[n].live || !node_at(k, n)->margins) continue;
        k->kernel->domain = node_at(k, n)->domain;
        reaching |= axes_with_reach(node_at(k, n));
    }
    if (!k->kernel->domain.rank) return "it has no stencil";
    if (k->loop->stop != NO_SYMBOL) return "it tests a condition after every pass";
    if (k->loop->histories.count) return "it collects every pass";
    if (k->loop->sizes.count) return "its sizes change";
    if (!choose_axes(k->kernel, reaching))
        return "its rank is above 3, and its neighbourhoods reach along too many axes";
    for (int n = first; n < leave; n++) {
        bool is_own_mark = is_mark(node_at(k, n)) && node_at(k, n)->section == k->number;
        const char *obstacle = p->info[n].live && !is_own_mark ? survey_stage(k, n) : NULL;
        if (obstacle) return obstacle;
    }
    EACH (join, k->loop->joins) {
        if (!shape_equal(&p->graph->fields.items[join->sources[1]].shape, &k->kernel->domain))
            return "its steps have different domains";
        hold(k, join->field, false);
        if (!is_made_inside(k, join->sources[1]) || producer(p, join->sources[1])->kind == NODE_JOIN)
            hold(k, join->sources[1], true);
    }
    if (k->trip->held.count > MAX_HELD || k->kernel->cost > TRIP_COST_LIMIT)
        return "a cell would need too many registers";
    return NULL;
}

// --- Values

// Narrow types are held in whole words, which they then need no masks to be read from.
static Inst *from_held(Builder *b, Scalar type, Inst *word) {
    if (held_type(type) == type) return word;
    if (scalar_is_half(type)) return ir_bitcast(b, type, from_held(b, U16, word));
    Inst *low = ir_int(b, I32, (int64_t)scalar_min(type)), *end = ir_int(b, I32, (int64_t)scalar_max(type) + 1);
    return ir_cast(b, type, ir_ternary(b, IR_BOUNDED, word, low, end));
}

static Inst *to_held(Builder *b, Inst *value) {
    return ir_cast(b, held_type(value->type), scalar_is_half(value->type) ? ir_bitcast(b, U16, value) : value);
}

static bool folds_back(const Blocker *k, const Inst *neighbour, int axis) {
    BorderKind border = neighbour_border(neighbour, axis);
    return !k->interior && (border == BORDER_CLAMP || border == BORDER_REFLECT || border == BORDER_MIRROR);
}

// The steps that a read may come to along one axis.
static void possible_steps(const Blocker *k, const Inst *neighbour, int axis, int *low, int *high) {
    Range range = neighbour->args[axis]->range;
    *low = (int)MIN(MAX(range.low, -k->margins[axis][0]), k->margins[axis][1]);
    *high = (int)MAX(MIN(range.high, k->margins[axis][1]), *low);
    if (!folds_back(k, neighbour, axis)) return;
    int longest = MAX(-*low, *high), turned = neighbour_border(neighbour, axis) == BORDER_CLAMP
                                                  ? 0
                                                  : longest - (neighbour_border(neighbour, axis) == BORDER_REFLECT);
    turned = MAX(turned, 0);
    *low = MIN(*low, -turned);
    *high = MAX(*high, turned);
}

// The number of a tap, which is added if it is new; -1 for the cell itself.
static int tap_number(Blocker *k, int field, Tap tap) {
    if (!tap.steps[0] && !tap.steps[1] && !tap.steps[2]) return -1;
    tap.value = ints_add(k->p->arena, &k->exchanged, field);
    for (int i = 0; i < k->exchange.taps.count; i++)
        if (!memcmp(&k->exchange.taps.items[i], &tap, sizeof tap)) return i;
    PUSH(k->p->arena, k->exchange.taps, tap);
    return k->exchange.taps.count - 1;
}

// Picks among the taps by the steps from `axis` on. Without `steps` it only notes those taps.
static Inst *pick_tap(Blocker *k, const Inst *neighbour, Inst *const *steps, Tap tap, int axis) {
    if (axis == neighbour->arg_count) {
        int number = k->exchange.taps.count > MAX_TAPS ? -1 : tap_number(k, neighbour->index, tap);
        return steps && number >= 0 ? k->tapped.items[number] : k->values[neighbour->index];
    }
    Inst *picked = NULL;
    int low, high;
    possible_steps(k, neighbour, axis, &low, &high);
    for (int step = low; step <= high; step++) {
        if (low || high) tap.steps[tile_axis(k, axis)] = step;
        Inst *value = pick_tap(k, neighbour, steps, tap, axis + 1);
        picked = steps && picked
                     ? ir_select(k->b, ir_binary(k->b, IR_EQ, steps[axis], ir_int(k->b, I64, step)), value, picked)
                     : value;
    }
    return picked;
}

static void note_taps(void *blocker, Inst *inst) {
    if (inst->op == IR_NEIGHBOUR) pick_tap(blocker, inst, NULL, (Tap){0}, 0);
}

static Inst *cell_argument(Blocker *k, int axis, int which, Inst *end) {
    Inst *argument = ir_input(k->b, IR_ARGUMENT, I64, trip_cell_argument(k->trip, tile_axis(k, axis), which));
    return ir_ternary(k->b, IR_BOUNDED, argument, ir_int(k->b, I64, 0), end);
}

// As much of a step as stays inside.
static Inst *shortened_step(Blocker *k, int axis, Inst *step) {
    Builder *b = k->b;
    Inst *end = ir_int(b, I64, MAX_REACH + 1), *nearest = step;
    if (step->range.high > 0) nearest = ir_binary(b, IR_MIN, nearest, cell_argument(k, axis, CELLS_AFTER, end));
    if (step->range.low < 0)
        nearest = ir_binary(b, IR_MAX, nearest,
                            ir_binary(b, IR_SUB, ir_int(b, I64, 0), cell_argument(k, axis, CELLS_BEFORE, end)));
    return nearest;
}

// Every axis is longer than the reach, so one reflection is enough, and it takes no branch.
static Inst *folded_step(Blocker *k, BorderKind border, int axis, Inst *step) {
    Builder *b = k->b;
    Inst *nearest = shortened_step(k, axis, step);
    if (border == BORDER_CLAMP) return nearest;
    Inst *excess = ir_binary(b, IR_SUB, step, nearest), *mirrored = ir_binary(b, IR_SUB, nearest, excess);
    Inst *sign = ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, excess, ir_int(b, I64, 1)), ir_int(b, I64, -1));
    return border == BORDER_MIRROR ? mirrored : ir_binary(b, IR_ADD, mirrored, sign);
}

static Inst *read_neighbour(Blocker *k, const Inst *neighbour, Inst **steps) {
    for (int axis = 0; axis < neighbour->arg_count; axis++)
        if (folds_back(k, neighbour, axis))
            steps[axis] = folded_step(k, neighbour_border(neighbour, axis), axis, steps[axis]);
    return pick_tap(k, neighbour, steps, (Tap){0}, 0);
}

// --- Sums of integers, row by row

static const Inst *without_casts(const Inst *value) {
    while (value->op == IR_CAST || value->op == IR_BOUNDED) value = value->args[0];
    return value;
}

// Which row of the neighbourhood all the terms of a sum come from; 0 if not from one.
static int row_of(const Blocker *k, const Inst *value, int depth) {
    value = without_casts(value);
    if (value->op == IR_ADD && depth <= 2 * MAX_REACH) {
        int row = row_of(k, value->args[0], depth + 1);
        return row && row == row_of(k, value->args[1], depth + 1) ? row : 0;
    }
    for (int i = 0; i < k->tapped.count; i++) {
        const Tap *tap = &k->exchange.taps.items[i];
        int centre = 1 + MAX_REACH * (2 * MAX_REACH + 2);
        if (value == without_casts(k->tapped.items[i]))
            return centre + tap->steps[0] * (2 * MAX_REACH + 1) + tap->steps[1];
        if (value == without_casts(k->values[k->exchanged.items[tap->value]])) return centre;
    }
    return 0;
}

// The sum of a row is the same for the cells above and below, so a thread computes it once for them all.
static Inst *add_by_rows(Blocker *k, Inst *const *operands) {
    for (int i = 0; i < 4; i++) {
        Inst *sum = operands[i / 2], *term = operands[1 - i / 2];
        int row = sum->op == IR_ADD ? row_of(k, term, 0) : 0;
        if (row && row != row_of(k, sum, 0) && row == row_of(k, sum->args[i % 2], 0))
            return ir_binary(k->b, IR_ADD, sum->args[1 - i % 2], ir_binary(k->b, IR_ADD, sum->args[i % 2], term));
    }
    return NULL;
}

// --- The body

static Inst *substitute(void *context, Builder *b, const Inst *old, Inst **args) {
    Blocker *k = context;
    const Shape *domain = &k->node->domain;
    switch (old->op) {
    case IR_INDEX: return k->indices[old->index];
    case IR_POSITION: return ir_flatten(b, domain, k->indices);
    case IR_COUNTER:
        return old->index == k->loop->counter
                   ? ir_ternary(b, IR_BOUNDED, ir_input(b, IR_ARGUMENT, I64, trip_counter_argument(k->trip)),
                                ir_int(b, I64, 0), ir_dim(b, dim_symbol(k->loop->control)))
                   : NULL;
    case IR_LOAD:
        return is_made_inside(k, old->index) || (domain->rank && old->args[0]->op == IR_POSITION)
                   ? k->values[old->index]
                   : NULL;
    case IR_INSIDE:
        return k->interior ? ir_bool(b, true) : ir_binary(b, IR_EQ, args[0], shortened_step(k, old->index, args[0]));
    case IR_NEIGHBOUR: return read_neighbour(k, old, args);
    case IR_ADD: return scalar_is_integer(old->type) ? add_by_rows(k, args) : NULL;
    default: return NULL;
    }
}

// Adds the stage's reach to `reach`.
static void exchange_taps(Blocker *k, Reach *reach) {
    Builder *b = k->b;
    k->exchange = (Exchange){0};
    k->exchanged = (IntVec){0};
    k->tapped = (InstVec){0};
    read_margins(k, k->node);
    ir_walk(k->node->body, note_taps, k);
    if (!k->exchange.taps.count) return;
    InstVec operands = {0};
    Reach own = {0};
    EACH (field, k->exchanged) PUSH(k->p->arena, k->exchange.values, (Exchanged){held_type(type_of(k, *field)), {{0}}});
    EACH (tap, k->exchange.taps) {
        PUSH(b->arena, operands, to_held(b, k->values[k->exchanged.items[tap->value]]));
        for (int axis = 0; axis < TILE_AXES; axis++) {
            int *of_value = &k->exchange.values.items[tap->value].reach.cells[axis];
            *of_value = MAX(*of_value, abs(tap->steps[axis]));
            own.cells[axis] = MAX(own.cells[axis], *of_value);
        }
    }
    Inst *collect = ir_collect(b, k->trip->exchanges.count, operands.items, operands.count);
    for (int i = 0; i < operands.count; i++)
        PUSH(b->arena, k->tapped,
             from_held(b, type_of(k, k->exchanged.items[k->exchange.taps.items[i].value]), collect->phis.items[i]));
    PUSH(k->p->arena, k->trip->exchanges, k->exchange);
    for (int axis = 0; axis < TILE_AXES; axis++) reach->cells[axis] += own.cells[axis];
}

// A uniform check that every cell makes fails in the true cells too. In a branch, stale values may be what leads to it.
static void note_hazard(void *hazardous, Inst *inst) {
    bool is_in_branch = inst->home->owner != NULL;
    bool may_fail_alone = inst->op == IR_CHECK && (is_in_branch || !inst->args[0]->uniform);
    *(bool *)hazardous |= inst->op == IR_LOOP || may_fail_alone;
}

// Stale values must neither fault nor keep a loop going, so a stage that can do either skips the cells that have them.
static void add_stage(Blocker *k, int stage, Reach *reach) {
    Builder *b = k->b;
    k->node = node_at(k, k->stages.items[stage]);
    exchange_taps(k, reach);
    if (!k->interior) PUSH(k->p->arena, k->trip->stages, *reach);
    bool hazardous = false;
    ir_walk(k->node->body, note_hazard, &hazardous);
    Inst *fresh = hazardous ? ir_input(b, IR_ARGUMENT, BOOL, trip_fresh_argument(k->trip, stage)) : ir_bool(b, true);
    Inst *scope = ir_open_scope(b), *test = ir_open_if(b, fresh),
         **values = ir_inline(b, k->node->body, NULL, substitute, k);
    ir_jump(b, scope, values, k->node->field_count);
    ir_close(b, test);
    for (int i = 0; i < k->node->field_count; i++) values[i] = ir_int(b, values[i]->type, 0);
    ir_jump(b, scope, values, k->node->field_count);
    ir_close(b, scope);
    for (int i = 0; i < k->node->field_count; i++) k->values[k->node->first_field + i] = scope->phis.items[i];
}

static void find_indices(Blocker *k) {
    const Shape *domain = &k->kernel->domain;
    for (int first = 0, end = 0; first < domain->rank; first = end) {
        while (end < domain->rank && tile_axis(k, end) == tile_axis(k, first)) end++;
        Shape axes = shape_slice(domain, first, end);
        ir_unflatten(k->b, &axes, cell_argument(k, first, CELL_INDEX, ir_element_count(k->b, &axes)),
                     k->indices + first);
    }
}

static const Function *make_body(Blocker *k, bool interior) {
    Arena *scratch = arena_scratch(k->p->arena);
    Builder *b = k->b = ir_begin(scratch);
    Trip *trip = k->trip;
    k->interior = interior;
    k->values = NEW_ARRAY(b->arena, Inst *, k->p->graph->fields.count);
    for (int i = 0; i < trip->held.count; i++) {
        const Held *held = &trip->held.items[i];
        k->values[held->field] = from_held(b, held->type, ir_input(b, IR_ARGUMENT, held_type(held->type), i));
    }
    find_indices(k);
    Reach reach = {0};
    for (int stage = 0; stage < k->stages.count; stage++) add_stage(k, stage, &reach);
    if (!interior) trip->reach = reach;
    EACH (held, trip->held) {
        int next = held->field;
        EACH (join, k->loop->joins)
            if (join->field == held->field) next = join->sources[1];
        ir_result(b, to_held(b, k->values[next]));
    }
    const Function *body = ir_optimize(k->p->arena, b->function, MAX_ELEMENTS);
    arena_free(scratch);
    return body;
}

// Each joined field is written to a new one, which it then comes to stand for.
static void add_sinks(Blocker *k) {
    Graph *graph = k->p->graph;
    EACH (held, k->trip->held) {
        PUSH(k->p->arena, k->kernel->code.sources, held->loaded ? held->field : -1);
        if (is_made_inside(k, held->field)) {
            held->sink = graph->fields.count;
            Field sink = graph->fields.items[held->field];
            sink.role = "after the trip";
            PUSH(k->p->arena, graph->fields, sink);
        }
        PUSH(k->p->arena, k->kernel->code.sinks, held->sink);
    }
}

const char *add_trip_kernel(Planner *p, int section) {
    Kernel kernel = {.pattern = PATTERN_TRIP, .reused = -1, .reuser = -1, .code.starts = -1};
    Blocker k = {p, &p->graph->sections.items[section], section, &kernel, .trip = NEW(p->arena, Trip)};
    const char *obstacle = survey_loop(&k);
    if (obstacle) return obstacle;
    kernel.code.body = make_body(&k, false);
    kernel.code.interior = make_body(&k, true);
    EACH (exchange, k.trip->exchanges)
        if (exchange->taps.count > MAX_TAPS) return "a neighbourhood is too large";
    kernel.code.trip = k.trip;

    add_sinks(&k);
    describe_kernel(p, &kernel, p->plan->kernels.count, k.stages);
    p->plan->sections[section].trip = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}
