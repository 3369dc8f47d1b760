// The values of a frame's locals at one point. They are immutable and share what an assignment leaves alone, so a
// path keeps them for nothing, and a join looks only at those that differ.
#pragma once

#include "block/block.h"

typedef struct {
    const void *root; // of a tree whose leaves are the values
    int height;
} Locals;

// Room for `count` locals, each of which is `value`.
Locals locals_new(Arena *arena, int count, const Value *value);
const Value *locals_get(Locals locals, int slot);
void locals_set(Arena *arena, Locals *locals, int slot, const Value *value);
// Appends the slots in which two states of one frame differ.
void locals_compare(Arena *arena, Locals a, Locals b, IntVec *slots);
// Puts slots in order, each once.
void slots_sort(IntVec *slots);
