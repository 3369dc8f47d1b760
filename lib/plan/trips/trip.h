// A trip: stencils and the steps around them as one kernel, which goes through memory once for all its stages, and for
// several passes of them if they are a loop's.
//
// Everything happens in one grid of cells, the kernel's domain. A value is one scalar in every cell. Sources load the
// first ones, each stage makes more from taps of earlier ones nearby, and sinks store some after the last pass:
//
//     repeat:                                         source   0 = u, which is 3 in the next pass
//         v = stencil c * (u[-1] + u[1])    ──>       source   1 = c
//         u = map v * v                               stage    2 = f(0[-1], 0[1], 1[0])
//         u[0] = 1                                    stage    3 = g(2[0]), and so on
//                                                     sink     u = 3
//
// A stage knows where its cell is, so a border rule is a choice among taps, and an update of a part a choice between
// its value and the old one. Forms keep a tile of cells on the chip. The tile's rim goes stale by the reach of each
// pass, so tiles overlap (Holewinski et al., 2012). Stale cells compute nonsense, which is thrown away.
//
// Beside the stages, a trip's Code has:
//
//     body         (counter, scalars) -> (next scalars, what the stages share); every thread runs it for each pass
//     finish       (counter, scalars, the pass's folds) -> (next scalars, whether to stop); run once for each pass, in
//                  order, after all tiles. It makes the stores of whatever has rank 0
//     zone         (where some cells lie) -> (whether they are all midway, whether they are all in the interior)
//     fold         the folds of all stages, side by side
//     collectives  those of single stages
//     sources      a field for each source, and then for each scalar; and likewise `sinks`
#pragma once

#include "graph/node.h"

enum {
    TILE_AXES = 3, // a trip sees a domain of lower rank as having leading axes of size 1
    MAX_REACH = 8, // of one tap
    MAX_VALUES = 128,
    MAX_SHARED = 32 // values that a pass computes once for all cells
};

// The axis along which a form may stream: the first that the domain has.
static inline int leading_tile_axis(int rank) {
    return rank < TILE_AXES ? TILE_AXES - rank : 0;
}

typedef struct {
    int back[TILE_AXES], ahead[TILE_AXES];
} Reach;

typedef struct {
    int value;
    int steps[TILE_AXES];
} Tap;

// What a copy of a stage may take for granted.
typedef enum {
    ZONE_ANY,
    ZONE_MIDWAY,   // that along the leading axis its cell is far from the borders, and from any plane that is special
    ZONE_INTERIOR, // that along every axis
    ZONES,
} Zone;

// Cells that are named by the entries of a list, as sources and receivers are. They are the same in every pass.
typedef struct {
    const Function *length;  // yields the count of entries
    const Function *locate;  // (entry) -> (whether it has a cell, that cell's index along each axis of the tile)
    const Function *deposit; // of a scatter: (entry) -> the operands of its fold
} CellList;

typedef enum {
    STAGE_MAP,     // its results are values. It may store too
    STAGE_FOLD,    // its results are operands, which are folded over all kept cells
    STAGE_GATHER,  // it runs for each entry of its list, in that entry's cell if that is kept, and only stores
    STAGE_SCATTER, // as a map, with the fold of the cell's deposits among its arguments. Where there are none, its
                   // results are its first taps
} StageKind;

// Which cells a stage's GUARD_ARGUMENT is true in.
typedef enum {
    GUARD_NONE,
    GUARD_FRESH, // those whose taps are not stale. Nonsense must neither fault nor keep a loop going
    GUARD_KEPT,  // those that the tile will store, so that each is in one tile
} Guard;

typedef struct {
    StageKind kind;
    const Function *bodies[ZONES]; // some leave taps unused
    VEC(Tap) taps;
    int first_value, value_count;
    Guard guard;
    Reach stale; // how far from a tile's open edges its results are, if nothing was when the pass began
    int fold;    // among the Code's collectives
    int step;    // its place among the steps of a pass, which orders faults
    CellList list;
} Stage;

// Where a value comes from or goes to. The array may be of another shape than the grid, and lie anywhere in it.
typedef struct {
    int value;
    // Of a source: the value that it has in the next pass, which is itself if it is fixed. Of a loop's sink: the source
    // that it is loaded as by the next trip.
    int next;
    const Function *locate; // (cell) -> (an offset that is safe to load from, whether it is the cell's own)
    bool is_whole;          // it has the grid's shape, and lies on all of it
    bool is_dense;          // its rows are the grid's rows, so that they can move in vectors
} Terminal;

typedef struct Trip {
    VEC(Scalar) values; // their types in memory; see held_type
    VEC(Terminal) sources, sinks;
    VEC(Stage) stages;
    int scalar_count; // that it carries from pass to pass

    int reach[TILE_AXES];  // how much further a tile is stale after each pass, at either end
    int margin[TILE_AXES]; // within this of a border, some stage follows a border rule
    // A tap from a cell near a border, away from that border, spoils nothing if a tile keeps this many cells.
    int least_kept[TILE_AXES];
    bool wraps[TILE_AXES];

    // Of a loop:
    bool repeats;
    const Function *holds; // on the host: whether it is right for the sizes in hand
    bool can_stop;         // its finish may end the loop
    bool leaves_last_pass; // to the loop's own kernels, which bind the names that a trip does not keep
} Trip;

// A cell's index, and the cells before and after it, which need be counted only up to the margin.
enum { CELL_INDEX, CELLS_BEFORE, CELLS_AFTER, CELL_ARGUMENTS };

// All of a trip's functions number their arguments alike, and each uses some.
enum {
    COUNTER_ARGUMENT,
    GUARD_ARGUMENT,
    ENTRY_ARGUMENT,
    FIRST_CELL_ARGUMENT,
    FIRST_SHARED_ARGUMENT = FIRST_CELL_ARGUMENT + TILE_AXES * CELL_ARGUMENTS,
    FIRST_TAP_ARGUMENT = FIRST_SHARED_ARGUMENT + MAX_SHARED, // the taps or the scalars, and after them any folds
};

static inline int cell_argument(int axis, int which) {
    return FIRST_CELL_ARGUMENT + CELL_ARGUMENTS * axis + which;
}

// But for the zone, which takes the first and the last index of the cells along each axis. For one that is outside the
// array it takes -1 or the size.
static inline int zone_argument(int axis, bool is_last) {
    return 2 * axis + is_last;
}

// Stages take and yield narrow types in whole words, which they then need no masks to be read from.
static inline Scalar held_type(Scalar type) {
    return scalar_bytes(type) < 4 ? I32 : type;
}

static inline bool stage_has_list(const Stage *stage) {
    return stage->kind == STAGE_GATHER || stage->kind == STAGE_SCATTER;
}

// False for one that only hands its values on in the interior, as the update of a face does.
bool stage_is_everywhere(const Stage *stage);
// How many times as fast as the memory a GPU's second cache is, about.
enum { CACHE_SPEEDUP = 2 };
// For a cell of the widest stage: an element of each row that some tap is in.
int bytes_of_tapped_rows(const Trip *trip);
// By tap: whether a copy of a stage reads it.
bool *taps_in_use(Arena *arena, const Stage *stage, Zone zone);
// A copy, with each function that is not the host's replaced by what `change` makes of it.
Trip *trip_change_functions(Arena *arena, const Trip *trip, ChangeFunction change, void *context);
// Calls `visit` on every instruction of those same functions.
void trip_walk(const Trip *trip, void (*visit)(void *context, Inst *inst), void *context);
void trip_print(Text *text, const Trip *trip);
