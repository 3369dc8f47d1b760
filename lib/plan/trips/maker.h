// What the files that make a trip share. Private to this folder.
//
// A trip is made on demand, from what has to come out of it. A node becomes a stage in five steps:
//
//     nodes.c      its body is written out, with the small maps that only it reads
//     places.c     its domain is laid in the grid
//     taps.c       its reads of the trip's arrays become taps
//     zones.c      it is copied for each zone, without the tests that are settled there
//     lowering.c   taps, indices and what all cells share become arguments
//
// Whatever cannot be done ends the attempt at once, through `refuse`.
#pragma once

#include "plan/planner.h"

// Where the elements of an array, or the positions of a domain, lie along one axis of the grid: at origin + step * the
// index along `axis`, or all at the origin.
typedef struct {
    int axis; // or NO_AXIS
    int64_t step;
    Inst *origin; // of the maker's `facts`
} Lane;

enum { NO_AXIS = -1, NO_VALUE = -1 };

// Fewer come from the cache, and gain too little from a chain to be worth its compiling.
enum { LEAST_CHAINED_CELLS = 250000 };

typedef struct {
    Lane axes[MAX_RANK];
} Placement;

typedef enum {
    ROLE_UNKNOWN,
    ROLE_OUTSIDE, // an array in memory
    ROLE_STAGE,   // or a joined array
    ROLE_INLINED, // into each node that reads it
    ROLE_EARLY,   // a scalar that is known before the stages of its pass
    ROLE_LATE,    // a fold, or a scalar that needs one
} Role;

typedef struct {
    int value; // or NO_VALUE
    Placement placement;
    int readers;         // sites, in the nodes of the trip
    bool read_elsewhere; // than at the reader's position
} FieldState;

// What a value of the trip is.
typedef struct {
    int field; // of a source; otherwise NO_FIELD
    Placement placement;
    Reach stale;
} ValueState;

// What a zone keeps away from, along one axis of the tile.
typedef struct {
    int clearance;  // from both borders
    InstVec planes; // of `facts`
} Avoided;

typedef struct {
    int node, first; // among the scalars of all folds
} FoldPlace;

typedef struct {
    Planner *p;
    Arena *scratch;
    Kernel *kernel;
    Trip *trip;
    int first, end;      // its nodes
    const Section *loop; // NULL for a chain
    int section;

    jmp_buf refusal;
    const char *obstacle;

    Builder *facts;          // uniform values that outlast a stage
    Inst *holds;             // of `facts`
    Role *roles;             // by node
    const Function **bodies; // by node
    bool *is_staged;         // by node
    FieldState *fields;
    VEC(ValueState) values;
    VEC(FoldPlace) folds;
    IntVec scalars; // the joined fields that it carries
    IntVec nodes;   // that it has used
    Avoided avoided[TILE_AXES];
    Builder *pass;       // of the Code's body
    InstVec shared;      // of `pass`
    Inst **early;        // by field, of `pass`
    const Node *stencil; // if the stage in hand is one
    int written;         // instructions that have been inlined
    int cost;            // of a cell
} TripMaker;

static inline const Node *node_at(const TripMaker *t, int n) {
    return &t->p->graph->nodes.items[n];
}

static inline const Field *field_at(const TripMaker *t, int field) {
    return &t->p->graph->fields.items[field];
}

static inline const Shape *grid_of(const TripMaker *t) {
    return &t->kernel->domain;
}

// The axes before the kernel's first one lie along the tile's first axis, and those after it along its last.
static inline int tile_axis(const TripMaker *t, int axis) {
    return (axis >= t->kernel->axes.first) + (axis >= t->kernel->axes.end);
}

static inline Kernel trip_kernel(Shape grid) {
    return (Kernel){.pattern = PATTERN_TRIP, .domain = grid, .reused = -1, .reuser = -1, .code.starts = -1};
}

// maker.c
// Calls `make`, which adds the sinks and calls finish_trip. Gives the reason for a refusal, or NULL.
const char *try_trip(TripMaker *t, void (*make)(TripMaker *t, void *context), void *context);
_Noreturn void refuse(TripMaker *t, const char *obstacle);
// The same, for an obstacle that the user may be able to remove.
_Noreturn void refuse_with_advice(TripMaker *t, Advice advice);
// Makes the Code, without what nothing needs. `stored` are the fields of rank 0 that its finish stores.
void finish_trip(TripMaker *t, IntVec stored);
int add_value(TripMaker *t, Scalar type, ValueState state);
// Gives its number among the collectives.
int add_fold(TripMaker *t, const Fold *fold);
// Stores a field's last value in `sink`.
void add_sink(TripMaker *t, int field, int sink);
// What a joined field is in the next pass. Any other stays itself.
int next_in_loop(const TripMaker *t, int field);
// The grid's axes that lie along one of the tile's; and that axis, if there is just one, or else NO_AXIS.
Shape axes_along(const TripMaker *t, int along);
int grid_axis(const TripMaker *t, int along);
bool shape_fits_in(const Graph *graph, Builder *b, const Shape *small, const Shape *large);
// The shape of the grid for some nodes; of rank 0 if none of them reads another position.
Shape choose_grid(const Planner *p, int first, int end);

// nodes.c
void assign_roles(TripMaker *t);
Role role_of(const TripMaker *t, int field);
// The scatter onto an array that a field is the result of, or NULL.
const ScatterOnto *scatter_making(const TripMaker *t, int field);
// A function of a node over `domain`, without the checks that the host can make for all passes at once.
const Function *without_hosts_checks(TripMaker *t, const Function *function, const Shape *domain);
// Copies such a function at an offset in its domain, with the nodes that it inlines. Gives its results.
Inst **write_out(TripMaker *t, Builder *b, const Function *function, const Shape *domain, Inst *offset);
const Function *body_of(TripMaker *t, int n);
Inst *own_position(Builder *b, const Shape *domain);

// places.c
Placement whole_grid(TripMaker *t);
bool placements_equal(const TripMaker *t, const Placement *a, const Placement *b);
bool placement_is_thin(const TripMaker *t, const Placement *placement);
// The cell of the element that has some indices.
void cell_of_element(TripMaker *t, Builder *b, const Placement *placement, Inst *const *indices, Inst **cell);
// Of a domain whose positions touch a placed array at `offset`. False if that is no box of the grid.
bool place_by_access(TripMaker *t, const Shape *domain, Builder *b, int field, Inst *offset, Placement *placement);
// Likewise, in the middle of what a function always reads.
bool place_by_reads(TripMaker *t, const Shape *domain, Builder *b, Placement *placement);
// Gives the index along each axis of a domain, and whether the cell is one of its positions.
Inst *locate_cell(TripMaker *t, Builder *b, const Shape *domain, const Placement *placement, Inst **indices);
// A function of a cell for a Terminal.
const Function *locate_element(TripMaker *t, const Shape *shape, const Placement *placement);
bool rows_are_dense(const TripMaker *t, const Shape *shape, const Placement *placement);
// The value of a source, which is added if it is new.
int source_value(TripMaker *t, int field, const Placement *placement);

// taps.c
// A copy in which reads of the trip's arrays are IR_NEIGHBOURs of values, with a step for each axis of the grid.
const Function *with_taps(TripMaker *t, const Function *function, const Shape *domain, const Placement *placement);
Inst *tap_of_cell(TripMaker *t, Builder *b, int value);
// Whether a difference of indices comes to a constant that a tap can have.
bool is_constant_step(Inst *step, int *constant);

// stages.c
// Makes the stages that a field needs, and gives its value.
int value_of_field(TripMaker *t, int field);
// For a node that is wanted for its own sake: a history, a fold, or one that may fault.
void stage_node(TripMaker *t, int n);
// `function` is of the grid's indices, and has taps. Gives the value of each result.
const int *add_stage(TripMaker *t, Stage stage, int n, const Function *function, const Placement *placement);
// A Rewrite that replaces each IR_INDEX with one of an array of indices.
Inst *at_indices(void *indices, Builder *b, const Inst *old, Inst **args);

// retiming.c
// May add stages for the first planes that a map reads, and gives what is left of it.
const Function *retime(TripMaker *t, int n, const Function *function);

// lists.c
// `function` is of the entries' indices, and stores what it reads at one cell.
void add_gather(TripMaker *t, int n, Builder *function);
void add_scatter(TripMaker *t, int n, const ScatterOnto *scatter);

// zones.c
bool axis_is_clear(const TripMaker *t, Zone zone, int axis);
const Function *copy_for_zone(TripMaker *t, Arena *arena, const Function *function, Zone zone);
const Function *make_zone_test(TripMaker *t);

// lowering.c
// Adds the function's taps to the stage.
const Function *lower_stage(TripMaker *t, Arena *arena, Stage *stage, const Function *function, Zone zone);
void find_grid_indices(TripMaker *t, Builder *b, Inst **indices);
Inst *cell_input(Builder *b, int axis, int which, Inst *end);

// scalars.c
// Comes before any stage, once the scalars are known.
void begin_pass(TripMaker *t);
Inst *counter_input(const TripMaker *t, Builder *b);
// By id: the instructions that are the same in all cells of a pass, and worth computing once.
const bool *find_shared(const TripMaker *t, const Function *function);
// The argument that stands for one of those.
Inst *shared_input(TripMaker *t, Builder *b, const Function *function, const Inst *old);
const Function *make_pass(TripMaker *t);
// NULL if there is nothing for it to do.
const Function *make_finish(TripMaker *t, IntVec stored);

// loops.c
// Says why, if the loop can have none.
const char *make_trip_of_loop(Planner *p, int section, Kernel *kernel, IntVec *nodes);
