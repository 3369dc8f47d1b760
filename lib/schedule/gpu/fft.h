// A transform on a GPU: a block takes a tile of `lines` whole lines, each shared by a team of threads.
#pragma once

#include "schedule/fft.h"

typedef struct {
    int64_t lines; // in all, those of all outer indices numbered together
} FftArguments;

// Of a line's stages.
Factors gpu_radices(int length);
// Whether a team's threads are too few for their neighbouring elements to fill a sector of memory. The block then loads
// and stores its tile as one run.
bool fft_moves_one_run(const Specialized *kernel, Variant variant);
