// The cells around one tile of a trip on a CPU, and where their values lie in a task's scratch.
//
// A place is a position in the window, which starts before the tile's halo and so is never negative. An index is a
// position in the grid. Along one axis, for a first tile that keeps 8 cells, and 3 passes that reach 1:
//
//     place      0 1 2 3 4 5 6 7 8 9 . . . . 14
//     index              0 1 2 3 4 5 . . . . 10
//     loaded             k k k k k k k k h h h       k: kept, h: halo
//     pass 0             k k k k k k k k h h
//     pass 1             k k k k k k k k h           only fresh cells are computed
//     pass 2             k k k k k k k k
//
// A tap may reach a place that has no cell. It reads whatever is there, and the stage's border rule passes that over.
// If the axis wraps, every place has a cell.
#pragma once

#include "codegen/cpu/traverse.h"
#include "codegen/trip.h"
#include "schedule/cpu/trip.h"

typedef struct {
    Val size;        // of the grid
    Interval kept;   // places
    Interval filled; // the places that have cells
    Val shift;       // from a place to its index, before any wrapping
} WindowAxis;

typedef struct {
    Emitter *e;
    const Trip *trip;
    Rings rings;
    int front_axis;
    int row_axis;
    WindowAxis axes[TILE_AXES];
    Val memory; // the task's part of scratch, which starts with its stretches
    Val stretch_count;
} Window;

// Neighbouring places of a row, with neighbouring indices. Those from `first` to `middle` are in the interior.
typedef struct {
    Val first;
    Val middle;
    Val end;
    Val shift;
} Stretch;

Window window_new(Emitter *e);
void window_move_to(Window *w, Val tile);

// The places that are still needed in a pass, less those that are stale by then. `stale` may be NULL.
Interval fresh_places(const Window *w, int axis, Val pass, const Reach *stale);
Val index_at(const Window *w, int axis, Val place);
// Whether the cells from one index to another are in the interior, as far as one axis can tell.
Val is_clear_along(const Window *w, int axis, Interval indices);
void give_cell_arguments(const Window *w, int axis, Val index, Val *arguments);

// Counts through the stretches of a row, and gives the part of each that lies within some places.
Loop begin_stretches(const Window *w, Interval places, Stretch *stretch);

// Rings and their planes are offsets into the task's memory. As addresses that pass from one pass to the next, LLVM
// could not tell them from the stack.
Val first_ring_of_source(const Window *w, int value);
Val ring_of_stage(const Window *w, int value, Val pass);
Val plane_in_ring(const Window *w, int value, Val ring, Val place);
// The address of a row's place 0.
Val row_in_plane(const Window *w, int value, Val plane, Val place);

static inline Scalar type_of_value(const Window *w, int value) {
    return w->trip->values.items[value];
}
