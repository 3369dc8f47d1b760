// References: the parameters that are written &u, and take an array or a view in place of its element.
//
// Which method a call means is known only once its receiver has a type, but which arrays a block names bare is needed
// before that. So an argument is passed by reference if any definition that the call could mean would take it so.
#pragma once

#include "block/block.h"

// Goes through the definitions with references that a call could mean. `previous` starts as NULL.
const Definition *next_callee_with_references(const Environment *environment, const Ast *call,
                                              const Definition *previous);
// The item of `call` that a parameter would take, or -1 if it would be the implicit `self`.
int argument_for(const Ast *call, const Definition *callee, int parameter);
// The array that item `item` of a call passes by reference, whole or in part; NULL if it passes a value.
const Binding *passed_array(const Environment *environment, const Ast *call, int item);
// What a function is to know `array` by. `view` is the part of it that is passed.
Binding reference_to(const Environment *caller, const Binding *array, View view);
