// What the names in a block refer to, and which of them it reads and assigns.
#pragma once

#include "block/syntax.h"
#include "scalar/ir.h"
#include "types/type.h"

// An array as a block sees it. Zipping and reshaping make new views of the same fields.
typedef struct {
    const Type *type;
    Shape shape;
    const int *fields; // one for each leaf of the type

    // Of a part of an array, which no binding is; see views.h.
    const struct Window *window;
    unsigned sliced_axes; // bit k: axis k is a slice
} View;

static inline bool view_stretches(const View *view, int axis) {
    return dim_stretches(view->shape.dims[axis]) && !(view->sliced_axes >> axis & 1);
}

typedef enum {
    BINDING_CONSTANT,
    BINDING_PARAM,
    BINDING_SIZE,
    BINDING_COUNTER,
    BINDING_ARRAY,
    BINDING_INDEX
} BindingKind;

enum { ALL_AXES = -1 };

typedef struct {
    const char *name;
    BindingKind kind;
    Scalar type; // of a constant or a param
    bool weak;
    Number value; // of a constant; what is added to a counter
    int symbol;   // of a param, a size or a counter
    int axis;     // of an index
    View view;
    bool by_offset; // of an array that a stencil is over
    int hidden;     // the earlier binding of the same name, or NO_NAME
} Binding;

typedef struct {
    Place place;
    const char *message;
} Warning;

// A name that some step binds, but not on every path to here.
typedef struct {
    const char *name, *reason;
} Absence;

// Everything outside a block that it can see.
typedef struct {
    VEC(Binding) bindings; // a later one hides an earlier one
    NameTable latest;      // of the bindings of each name
    VEC(Absence) absences;
    RecordSet records;
    Definitions definitions;
    Scalar default_float;
    bool contract; // whether a multiply and an add fuse
    VEC(Warning) warnings;

    // Turns what a finished builder yields into a size, which is at most `whole`.
    Dim (*slice_size)(void *checker, const Builder *b, Dim whole);
    void *checker;
} Environment;

void push_binding(Arena *arena, Environment *environment, Binding binding);
// Leaves the first `count`.
void pop_bindings(Arena *arena, Environment *environment, int count);
const Binding *find_binding(const Environment *environment, const char *name);
const Definition *find_definition(const Environment *environment, const char *name);
const Definition *find_method(const Environment *environment, const char *owner, const char *name, DefinitionKind kind);
// Whether a record, or one in a union, has a field or a method of that name.
bool type_answers(const Environment *environment, const Type *type, const char *name);
// Fails, saying why, if the unknown name is one that is absent.
void refuse_absent_name(Arena *arena, const Environment *environment, const char *name, Place place);
int names_find(NameVec names, const char *name);

// As names_find, for a list that only grows, in a time that does not grow with it. `index` starts zeroed.
int names_look_up(Arena *arena, NameTable *index, NameVec names, const char *name);

// Adds the names that `ast` assigns.
void add_assigned_names(Arena *arena, const Ast *ast, NameVec *names);

typedef VEC(const Ast *) AstVec;

// bare_arrays.c
// Adds the first mention of each array that `ast` names bare where it may not have been assigned yet, and of each
// view.
void add_bare_arrays(Arena *arena, const Environment *environment, const Ast *ast, AstVec *mentions);
// The array that a call of `size` or `rank` measures, or a view of; NULL if it is given something else.
const Binding *measured_array(const Environment *environment, const Ast *call);
