// What the files of the lowering share. Private to this folder.
#pragma once

#include "block/complex_values.h"
#include "block/locals.h"
#include "block/scratch.h"

// A path that leads to a join. Its jump is made only once all paths are known, as conversions may have to precede it.
typedef struct {
    Region *region;
    const Value *value;
    Locals locals;
    bool is_fault; // the path out of a loop after a fault, which carries nothing
} Edge;

typedef VEC(Edge) EdgeVec;

// A scope whose paths will join, and the locals before it.
typedef struct {
    Inst *scope;
    Locals before;
} Junction;

// One block, or one call of a function.
typedef struct Frame {
    const Definition *function; // NULL for a block
    struct Frame *caller;
    const Ast *body;
    NameTable *moduli; // see quotients.c; NULL until they are needed
    NameVec names;
    int assigned; // the names after this many are arrays, which are locals only to be narrowed
    NameTable index;
    Locals locals;
    EdgeVec returns, *breaks, *nexts;
} Frame;

// What has been written out for one step.
typedef struct Effort {
    int terms, calls;
    int numbers; // one term on a tuple makes many, which need no operations if they are equal or constant
    bool has_scratch;
} Effort;

extern const Value NIL_VALUE, NEVER_VALUE;

// lower.c
const Value *lower(Lowering *l, const Ast *ast);
// The same, but the value may be a scratch array, or hold some.
const Value *lower_packed(Lowering *l, const Ast *ast);
// As that, for something whose value is used, and so must not jump away.
const Value *lower_item(Lowering *l, const Ast *ast);
// The frame has the names of its first locals, and these are their values.
const Value *lower_function_body(Lowering *l, Frame *frame, const Value *const *values, int count);
bool is_own_member(const Lowering *l, const char *name);
const Binding *visible_binding(const Lowering *l, const char *name);
// These give -1 and NULL for a name that is no local.
int find_slot(Lowering *l, const char *name);
const Value *find_local(Lowering *l, const char *name);
// Whether the name is a parameter, or one that the code assigns somewhere.
bool is_assigned(Lowering *l, const char *name);
// Whether a local of the array's name has nothing to do with it, rather than starting as its current element.
bool is_apart_from_local(const Lowering *l, const Binding *array);
// NULL if the array has a current element here; otherwise what the code is, such as "a function".
const char *lacks_position(const Lowering *l, const Binding *array);
void set_local(Lowering *l, const char *name, const Value *value);
// The locals that `ast` may read or assign, in order.
IntVec mentioned_slots(Lowering *l, const Ast *ast);
void spend(Lowering *l, int *spent, int limit, const char *what);
// Whether the step has met a limit on its size, which no other types would mend.
bool is_exhausted(const Lowering *l);

// calls.c
const Value *lower_application(Lowering *l, const Ast *ast);
const Value *lower_call_packed(Lowering *l, const Definition *function, const Value *const *arguments, int count,
                               Place place);

// value.c
const Value *value_number(Lowering *l, Inst *inst, bool weak);
// A number that is no constant, even where its range leaves it only one value.
const Value *value_variable(Lowering *l, Inst *inst);
// Whether a number is made of literals, const params and constant sizes alone.
bool value_is_constant(const Value *value);
const Value *value_weak_int(Lowering *l, int64_t value);
const Value *value_record(Lowering *l, const Type *record, const Value *const *fields);
// The members are in the order of their sorts, and the tag counts them.
const Value *value_union(Lowering *l, Inst *tag, const Value *const *members, int count);
Sort value_sort(const Value *value);
// The tuple that a value is, with a check if it could be something else.
const Value *as_tuple(Lowering *l, const Value *value, Place place);
// The same, or a scratch array.
const Value *as_subscripted(Lowering *l, const Value *value, Place place);

// convert.c
Inst *cast_number(Lowering *l, const Value *value, Scalar type);
// Casts, with a check that an integer fits an integer type.
Inst *cast_checked(Lowering *l, const Value *value, Scalar type, Place place);

// join.c
// The type that holds each of the values.
const Value *join_types(Lowering *l, const Value *const *values, int count);
const Value *mixed_type(Lowering *l, const Value *a, const Value *b);
bool same_type(const Value *a, const Value *b);
// The type in which each weak number has the one that it would be stored in.
const Value *without_weakness(Lowering *l, const Value *type);
// The number of the member that is of the same sort as `like`, or -1. What is no union is its own member 0.
int find_member(const Value *value, const Value *like);
// Appends the leaves of `value` converted to a joined type. Those that mean nothing are zeros, or else NULL.
void conform(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves);
void conform_with_gaps(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves);
const Value *conformed(Lowering *l, const Value *value, const Value *type, Place place);
// Takes a value of a joined type from the front of `*leaves`.
const Value *rebuild(Lowering *l, const Value *type, Inst *const **leaves);

// unions.c
typedef const Value *(*OnValues)(Lowering *l, const void *detail, const Value *const *x, int count, Place place);
// Gives NULL for a member that lacks the operation.
typedef const Value *(*OnMember)(Lowering *l, const void *context, const Value *member);

Inst *holds_member(Lowering *l, const Value *value, int member);
// For a value that is known not to be nil, without a check. NEVER_VALUE if it can be nothing else.
const Value *assume_present(Lowering *l, const Value *value);
// What two narrowings of one value are together; NULL if they are not that.
const Value *rejoin(Lowering *l, const Value *a, const Value *b);
// In these, `lack` ends the words of a fault: "this is Car, which ...".
const char *lacks_operation(Lowering *l, const char *name);
// The members that suit, with a check against the others. If none does, or it is no union, the value as it is.
const Value *keep_members(Lowering *l, const Value *value, bool (*suits)(const Value *member), const char *lack,
                          Place place);
const Value *keep_length(Lowering *l, const Value *value, int count, Place place);
const Value *dispatch(Lowering *l, const Value *value, OnMember apply, const void *context, const char *lack,
                      Place place);
// Gives NULL in place of an error. What it applies must run none of the user's code, whose errors it would hide.
const Value *attempt(Lowering *l, OnMember apply, const void *context, const Value *member);
// Dispatches a built-in operation on the first operand that is a union. NULL if none is.
const Value *split_unions(Lowering *l, const char *name, OnValues apply, const void *detail, const Value *const *x,
                          int count, Place place);
// NULL unless the call is of `nil?` or `is_a?`.
const Value *lower_class_test(Lowering *l, const Ast *call);
bool tests_a_class(const Lowering *l, const Ast *ast);
// Gives the locals where a condition that has just been lowered came out so. False if by their types it cannot.
bool narrow_locals(Lowering *l, const Ast *test, bool outcome, Locals *narrowed);

// control.c
Junction open_junction(Lowering *l);
// Ends the current path, as an edge to a join.
void depart(Lowering *l, EdgeVec *edges, const Value *value);
// Leaves for a join if `condition` holds.
void depart_if(Lowering *l, EdgeVec *edges, Inst *condition, const Value *value);
// Leaves for a join if a test comes out as `outcome`, narrowing the locals either way.
void depart_on(Lowering *l, EdgeVec *edges, const Ast *test, Inst *holds, bool outcome, const Value *value);
// Closes a scope with a jump from each edge, and gives the joined value.
const Value *arrive(Lowering *l, Junction junction, EdgeVec edges, Place place);
const Value *lower_if(Lowering *l, const Ast *ast);
const Value *lower_logic(Lowering *l, const Ast *ast);
const Value *lower_jump(Lowering *l, const Ast *ast);

// loops.c
const Value *lower_loop(Lowering *l, const Ast *ast);
// In a loop, code may be wrong only for the types of the first round. It is then left out of this pass, which gives
// NULL, and its error stands unless another pass follows.
const Value *lower_tentatively(Lowering *l, const Ast *ast);

// subscripts.c
const Value *lower_subscript(Lowering *l, const Ast *ast);
const Value *lower_view_element(Lowering *l, const Ast *ast);
// One of the subscripts of `ast`, checked against an axis of its array. Adds the test to `all_hold`.
Inst *lower_array_subscript(Lowering *l, const Ast *ast, const Ast *subscript, const Shape *shape, int axis,
                            Inst **all_hold);
// The tuple that results from an assignment to one of its fields.
const Value *replace_field(Lowering *l, const Value *tuple, const Ast *target, int subscript, const Value *value);

// stencil.c
const Value *read_neighbour(Lowering *l, const Ast *ast, const Binding *array);

// complex_values.c
// Of two floats that are alike in type and weakness.
const Value *value_of_parts(Lowering *l, const Value *real, const Value *imaginary);
bool any_is_complex(const Value *const *x, int count);
// These take numbers, at least one of which is complex.
const Value *apply_complex_unary(Lowering *l, const char *name, const Value *a, Place place);
const Value *apply_complex_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place);
const Value *apply_complex_builtin(Lowering *l, const char *name, const Value *const *x, int count, Place place);

// arithmetic.c
Scalar arithmetic_type(Lowering *l, const Value *a, const Value *b, Place place);
Inst *coerce(Lowering *l, const Value *value, Scalar type, Place place);
const Value *apply_unary(Lowering *l, const char *name, const Value *a, Place place);
const Value *apply_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place);
const Value *apply_division(Lowering *l, Op op, const Value *a, const Value *b, Place place);
// The quotient that goes with `%`, of floats too.
const Value *apply_whole_division(Lowering *l, const Value *a, const Value *b, Place place);

// Applies `scalar` field by field, to tuples of one length and to numbers.
const Value *by_field(Lowering *l, const char *name, OnValues scalar, const void *detail, const Value *const *operands,
                      int count, Place place);

// multiply_add.c
// `op` is IR_ADD or IR_SUB, of floats.
Inst *add_and_fuse(Builder *b, Op op, Inst *left, Inst *right);

// quotients.c
typedef struct LostFraction {
    Warning warning;
    bool is_error;
} LostFraction;

bool is_made_of_literals(const Ast *ast);
const Value *divide_as_written(Lowering *l, const Value *dividend, const Value *divisor, bool of_literals,
                               const Ast *link);
// Either may be NULL.
const LostFraction *graver_loss(const LostFraction *a, const LostFraction *b);
// For a number that is about to become a float, or to meet one.
void report_lost_fraction(Lowering *l, const Value *value);

// pitfalls.c
// Only the first for each place is kept.
void add_warning(Lowering *l, Warning warning);
// `link` is a ^, and `before` the item of the chain before it.
void warn_of_caret(Lowering *l, const Ast *before, const Ast *link);
void warn_of_complement(Lowering *l, const Value *operand, Place place);
void warn_of_backward_range(Lowering *l, const Ast *loop);
void warn_of_named_axis(Lowering *l, const Ast *call);
// `ast` reads the array by position.
void warn_of_fixed_element(Lowering *l, const Ast *ast, const Binding *array);

// builtins.c
// NULL if there is no built-in of that name.
const Value *apply_builtin(Lowering *l, const char *name, const Value *const *x, int count, Place place);
// A function or a constant.
bool is_builtin(const char *name);
void offer_builtin_functions(Suggestion *suggestion);
void offer_builtin_constants(Suggestion *suggestion);

// random.c
void philox(Builder *b, Inst *seed, Inst *counter, Inst *stream, int purpose, Inst *words[4]);
// An f32 takes its bits from `high` alone.
Inst *random_uniform(Builder *b, Scalar type, Inst *high, Inst *low);
Inst *random_normal(Builder *b, Scalar type, Inst *const words[4]);
