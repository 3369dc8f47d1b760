// Runs a simulation in plain loops, one step after another. Doubles hold every type, and an operation on f32s that is
// done in doubles and then rounded gives the same bits as one in floats.
#include "properties/simulation.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Simulation *simulation;
    const Setting *setting;
    Outcome *now;
} Model;

typedef struct {
    int64_t at[GRID_RANK];
} Cell;

typedef struct {
    Cell first;
    Extent extent;
} Box;

Grid grid_new(Extent extent) {
    return (Grid){extent, calloc((size_t)extent_count(&extent) + 1, sizeof(double))};
}

static Grid grid_copy(Grid grid) {
    Grid copy = grid_new(grid.extent);
    memcpy(copy.cells, grid.cells, (size_t)extent_count(&grid.extent) * sizeof(double));
    return copy;
}

static void replace(Grid *grid, Grid by) {
    free(grid->cells);
    *grid = by;
}

static double *cell_of(const Grid *grid, Cell cell) {
    int64_t position = 0;
    for (int axis = 0; axis < grid->extent.rank; axis++) position = position * grid->extent.sizes[axis] + cell.at[axis];
    return &grid->cells[position];
}

static Cell cell_in(const Box *box, int64_t position) {
    Cell cell = box->first;
    for (int axis = box->extent.rank - 1; axis >= 0; axis--) {
        cell.at[axis] += position % box->extent.sizes[axis];
        position /= box->extent.sizes[axis];
    }
    return cell;
}

static int64_t floored_modulo(int64_t number, int64_t divisor) {
    return (number % divisor + divisor) % divisor;
}

static double rounded(const Model *m, double value) {
    return m->simulation->type == F64 ? value : (float)value;
}

static double settled(const Model *m, double value) {
    return m->simulation->is_whole ? (double)floored_modulo((int64_t)value, MODULUS) : value;
}

// --- Sums

static bool is_outside(int64_t index, int64_t size) {
    return index < 0 || index >= size;
}

static int64_t brought_inside(Edge edge, int64_t index, int64_t size) {
    if (edge == EDGE_CLAMP || size == 1) return clamp(index, 0, size - 1);
    if (edge == EDGE_WRAP) return floored_modulo(index, size);
    int repeats_edge = edge == EDGE_REFLECT;
    while (is_outside(index, size)) index = index < 0 ? -index - repeats_edge : 2 * size - 2 + repeats_edge - index;
    return index;
}

static double neighbour(const Model *m, const WeightedSum *sum, const Summand *term, const Cell *cell) {
    const Grid *grid = &m->now->fields[term->field];
    int64_t position = 0;
    for (int axis = 0; axis < grid->extent.rank; axis++) {
        int64_t index = cell->at[axis] + term->offset[axis];
        int64_t size = grid->extent.sizes[axis];
        if (is_outside(index, size)) {
            if (sum->edges[axis] == EDGE_PAD) return BORDER_VALUE + axis;
            index = brought_inside(sum->edges[axis], index, size);
        }
        position = position * size + index;
    }
    return grid->cells[position];
}

static bool is_source(const Model *m, const WeightedSum *sum, Cell cell) {
    for (int axis = 0; axis < m->simulation->rank; axis++)
        if (cell.at[axis] != sum->source[axis]) return false;
    return true;
}

static void note_fault(Model *m, Cell cell) {
    if (m->now->passes < m->setting->first_bad_pass) return;
    for (int axis = 0; axis < m->simulation->rank; axis++)
        if (cell.at[axis] != floored_modulo(99 - 7 * m->now->passes, m->now->fields[0].extent.sizes[axis])) return;
    m->now->faulted = true;
    memcpy(m->now->faulty_cell, cell.at, sizeof cell.at);
}

static double addend_at(Model *m, const WeightedSum *sum, Addend addend, Cell cell) {
    const Setting *setting = m->setting;
    int pass = m->now->passes;
    switch (addend) {
    case ADDS_COEFFICIENT: return *cell_of(&setting->coefficient, cell);
    case ADDS_COUNTER: return pass;
    case ADDS_CLOCK: return m->now->clock;
    case ADDS_PROFILE: return setting->profile.cells[cell.at[sum->profile_axis]];
    case ADDS_SINE: return is_source(m, sum, cell) ? round(9 * sin(0.7 * pass)) : 0;
    case ADDS_WAVELET: return is_source(m, sum, cell) ? setting->wavelet.cells[pass] : 0;
    default: note_fault(m, cell); return setting->wavelet.cells[0];
    }
}

static double sum_at(Model *m, const WeightedSum *sum, Cell cell) {
    const Grid *over = &m->now->fields[sum->terms[0].field];
    for (int axis = 0; axis < over->extent.rank; axis++) {
        bool leaves = cell.at[axis] < sum->before[axis] || cell.at[axis] + sum->after[axis] >= over->extent.sizes[axis];
        if (leaves && sum->edges[axis] == EDGE_KEEP) return *cell_of(over, cell);
        if (leaves && sum->edges[axis] == EDGE_RESULT) return BORDER_VALUE + axis;
    }
    double total = -0.0;
    for (const Summand *term = sum->terms; term < sum->terms + sum->count; term++) {
        double product = rounded(m, rounded(m, term->weight) * neighbour(m, sum, term, &cell));
        total = rounded(m, total + product);
    }
    for (int addend = 0; addend < ADDENDS; addend++)
        if (sum->adds[addend]) total = rounded(m, total + addend_at(m, sum, (Addend)addend, cell));
    return settled(m, total);
}

static void store_box(Grid *grid, const Box *box, Grid values) {
    for (int64_t i = 0; i < extent_count(&box->extent); i++) *cell_of(grid, cell_in(box, i)) = values.cells[i];
    free(values.cells);
}

static void run_sum(Model *m, const SimulatedStep *step) {
    const WeightedSum *sum = &step->sum;
    Grid *target = &m->now->fields[step->target];
    Box box = {.extent = m->now->fields[sum->terms[0].field].extent};
    for (int axis = 0; sum->spelling >= AS_SLICES && axis < box.extent.rank; axis++) {
        box.first.at[axis] = sum->before[axis];
        box.extent.sizes[axis] = MAX(box.extent.sizes[axis] - sum->before[axis] - sum->after[axis], 0);
    }
    Grid values = grid_new(box.extent);
    for (int64_t i = 0, count = extent_count(&box.extent); i < count; i++)
        values.cells[i] = sum_at(m, sum, cell_in(&box, i));
    if (sum->saved >= 0) replace(&m->now->fields[sum->saved], grid_copy(*target));
    if (sum->spelling == AS_SLICES)
        store_box(target, &box, values);
    else
        replace(target, values);
}

// --- The other steps

static Box box_of(const Model *m, int field, const Cut *cuts) {
    Box box = {.extent = m->now->fields[field].extent};
    for (int axis = 0; axis < box.extent.rank; axis++) {
        int64_t size = box.extent.sizes[axis];
        const int64_t firsts[] = {0, 1, 0, 1, size / 2, size - 2, size - 1, m->now->passes % size, 0, size - 1};
        const int64_t lengths[] = {size, MAX(size - 2, 0), 1, 1, 1, 1, 1, 1, MIN(size, 2), 1};
        box.first.at[axis] = firsts[cuts[axis]];
        box.extent.sizes[axis] = lengths[cuts[axis]];
    }
    return box;
}

static Grid part_of(const Model *m, int field, const Cut *cuts) {
    Box box = box_of(m, field, cuts);
    Grid values = grid_new(box.extent);
    for (int64_t i = 0; i < extent_count(&box.extent); i++)
        values.cells[i] = *cell_of(&m->now->fields[field], cell_in(&box, i));
    return values;
}

static void run_update(Model *m, const SimulatedStep *step) {
    Box box = box_of(m, step->target, step->part);
    Grid values = part_of(m, step->other, step->kind == STEP_COPY ? step->from : step->part);
    for (int64_t i = 0; i < extent_count(&values.extent); i++) {
        if (step->kind == STEP_FILL) values.cells[i] = 3 + (step->follows_counter ? m->now->passes : 0);
        if (step->kind == STEP_RAISE) values.cells[i] = settled(m, rounded(m, values.cells[i] + m->now->passes));
    }
    store_box(&m->now->fields[step->target], &box, values);
}

static void run_subsample(Model *m, const SimulatedStep *step) {
    const Grid *fine = &m->now->fields[step->other];
    Box box = {.extent = fine->extent};
    for (int axis = 0; axis < box.extent.rank; axis++) box.extent.sizes[axis] = divide_up(box.extent.sizes[axis], 2);
    Grid coarse = grid_new(box.extent);
    for (int64_t i = 0; i < extent_count(&box.extent); i++) {
        Cell cell = cell_in(&box, i);
        for (int axis = 0; axis < box.extent.rank; axis++) cell.at[axis] *= 2;
        coarse.cells[i] = *cell_of(fine, cell);
    }
    replace(&m->now->fields[step->target], coarse);
}

static Cell listed_cell(const Grid *list, int number) {
    Cell cell = {{0}};
    int64_t rank = list->extent.sizes[1];
    for (int axis = 0; axis < rank; axis++) cell.at[axis] = (int64_t)list->cells[number * rank + axis];
    return cell;
}

static double combined(Operator by, double left, double right) {
    return by == BY_SUM ? left + right : by == BY_MAX ? fmax(left, right) : by == BY_MIN ? fmin(left, right) : right;
}

// Sums can take a narrow integer round.
static double wrapped(Scalar type, double value) {
    if (type == U8) return (double)floored_modulo((int64_t)value, 256);
    return type == I8 ? (double)floored_modulo((int64_t)value + 128, 256) - 128 : value;
}

static void run_scatter(Model *m, const SimulatedStep *step) {
    for (int number = 0; number < LISTED_CELLS; number++) {
        Cell cell = listed_cell(&m->setting->sources, number);
        int64_t value = (step->by == BY_SET ? cell.at[0] % 5 : number) + (step->follows_counter ? m->now->passes : 1);
        double *old = cell_of(&m->now->fields[step->target], cell);
        *old = wrapped(m->simulation->type, combined(step->by, *old, (double)value));
    }
}

static double fold_of(const Model *m, const SimulatedStep *step) {
    const Grid *target = &m->now->fields[step->target];
    const Grid *other = &m->now->fields[step->other];
    double most = m->simulation->is_loop ? INFINITY : 9999;
    double total = step->by == BY_SUM ? 0 : step->by == BY_MAX ? -most : most;
    for (int64_t i = 0, count = extent_count(&target->extent); i < count; i++) {
        double distance = fabs(rounded(m, target->cells[i] - other->cells[i]));
        total = combined(step->by, total, other == target ? target->cells[i] : distance);
    }
    return total;
}

static void append(Grid *history, double value) {
    Grid longer = {history->extent, reallocarray(history->cells, (size_t)history->extent.sizes[0] + 1, sizeof value)};
    if (!longer.cells) abort();
    longer.cells[longer.extent.sizes[0]++] = value;
    *history = longer;
}

static void observe(Model *m, const SimulatedStep *step, Grid *history) {
    if (step->kind == STEP_FOLD) append(history, fold_of(m, step));
    for (int number = 0; step->kind == STEP_SEE_LISTED && number < LISTED_CELLS; number++)
        append(history, *cell_of(&m->now->fields[step->target], listed_cell(&m->setting->receivers, number)));
    if (step->kind != STEP_SEE_PART) return;
    Grid part = part_of(m, step->target, step->part);
    for (int64_t i = 0; i < extent_count(&part.extent); i++) append(history, part.cells[i]);
    free(part.cells);
}

static void run_step(Model *m, int number) {
    const SimulatedStep *step = &m->simulation->steps[number];
    switch (step->kind) {
    case STEP_SUM: run_sum(m, step); break;
    case STEP_RENAME: replace(&m->now->fields[step->target], grid_copy(m->now->fields[step->other])); break;
    case STEP_SUBSAMPLE: run_subsample(m, step); break;
    case STEP_FILL:
    case STEP_COPY:
    case STEP_RAISE: run_update(m, step); break;
    case STEP_SCATTER: run_scatter(m, step); break;
    case STEP_TICK: m->now->clock = rounded(m, m->now->clock + rounded(m, clock_step(m->simulation))); break;
    default: observe(m, step, &m->now->seen[number]);
    }
}

void simulate(const Simulation *simulation, const Setting *setting, Outcome *outcome) {
    Model m = {simulation, setting, outcome};
    *outcome = (Outcome){.clock = 1};
    for (int field = 0; field < FIELDS; field++) outcome->fields[field] = grid_copy(setting->fields[field]);
    for (int step = 0; step < simulation->count; step++) outcome->seen[step] = grid_new((Extent){.rank = 1});
    for (bool is_done = false; !is_done && outcome->passes < setting->passes; outcome->passes++) {
        for (int step = 0; step < simulation->count; step++) run_step(&m, step);
        if (outcome->faulted) break;
        is_done = simulation->until >= 0 && outcome->seen[simulation->until].cells[outcome->passes] <= setting->enough;
    }
}

void outcome_free(Outcome *outcome) {
    for (int field = 0; field < FIELDS; field++) free(outcome->fields[field].cells);
    for (int step = 0; step < MOST_STEPS; step++) free(outcome->seen[step].cells);
}
