// A checked pipeline: nodes that compute fields, and symbols that the host computes.
//
// A field is one scalar array. The verbs come down to five kinds of node; zip and reshape need none, being only
// other views of the same fields. Loops and branches are sections: runs of nodes between marks.
#pragma once

#include "block/names.h"
#include "graph/draft.h"
#include "scalar/ir.h"

typedef enum {
    SYMBOL_PARAM,
    SYMBOL_SIZE,     // bound from the shape of an input
    SYMBOL_COMPUTED, // from earlier symbols; without a result, it only checks them
    SYMBOL_VERDICT,  // 1 if the checks of a guarded symbol fail
    SYMBOL_FETCHED,  // from a field of rank 0; with a function, the host finds the same for itself
    SYMBOL_COUNTER,  // the passes that a loop has finished
    SYMBOL_JOINED,   // a size that depends on the path through a section
} SymbolKind;

typedef struct {
    SymbolKind kind;
    const char *name; // NULL if users cannot name it
    Scalar type;
    bool has_value, was_set;
    Number value;
    const Function *function;
    int field;
    int section;   // of a counter or a joined size
    int stretch;   // in which it is first known
    IntVec awaits; // the fetched, counted and joined symbols that it depends on, itself included
    Dim same_as;   // another size that a check has shown to be equal, or this one

    // A check in a section that may not run is guarded: it is an error only once the host comes to its stretch.
    int guard;   // the innermost such section, or NO_SECTION
    int verdict; // the symbol that tells from the start whether it fails, or NO_SYMBOL
} Symbol;

typedef VEC(Symbol) SymbolVec;

// Two sizes, known from the start, that are equal if a guarded check passes.
typedef struct {
    int check; // a symbol
    Dim later, earlier;
} Equality;

typedef VEC(Equality) EqualityVec;

typedef struct {
    int node;
    Scalar type;
    Shape shape;
    bool zeroed; // its node writes only some elements
    bool kept;
    bool is_history;   // a loop adds a frame to it in each pass
    bool rationed;     // in a plan: a select gets less room than its shape, and runs again if that is too little
    Range range;       // of its elements
    const char *path;  // to it in its array's type, if it is part of one
    const char *role;  // what it is to its step, if not the result
    IntVec checked_by; // sizes from the device that readers take its own to agree with
} Field;

// A monoid over a few scalars. Whatever lacks an identity has been given one, as a flag among them.
typedef struct {
    int count;
    Scalar *types;
    Number *identity;
    const Function *combine; // the left scalars, then the right ones
    bool commutative;
    bool exact;   // no grouping of the operands changes the bits
    bool tallies; // a sum of operands that are 0 or 1
    Op extreme;   // IR_MIN or IR_MAX if that is all it does, or it also finds where that is; otherwise 0
    Op *atomics;  // in a scatter: what combines each scalar, whose identity is 0
} Fold;

typedef enum {
    NODE_INPUT,
    NODE_MAP,       // the body yields each field's element, or else stores them itself
    NODE_REDUCE,    // the body yields operands; `finish` turns their fold into each field's element
    NODE_SCAN,      // a map whose body has one collect, which gives the fold of all earlier operands
    NODE_SCATTER,   // the body yields, once or more, a bin (or -1) and operands; the fields are each bin's fold
    NODE_SORT,      // the body yields each field's element, and field `key` orders them
    NODE_PARTITION, // one pass of a radix sort; only the planner makes these
    NODE_JOIN,      // fields that a section's joins stand for other ones
    NODE_ENTER,     // these three mark a section
    NODE_MIDDLE,
    NODE_LEAVE,
} NodeKind;

typedef struct {
    int block, grid; // 0 where there is none
    Place place;
} LaunchHints;

typedef struct {
    NodeKind kind;
    const char *name;
    Place place;
    Shape domain;
    const Function *body, *finish;
    int first_field, field_count;
    bool always_runs;
    bool stored;      // although it could be fused away
    bool in_lockstep; // a loop of maps on a CPU, whose passes many positions make together; it has a kernel to itself
    bool on_host;     // a count or a condition that reads no array
    LaunchHints hints;
    const Function *margins; // of a stencil: yields how far it reaches back and ahead, axis by axis

    int section; // of a join or a mark
    int stretch; // the number of the run of nodes that a mark begins

    int first_axis, end_axis; // that are folded, or sorted along
    int leading_axis;         // where a reduce that reorders its domain has put the first axis
    bool selects;             // a scan that stores what it chooses, and the count in its last field
    const Fold *fold;
    Dim line; // of a scatter without atomics: how many positions it has
    int key;
    bool descending;
    const Dim *key_limit; // if set, every key lies from 0 to this; such a scatter has so many bins
    int pass, starts;     // of a partition: its number, and the field of first places
} Node;

typedef VEC(Node) NodeVec;

enum { NO_SECTION = -1, UNBOUND_FIELD = -1 };

// More passes than any loop lives to see.
#define ENDLESS MAX_ELEMENTS

// At the middle of a section, a joined field or size becomes its first source; at the end, its second.
typedef struct {
    int field, sources[2];
} Join;

typedef struct {
    int symbol;
    Dim sources[2];
} SizeJoin;

// A branch runs the nodes either before its middle or after it. A loop has none before, and repeats those after.
typedef struct {
    bool loops;
    const char *name;
    Place place;
    int control;       // a symbol: the most passes, or whether the first arm is taken
    Dim passes;        // of a loop: the same as a size that is known from the start, or else `control` itself
    int counter, stop; // symbols of a loop; `stop`, if there is one, is found in each pass and makes it the last
    int first_symbol, end_symbol;
    int guard; // the innermost section around it that may not run, or NO_SECTION
    VEC(Join) joins;
    VEC(SizeJoin) sizes;
    IntVec histories; // fields
} Section;

typedef struct {
    const char *name;
    Place place;
    View view;
} NamedView;

typedef struct {
    NamedView array;
    bool declared_shape;
    bool type_is_inferred;    // neither its `type` nor the spec's `float` asks for rounding
    Array *data;              // the default
    const char *file_problem; // why its default file could not be read
    double sample[2];         // both 0 for the default
} Input;

typedef struct {
    SymbolVec symbols;
    EqualityVec equalities;
    VEC(Field) fields;
    NodeVec nodes;
    VEC(Section) sections;
    VEC(Input) inputs;
    VEC(NamedView) outputs, kept;
    Environment environment;
} Graph;

// `contract` lets a multiply and an add fuse.
Graph *graph_check(Arena *arena, const Draft *draft, bool contract);

// Adds a node and returns its number. Its fields are added next.
int graph_add_node(Arena *arena, Graph *graph, Node node);
int graph_add_field(Arena *arena, Graph *graph, Scalar type, const Shape *shape);
// One representative of all the sizes known to equal `dim`.
Dim graph_canonical(const Graph *graph, Dim dim);
Shape graph_canonical_shape(const Graph *graph, const Shape *shape);
// Gives two sizes one representative from now on.
void graph_equate(Graph *graph, Dim a, Dim b);
// Whether a symbol, which may be NO_SYMBOL, depends on what happens inside a section.
bool graph_varies_in(const Graph *graph, int symbol, int section);
// Reads a value for a param or a size, keeping its type.
bool symbol_accept(const Symbol *symbol, Scalar type, Number value, Number *result, Error *error);

Fold *fold_of_atomics(Arena *arena, const Scalar *types, const Op *atomics, int count);
// The sum of one i64.
const Fold *fold_of_counts(Arena *arena, bool tallies);
// `fold` with one more scalar, a flag that starts it afresh.
const Fold *fold_with_restarts(Arena *arena, const Fold *fold);
// Folds of the same positions as one.
const Fold *fold_beside(Arena *arena, const Fold *a, const Fold *b);
Inst **fold_identity(Builder *b, const Fold *fold);
// Collects `operands`, and gives the fold of the earlier ones, or of them too, since the last `restart` if there is
// one.
Inst **scan_segments(Builder *b, const Fold *fold, Inst *const *operands, Inst *restart, bool exclusive,
                     int collective);
