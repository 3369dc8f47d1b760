// The one description of what a load or a store touches.
//
// An offset keeps its subscripts, as a chain of IR_OFFSET, and each of those is taken apart in turn:
//
//     a[k + 1 + i, 2 * j]     offset(k + 1 + i, m, 2 * j)
//     subscript 0             origin k + 1, steps 1 and 0
//     subscript 1             origin 0, steps 0 and 2
//
// Anything else is unknown, and gets the cautious answer to every question.
#pragma once

#include "scalar/proofs.h"

typedef struct {
    const Shape *domain;
    int rank; // without the axes of size 1
    Inst *subscripts[MAX_RANK];
    Inst *sizes[MAX_RANK]; // but for the first, which no offset shows
} Access;

// origin + the sum of step * index, over the axes of the domain.
typedef struct {
    bool is_known;
    Sum origin; // the same at every position
    int64_t steps[MAX_RANK];
} Subscript;

// `b` is the builder of the offset's function.
Access access_of(Builder *b, const Shape *domain, Inst *offset);
Subscript subscript_of(Inst *value);
// The indices of the element at an offset, without dividing if it has kept its subscripts.
void indices_at(Builder *b, const Shape *shape, Inst *offset, Inst **indices);
// Whether an offset stands in for another after a fault. Even an empty array is then read at 0.
bool offset_is_guarded(const Inst *offset);
// Whether a value is the same at every position of one launch.
bool is_invariant(const Inst *value);

// Whether it is at the position's first `count` indices, in an array of the domain's first sizes.
bool access_is_prefix(Builder *b, const Access *access, int count);
// Whether no two positions touch one element.
bool access_is_injective(const Access *access);
// Whether no element is touched by both, at whatever positions.
bool accesses_are_disjoint(Prover *p, const Access *a, const Access *b);
// Whether only one position can touch an element that both touch. They may then be a read and a write in one kernel.
bool accesses_never_race(Prover *p, const Access *a, const Access *b);
