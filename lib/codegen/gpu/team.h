// What the threads of a warp, a block or a grid do together. Folds here always keep their operands in order.
#pragma once

#include "codegen/fold.h"
#include "codegen/gpu/simt.h"
#include "codegen/tile.h"

Val thread_index(Emitter *e); // in the kernel's index type
// Loops over the units of work that fall to this block.
Loop begin_units(Emitter *e);
void end_units(Emitter *e, Loop units);
// The next number from the start of scratch. Blocks that wait only for lower numbers wait only for running blocks.
Val take_ticket(Emitter *e);
// Whether this block is the last of `count` to arrive at a counter. If so, it sees what the others wrote before.
Val arrives_last(Emitter *e, Val counter, Val count);

// A block as rows of `lanes` threads.
typedef struct {
    Val lanes, lane, rows, row;
} Arrangement;

Arrangement arrange_block(Emitter *e, Val lanes_log2);

// A thread's share of some steps: from `first` up to `end` by `stride`.
typedef struct {
    Val first, end, stride;
} Share;

// Lanes take turns if the order is free, and otherwise `steps_a_lane` consecutive steps each.
Share share_steps(Emitter *e, Val steps, Val lane, Val lanes, Val steps_a_lane, bool in_order);
// Visits a share `depth` steps at a time, and what is left one at a time.
typedef void (*VisitSteps)(Emitter *e, void *context, const Val *steps, int count);
void walk(Emitter *e, Share share, int depth, VisitSteps visit, void *context);

// Some positions are cut into whole tiles, which need no masks, and what is left into thin ones of one item a thread.
typedef struct {
    Val start; // counted from the first of those positions
    int width, depth;
    bool thin;      // and so perhaps partly past the end
    bool backwards; // its stripes run from its end to its start, though each vector stays as it lies in memory
} Cut;

typedef struct {
    Val count, size;
} WholeTiles;

WholeTiles whole_tiles_of(const Emitter *e, Val count);

// Emits `visit` for either kind that tile `number` may be.
typedef void (*VisitCut)(Emitter *e, void *context, Cut cut);
void visit_cut(Emitter *e, WholeTiles whole_tiles, Val number, VisitCut visit, void *context);

// A tile in which each warp holds a run of positions, as stripes of one vector a lane. The cut is of the sequence from
// `first` to `end`, and `position_of`, if not NULL, tells where each of its members lies.
Tile striped_tile(Emitter *e, Cut cut, Val first, Val end, Val (*position_of)(Emitter *e, Val ordinal));

// One thread asks for the elements that the body loads at `count` positions, a multiple of 16.
void prefetch_positions(Emitter *e, Val condition, Val first, int count);
// What that asks for at each position.
int prefetched_bytes(const Emitter *e);
// A tile that waits on others loads nothing meanwhile. So it first asks for a later tile's elements, which keeps
// memory busy, and lets that tile publish its total sooner.
void prefetch_later_tile(Emitter *e, Cut cut, Val first);

// Runs the body of a kernel without collectives through tile `number` of all positions, and then visits that.
typedef void (*VisitTile)(Emitter *e, void *context, Tile *tile);
void run_numbered_tile(Emitter *e, WholeTiles whole_tiles, Val number, VisitTile visit, void *context);

// The item of a vector that a scan by `fold` comes to as its number `ordinal`.
Item *item_in_order(const Fold *fold, const Tile *tile, int vector, int ordinal);
// The fold of the operands of one vector of a tile that is paused at a collective.
Val *fold_vector(Emitter *e, const Fold *fold, const Tile *tile, int vector);
Val *shuffle_all(Emitter *e, const Fold *fold, Shuffle mode, const Val *values, Val lane);
// The fold of each aligned group of `lanes` lanes, a power of two up to a warp, in the group's first lane.
Val *warp_fold(Emitter *e, const Fold *fold, const Val *values, Val lanes);
// The values of the lane that is `distance` before this one, up to a warp; the identity where there is none.
Val *lanes_before(Emitter *e, const Fold *fold, const Val *values, Val distance);
// The fold of the values of the lanes up to this one, and before it.
Val *warp_scan(Emitter *e, const Fold *fold, Val *values, int lanes);
Val *lane_before(Emitter *e, const Fold *fold, const Val *scanned);
// The fold of each aligned group of `lanes` threads, a power of two up to the block, in all its threads.
Val *group_fold(Emitter *e, const Fold *fold, const Val *values, Val lanes);
// Of the block, which lends shared memory with a word for each warp.
Val holds_in_any_thread(Emitter *e, Val condition, Val memory);
// Folds `count` entries of a table, `stride` apart from `first` on, shared out in order among `lanes` threads.
Val *fold_entries(Emitter *e, Table table, Val first, Val stride, Val count, Val lane, Val lanes);
// Takes a block's total for one part of a fold. The last block to arrive folds all parts and finishes the result.
void finish_across_blocks(Emitter *e, Table parts, Val position, Val part, Val part_count, Val *total);
// Takes each thread's total of a scan's results, likewise.
void finish_final_fold(Emitter *e, Total total, Val part, Val part_count);

// The position of the first element of a column, where those of all outer indices are numbered together.
Val top_of_column(Emitter *e, Val column);
