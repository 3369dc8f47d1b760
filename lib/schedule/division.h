// Division by a uniform value, as multiplication. What depends on the divisor alone is uniform, so the host finds it.
#pragma once

#include "scalar/ir.h"

// Whether `inst` is a quotient or a remainder that would be cheaper so.
bool divides_by_uniform(const Inst *inst);
// The value of such an instruction, to the bit; any other stays as it is. For an integer divisor of 0 the value is
// meaningless: either a check has failed, or the domain is empty.
Inst *divide_by_multiplying(Builder *b, Inst *division);

// Which instructions, by id, are remainders that are tested as subscripts, as in a[k % m].
bool *find_wrapped_subscripts(Arena *arena, const Function *function);
