// Division by a uniform value, as multiplication. What depends on the divisor alone is uniform, so the host finds it.
#pragma once

#include "scalar/ir.h"

// Whether `inst` is a quotient or a remainder that would be cheaper so.
bool divides_by_uniform(const Inst *inst);
// The value of such an instruction, to the bit; any other stays as it is. For an integer divisor of 0 the value is
// meaningless: either a check has failed, or the domain is empty.
Inst *divide_by_multiplying(Builder *b, Inst *division);

// A quotient of floats stays one, and gets two more operands for a back end that gains by them: the reciprocal, or NaN
// unless that is positive and normal, and the least quotient that can be found from it.
static inline bool has_reciprocal(const Inst *division) {
    return division->arg_count > 2;
}

// A constant, by which LLVM itself multiplies instead.
bool is_power_of_two(const Inst *real);

// Which instructions, by id, are remainders that are tested as subscripts, as in a[k % m].
bool *find_wrapped_subscripts(Arena *arena, const Function *function);
