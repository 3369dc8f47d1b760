// What the files of the lowering share. Private to this folder.
#pragma once

#include "block/block.h"

// A path that leads to a join. Its jump is made only once all paths are known, as conversions may have to precede it.
typedef struct {
    Region *region;
    const Value *value;
    const Value **locals; // NULL for the path out of a loop after a fault, which carries nothing
} Edge;

typedef VEC(Edge) EdgeVec;

// One block, or one call of a function.
typedef struct Frame {
    const Definition *function; // NULL for a block
    struct Frame *caller;
    NameVec names;
    const Value **locals;
    EdgeVec returns, *breaks, *nexts;
} Frame;

extern const Value NIL_VALUE, NEVER_VALUE;

// lower.c
const Value *lower(Lowering *l, const Ast *ast);
// Lowers an operand: its value is present.
const Value *lower_operand(Lowering *l, const Ast *ast);
const Value **find_local(Lowering *l, const char *name);
void add_warning(Lowering *l, Place place, const char *message);

// value.c
const Value *value_number(Lowering *l, Inst *inst, bool weak);
const Value *value_weak_int(Lowering *l, int64_t value);
// Fails unless the value is a number or a bool.
const Value *need_scalar(Lowering *l, const Value *value, Place place, const char *role);
int64_t need_constant(Lowering *l, const Value *value, Place place, const char *role);
// Casts, with a check that an integer fits an integer type.
Inst *cast_checked(Lowering *l, Inst *inst, Scalar type, Place place);

// join.c
// The type that holds each of the values.
const Value *join_types(Lowering *l, const Value *const *values, int count);
bool same_type(const Value *a, const Value *b);
// Appends the leaves of `value` converted to a joined type; NULLs if it is never there.
void conform(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves);
// Takes a value of a joined type from the front of `*leaves`.
const Value *rebuild(Lowering *l, const Value *type, Inst *const **leaves);
// Converts values to their join, and fails if that is no single type.
const Value **unite(Lowering *l, const Value *const *values, int count, Place place);

// control.c
// Ends the current path, as an edge to a join.
void depart(Lowering *l, EdgeVec *edges, const Value *value);
// Leaves for a join if `condition` holds.
void depart_if(Lowering *l, EdgeVec *edges, Inst *condition, const Value *value);
// Closes a scope with a jump from each edge, and gives the joined value.
const Value *arrive(Lowering *l, Inst *scope, EdgeVec edges, Place place);
const Value *lower_if(Lowering *l, const Ast *ast);
const Value *lower_logic(Lowering *l, const Ast *ast);
const Value *lower_jump(Lowering *l, const Ast *ast);

// loops.c
const Value *lower_loop(Lowering *l, const Ast *ast);

// subscripts.c
const Value *load_element(Lowering *l, const View *view, Inst *offset);
Inst *element_offset(Lowering *l, const Shape *shape, Inst *const *indices);
const Value *lower_subscript(Lowering *l, const Ast *ast);
// The tuple that results from an assignment to one of its fields.
const Value *replace_field(Lowering *l, const Value *tuple, const Ast *target, int subscript, const Value *value);

// stencil.c
const Value *read_neighbour(Lowering *l, const Ast *ast, const Binding *array);

// arithmetic.c
// Two numbers in the type of arithmetic between them.
typedef struct {
    Inst *left, *right;
    bool weak;
} Operands;

Scalar arithmetic_type(Lowering *l, const Value *a, const Value *b, Place place);
Inst *coerce(Lowering *l, const Value *value, Scalar type, Place place);
Operands promote(Lowering *l, const Value *a, const Value *b, Place place);
const Value *apply_unary(Lowering *l, const char *name, const Value *a, Place place);
const Value *apply_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place);
const Value *apply_division(Lowering *l, Op op, const Value *a, const Value *b, Place place);

// Applies `scalar` field by field, to tuples of one length and to numbers.
typedef const Value *(*OnScalars)(Lowering *l, const void *detail, const Value *const *x, int count, Place place);
const Value *by_field(Lowering *l, OnScalars scalar, const void *detail, const Value *const *x, int count, Place place);

// builtins.c
// NULL if there is no built-in of that name.
const Value *apply_builtin(Lowering *l, const char *name, const Value *const *x, int count, Place place);
void offer_builtins(Suggestion *suggestion);

// random.c
void philox(Builder *b, Inst *seed, Inst *counter, Inst *stream, int purpose, Inst *words[4]);
Inst *random_uniform(Builder *b, Scalar type, Inst *word);
Inst *random_normal(Builder *b, Scalar type, Inst *const words[4]);
