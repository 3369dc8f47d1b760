// How the stages of a trip follow one another on a CPU, and how many planes of each value they need meanwhile.
//
// A front moves along a tile, plane by plane. Each stage works some planes behind it, so that its taps are there, and
// each pass is `pass_lag` further behind than the one before. For u = u[-1] + u[1], with the front at plane 7:
//
//     plane      3 4 5 6 7
//     source         . . L      L: loaded now
//     pass 0       . . C        C: computed now, from the planes above it and to either side
//     pass 1     . . C          .: still in the value's ring
//     pass 2       . C          and this one is stored
//
// Every pass has its own rings for the values of its stages. A source has one for the first pass, and later stands for
// the ring of the value that it carries on, so nothing is copied between passes.
#pragma once

#include "plan/trips/trip.h"

enum { MOST_RINGS = 96, LANE_AXIS = TILE_AXES - 1 };

// The axis along which the front moves, and the one of a plane's rows. Below rank 3 a plane is one row.
static inline int front_axis(int rank) {
    return rank < TILE_AXES ? 1 : 0;
}

static inline int row_axis(int rank) {
    return 1 - front_axis(rank);
}

typedef struct {
    int lag;
    int depth;    // in planes
    bool is_read; // or else it takes no room, and nothing is stored in it
    bool lasts;   // through all passes, as a coefficient does. Its depth is then lasting_depth
    int start;    // among the rings of its kind, in bytes for each cell of a plane; and if it lasts, for each plane
} Ring;

typedef struct {
    Ring of_values[MOST_RINGS];
    int stage_lags[MOST_RINGS];
    int pass_lag;
    int longest_lag;
    int furthest[TILE_AXES]; // that any tap steps
    int first_lasting_depth; // for one pass

    // The room for each kind of ring, in the units of `start`. The kinds lie in this order.
    int source_bytes;
    int lasting_bytes;
    int pass_bytes;
} Rings;

bool rings_have_room(const Trip *trip);
void plan_rings(const Trip *trip, int rank, Rings *rings);

static inline int64_t lasting_depth(const Rings *rings, int64_t passes) {
    return rings->first_lasting_depth + (passes - 1) * rings->pass_lag;
}

// Of all rings, for each cell of a plane.
static inline int64_t ring_bytes(const Rings *rings, int64_t passes) {
    return rings->source_bytes + rings->lasting_bytes * lasting_depth(rings, passes) + rings->pass_bytes * passes;
}
