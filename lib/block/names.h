// What the names in a block refer to, and which of them it reads and assigns.
//
// All bindings lie on one stack, and a scope says which of them the code in hand can see:
//
//     constants of std/ | params, sizes, other constants | the spec's arrays | a procedure's | the next one's ...
//     `---------------------- global -------------------'
//
// Code sees its own bindings, which are those from some point up, and below them only the globals of the files that its
// own file sees. The spec's steps own all but std/'s. A procedure owns what it has bound. A function of the spec's that
// is called from the spec's steps owns what they do, and any other function nothing.
#pragma once

#include "block/syntax.h"
#include "scalar/ir.h"
#include "support/text.h"
#include "types/type.h"

// An array as a block sees it. Zipping and reshaping make new views of the same fields.
typedef struct {
    const Type *type;
    Shape shape;
    const int *fields; // one for each leaf of the type

    // Of a part of an array, which no binding is but a reference; see views.h.
    const struct Window *window;

    unsigned sliced_axes; // bit k: axis k is a slice
} View;

static inline bool view_stretches(const View *view, int axis) {
    return dim_stretches(view->shape.dims[axis]) && !(view->sliced_axes >> axis & 1);
}

// The spec, or a file that it includes.
typedef struct Namespace {
    int file;
    bool is_standard;
    const bool *sees;  // by file; NULL for the spec, which sees them all
    RecordSet records; // that it sees
} Namespace;

static inline bool is_private(const Namespace *home, const char *name) {
    return home->is_standard && name[0] == '_';
}

static inline bool namespace_sees(const Namespace *viewer, const Namespace *home, const char *name) {
    if (is_private(home, name)) return viewer == home;
    return !viewer->sees || (home->sees && viewer->sees[home->file]);
}

// Why a name that `home` defines is out of sight.
const char *reason_unseen(const Namespace *home, const char *name);

extern const char UNSEEN_FROM_INCLUDE[];

typedef enum {
    BINDING_CONSTANT,
    BINDING_FORMULA, // one of `constants`, or an argument of a procedure that is no array
    BINDING_PARAM,
    BINDING_SIZE,
    BINDING_COUNTER,
    BINDING_ARRAY,
    BINDING_INDEX,
    BINDING_NOTHING, // it only hides a global
} BindingKind;

enum { ALL_AXES = -1 };

typedef struct {
    const char *name;
    BindingKind kind;
    Scalar type; // of a constant or a param
    bool weak;
    Number value;     // of a constant; what is added to a counter
    Number imaginary; // of a constant whose type is complex
    int symbol;       // of a param, a size or a counter
    int axis;         // of an index
    View view;
    const struct Formula *formula;
    bool is_argument;      // a formula that may be bound again, and is also in `view` as an array of rank 0
    bool by_offset;        // of an array that a stencil is over
    bool has_position;     // of a reference: its function may read it at the step's position
    const Namespace *home; // of a global
    int hidden;            // the earlier binding of the same name, or NO_NAME
} Binding;

typedef VEC(Binding) BindingVec;

static inline bool binding_has_array(const Binding *binding) {
    return binding->kind == BINDING_ARRAY || binding->is_argument;
}

typedef struct {
    Place place;
    const char *message;
} Warning;

// A name that some step binds, but not on every path to here.
typedef struct {
    const char *name, *reason;
} Absence;

typedef VEC(Absence) AbsenceVec;

enum { OWNS_NOTHING = INT32_MAX };

typedef struct {
    const Namespace *namespace;
    int first_own; // binding
    bool in_procedure;
    bool in_function;
    BindingVec references; // a function's parameters that are written &u
    AbsenceVec absences;
    NameTable results; // what the spec's steps bind, sooner or later; empty in a procedure
} NameScope;

// What blocks leave behind, in whatever scope.
typedef struct {
    VEC(Warning) warnings;
    int64_t terms_in_procedures;
    NameTable failed_names; // that something would have bound, but for its error
    bool has_lost_names;    // there may be others, since it is not known what they were
} Ledger;

// Everything outside a block that it can see.
typedef struct {
    BindingVec bindings; // a later one hides an earlier one
    NameTable latest;    // of the bindings of each name
    NameTable latest_global;
    DefinitionVec definitions;
    NameTable latest_definition;
    NameTable procedures; // the checker's number for the latest of each name
    NameScope scope;
    Scalar default_float;
    bool contract; // whether a multiply and an add fuse
    Ledger *ledger;

    // Turns what a finished builder yields into a size, which is at most `whole`.
    Dim (*slice_size)(void *checker, const Builder *b, Dim whole);
    bool (*shapes_look_alike)(void *checker, const Shape *a, const Shape *b);
    void *checker;
} Environment;

void push_binding(Arena *arena, Environment *environment, Binding binding);
// Leaves the first `count`.
void pop_bindings(Arena *arena, Environment *environment, int count);
const Binding *find_binding(const Environment *environment, const char *name);
// The same, unless a new binding would be free to hide it.
const Binding *find_own_binding(const Environment *environment, const char *name);
// Offers the names of the bindings in sight that `suits`, or of all for NULL.
void offer_bindings(const Environment *environment, bool (*suits)(const Binding *binding), Suggestion *suggestion);
// What the body of a function sees, when it is called from `caller`.
Environment *function_environment(Arena *arena, const Environment *caller, const Definition *function,
                                  BindingVec references);

static inline RecordSet visible_records(const Environment *environment) {
    return environment->scope.namespace->records;
}

static inline void charge_terms(const Environment *environment, int64_t count) {
    if (environment->scope.in_procedure) environment->ledger->terms_in_procedures += count;
}

void add_definition(Arena *arena, Environment *environment, Definition definition);
// Goes through the definitions of a name, whatever their kinds and files, from the latest. `previous` starts as NULL.
const Definition *next_namesake(const Environment *environment, const char *name, const Definition *previous);
const Definition *find_definition(const Environment *environment, const char *name);
// Methods go wherever their records do, so these are in sight of all files.
const Definition *find_method(const Environment *environment, const char *owner, const char *name, DefinitionKind kind);
// Whether a record, or one in a union, has a field or a method of that name.
bool type_answers(const Environment *environment, const Type *type, const char *name);
// Fails, saying why, if the unknown name is one that is absent or out of sight.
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
// Likewise for `to_a`.
const Binding *listed_array(const Environment *environment, const Ast *call);
