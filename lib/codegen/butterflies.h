// The arithmetic of a transform on the chip, for numbers or for vectors of them.
//
// A line of length n goes through stages, in Stockham's order, which needs no permutation at the end. With `done` the
// product of the earlier radices, butterfly j of the n / radix in a stage
//
//     reads value q from     j + q n / radix
//     turns it by            q (j % done) / (done radix) of a circle, its twiddle
//     transforms them all, and writes value q to     (j - j % done) radix + j % done + q done
#pragma once

#include "codegen/emit.h"

typedef struct {
    Val real, imag;
} Parts;

typedef struct {
    Scalar type;
    int radix, done;
} FftStage;

// Replaces the values of a butterfly with its results. `phase` is j % done.
void run_butterfly(Emitter *e, FftStage stage, Val phase, Parts *values);
