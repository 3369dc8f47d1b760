// Makes dense copies of strided inputs on a GPU. Each is a gather, which a small program of our own does.
#pragma once

#include "types/array.h"

// A run of the program for one type and rank.
typedef struct {
    Scalar scalar;
    int rank;
    struct ikra_run *run;
} Densifier;

// A reference to the array, with a dense copy in place of each strided leaf. Those on the host are left alone. The
// copies come after the work on the run's stream, and are waited for.
Array *array_dense_on_device(struct ikra_run *run, Array *array, Error *error);
