// Dropping the checks of subscripts that cannot fail.
#pragma once

#include "scalar/proofs.h"

// Which tests of subscripts, by id, pass by the ranges of indices and the conditions around them.
bool *ir_prove_subscripts(Prover *prover, const Function *function);
// Likewise those of the builder's function that pass at every position provided that `assumption`, a uniform value,
// holds. If that does not, there is as good as sure to be a fault, unless there are no positions.
bool *ir_assume_subscripts(Builder *b, Inst **assumption);
// Makes the builder's function a copy in which those tests are true.
Function *ir_copy_without_tests(Builder *b, const Function *function, const bool *passes);
