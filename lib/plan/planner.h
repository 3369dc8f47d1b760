// What the passes of the planner share. Private to this folder.
#pragma once

#include "plan/plan.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

// One load in a node. It is pointwise, or by row, or else arbitrary.
typedef struct {
    int field;
    bool here, neighbour;
    unsigned row_axes; // bit k: the offset is that of the first k indices
    bool repeated;     // inside a loop
    bool is_injective; // no two positions read one element
} Read;

// The latest kernels that a node reads from, by how. -1 for none.
typedef struct {
    int after;  // arbitrarily, so the node runs later
    int with;   // at its own position, so it may join that kernel
    int beside; // the result of a reduce, at its own position
    int in_row; // the result of a reduce, by row, so it may join if rows stay on the chip
    unsigned row_axes;
    bool is_of_columns; // some reduce that it is beside has inner axes, and so is no fold of a row
} Bounds;

typedef struct {
    int section;     // that it lies in; a join or a mark lies in its own
    int live_fields; // when it was last surveyed
    bool live;
    VEC(Read) reads;
    IntVec symbols;
    int cost;
    bool stores_itself;
    bool in_lockstep; // a loop of maps on a CPU, whose passes many positions make together

    bool inlined;       // computed again by each kernel that reads it
    const char *reason; // why a map is not
    int tree_cost;      // with everything that it inlines, counted at each read
    bool reads_anywhere;
    Bounds bounds;
    int kernel; // of a node that is not inlined
    int stamp;
    const struct Chain *chain; // that it is a link of, or NULL
} NodeInfo;

// A kernel while nodes are still joining it.
typedef struct {
    Kernel kernel;
    IntVec roots;
    IntVec nodes; // the roots, and what they inline at their own position
    int collectives, fold_scalars;
    int strand; // of those roots that are strands
    bool sealed, ordered;
    const struct Operands *operands; // of a contraction
    const struct Chain *chain;
} Group;

// A scatter onto an array and the map that finishes it, as they were before they were expanded.
typedef struct {
    Node scatter, finish;
} ScatterOnto;

// Neighbouring nodes that are one trip; see trips/chains.c.
typedef struct Chain {
    Kernel kernel;
    IntVec nodes; // with any from before that it inlines
    int first, end;
} Chain;

typedef struct {
    Arena *arena;
    Plan *plan;
    Graph *graph;
    PlanOptions options;
    const Number *symbols;
    NodeInfo *info;       // by node
    bool *live;           // by field
    bool *wanted;         // by field: the caller or the host needs it in memory
    bool *awaited;        // by symbol: something needs it
    int *enters, *leaves; // by section: its first and last marks
    int discoveries;      // of live fields and awaited symbols
    VEC(Group) groups;
    int first_open_group, epoch; // no node joins a kernel from before a mark
    int stamp;
    IntVec gathered; // the nodes of the latest closure
    VEC(ScatterOnto) scatters_onto;
} Planner;

static inline Node *producer(const Planner *p, int field) {
    return graph_producer(p->graph, field);
}

static inline NodeInfo *producer_info(const Planner *p, int field) {
    return &p->info[p->graph->fields.items[field].node];
}

// Whether the axes from `first` up to `end` hold from `least` to `most` elements. The plan then relies on the answer.
// It is false for sizes that only the device knows.
bool premise(Planner *p, const Shape *shape, int first, int end, int64_t least, int64_t most);

// The same, of all its axes.
static inline bool premise_of_count(Planner *p, const Shape *shape, int64_t least, int64_t most) {
    return premise(p, shape, 0, shape->rank, least, most);
}

// Whether a loop of maps over this domain has to be vectorised across positions, as a long one on a CPU does.
bool needs_lockstep(Planner *p, const Shape *domain);

bool section_has_stencils(const Planner *p, int section);

// Sets `is_batch` of each loop.
void find_batches(Planner *p, bool is_fused);
bool lies_in_batch(const Planner *p, int n);

// A planner with an empty plan, and a copy of the graph that it is free to change.
Planner planner_begin(Arena *arena, const Graph *graph, PlanOptions options, const Number *symbols);

// The passes, in order.
void write_out_short_loops(Planner *p);
void expand_scatters(Planner *p);
void unstack_nodes(Planner *p);
void expand_sorts(Planner *p);
void expand_ffts(Planner *p);
void find_live_nodes(Planner *p);
bool settle_updates(Planner *p);              // false if none has changed
bool collapse_loops(Planner *p);              // false if there was none
bool cut_wide_nodes(Planner *p);              // false if all stay whole
bool pair_in_reduces(Planner *p);             // false if none does
bool turn_short_folds_into_maps(Planner *p);  // false if there is none
bool turn_short_axes_into_fields(Planner *p); // likewise
bool move_masks_into_operands(Planner *p);    // likewise
bool guard_sparse_maps(Planner *p);           // likewise
bool orient_reduces(Planner *p);              // false if all stay as they are
bool make_tables(Planner *p);                 // false if there is none
bool combine_gathers(Planner *p);             // likewise
void fuse_nodes(Planner *p);
void compose_kernels(Planner *p);
void ration_selects(Planner *p);
void find_kept_fields(Planner *p);
void order_actions(Planner *p);
void find_inheritances(Planner *p);
void plan_loops(Planner *p);

// Has nodes load the caller's complex numbers themselves, rather than their parts.
void read_through_splits(Planner *p);
// Turns an update of a part into a map of the whole array.
void make_update_whole(Planner *p, Node *node);

// Adds a node whose fields exist already.
void add_node_with_its_fields(Planner *p, Node node);
void kernel_add_step(Arena *arena, Kernel *kernel, const Node *node);
// Fills in what follows from a kernel's code, and from the nodes that it was made of.
void describe_kernel(Planner *p, Kernel *kernel, int number, IntVec nodes);
// Whether a size stays the same in a section, or else is that of a part of something that does.
bool has_fixed_bound(const Graph *graph, Dim size, int section);
// The kernel's code for sizes that the host has set to those bounds, or NULL if it can have none.
const Code *pad_kernel(Planner *p, const Kernel *kernel, int section);
// After nodes have been fused once. False if there is none; otherwise they have to be fused again.
bool find_chains(Planner *p);
// Says why, if the loop can have none.
const char *add_trip_kernel(Planner *p, int section);
