// Decoupled look-back (Merrill and Garland, 2016): how the tiles of a scan learn, in one pass, the fold of all before.
#pragma once

#include "codegen/gpu/team.h"

// Run by one whole warp, with the tile's total in every lane. Gives the fold of all earlier tiles in every lane.
// `states` is zeroed memory with fold_words(fold) 64-bit words for each tile.
Val *look_back(Emitter *e, const Fold *fold, Val states, Val tile, const Val *total);
