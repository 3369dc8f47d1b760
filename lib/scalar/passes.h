// What is done to whole functions.
#pragma once

#include "scalar/ir.h"

// Calls `visit` on every instruction, in order.
void ir_walk(const Function *function, void (*visit)(void *context, Inst *inst), void *context);

typedef struct {
    int field;
    bool found;
} LoadSearch;

// A visitor, whose context is a LoadSearch.
void ir_find_load(void *context, Inst *inst);

// The number of instructions with this operation.
int ir_count(const Function *function, Op op);
// Roughly the machine instructions that one position takes.
int ir_cost(const Function *function);

// Which instructions, by id, the results, the stores and the pinned checks need.
bool *ir_liveness(Arena *arena, const Function *function);
// Works in place, for a function whose params have ranges that another copy would lose.
void ir_drop_unused_params(Arena *arena, Function *function);
// Pins the checks that no result uses. The others are made only where their result is wanted.
void ir_pin_unused_checks(Arena *arena, Function *function);

// Gives the value that stands for `old`, whose operands have become `args`; NULL to copy it as it is.
typedef Inst *(*Rewrite)(void *context, Builder *b, const Inst *old, Inst **args);

// Copies the live part of a function to where the builder stands, and returns its results. Without `arguments`,
// they stay arguments.
Inst **ir_inline(Builder *b, const Function *function, Inst *const *arguments, Rewrite rewrite, void *context);
// Gives what a collective of `operands` is to yield, or NULL to end the copy there.
typedef Inst **(*ReplaceCollective)(void *context, Builder *b, Inst *const *operands, int count);
// Like ir_inline, with the collectives left to `replace_collective`.
Inst **ir_inline_collectives(Builder *b, const Function *function, Rewrite rewrite,
                             ReplaceCollective replace_collective, void *context);
// Makes the builder's function a copy of `function`.
Function *ir_copy(Builder *b, const Function *function, Rewrite rewrite, void *context);
Function *ir_optimize(Arena *arena, const Function *function, int64_t size_limit);
// What the builder has built, optimised for any sizes, and verified.
const Function *ir_finish(Arena *arena, const Builder *b);
// A copy in which each loop that `rolled` does not name by its id is written out, if its bounds are constants by then.
Function *ir_copy_unrolled(Arena *arena, const Function *function, const bool *rolled);
// A copy in which the scratch arrays that `is_fixed` names by their ids are a scalar for each cell.
Function *ir_copy_dissolving(Arena *arena, const Function *function, const bool *is_fixed);
// A copy in which short branches that have no effects are selects.
Function *ir_without_short_branches(Arena *arena, const Function *function);
// Makes one value of `function` again, with those that it is computed from. None of them may be a phi.
Inst *ir_import(Builder *b, const Function *function, const Inst *value, Rewrite rewrite, void *context);
// `old` with other operands.
Inst *ir_remake(Builder *b, const Inst *old, Inst **args);

// Fails on a function that breaks the rules of the IR. That would be our fault, but must not reach LLVM.
void ir_verify(Arena *arena, const Function *function);
// Equal text means equal functions.
void ir_print(Text *text, const Function *function);

typedef struct {
    const Site *site; // NULL if there was none
    Number culprit;
    int64_t position;
    int64_t passes_begun;   // by the innermost loop, the one in hand included; 0 outside loops
    int64_t earlier_passes; // that a split run has made of that loop, before the routine began
    const uint64_t *quoted; // the bits of the values that its site quotes, or NULL
} Fault;

// Words a fault as an error, and returns false. Without `symbols`, every size in it must be a constant.
bool fault_report(Fault fault, const Number *symbols, Error *error);

// Runs a function that reads no array. `values` gets a value for each id, and has room for twice as many.
Fault ir_interpret(const Function *function, const Number *symbols, Number *values);
// The same for one that names no symbol either. Takes each instruction from `fuel`; false if that runs out, or on a
// fault.
bool ir_interpret_briefly(const Function *function, Number *values, int64_t *fuel);
