// Moving a tile's values among the threads of a block, through shared memory.
#pragma once

#include "codegen/butterflies.h"

// A value that a thread holds, by its number in the tile: `base` differs among threads, and `offset` does not.
typedef struct {
    Val base;
    int offset;
    Val exists; // NULL if it does in every thread; otherwise the number is still one of the tile
} Seat;

typedef VEC(Seat) SeatVec;

// Every `period` numbers are followed by a gap, which keeps the lanes of a warp in different banks.
typedef struct {
    int period, gap;
} Padding;

typedef struct {
    Scalar type;
    int count;  // of the tile's values
    Val memory; // NULL until it is needed
    int planes; // 2; or 1, if the two parts have to take turns
    int plane_size;
} Exchanger;

// Seats of the lanes of the first warp, whose bases are constants.
typedef struct {
    Seat writes[WARP], reads[WARP];
} WarpSample;

// The period is a multiple of `run`. No base of a seat that is written, plus its offset, may cross one of those.
Padding choose_padding(const Exchanger *exchanger, const WarpSample *sample, int run);
// Makes room for an exchange, before the first of all is emitted.
void reserve_exchange(Exchanger *exchanger, Padding padding);
// Takes the values in seats `from`, and gives those in seats `to`.
Parts *exchange(Emitter *e, Exchanger *exchanger, Padding padding, SeatVec from, const Parts *values, SeatVec to);
