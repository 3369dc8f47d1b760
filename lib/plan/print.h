// A plan as text, with fields and symbols numbered as in graph/print.h.
#pragma once

#include "plan/contraction.h"

// Its premises, its kernels without their code, and its actions.
void plan_print(Text *text, const Plan *plan);
void code_print(Text *text, const Code *code);
void products_print(Text *text, const Products *products);
