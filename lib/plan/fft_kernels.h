// What may share the kernel of a transform: the maps that lead to it, those that follow from it, and further
// transforms of their results along the same lines. Private to this folder.
#pragma once

#include "plan/planner.h"

// A GPU's thread runs the body for many positions, each with its own copy of the code.
enum { COSTLIEST_FFT_KERNEL = 640 };

// Whether a planned transform keeps only the first of each line's results. Its kernel then runs the maps that follow
// only for those, at their offsets in the shorter array.
bool fft_is_cut(const Graph *graph, const Node *fft);
bool have_scratch(const Planner *p, IntVec nodes);
// Why root `n` cannot join kernel `k`, where either is a transform, or NULL. It would bring `added` nodes.
const char *obstacle_beside_fft(const Planner *p, int k, int n, IntVec added);
