// A transform on a CPU: a task takes tiles of `lines` whole lines, of which a vector holds `width` side by side.
#pragma once

#include "schedule/fft.h"

typedef struct {
    int64_t lines;          // in all, those of all outer indices numbered together
    int64_t tiles_in_a_row; // of one outer index, if the tiles lie across
    int64_t tiles, tiles_a_task;
    int64_t words_a_task; // of scratch
} CpuFftArguments;

// Of a line's stages.
Factors cpu_radices(int length);
// The parts from one line to the next, while a tile of rows lies as it does in memory.
int64_t fft_row_pitch(Variant variant);
// The parts in each of a task's buffers, of which it has one more than transforms.
int64_t fft_buffer_parts(Variant variant);
