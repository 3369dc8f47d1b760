// Runs one stage of a trip over a thread's patch.
#pragma once

#include "codegen/gpu/rings.h"

// The entries of a stage's list that may lie in the block's tile.
typedef struct {
    Val first, end;
    Val first_plane, end_plane; // of their positions along the streamed axis
} Hits;

// Everything about one run of a stage.
typedef struct {
    const Cells *cells;
    const Stage *stage;
    Zone zone;
    const Pass *pass;
    Ring **rings;     // by tap; NULL for one that is not in use. A step along the streamed axis has been taken
    const Hits *hits; // of its list, which is visited only in ZONE_ANY
    Total total;      // of its fold
} StageRun;

// Gives its values, each over the patch.
Val **run_stage(const StageRun *run);

// lists.c
// By stage. Every warp looks through all of each list, and finds the same.
Hits *find_hits(const Cells *c);
// Whether no list has an entry in the tile; along a streamed axis, from `first` up to `end`.
Val misses_lists(const Cells *c, const Hits *hits, Val first, Val end);
void gather_entries(const StageRun *run);
Val **scatter_entries(const StageRun *run);

// stages.c, for lists.c
// With the taps of a cell, and room for `more` after those.
Val *arguments_in_cell(const StageRun *run, int number, int more);

// tallies.c
// By stage: the total of its fold, as the identity.
Total *begin_totals(const Cells *c);
// Hands in the thread's totals of one pass. A whole warp has to do so together.
void hand_in_totals(const Cells *c, const Total *totals, const Pass *pass);
// Has one thread of the launch run the trip's finish, once all totals are in.
void finish_tiles(const Cells *c);
