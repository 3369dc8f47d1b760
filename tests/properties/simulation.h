// Random simulations: the steps that people put around stencils. Each is drawn as plain data, from which come both a
// spec and what a plain C loop makes of it.
#pragma once

#include "properties/random.h"

enum {
    GRID_RANK = 4,
    FIELDS = 3,
    MOST_TERMS = 125,
    MOST_STEPS = 12,
    MOST_PASSES = 13,
    LISTED_CELLS = 6,
    MODULUS = 101,
    BORDER_VALUE = 70,   // plus the axis, which tells the axes apart
    BAD_SUBSCRIPT = 1000 // plus the pass, which tells the passes apart
};

typedef enum { EDGE_RESULT, EDGE_KEEP, EDGE_PAD, EDGE_CLAMP, EDGE_WRAP, EDGE_REFLECT, EDGE_MIRROR, EDGES } Edge;

typedef enum {
    AS_STENCIL,
    AS_INDICES, // a map that clamps or wraps its own subscripts
    AS_SLICES,  // an update of the interior
    AS_SHRUNK,  // the interior alone, as a smaller array
} Spelling;

// What a sum adds to its terms, in this order. Those from ADDS_PROFILE on depend on the position.
typedef enum {
    ADDS_COEFFICIENT,
    ADDS_COUNTER,
    ADDS_CLOCK,
    ADDS_PROFILE,
    ADDS_SINE,
    ADDS_WAVELET,
    ADDS_FAULT,
    ADDENDS
} Addend;

typedef struct {
    int field;
    int offset[GRID_RANK];
    double weight;
} Summand;

typedef struct {
    Spelling spelling;
    Edge edges[GRID_RANK];
    int count;
    Summand terms[MOST_TERMS];
    int before[GRID_RANK]; // how far the terms reach
    int after[GRID_RANK];
    bool adds[ADDENDS];
    int profile_axis;
    int source[GRID_RANK]; // the cell of the sine and the wavelet
    int saved;             // a field that gets the target's old values, or -1
} WeightedSum;

// A subscript of a part.
typedef enum {
    CUT_ALL,
    CUT_INNER,  // 1:-1
    CUT_FIRST,  // 0
    CUT_SECOND, // 1
    CUT_MIDDLE, // n / 2
    CUT_LAST_BUT_ONE,
    CUT_LAST,       // n - 1
    CUT_BY_COUNTER, // r % n
    CUT_HEAD,       // :2
    CUT_TAIL,       // -1:
} Cut;

typedef enum {
    STEP_SUM,
    STEP_RENAME,    // target = other
    STEP_SUBSAMPLE, // target = every second cell of other
    STEP_FILL,      // target[part] = a constant, or the counter
    STEP_COPY,      // target[part] = other[from]
    STEP_RAISE,     // target[part] += the counter
    STEP_SCATTER,   // onto the listed cells of target
    STEP_TICK,      // of the clock
    STEP_SEE_PART,  // this and those after it are observations, which a loop collects
    STEP_SEE_LISTED,
    STEP_FOLD, // of the distances from target to other, or of target if they are one
} StepKind;

typedef enum { BY_SUM, BY_MAX, BY_MIN, BY_SET } Operator;

typedef struct {
    StepKind kind;
    int target;
    int other;
    WeightedSum sum;
    Cut part[GRID_RANK];
    Cut from[GRID_RANK];
    bool follows_counter;
    Operator by;
} SimulatedStep;

typedef struct {
    int rank;
    Scalar type;
    bool is_whole; // Cells are whole numbers, modulo MODULUS. If not, every rounding shows.
    bool is_loop;  // or else a chain, in which the counter is a param
    int until;     // the step whose fold ends the loop, or -1
    bool can_fault;
    int least[GRID_RANK]; // sizes, which the plain subscripts need
    bool is_output[FIELDS];
    int count;
    SimulatedStep steps[MOST_STEPS];
} Simulation;

typedef struct {
    Extent extent;
    double *cells;
} Grid;

// The inputs and the params of one run.
typedef struct {
    Grid fields[FIELDS];
    Grid coefficient;
    Grid profile;
    Grid wavelet;
    Grid sources; // with a row of subscripts for each listed cell
    Grid receivers;
    int passes;
    int first_bad_pass;
    double enough; // for the fold that ends the loop
} Setting;

typedef struct {
    Grid fields[FIELDS];
    Grid seen[MOST_STEPS]; // of rank 1
    double clock;
    int passes;
    bool faulted; // in the pass after `passes`
    int64_t faulty_cell[GRID_RANK];
} Outcome;

Simulation *draw_loop(int rank);
Simulation *draw_chain(int rank);
// Without `first_bad_pass` and `enough`, which start out of reach.
Setting draw_setting(const Simulation *simulation);
void setting_free(Setting *setting);

// The fields are called u, v and w, and what step N observes is the output seenN. The caller frees the text.
char *spell_simulation(const Simulation *simulation);

void simulate(const Simulation *simulation, const Setting *setting, Outcome *outcome);
void outcome_free(Outcome *outcome);

Grid grid_new(Extent extent);

static inline bool is_observation(const SimulatedStep *step) {
    return step->kind >= STEP_SEE_PART;
}

static inline double clock_step(const Simulation *simulation) {
    return simulation->is_whole ? 2 : 0.1;
}

static inline const char *field_name(int field) {
    return (const char *const[]){"u", "v", "w"}[field];
}
