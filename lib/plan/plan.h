// The plan: a graph's nodes fused into kernels, and the small host program that runs them. It is plain data.
#pragma once

#include "graph/graph.h"
#include "plan/trips/trip.h"

enum {
    RADIX_BITS = 8,
    RADIX = 1 << RADIX_BITS,
    LONGEST_RESIDENT_ROW = 16384,
    // A thread has its items' code written out, so above this cost it takes few, and rows have to be shorter.
    LIGHT_RESIDENT_COST = 512,
    LONGEST_COSTLY_RESIDENT_ROW = 1024,
    MAX_SCAN_COLLECTIVES = 4,
    LONGEST_SHORTLIST = 256,
    LONGEST_LIST_OF_A_THREAD = 16, // on a GPU
};

// Every kernel runs one body at each position of its domain. The body's loads and stores at IR_POSITION move whole
// tiles. The pattern says what its collectives mean and what becomes of its results.
typedef enum {
    PATTERN_MAP,
    PATTERN_REDUCE,      // results are folded along the axes, and `finish` stores each fold
    PATTERN_CONTRACTION, // likewise, from two operands; see contraction.h
    PATTERN_SEGMENTS,    // likewise along each piece of the first axis; its one collective is that fold with restarts
    PATTERN_RESIDENT,    // a collective gives the fold of the whole row, which stays on the chip meanwhile
    PATTERN_SCAN,        // a collective gives the fold of earlier positions; any results are folded over all axes
    PATTERN_SCATTER,     // results are bins and operands
    PATTERN_PARTITION,   // results are put in the order of a digit, which `finish` takes from the key
    PATTERN_SHORTLIST,   // the results of each row's first few are stored, in the order that `finish` gives the key
    PATTERN_FFT,         // a collective gives this position's term of the transform of two parts along the axis
    PATTERN_TRIP,        // stages of stencils, for one pass or for several of a loop; see trips/trip.h
    PATTERN_LOOP,        // no body: it runs a whole loop of other kernels, with a barrier across the grid after each
    PATTERN_EFFECT,      // an empty body: the host writes or prints what it reads; see graph/effect.h
    PATTERN_PHASE,       // no body: small programs run it a slab at a time; see split/split.h
} Pattern;

typedef VEC(Place) PlaceVec;

// A change to the spec that would give a better plan. There is none without a remedy.
typedef struct {
    Place place;
    const char *problem, *remedy;
} Advice;

// Reasons that advice is given on, for not fusing and for not cooperating; and the remedy for both.
extern const char HINTS_DIFFER[], HAS_HINTS[], REMOVE_HINTS[];

typedef enum { LEFT, RIGHT, SIDES } Side;

// The functions of a kernel.
typedef struct Code {
    const Function *body, *finish;
    const Function *interior;        // the body for where no stencil meets a border; NULL without stencils
    const Function *zone;            // yields whether the position is there, and for how many in a row that stays so
    const Function *piece;           // of segments: yields where the piece of a number starts and ends
    const Function *operands[SIDES]; // of a contraction
    const Function *is_needed;       // of one whose finish masks its results; see needed_results.h
    const struct Code *inner;        // of a nest, which is a contraction too; see contraction.h
    const Function *weight;          // of a nest with a peak: from a score and the peak
    const Trip *trip;
    IntVec sources;   // of a trip
    const Fold *fold; // of the results
    VEC(const Fold *) collectives;
    IntVec sinks; // where a scatter's bins or the results of a partition, a shortlist or a trip go; -1 for none
    int key;      // which result of a partition or a shortlist
    int starts;   // where a partition reads where each row's digits start
} Code;

typedef struct {
    const char *name;
    Pattern pattern;
    Shape domain;
    Axes axes; // of its collectives; for a map or a scatter, those that make a row
    Code code; // whose loads, stores and sinks name fields

    IntVec reads, writes; // fields
    int reused;           // a field read here for the last time, whose memory `reuser` takes over; -1 for none
    int reuser;
    VEC(Shape) indexed_shapes;
    LaunchHints hints;
    int cost;
    bool updates; // it reads and writes fields in place, so no position may be run twice
    bool can_fault, always_runs;
    bool has_long_loops; // which may never end, and so leave when there has been a fault
    bool on_host;        // an effect; or a count or a condition, launched only as part of a cooperative kernel
    const Node *effect;  // that it carries out, or NULL
    int epoch;
    const Code *padded;            // its code in a cooperative kernel, if its sizes change there; see padding.c
    const struct Touches *touches; // see touches.h

    NameVec steps;
    PlaceVec places; // of those steps, or of the calls that led to them if they are built in
    bool has_built_in_steps;
    const char *reason; // why it is not part of the kernel before it

    union {
        struct {
            bool in_lockstep; // a loop of maps on a CPU, whose passes many positions make together
            int passes;       // of its loop, if it makes trips; see crossings.c
        } map;
        struct {
            bool is_rationed; // see rations.c
            int count;        // if it is: the field that says how much room it needs
        } scan;
        struct {
            int own_axes; // see bin_rows.h
        } scatter;
        struct {
            int pass;         // of its sort
            bool may_shuffle; // elements with one digit; see PartitionNode
        } partition;
        struct {
            Dim count;
        } segments;
        struct {
            Dim length;
        } shortlist;
        struct {
            IntVec joined; // by sink: the field that it comes to stand for, if the trip is a loop's
        } trip;
        const struct Contraction *contraction;
        const struct Phase *phase;
    };
} Kernel;

static inline bool kernel_runs_in_lockstep(const Kernel *kernel) {
    return kernel->pattern == PATTERN_MAP && kernel->map.in_lockstep;
}

static inline bool kernel_is_rationed(const Kernel *kernel) {
    return kernel->pattern == PATTERN_SCAN && kernel->scan.is_rationed;
}

// Actions are a flat list, in which three marks bracket each section. Only marks ever jump:
//
//     a loop                                          a branch
//
//     enter                                           enter ───────────┐ if the condition is false
//       join 0   u = its value before the loop          the first arm  │
//     middle <───────────┐ ──┐ if there is no pass      join 0         │
//       one pass         │   │                        middle ──┐       │
//       join 1   u = u'  │   │                          the second arm <┘
//     leave ─────────────┘   │                          join 1 │
//       what follows <───────┘                        leave <──┘
//
// A join copies nothing: it makes the section's joined fields, here `u`, stand for other fields' memory.
typedef enum {
    ACTION_COMPUTE,  // a symbol
    ACTION_FETCH,    // a symbol, from the device
    ACTION_UPLOAD,   // a field of an input
    ACTION_ALLOCATE, // a field
    ACTION_LAUNCH,   // a kernel
    ACTION_RELEASE,  // a field
    ACTION_ENTER,    // a section; this and the next two are its marks
    ACTION_MIDDLE,
    ACTION_LEAVE,
    ACTION_JOIN, // a section's fields and sizes, to their sources on one side
} ActionKind;

typedef struct {
    ActionKind kind;
    int subject, side;
    bool takes_over; // of an update's allocation, and of the release of the field that it updates; see inheritance.c
} Action;

static inline bool subject_is_symbol(Action action) {
    return action.kind == ACTION_COMPUTE || action.kind == ACTION_FETCH;
}

static inline bool subject_is_section(Action action) {
    return action.kind == ACTION_ENTER || action.kind == ACTION_MIDDLE || action.kind == ACTION_LEAVE ||
           action.kind == ACTION_JOIN;
}

typedef struct {
    int parent;
    int enter, middle, leave; // actions; all 0 if the section is dead or has become a map
    IntVec spent[2];          // by side: the sources that nothing needs after its join, if the plan has updates
    bool sizes_change;        // from pass to pass
    bool is_batch;            // of independent problems; see batches.c
    Dim problems;             // if so
    bool symbols_escape;      // something after it uses its counter, or a size that it joins
    int trip, cooperative;    // kernels that can run a loop in place of its actions, or -1
    const char *no_trip, *no_cooperation; // and if not, why
    Advice for_trips;
} SectionPlan;

// Something about sizes that the plan relies on: whether a count of elements lies in a range. Sizes that answer
// differently get a plan of their own; plan.c has an example.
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
    SectionPlan *sections;
    VEC(Premise) premises;
    VEC(KeptField) kept;
    IntVec rationed; // fields that get less room than their shapes
} Plan;

static inline bool plan_rations(const Plan *plan, int field) {
    return ints_contain(plan->rationed, field);
}

typedef struct {
    bool fuse, on_gpu;
    bool inputs_expire; // after their last use, rather than stay for the next run
    bool short_kernels; // for a GPU with a watchdog: no loop becomes one map
    int chained_bytes;  // of shared memory or cache that a chain may take for each cell; 0 for no chains
    int nested_rows;    // the fewest with which a nest of contractions fills the device; 0 for no nests
    bool chains_always; // whatever the sizes, and whether or not they gain
    bool verifies;      // the graph and the plan after each pass, as tests do
} PlanOptions;

// `symbols` holds the sizes to plan for, or is NULL for usual ones.
Plan *plan_make(Arena *arena, const Graph *graph, PlanOptions options, const Number *symbols);
bool plan_suits(const Plan *plan, const Number *symbols);
// Fails on a plan, or as much of one as there is, that breaks the rules. That would be our fault.
void plan_verify(Arena *arena, const Plan *plan);

// Calls `visit` on every instruction of every function.
void code_walk(const Code *code, void (*visit)(void *context, Inst *inst), void *context);
// Whether its scans run from the end of their axis; and whether any is sequential.
bool code_runs_backwards(const Code *code);
bool code_is_sequential(const Code *code);
// Whether a field surely has one element. A cooperative kernel keeps those in registers.
bool field_is_single(const Graph *graph, int field);
bool shape_is_single(const Shape *shape);

extern const char *const PATTERN_NAMES[];
// The pattern of a kernel that has only this node.
Pattern pattern_of(const Node *node);
