// Dropping the checks of subscripts that cannot fail.
#pragma once

#include "scalar/proofs.h"

// Which tests of subscripts, by id, pass by the ranges of indices and the conditions around them.
bool *ir_prove_subscripts(Prover *prover, const Function *function);
// Makes the builder's function a copy in which those tests are true.
Function *ir_copy_without_tests(Builder *b, const Function *function, const bool *passes);
