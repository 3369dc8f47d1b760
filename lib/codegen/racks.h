// Scratch arrays in memory. As a value, an array is the i32 number of its slot; see schedule/scratch_slots.h.
#pragma once

#include "codegen/item.h"

// IR_SCRATCH, IR_READ or IR_WRITE.
Val emit_scratch_operation(Item *item, const Inst *inst, Val *operands);
// Replaces the operands of a jump or a loop that have to be copied.
void copy_shared_arrays(Item *item, const Inst *taker, Val *operands);
