// What other makers of kernels share with compose.c. Private to this folder.
#pragma once

#include "plan/planner.h"

// The axes that make a row of a map or a scatter.
Axes row_axes(const Planner *p, const Shape *domain);

// These are for contractions, and have an IR_INDEX for each axis of the reduce's domain. They add to `nodes` those that
// they inline.
// The body of reduce `n`.
const Function *compose_by_indices(Planner *p, Arena *arena, int n, IntVec *nodes);
// From the arguments of `completion` to the stores of all the group's roots. It gives the reduce's fold too.
const Function *compose_finish(Planner *p, Group *group, const Function *completion, IntVec *nodes, const Fold **fold);
Inst *offset_of_result(Builder *b, const Node *reduce, Inst *const *indices);

// The indices at an offset in `domain`, from the kernel's own if the offset is its position.
void find_indices_in_kernel(Builder *b, const Kernel *kernel, const Shape *domain, Inst *offset, Inst **indices);

// The update that a kernel makes, or NULL.
const Node *update_of_group(const Planner *p, const Group *group);
// An update's old fields are read from the memory that it takes over. `update` may be NULL.
int field_in_memory(const Planner *p, const Node *update, int field);
