// Brings what a tile needs of one operand into shared memory, a step of the depth at a time.
#pragma once

#include "codegen/tile.h"
#include "codegen/vectors.h"
#include "schedule/gpu/contraction.h"

typedef struct {
    Emitter *e;
    Side side;
    PanelLayout layout;
    Val batch, first_line;
    Val line_count, depth_count; // of the whole operand
    bool is_interleaved;         // the matrix units take each 8 lines in the order 0 4 1 5 2 6 3 7
} Panel;

// A place in a panel, of i32s.
typedef struct {
    Val line, depth;
} Spot;

// A thread's share of a step, while it is on its way.
typedef struct {
    const Panel *panel;
    Val stage;
    Tile tile; // empty if the copies need no registers
    Spot *spots;
    Val *present; // by vector: whether it lies before the end of the depth
} Fetch;

Val contraction_count(Emitter *e, ContractionIndex index);
Panel panel_new(Emitter *e, Side side, Val batch, Val first_line);
// The address of one of the stages, by an i32.
Val stage_at(Emitter *e, Val number);

// A line itself if it exists, and otherwise the one that the panel repeats there.
Val real_line(const Panel *panel, Val line);
// For the matrix units, depths from `end` on are zeros.
Fetch begin_fetch(const Panel *panel, Val stage, Val first_depth, Val end);
// Its asynchronous copies are still to be awaited after this.
void end_fetch(const Fetch *fetch);

Scalar panel_type(const Panel *panel, int value);
Val panel_at(const Panel *panel, Val stage, int value, Spot spot);
// The address that lies some lines and depths on from another.
Val panel_beyond(const Panel *panel, int value, Val address, int lines, int depths);
