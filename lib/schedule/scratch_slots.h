// Which memory a position's scratch arrays take, and where one has to be copied.
//
// Arrays of one size and type are a rack, with as many slots as there are ever arrays of it alive. At run time an array
// is the number of its slot, and each living array has a slot to itself.
#pragma once

#include "scalar/ir.h"

enum { MOST_SLOTS = 64 };

typedef struct {
    Scalar type;
    int leaf;
    const Inst *cells; // a constant or a param
    int slots;
} Rack;

typedef VEC(Rack) RackVec;

// What an instruction has to do before it runs, for the arrays that it makes or takes over.
typedef struct {
    bool *copies; // by operand: its array is still needed afterwards; NULL if none is
    InstVec busy; // the arrays whose slots a new one cannot have
} SlotClaim;

// Of one function, by id.
typedef struct {
    const Function *function;
    int *racks;
    SlotClaim *claims;
    bool is_in_step; // neighbouring positions always have the same slots and subscripts, and so can share vectors
} SlotPlan;

// Adds to `racks`, which the functions of a kernel share.
SlotPlan plan_slots(Arena *arena, const Function *function, RackVec *racks);
