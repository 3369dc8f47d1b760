// The plan: a graph's nodes fused into kernels, and the small host program that runs them. It is plain data.
#pragma once

#include "graph/graph.h"

enum { RADIX_BITS = 8, RADIX = 1 << RADIX_BITS, LONGEST_RESIDENT_ROW = 16384 };

// Every kernel runs one body at each position of its domain. The body's loads and stores at IR_POSITION move whole
// tiles. The pattern says what its collects mean and what becomes of its results.
typedef enum {
    PATTERN_MAP,
    PATTERN_REDUCE,    // results are folded along the axes, and `finish` stores each fold
    PATTERN_RESIDENT,  // a collect gives the fold of the whole row, which stays on the chip meanwhile
    PATTERN_SCAN,      // a collect gives the fold of earlier positions; any results are folded over all axes
    PATTERN_SCATTER,   // results are bins and operands
    PATTERN_PARTITION, // results are moved to their places in the order of a digit, which `finish` takes from the key
} Pattern;

// The functions of a kernel.
typedef struct {
    const Function *body, *finish;
    const Fold *fold; // of the results
    VEC(const Fold *) collectives;
    IntVec sinks; // where a scatter's bins or a partition's results go; -1 for none
    int key;      // which result of a partition
    int starts;   // where a partition reads the first place of each row's digits
} Code;

typedef struct {
    const char *name;
    Pattern pattern;
    Shape domain;
    int first_axis, end_axis; // the domain is outer axes, these, and inner axes
    Code code;                // whose loads, stores and sinks name fields
    int pass;                 // of a partition

    IntVec reads, writes; // fields
    int reused;           // a field read here for the last time, whose memory `reuser` takes over; -1 for none
    int reuser;
    VEC(Shape) spans; // every shape that it indexes
    LaunchHints hints;
    int cost;
    bool can_fault, has_loops, always_runs;

    NameVec steps;
    const char *reason; // why it is not part of the kernel before it
} Kernel;

typedef enum {
    ACTION_COMPUTE,  // a symbol
    ACTION_FETCH,    // a symbol, from the device
    ACTION_UPLOAD,   // a field of an input
    ACTION_ALLOCATE, // a field
    ACTION_LAUNCH,   // a kernel
    ACTION_RELEASE,  // a field
} ActionKind;

typedef struct {
    ActionKind kind;
    int subject;
} Action;

// Something about sizes that the plan relies on: whether a count of elements lies in a range. Sizes that answer
// differently get a plan of their own.
typedef struct {
    Shape shape;
    int64_t least, most;
    bool holds;
} Premise;

// A field that outlives a run, and what would outdate it.
typedef struct {
    int field;
    IntVec inputs;  // fields
    IntVec symbols; // params and sizes
} KeptField;

typedef struct {
    Graph graph; // with its sorts written out
    VEC(Kernel) kernels;
    VEC(Action) actions;
    VEC(Premise) premises;
    VEC(KeptField) kept;
} Plan;

// `symbols` holds the sizes to plan for, or is NULL for usual ones.
Plan *plan_make(Arena *arena, const Graph *graph, bool fuse, const Number *symbols);
bool plan_suits(const Plan *plan, const Number *symbols);

extern const char *const PATTERN_NAMES[];
// The pattern of a kernel that has only this node.
Pattern pattern_of(const Node *node);
