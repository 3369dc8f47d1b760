// Views: arrays with slices or new axes among their subscripts.
//
// A view's shape goes into the domain, so it is needed before its block is lowered, and its sizes are symbols like any
// others. Where its elements lie is worked out in the block itself, as a window on the array.
#pragma once

#include "block/block.h"

enum { NO_AXIS = -1 };

// Along one axis of the array, a view has the elements origin + step * i, for its own index i along `axis`.
typedef struct {
    Inst *origin, *step;
    int axis; // NO_AXIS for a plain subscript
} WindowAxis;

typedef struct Window {
    Shape whole;
    WindowAxis axes[MAX_RANK];
    Inst *holds; // whether the plain subscripts are in range
} Window;

// These take an AST_VIEW, or an AST_SUBSCRIPT for one element.
// The array that it is part of.
const Binding *sliced_array(Arena *arena, const Environment *environment, const Ast *ast);
// It lacks its window, and so serves only for its shape.
View measure_view(Arena *arena, Environment *environment, const View *array, const Ast *ast);
// Its window is made of values of `l`, and is of no use in any other function.
View lower_view(Lowering *l, const View *array, const Ast *ast);

// What `to_a` makes of a view or a whole array. Its plain subscripts may depend on the position.
const Value *lower_listing(Lowering *l, const Binding *array, const Ast *operand);

// The offset in its fields of a view's element, whose indices are in range.
Inst *window_offset(Builder *b, const Window *window, Inst *const *indices);
// The other way round: whether the array's element at `subscripts` is in the view, and if so where.
Inst *window_contains(Builder *b, const View *view, Inst *const *subscripts, Inst **indices);

// slice_locals.c
// Gives each slice in `code` the assignments of the locals that it uses, so that it can be lowered by itself.
void attach_locals_to_slices(Arena *arena, Ast *code, NameVec parameters);
