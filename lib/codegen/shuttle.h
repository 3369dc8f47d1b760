// Memory through which a scan's operands go from where the body runs to where their line is folded, and the folds come
// back. So the two can take the positions of a tile in different orders.
#pragma once

#include "codegen/fold.h"

typedef struct {
    const Fold *fold;
    Table taken, given; // the same, unless the fold is a recurrence
} Shuttle;

// `memory` has fold_bytes(fold) for each slot, and the count of those is a multiple of 8.
Shuttle shuttle_new(Emitter *e, const Fold *fold, Val memory, int slots);

// On the body's side, for an item that is paused at the collective.
void stage_operands(Emitter *e, const Shuttle *shuttle, Val slot, const Item *item);
void supply_staged(Emitter *e, const Shuttle *shuttle, Val slot, Item *item);

// On the line's side.
Val *staged_operands(Emitter *e, const Shuttle *shuttle, Val slot);
void stage_fold(Emitter *e, const Shuttle *shuttle, Val slot, const Val *fold);
