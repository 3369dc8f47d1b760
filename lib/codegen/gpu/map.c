// A map. Each block takes one tile, in which a thread has `depth` vectors of `width` elements, a block's width apart:
//
//     thread    0    1   ...  255 | 0    1   ...  255 | ...
//     elements  0-3  4-7 ...      | 1024-1027 ...     |        width 4, block 256
//
// So each request of a warp covers 512 neighbouring bytes, and all of a thread's loads are in flight before it
// computes. Whole tiles test no bounds. What is left over goes to thin tiles of one element a thread, which do.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "schedule/gpu/map.h"

void gpu_map(Emitter *e) {
    Loop unit = begin_units(e);
    Val number = unit.index;
    if (takes_turns_backwards(e->kernel)) {
        Val goes_forwards = is_int(e, OWN(e, MapArguments, backwards), 0);
        Val from_end = sub(e, add_int(e, COMMON(e, units), -1), number);
        number = choose(e, goes_forwards, number, from_end);
    }
    WholeTiles whole_tiles = whole_tiles_of(e, OWN(e, MapArguments, whole_tiles));
    // Told that a tile starts at a multiple of its size, LLVM shares parts of the indices among a thread's items. A
    // stencil then keeps so many values that the assembler spills.
    if (e->code->interior) whole_tiles.size = OWN(e, MapArguments, tile_size);
    run_numbered_tile(e, whole_tiles, number, NULL, NULL);
    end_units(e, unit);
}
