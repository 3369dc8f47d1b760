// The nodes of a graph. The verbs come down to six kinds that compute; zip and reshape need none, being only other
// views of the same fields.
#pragma once

#include "scalar/ir.h"

enum { LONGEST_SINGLE_RUN = 4096 };

// A monoid over a few scalars. Whatever lacks an identity has been given one, as a flag among them.
//
// A recurrence is written as one too, though it does not associate: its scalars are a state and then a value, and
// `combine` gives the state that follows from the state on its left and the value on its right. See recurrence.c.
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
    // NULL, or by scalar: it is a sum of f64 whose operands an f32 holds, and a form may add runs of up to
    // LONGEST_SINGLE_RUN of them in f32.
    bool *adds_in_singles;

    // Of a scan:
    bool backwards;  // it runs from the end of its axis
    bool sequential; // each line is folded from left to right, one operand at a time
    bool inclusive;  // its collective takes in the position's own operands too; only if it is sequential
    int state_count; // of a recurrence: how many of the scalars are its state; otherwise 0
} Fold;

// Neighbouring axes, along which something is folded or sorted. Those before them are outer, and those after inner.
typedef struct {
    int first, end;
} Axes;

typedef struct {
    int block, grid; // 0 where there is none
    Place place;
} LaunchHints;

typedef enum {
    NODE_INPUT,
    NODE_MAP,
    NODE_REDUCE,
    NODE_SCAN,
    NODE_SCATTER,
    NODE_SORT,
    NODE_PARTITION,
    NODE_FFT,
    NODE_EFFECT, // its body is empty; see effect.h
    NODE_JOIN,
    NODE_ENTER, // these three mark a section
    NODE_MIDDLE,
    NODE_LEAVE,
} NodeKind;

// The body yields each field's element, or else stores them itself.
typedef struct {
    const Function *margins;  // of a stencil: yields how far it reaches back and ahead, axis by axis
    bool on_host;             // a count or a condition that reads no array
    bool is_whole_loop;       // the planner has made it of a loop of maps
    bool is_view;             // it only stands for a part of another array, and is never worth storing
    bool splits_pairs;        // a view of the parts of complex numbers, which costs no more than a load; see pairs.c
    bool pairs_parts;         // the other way round
    bool feeds_stack;         // its fields are for a step with `stack`; see stack.h
    bool is_stacked;          // the planner has made one node of those two, which stores along further axes
    const Function *as_whole; // of an update of a part: yields every element of the result; see plan/updates.c
    bool is_guarded;          // an update of the whole array, which loads and stores only where a test holds
    bool continues_step;      // of such an update: the one before it is for the same list under `into`
} MapNode;

// The body yields the fold's operands.
typedef struct {
    const Fold *fold;
    Axes axes;
    const Function *finish; // turns the fold's scalars into each field's element
    int leading_axis;       // where the first axis has gone, if the domain is reordered to bring `axes` together
    const Function *piece;  // with segments: yields where the piece of a number starts and ends, along the first axis
} ReduceNode;

// A map whose body has one collective, which gives the fold of all earlier operands.
typedef struct {
    const Fold *fold;
    Axes axes;
    bool selects; // it stores what it chooses, and the count in its last field
} ScanNode;

// What it takes to scatter onto an array in place; see plan/onto.c.
typedef struct {
    const int *fields;    // of the array
    const int *stored;    // if the values only replace the cells: for each field, the fold's scalar that does
    bool cells_are_words; // the fold's atomics can work on the array's own elements
    bool values_read_it;  // the scatter's body loads from the array
    Dim slot_count;       // of a hash table that is sure to stay half empty
} Onto;

// The body yields, once or more, a bin (or -1) and operands. The fields are each bin's fold; or, if there is one more,
// a hash table of those, with its keys first.
typedef struct {
    const Fold *fold;
    const Onto *onto; // if set, the next node is a map that folds each bin into an array's cell, and alone reads it
    Dim position_count, bin_count; // if the fold has no atomics
} ScatterNode;

// The body yields each field's element. The fields may have shorter rows than the domain, and then get the first few.
typedef struct {
    Axes axes;
    int key; // which of the fields orders them
    bool descending;
    const Dim *key_limit;  // if set, every key lies from 0 to this
    bool is_partial;       // it has `first`
    Dim thinning;          // if so: how many times as long the domain's rows are as the fields', rounded down
    const Function *order; // once it is planned as a shortlist: turns a key into an unsigned number of the same rank
} SortNode;

// One pass of a radix sort; only the planner makes these. The body yields each field's element.
typedef struct {
    Axes axes;
    int key;
    const Function *digit; // of a key
    int pass;
    int starts;       // the field that says where each digit's elements start
    bool may_shuffle; // the order among elements with one digit will not show
} PartitionNode;

enum { LATE_FFT_PASSES = 3 };

#define LONGEST_FFT (INT64_C(1) << 31)

// The sizes that it takes to transform a length which is found only during the run; see plan/ffts.c.
typedef struct {
    Dim padded;                   // a power of two, at least twice the length less one
    Dim radices[LATE_FFT_PASSES]; // whose product that is
    Dim rests[LATE_FFT_PASSES];   // the padded length over each radix
} LateLengths;

// The body yields the two parts of a complex number, and the fields are those of its forward transform along one axis.
// They may have shorter lines than the domain, and then get the first few.
typedef struct {
    Axes axes;
    bool goes_back; // it is likely to follow a transform of the same lines
    const LateLengths *late;
    const Shape
        *uncut; // once it is planned: the shape of the fields if they got all, of as many elements as the domain
} FftNode;

// Its fields stand for other ones, as its section's joins say.
typedef struct {
    int section;
} JoinNode;

typedef struct {
    int section;
    int epoch; // that it begins. An epoch is the nodes from one mark to the next
} MarkNode;

typedef struct {
    NodeKind kind;
    const char *name;
    Place place;
    Shape domain;
    const Function *body; // of a node that computes
    int first_field, field_count;
    bool always_runs;
    bool stored; // although it could be fused away
    int strand;  // from 1, if the planner has cut it from a wider node; see plan/strands.c
    LaunchHints hints;
    union {
        MapNode map;
        ReduceNode reduce;
        ScanNode scan;
        ScatterNode scatter;
        SortNode sort;
        PartitionNode partition;
        FftNode fft;
        const struct Effect *effect;
        JoinNode join;
        MarkNode mark;
    };
} Node;

typedef VEC(Node) NodeVec;

extern const char *const NODE_NAMES[];

// A node of another kind for the same step and domain, without fields as yet.
Node node_like(const Node *model, NodeKind kind, const Function *body);

static inline bool is_mark(const Node *node) {
    return node->kind == NODE_ENTER || node->kind == NODE_MIDDLE || node->kind == NODE_LEAVE;
}

static inline bool node_is_stacked(const Node *node) {
    return node->kind == NODE_MAP && node->map.is_stacked;
}

static inline bool node_computes(const Node *node) {
    return node->kind != NODE_INPUT && node->kind != NODE_JOIN && !is_mark(node);
}

// These answer for a node of any kind, with NULL, 0 or false where the kind has no such thing.
const Fold *node_fold(const Node *node);
Axes node_axes(const Node *node);
const Function *node_margins(const Node *node);
const Function *node_piece(const Node *node);
int node_leading_axis(const Node *node);
bool node_selects(const Node *node);
bool node_is_on_host(const Node *node);
bool node_is_checkpoint(const Node *node);
bool node_splits_pairs(const Node *node);
bool node_pairs_parts(const Node *node);
// Of a node that splits pairs.
int field_that_is_split(const Node *split);

// Replaces every function but the body with what `change` makes of it. A fold is copied first.
typedef const Function *(*ChangeFunction)(void *context, const Function *function);
void node_change_helpers(Arena *arena, Node *node, ChangeFunction change, void *context);
// Calls `visit` on every instruction of those same functions.
void node_walk_helpers(const Node *node, void (*visit)(void *context, Inst *inst), void *context);

// Whether a node is a scan that cannot be cut into parts and joined from first to last.
bool node_has_fixed_course(const Node *node);

// Makes axis `order[k]` of a reduce's domain its axis k. It leaves `axes` to the caller.
void reorder_reduce(Arena *arena, Node *reduce, const int *order);

// The 32-bit words that a fold's scalars take in a GPU's registers.
int fold_words(const Fold *fold);
// The bytes that they take in memory.
int fold_bytes(const Fold *fold);
Fold *fold_of_atomics(Arena *arena, const Scalar *types, const Op *atomics, int count);
// The sum of one i64.
const Fold *fold_of_counts(Arena *arena, bool tallies);
// `fold` with one more scalar, a flag that starts it afresh.
const Fold *fold_with_restarts(Arena *arena, const Fold *fold);
// Folds of the same positions as one.
const Fold *fold_beside(Arena *arena, const Fold *a, const Fold *b);
Inst **fold_identity(Builder *b, const Fold *fold);
// Hands `operands` to collective `number`, and gives the fold of the earlier ones, or of them too, since the last
// `restart` if there is one.
Inst **scan_segments(Builder *b, const Fold *fold, Inst *const *operands, Inst *restart, bool exclusive, int number);
