// A checked pipeline: nodes that compute fields, and symbols that the host computes.
//
// A field is one array of scalars; an array of tuples has one for each. Loops and branches are sections: runs of nodes
// between marks. How sizes are checked, with guards and verdicts, is told in sizes.c.
#pragma once

#include "block/names.h"
#include "graph/draft.h"
#include "graph/effect.h"
#include "graph/node.h"
#include "support/error_list.h"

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
    bool is_real_part;        // of a complex param, whose imaginary part is the next symbol, and has no name
    bool is_output_as_single; // a float param with no type, which an output gives back as f32
    Number value;
    const Function *function;
    int field;
    int section;   // of a counter or a joined size
    int epoch;     // in which it is first known
    IntVec awaits; // the fetched, counted and joined symbols that it depends on, itself included
    Dim same_as;   // another size that a check has shown to be equal, or this one
    bool is_part;  // the size of a slice
    Dim whole;     // if it is: that of the axis

    // A check in a section that may not run is guarded: it is an error only once the host comes to its epoch.
    int guard;             // the innermost such section, or NO_SECTION
    int verdict;           // the symbol that tells from the start whether it fails, or NO_SYMBOL
    bool is_of_first_pass; // of a loop that has become a map, and whose passes the host no longer counts
} Symbol;

typedef VEC(Symbol) SymbolVec;

// Whether the caller gives its value.
static inline bool symbol_is_given(const Symbol *symbol) {
    return symbol->kind == SYMBOL_PARAM || symbol->kind == SYMBOL_SIZE;
}

// Whether running its `section` sets it.
static inline bool symbol_is_set_by_section(const Symbol *symbol) {
    return symbol->kind == SYMBOL_COUNTER || symbol->kind == SYMBOL_JOINED;
}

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
    int updates; // likewise, and the others are this field's, whose memory it may take over; or NO_FIELD
    bool kept;
    bool is_stray;     // see strays.c
    bool is_history;   // a loop adds a frame to it in each pass
    Range range;       // of its elements
    const char *array; // if that is one of several that its step makes
    const char *path;  // to it in its array's type, if it is part of one
    const char *role;  // what it is to its step, if not the result
    IntVec checked_by; // sizes from the device that readers take its own to agree with
} Field;

enum { NO_SECTION = -1, NO_FIELD = -1, UNBOUND_FIELD = -1 };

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
    bool only_counts; // its steps have become a map; see plan/collapse.c
    bool is_round;    // it makes some of the passes of another loop; see plan/split/rounds.c

    // The quiet passes of a loop, between those with effects, are a loop inside it; see quiet.c.
    bool has_quiet_passes, is_quiet;
    int twin;   // if either: the other of the two
    Dim period; // of quiet passes: they are fewer than this
} Section;

// What the latest pass of a loop has come to, with any quiet ones that followed it.
typedef struct {
    int64_t passes; // that are finished
    bool stopped;
} PassOutcome;

typedef struct {
    NamedView array;
    bool declared_shape;
    bool type_is_inferred;    // neither its `type` nor the spec's `float` asks for rounding
    Array *data;              // the default
    const Extent *expected;   // that of its model, or NULL
    const char *file_problem; // why its default file could not be read
    const Function *sample;   // yields the two ends of its range, as f64; NULL for the default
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
    bool traps_nans; // so its nodes have to run one by one, in order; see traps.h
    bool has_effects;
} Graph;

static inline Node *graph_producer(const Graph *graph, int field) {
    return &graph->nodes.items[graph->fields.items[field].node];
}

static inline bool node_collects(const Graph *graph, const Node *node) {
    return node->field_count && graph->fields.items[node->first_field].is_history;
}

// `contract` lets a multiply and an add fuse.
Graph *graph_check(Arena *arena, const Draft *draft, bool contract, bool traps_nans);
// Adds to the errors of reading a spec those that can be found in the rest of it.
void graph_find_errors(ErrorList *errors, const Draft *draft);

// Fails on a graph that breaks the rules, which would be our fault.
void graph_verify(Arena *arena, const Graph *graph);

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
bool graph_shape_varies_in(const Graph *graph, const Shape *shape, int section);
// NULL unless the field is one of the section's joins.
const Join *section_join(const Section *section, int field);
// The loop as its author wrote it.
const Section *graph_whole_loop(const Graph *graph, const Section *loop);
// Before its first pass.
int64_t graph_first_counter(const Graph *graph, const Section *loop, const Number *symbols);
// At the end of a pass, while the counter is still that of the pass.
PassOutcome graph_pass_outcome(const Graph *graph, const Section *loop, const Number *symbols);
// Reads a value for a param or a size, keeping its type.
bool symbol_accept(const Symbol *symbol, Scalar type, Number value, Number *result, Error *error);
bool symbol_accept_complex(const Symbol *symbol, const double parts[2], Number results[2], Error *error);
