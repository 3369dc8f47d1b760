// Draws simulations and their inputs. Most are of kinds that can run in trips, and a few are not.
#include "properties/simulation.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 50000, WIDEST = 4 };

typedef struct {
    Simulation *simulation;
    int radii[GRID_RANK];
    bool wraps[GRID_RANK];
    bool is_live[FIELDS]; // has the shape in hand
    bool has_first_shape;
} Drawing;

static bool one_in(int count) {
    return !random_below(count);
}

static int live_field(const Drawing *d) {
    int field = random_below(FIELDS);
    while (!d->is_live[field]) field = random_below(FIELDS);
    return field;
}

static SimulatedStep *add_step(Drawing *d, StepKind kind, int target) {
    ck_assert_int_lt(d->simulation->count, MOST_STEPS);
    SimulatedStep *step = &d->simulation->steps[d->simulation->count++];
    step->kind = kind;
    step->target = target;
    step->other = target;
    return step;
}

// --- Sums

typedef enum { STAR, BOX, ONE_SIDED, SPARSE, CENTRE } Neighbourhood;

static Summand *add_term(WeightedSum *sum, int field) {
    Summand *term = &sum->terms[sum->count++];
    term->field = field;
    return term;
}

static void add_star(const Drawing *d, WeightedSum *sum, int field, bool is_one_sided) {
    add_term(sum, field);
    for (int axis = 0; axis < d->simulation->rank; axis++) {
        int missing_side = is_one_sided ? 2 * random_below(2) - 1 : 0;
        for (int step = -d->radii[axis]; step <= d->radii[axis]; step++)
            if (step && step * missing_side <= 0) add_term(sum, field)->offset[axis] = step;
    }
}

static int box_cells(const Drawing *d) {
    int cells = 1;
    for (int axis = 0; axis < d->simulation->rank; axis++) cells *= 2 * d->radii[axis] + 1;
    return cells;
}

static void place_in_box(const Drawing *d, Summand *term, int number) {
    for (int axis = 0; axis < d->simulation->rank; axis++) {
        int side = 2 * d->radii[axis] + 1;
        term->offset[axis] = number % side - d->radii[axis];
        number /= side;
    }
}

static void add_terms(const Drawing *d, WeightedSum *sum, int field, Neighbourhood neighbourhood) {
    if (neighbourhood == CENTRE)
        add_term(sum, field);
    else if (neighbourhood == STAR || neighbourhood == ONE_SIDED)
        add_star(d, sum, field, neighbourhood == ONE_SIDED);
    else if (neighbourhood == BOX && sum->count + box_cells(d) <= MOST_TERMS - 2 * FIELDS)
        for (int cell = 0; cell < box_cells(d); cell++) place_in_box(d, add_term(sum, field), cell);
    else
        for (int left = 3; left; left--) place_in_box(d, add_term(sum, field), random_below(box_cells(d)));
}

static void weigh_terms(const Drawing *d, WeightedSum *sum) {
    for (Summand *term = sum->terms; term < sum->terms + sum->count; term++) {
        term->weight = 1 + random_below(5);
        if (!d->simulation->is_whole) term->weight /= 3.1 * sum->count;
        for (int axis = 0; axis < d->simulation->rank; axis++) {
            sum->before[axis] = MAX(sum->before[axis], -term->offset[axis]);
            sum->after[axis] = MAX(sum->after[axis], term->offset[axis]);
        }
    }
}

// Trips need all steps to agree on which axes wrap.
static Edge draw_edge(const Drawing *d, int axis, Spelling spelling, Edge first_allowed) {
    if (d->wraps[axis] != one_in(30)) return EDGE_WRAP;
    if (spelling == AS_INDICES) return EDGE_CLAMP;
    Edge edge = EDGE_WRAP;
    while (edge == EDGE_WRAP || edge < first_allowed) edge = (Edge)random_below(EDGES);
    return edge;
}

// A fault in a value that nothing needs may go unreported.
static void draw_addends(Drawing *d, WeightedSum *sum, bool is_needed) {
    bool knows_position = sum->spelling == AS_STENCIL || sum->spelling == AS_INDICES;
    for (int addend = 0; addend < (knows_position ? ADDS_FAULT : ADDS_PROFILE); addend++) sum->adds[addend] = one_in(4);
    sum->adds[ADDS_COEFFICIENT] &= d->has_first_shape;
    sum->adds[ADDS_FAULT] = knows_position && is_needed && !d->simulation->can_fault && one_in(4);
    d->simulation->can_fault |= sum->adds[ADDS_FAULT];
    sum->profile_axis = random_below(d->simulation->rank);
    for (int axis = 0; axis < d->simulation->rank; axis++) sum->source[axis] = random_below(one_in(2) ? 3 : 17);
}

static void add_sum(Drawing *d, int target, int read, Spelling spelling, bool may_save) {
    static const Neighbourhood usual[] = {STAR, STAR, STAR, BOX, BOX, ONE_SIDED, SPARSE, SPARSE, CENTRE};
    WeightedSum *sum = &add_step(d, STEP_SUM, target)->sum;
    sum->spelling = spelling;
    add_terms(d, sum, read, usual[random_below(COUNT_OF(usual))]);
    int other = live_field(d);
    bool reads_two = other != read && one_in(3);
    if (other != read) add_terms(d, sum, other, reads_two ? SPARSE : CENTRE);
    weigh_terms(d, sum);
    bool saves = may_save && other != read && spelling != AS_SLICES && one_in(2);
    sum->saved = saves ? other : -1;
    for (int axis = 0; axis < d->simulation->rank; axis++)
        sum->edges[axis] = draw_edge(d, axis, spelling, saves || reads_two ? EDGE_PAD : EDGE_RESULT);
    bool is_of_u = target == 0 || !d->is_live[target]; // or is about to become it
    draw_addends(d, sum, d->simulation->is_loop && is_of_u);
}

static Spelling draw_spelling(void) {
    return one_in(5) ? AS_SLICES : one_in(5) ? AS_INDICES : AS_STENCIL;
}

// --- Parts

static void need_size(Drawing *d, int axis, int size) {
    d->simulation->least[axis] = MAX(d->simulation->least[axis], size);
}

// A point, a row or a face.
static void draw_part(Drawing *d, SimulatedStep *step) {
    static const Cut thin[] = {CUT_FIRST,  CUT_FIRST,      CUT_LAST, CUT_LAST, CUT_SECOND,
                               CUT_MIDDLE, CUT_BY_COUNTER, CUT_HEAD, CUT_TAIL};
    int thin_axis = random_below(d->simulation->rank);
    bool is_point = one_in(3);
    for (int axis = 0; axis < d->simulation->rank; axis++) {
        bool is_thin = is_point || axis == thin_axis || one_in(5);
        step->part[axis] = is_thin ? thin[random_below(COUNT_OF(thin))] : one_in(4) ? CUT_INNER : CUT_ALL;
        if (step->part[axis] == CUT_SECOND) need_size(d, axis, 2);
    }
}

// An edge copies the cells beside it, or sometimes those at the far side.
static void draw_origin(Drawing *d, SimulatedStep *step) {
    for (int axis = 0; axis < d->simulation->rank; axis++) {
        Cut cut = step->part[axis];
        step->from[axis] = cut;
        if (cut != CUT_FIRST && cut != CUT_LAST) continue;
        step->from[axis] = (cut == CUT_FIRST) != one_in(8) ? CUT_SECOND : CUT_LAST_BUT_ONE;
        need_size(d, axis, 2);
    }
}

static void add_update(Drawing *d) {
    static const StepKind kinds[] = {STEP_FILL,  STEP_FILL,    STEP_COPY,   STEP_COPY,
                                     STEP_RAISE, STEP_SCATTER, STEP_SCATTER};
    StepKind kind = kinds[random_below(COUNT_OF(kinds))];
    SimulatedStep *step = add_step(d, kind, live_field(d));
    step->follows_counter = one_in(2);
    if (kind == STEP_SCATTER) {
        // Fractions that meet in a cell are added in any order.
        step->by = (Operator)(d->simulation->is_whole && one_in(2) ? BY_SUM : BY_MAX + random_below(3));
        return;
    }
    draw_part(d, step);
    if (kind != STEP_COPY) return;
    draw_origin(d, step);
    if (one_in(4)) step->other = live_field(d);
}

static void add_fold(Drawing *d, int target, int other) {
    SimulatedStep *step = add_step(d, STEP_FOLD, target);
    step->other = other;
    step->by = d->simulation->is_whole && !one_in(4) ? BY_SUM : one_in(4) ? BY_MIN : BY_MAX;
    if (d->simulation->is_loop && !one_in(3)) d->simulation->until = d->simulation->count - 1;
}

static void add_observation(Drawing *d) {
    int field = live_field(d);
    if (one_in(3))
        add_fold(d, field, live_field(d));
    else if (one_in(3))
        add_step(d, STEP_SEE_LISTED, field);
    else
        draw_part(d, add_step(d, STEP_SEE_PART, field));
}

// --- Wholes

static Drawing start_drawing(int rank, bool is_loop) {
    static const Scalar types[] = {F32, F32, F32, F64, F64, F64, I8, U8, I16, I32, I64, F16};
    Simulation *simulation = calloc(1, sizeof *simulation);
    ck_assert_ptr_nonnull(simulation);
    simulation->rank = rank;
    simulation->type = types[random_below(COUNT_OF(types))];
    simulation->is_whole = (simulation->type != F32 && simulation->type != F64) || one_in(3);
    simulation->is_loop = is_loop;
    simulation->until = -1;

    Drawing d = {simulation, .is_live = {true, one_in(2), one_in(5)}, .has_first_shape = true};
    int radius = one_in(2) ? 1 : 1 + random_below(WIDEST);
    bool is_periodic = one_in(5);
    int other_batch = one_in(2) ? 1 : GRID_RANK - 1; // a batch of batches, or a batch of grids of channels
    for (int axis = 0; axis < rank; axis++) {
        bool is_batch = rank == GRID_RANK && (axis == 0 || axis == other_batch);
        d.radii[axis] = is_batch ? 0 : one_in(5) ? random_below(radius + 1) : radius;
        d.wraps[axis] = is_periodic && !one_in(3);
        simulation->least[axis] = 1;
    }
    return d;
}

// A step into another field, a fold of the change, and a step back.
static void add_relaxation(Drawing *d) {
    add_sum(d, 1, 0, AS_STENCIL, false);
    d->is_live[1] = true;
    add_fold(d, 1, 0);
    add_step(d, STEP_RENAME, 0)->other = 1;
}

static void drop_checked_addends(Simulation *simulation) {
    simulation->can_fault = false;
    for (SimulatedStep *step = simulation->steps; step < simulation->steps + simulation->count; step++)
        step->sum.adds[ADDS_WAVELET] = step->sum.adds[ADDS_FAULT] = false;
}

Simulation *draw_loop(int rank) {
    Drawing d = start_drawing(rank, true);
    if (one_in(6)) add_update(&d);
    if (one_in(4))
        add_relaxation(&d);
    else
        add_sum(&d, 0, 0, draw_spelling(), true);
    if (one_in(3)) add_step(&d, STEP_TICK, 0);
    for (int left = random_below(5); left; left--) {
        int target = live_field(&d);
        if (one_in(4))
            add_sum(&d, target, target ? live_field(&d) : 0, draw_spelling(), false);
        else if (one_in(2))
            add_update(&d);
        else
            add_observation(&d);
    }
    // A loop that may both stop and fault makes no trips.
    if (d.simulation->until >= 0 && !one_in(5)) drop_checked_addends(d.simulation);
    for (int field = 0; field < FIELDS; field++)
        d.simulation->is_output[field] = d.is_live[field] && (!field || one_in(2));
    return d.simulation;
}

static void leave_only(Drawing *d, int survivor) {
    for (int field = 0; field < FIELDS; field++) d->is_live[field] = field == survivor;
    d->has_first_shape = false;
}

Simulation *draw_chain(int rank) {
    Drawing d = start_drawing(rank, false);
    int latest = 0;
    for (int left = 2 + random_below(3); left; left--) {
        Spelling spelling = one_in(4) ? AS_SHRUNK : draw_spelling();
        int target = spelling == AS_SLICES ? live_field(&d) : random_below(FIELDS);
        add_sum(&d, target, latest, spelling, false);
        d.is_live[target] = true;
        latest = target;
        if (spelling == AS_SHRUNK) leave_only(&d, latest);
        if (!one_in(8)) continue;
        add_step(&d, STEP_SUBSAMPLE, latest);
        leave_only(&d, latest);
    }
    bool folds = one_in(3);
    if (folds) add_fold(&d, latest, live_field(&d));
    d.simulation->is_output[latest] = !folds || one_in(2);
    if (one_in(4)) d.simulation->is_output[live_field(&d)] = true;
    return d.simulation;
}

// --- Inputs

// Tiny, thin, or large enough for several tiles.
static Extent draw_extent(const Simulation *simulation) {
    static const int sizes[GRID_RANK][9] = {{1, 2, 5, 31, 64, 1000, 2049, 5000, 9001},
                                            {1, 2, 5, 9, 33, 64, 131, 300, 520},
                                            {1, 2, 5, 9, 17, 36, 41, 64, 139},
                                            {1, 2, 2, 3, 3, 5, 19, 36, 67}};
    Extent extent = {.rank = simulation->rank};
    do
        for (int axis = 0; axis < extent.rank; axis++) {
            int size = sizes[extent.rank - 1][one_in(3) ? random_below(9) : 3 + random_below(6)];
            extent.sizes[axis] = MAX(size, simulation->least[axis]);
        }
    while (extent_count(&extent) > MOST_CELLS);
    return extent;
}

static Grid draw_grid(const Simulation *simulation, Extent extent) {
    Grid grid = {extent, random_values(U8, extent_count(&extent), MODULUS - 1)};
    for (int64_t i = 0; !simulation->is_whole && i < extent_count(&extent); i++)
        grid.cells[i] = (float)(grid.cells[i] / 7 - 5);
    return grid;
}

// Many are at an edge, and some come twice.
static Grid draw_listed_cells(Extent within) {
    Grid list = grid_new((Extent){2, {LISTED_CELLS, within.rank}});
    for (int cell = 0; cell < LISTED_CELLS; cell++) {
        double *row = list.cells + cell * within.rank;
        bool repeats = cell && one_in(4);
        for (int axis = 0; axis < within.rank; axis++) {
            int size = (int)within.sizes[axis];
            int fresh = one_in(4) ? random_below(2) * (size - 1) : random_below(size);
            row[axis] = repeats ? list.cells[axis] : fresh;
        }
    }
    return list;
}

Setting draw_setting(const Simulation *simulation) {
    Extent extent = draw_extent(simulation);
    Setting setting = {.first_bad_pass = MOST_PASSES, .enough = -INFINITY};
    setting.passes = simulation->is_loop ? random_below(MOST_PASSES + 1) : 1;
    int64_t longest = 0;
    for (int axis = 0; axis < extent.rank; axis++) longest = MAX(longest, extent.sizes[axis]);
    for (int field = 0; field < FIELDS; field++) setting.fields[field] = draw_grid(simulation, extent);
    setting.coefficient = draw_grid(simulation, extent);
    setting.profile = draw_grid(simulation, (Extent){1, {longest}});
    // It has no room for a pass too many.
    setting.wavelet = draw_grid(simulation, (Extent){1, {MAX(setting.passes, 1)}});
    setting.sources = draw_listed_cells(extent);
    setting.receivers = draw_listed_cells(extent);
    return setting;
}

void setting_free(Setting *setting) {
    for (int field = 0; field < FIELDS; field++) free(setting->fields[field].cells);
    free(setting->coefficient.cells);
    free(setting->profile.cells);
    free(setting->wavelet.cells);
    free(setting->sources.cells);
    free(setting->receivers.cells);
}
