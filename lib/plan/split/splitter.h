// What the passes that make a split plan share. Private to this folder.
#pragma once

#include "plan/planner.h"
#include "plan/split/split.h"

// One load in a node. It is local if a row of the domain reads only from the same row of the field, cut into rows so.
typedef struct {
    int field;
    bool local, here;
    Shape row;
    int band; // if it is not local
} RowRead;

enum { NO_BAND = -1 };

// Neighbouring rows of a field.
typedef struct {
    int field;
    Shape row;
    bool moves;                    // with the slab
    const Function *first, *count; // of symbols, the slab's among them
} Band;

typedef struct {
    VEC(RowRead) accesses;
    VEC(Band) bands;
    int *band_of;        // by the id of a load in the body
    const Band *updated; // the rows of an update, if they are few
    bool repeated;       // a map that every phase computes again for itself
    bool whole;
    const char *reason;
    int phase; // of a node that is not repeated
} Placement;

// A phase while nodes are still joining it.
typedef struct {
    Phase *phase;
    IntVec roots;
    int epoch;
    bool has_halo, has_carry, shuns_halo;
    const Band *updated; // if it is an update of a few rows
} Forming;

// Where a field is in the routine in hand.
typedef struct {
    int routine; // its number plus one
    int inner;
} Clone;

typedef struct {
    Planner *p;
    SplitPlan *split;
    Placement *placements; // by node
    VEC(Forming) phases;
    Clone (*clones)[2]; // by field: all of it, and the slab's rows
} Splitter;

// rows.c
// Why a node cannot be computed a slab at a time, or NULL.
const char *obstacle_to_splitting(const Planner *p, const Node *node);
Dim rows_of(const Node *node);
bool has_rows(const Shape *shape);
// All of a shape but its first axis.
Shape row_of(const Shape *shape);
Shape row_of_field(const Planner *p, int field);
bool rows_alike(const Shape *a, const Shape *b);
// Whether an offset in a node's body lies in the row of the position, and how long the rows are then.
bool offset_is_local(const Node *node, const Inst *offset, Shape *row);
void find_accesses(Splitter *s, int n);
// Whether a node's fold takes in all the rows.
bool folds_across_rows(const Node *node);
// Whether a slab of its domain gives the same rows of its fields.
bool yields_rows(const Node *node);
bool needs_halo(const Node *node);
Placement *placement_of(const Splitter *s, const Node *node);
bool wraps_rows(const Node *node);

// bands.c
void find_bands(Splitter *s, int n, bool by_rows);
// For an update of a part. NULL unless its rows are few, and the host can tell which.
const Band *find_updated_rows(Splitter *s, const Node *update);

// phases.c
void place_nodes(Splitter *s);

// routines.c
typedef struct {
    const Band *band;
    Port port;
} BandInput;

// One routine in the making.
typedef struct {
    Splitter *s;
    Phase *phase;
    Routine *routine;
    const Section *loop; // whose passes it runs, or NULL
    bool has_halo;
    int reach; // the symbol that says how far its stencils so far reach, or NO_SYMBOL
    VEC(BandInput) bands;
} Cloner;

Cloner routine_begin(Splitter *s, Phase *phase);
int routine_add_input(Cloner *c, Port port, Scalar type, const Shape *shape);
void routine_add_output(Cloner *c, Port port);
// The routine's field for one that it reads: an input, unless it has or can get a copy of the node that computes it.
// `row` is NULL for all of the field.
int routine_field(Cloner *c, int field, const Shape *row);
// The input for one of a node's bands, or NULL if the routine reads that field whole.
const Port *routine_band(Cloner *c, const Node *node, int number, bool in_slab);
void routine_alias(Cloner *c, int field, bool in_slab, int inner);
// Adds a copy of a node, for a slab or for its whole domain. It returns the first of its fields.
int routine_clone(Cloner *c, int n, bool in_slab);
// The same in two steps, between which the caller copies the body.
void routine_prepare(Cloner *c, int n, bool in_slab);
int routine_add_copy(Cloner *c, const Node *node, const Function *body, bool in_slab);
// Makes outputs of those fields of a copy that are wanted.
void routine_yield_fields(Cloner *c, const Node *node, int first, Port like);
Dim slab_size(const Splitter *s, SlabSymbol which);
Shape slab_shape(const Splitter *s, const Shape *shape, int axis);
int add_derived_symbol(Cloner *c, const Builder *b);
// Fills in a phase's routines, and the kernel's lists.
void make_routines(Splitter *s, const Forming *forming, Kernel *kernel);
void list_ports(Splitter *s, Phase *phase, const Routine *routine, Kernel *kernel);

// slabs.c
typedef enum {
    COPY_PLAIN,
    COPY_CARRIED,  // a scan that starts from the fields that `carry` begins
    COPY_OPERANDS, // yields the operands of a scan
} CopyKind;

// A node's body for a slab. Its stores go to the fields that the routine gets next.
const Function *body_for_slab(Cloner *c, const Node *node, CopyKind kind, int carry);
// Any function of a node, reading whole fields. `node` is NULL if it stores nothing.
const Function *function_for_whole(Cloner *c, const Node *node, const Function *function);
Inst **inline_for_whole(Cloner *c, Builder *b, const Function *function, Inst *const *arguments);
const Fold *fold_for_whole(Cloner *c, const Fold *fold);

// partials.c
// Adds a node that folds across rows to the phase, and to its main routine.
void clone_across_rows(Cloner *c, int n);
// Adds the operands of a scan, folded, as the outputs for the accumulators from `first` on.
void clone_totals(Cloner *c, int n, int first);
// Makes the routines that combine and finish.
void complete_partials(Cloner *c, IntVec roots);

// rounds.c
// Gives a loop a phase that does many of its passes, or says why it can have none.
const char *add_round_phase(Splitter *s, int section);
