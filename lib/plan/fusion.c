// Fusion, in two decisions, made for each node in order.
//
// 1. Is a map inlined? It is computed again wherever it is read, unless that would repeat real work or make a kernel
//    too large. Every other node is a root, and its fields are stored if anything outside its kernel reads them.
// 2. Which kernel does a root enter? The earliest that its reads allow and whose pattern agrees, or else a new one.
//
// For a softmax, whose steps are top = max(x), e = exp(x - top), total = sum(e) and y = e / total along rows:
//
//     top      a root      starts kernel 0, as a reduce
//     e        inlined     it is read only at its own position
//     total    a root      reads `top` by row, so it can enter kernel 0 if the rows stay on the chip
//     y        a root      it is an output; it enters likewise, and finds `e` there already
//
// A map's cost shows only once it is known how many kernels inline it. So if a costly one has ended up in several, it
// is made a root and all is done again.
//
// This is greedy producer-consumer and sibling fusion, as in Futhark (Henriksen and Oancea, 2013). Unlike there, a
// cheap producer may be duplicated, and what follows a reduce of rows may join it.
#include "plan/planner.h"

#include "plan/contraction_kernels.h"
#include "plan/crosswise.h"
#include "plan/fft_kernels.h"
#include "plan/hazards.h"
#include "plan/nests.h"
#include "plan/patterns.h"
#include "support/basics.h"

enum {
    KERNEL_COST_LIMIT = 4096,
    KERNEL_NODE_LIMIT = 256,
    GATHERED_COST_LIMIT = 16, // a map that is recomputed at each arbitrary read
    REPEATED_COST_LIMIT = 48, // a map that is recomputed along a row, or by a second kernel
    STORING_COST = 96,        // what a GPU computes while it writes an element and reads it back
    REPEATED_LOAD_LIMIT = 2,
    RESIDENT_COST_LIMIT = 2048,
    MOST_STORED_NUMBERS = 1 << 26, // of a map that could do without
    FOLD_SCALAR_LIMIT = 32,
    PATIENT_ROUNDS = 8,
};

static const Bounds UNBOUND = {-1, -1, -1, -1, .row_axes = ~0U};

static int node_of(const Planner *p, const Read *read) {
    return p->graph->fields.items[read->field].node;
}

static bool is_kept(const Planner *p, const Node *node) {
    for (int i = 0; i < node->field_count; i++)
        if (p->graph->fields.items[node->first_field + i].kept) return true;
    return false;
}

static bool has_hints(LaunchHints hints) {
    return hints.block || hints.grid;
}

static bool are_few_to_store(Planner *p, const Node *node) {
    return premise(p, &node->domain, 0, node->domain.rank, 0, MOST_STORED_NUMBERS / MAX(node->field_count, 1));
}

// --- What a root brings into a kernel

typedef struct {
    IntVec nodes;
    int cost, loads;
    bool expands; // reads an array that is smaller than the domain, or in another order
} Closure;

// Nodes with the current stamp are in the kernel already.
static void gather(Planner *p, int n, Closure *closure) {
    NodeInfo *info = &p->info[n];
    if (info->stamp == p->stamp) return;
    info->stamp = p->stamp;
    closure->cost += info->cost;
    EACH (read, info->reads) {
        const NodeInfo *source = &p->info[node_of(p, read)];
        closure->expands |= !read->here && producer(p, read->field)->domain.rank;
        if (!source->inlined)
            closure->loads += read->here;
        else if (read->here)
            gather(p, node_of(p, read), closure);
        else
            closure->cost += source->tree_cost;
    }
    PUSH(p->arena, closure->nodes, n);
}

// Its nodes last until the next call.
static Closure closure_beyond(Planner *p, int n, IntVec present) {
    p->stamp++;
    EACH (number, present) p->info[*number].stamp = p->stamp;
    p->gathered.count = 0;
    Closure closure = {.nodes = p->gathered};
    gather(p, n, &closure);
    p->gathered = closure.nodes;
    return closure;
}

// --- Which maps are inlined

typedef struct {
    int sites;            // pairs of a reader and an offset, for a map of one field
    bool elsewhere;       // some read is not at the reader's position
    bool arbitrary;       // nor by row
    bool scattered;       // nor from a neighbour, a fixed number of times
    bool in_lockstep;     // some reader is
    bool transforms;      // some reader does
    bool visits_once;     // the last of those visits no more positions than the map has
    const Node *spreader; // a reduce of one more axis that reads it, or a map that it feeds
} Readers;

static bool same_sizes_in_any_order(const Shape *a, const Shape *b) {
    unsigned matched = 0;
    for (int i = 0; i < a->rank; i++) {
        int j = 0;
        while (j < b->rank && (matched >> j & 1 || !dim_equal(a->dims[i], b->dims[j]))) j++;
        if (j == b->rank) return false;
        matched |= 1U << j;
    }
    return a->rank == b->rank;
}

static void find_spreaders(const Planner *p, Readers *readers) {
    for (int n = p->graph->nodes.count - 1; n >= 0; n--) {
        const Node *node = &p->graph->nodes.items[n];
        EACH (read, p->info[n].reads) {
            bool spreads = node->kind == NODE_REDUCE && node->domain.rank == producer(p, read->field)->domain.rank + 1;
            const Node *spreader = spreads ? node : node->kind == NODE_MAP && read->here ? readers[n].spreader : NULL;
            if (spreader) readers[node_of(p, read)].spreader = spreader;
        }
    }
}

static Readers *count_readers(Planner *p) {
    Readers *readers = NEW_ARRAY(p->arena, Readers, p->graph->nodes.count);
    int *sites = NEW_ARRAY(p->arena, int, p->graph->fields.count);
    for (int n = 0; n < p->graph->nodes.count; n++) {
        EACH (read, p->info[n].reads) {
            Readers *of = &readers[node_of(p, read)];
            sites[read->field]++;
            of->sites = MAX(of->sites, sites[read->field]);
            of->in_lockstep |= p->info[n].in_lockstep;
            of->transforms |= p->graph->nodes.items[n].kind == NODE_FFT;
            if (read->here) continue;
            const Shape *domain = &producer(p, read->field)->domain;
            of->elsewhere = true;
            of->arbitrary |= !read->row_axes && domain->rank;
            of->scattered |= !read->neighbour || read->repeated;
            bool permutes = !read->repeated && same_sizes_in_any_order(domain, &p->graph->nodes.items[n].domain);
            of->visits_once = permutes || read->is_injective;
        }
    }
    find_spreaders(p, readers);
    return readers;
}

static void weigh(Planner *p, int n) {
    NodeInfo *info = &p->info[n];
    info->tree_cost = node_splits_pairs(&p->graph->nodes.items[n]) ? 0 : info->cost + 1;
    info->reads_anywhere = false;
    EACH (read, info->reads) {
        const NodeInfo *source = &p->info[node_of(p, read)];
        if (source->inlined) info->tree_cost = MIN(info->tree_cost + source->tree_cost, 2 * KERNEL_COST_LIMIT);
        bool is_scalar = !producer(p, read->field)->domain.rank;
        info->reads_anywhere |=
            (!read->here && !read->row_axes && !is_scalar) || (source->inlined && source->reads_anywhere);
    }
}

static bool reads_inlined_maps(const Planner *p, int n) {
    EACH (read, p->info[n].reads)
        if (p->info[node_of(p, read)].inlined && !producer(p, read->field)->map.is_view) return true;
    return false;
}

// Why a map has to be a root, or NULL.
static const char *reason_to_store(Planner *p, int n, const Readers *readers) {
    const Node *node = &p->graph->nodes.items[n];
    const NodeInfo *info = &p->info[n];
    if (info->reason) return info->reason;
    if (!p->options.fuse && !node->map.is_view) return "fusion is off";
    if (node->always_runs || node->stored || info->stores_itself || has_hints(node->hints))
        return "it has to run by itself";
    if (readers->in_lockstep) return "a loop of maps reads it";
    for (int i = 0; i < node->field_count; i++)
        if (p->wanted[node->first_field + i]) return "it is wanted in memory";
    if (node->map.is_view && !reads_inlined_maps(p, n)) return NULL;
    Closure closure = closure_beyond(p, n, (IntVec){0});
    if (readers->transforms && have_scratch(p, closure.nodes)) return "a transform has no room for a scratch array";
    if (ir_count(node->body, IR_SCRATCH) && are_few_to_store(p, node)) return "it has a scratch array";
    int cost_limit = readers->transforms ? COSTLIEST_FFT_KERNEL : KERNEL_COST_LIMIT;
    if (closure.cost > cost_limit || closure.nodes.count >= KERNEL_NODE_LIMIT) return "the kernel would be too large";
    if (!readers->elsewhere || (readers->sites == 1 && readers->visits_once && info->tree_cost < KERNEL_COST_LIMIT))
        return NULL;
    bool cheap = info->tree_cost <= (readers->arbitrary ? GATHERED_COST_LIMIT : REPEATED_COST_LIMIT);
    cheap |= !readers->scattered && (readers->sites - 1) * info->tree_cost <= STORING_COST;
    if ((cheap && !info->reads_anywhere) || may_lie_in_nest(p, n, closure.cost, readers->spreader)) return NULL;
    return "it is read at other positions, and is too costly to compute again";
}

// --- Which kernel each root joins

static void bound_by_row(Bounds *bounds, int kernel, unsigned row_axes) {
    if (kernel < bounds->in_row) return;
    bounds->row_axes = kernel == bounds->in_row ? bounds->row_axes & row_axes : row_axes;
    bounds->in_row = kernel;
}

// The bounds on a node that reads a field at its own position.
static Bounds bounds_of_field(const Planner *p, int field) {
    const NodeInfo *info = producer_info(p, field);
    const Node *node = producer(p, field);
    if (info->inlined) return info->bounds;
    Bounds bounds = UNBOUND;
    if (!node_computes(node)) return bounds;
    if (info->chain) {
        bounds.after = info->kernel;
        return bounds;
    }
    bool is_pointwise =
        (node->kind == NODE_MAP || node->kind == NODE_SCAN || node->kind == NODE_FFT) && !info->stores_itself;
    if (is_pointwise)
        bounds.with = info->kernel;
    else if (node->kind == NODE_REDUCE)
        bounds.beside = info->kernel;
    else
        bounds.after = info->kernel;
    bounds.is_of_columns = node->kind == NODE_REDUCE && node->reduce.axes.end < node->domain.rank;
    return bounds;
}

static void find_bounds(Planner *p, int n) {
    NodeInfo *info = &p->info[n];
    Bounds own = UNBOUND;
    EACH (symbol, info->symbols)
        EACH (awaited, p->graph->symbols.items[*symbol].awaits)
            if (p->graph->symbols.items[*awaited].kind == SYMBOL_FETCHED)
                own.after = MAX(own.after, producer_info(p, p->graph->symbols.items[*awaited].field)->kernel);
    EACH (read, info->reads) {
        Bounds source = bounds_of_field(p, read->field);
        bool same_rows = read->here && shape_equal(&producer(p, read->field)->domain, &p->graph->nodes.items[n].domain);
        own.after = MAX(own.after, source.after);
        if (same_rows)
            bound_by_row(&own, source.in_row, source.row_axes);
        else
            own.after = MAX(own.after, source.in_row);
        if (read->here) {
            own.with = MAX(own.with, source.with);
            own.beside = MAX(own.beside, source.beside);
            own.is_of_columns |= source.is_of_columns;
        } else {
            own.after = MAX(own.after, source.with);
            bound_by_row(&own, source.beside, source.is_of_columns ? 0 : read->row_axes);
        }
    }
    info->bounds = own;
}

static bool same_axes(const Kernel *kernel, const Node *node) {
    return kernel->axes.first == node_axes(node).first && kernel->axes.end == node_axes(node).end;
}

static bool patterns_agree(Planner *p, const Group *group, const Node *node) {
    const Kernel *kernel = &group->kernel;
    int rank = kernel->domain.rank;
    if (kernel->pattern == PATTERN_PARTITION || node->kind == NODE_PARTITION) return false;
    if (!courses_agree(p->graph, group->roots, node)) return false;
    if (kernel->pattern == PATTERN_MAP || node->kind == NODE_MAP) return true;
    if (group->fold_scalars + node_fold(node)->count > FOLD_SCALAR_LIMIT) return false;
    if (kernel->pattern == PATTERN_SEGMENTS) return true;
    if (kernel->pattern == PATTERN_REDUCE) return node->kind == NODE_REDUCE && same_axes(kernel, node);
    if (group->collectives >= MAX_SCAN_COLLECTIVES) return false;
    if (kernel->pattern == PATTERN_RESIDENT)
        return node->kind == NODE_REDUCE && same_axes(kernel, node) && node_fold(node)->commutative;
    if (kernel->pattern != PATTERN_SCAN || node->kind == NODE_SCATTER) return false;
    if (node->kind == NODE_SCAN) return same_axes(kernel, node);
    Axes axes = node->reduce.axes;
    if (axes.first == 0 && axes.end == rank) return node_fold(node)->commutative || kernel->axes.end == rank;
    // The fold of a row is then stored by its last position, so there has to be one.
    return same_axes(kernel, node) && premise(p, &kernel->domain, axes.first, axes.end, 1, MAX_ELEMENTS);
}

// Whether a kernel reads any array of its domain's size.
static bool loads_rows(const Planner *p, const Group *group) {
    EACH (n, group->nodes)
        EACH (read, p->info[*n].reads)
            if (read->is_injective && !p->info[node_of(p, read)].inlined) return true;
    return false;
}

// Long rows that are computed, and not loaded, are not worth the registers that a costly body would spill for them.
static bool rows_can_stay(Planner *p, const Group *group, const Node *node, unsigned row_axes, int cost) {
    const Kernel *kernel = &group->kernel;
    bool folds_rows = (kernel->pattern == PATTERN_REDUCE || kernel->pattern == PATTERN_RESIDENT) &&
                      kernel->axes.end == kernel->domain.rank;
    bool fits = node->kind == NODE_MAP || (node->kind == NODE_REDUCE && node_fold(node)->commutative);
    bool reads_those_rows = row_axes & 1U << kernel->axes.first;
    if (!folds_rows || !fits || !reads_those_rows || group->ordered || cost > RESIDENT_COST_LIMIT) return false;
    int light = loads_rows(p, group) ? LIGHT_RESIDENT_COST : LIGHT_RESIDENT_COST / 4;
    int longest = cost > light ? LONGEST_COSTLY_RESIDENT_ROW : LONGEST_RESIDENT_ROW;
    return premise(p, &kernel->domain, kernel->axes.first, kernel->axes.end, 1, longest);
}

// Why root `n` cannot join kernel `k`, or NULL.
static const char *obstacle(Planner *p, int k, int n) {
    const Group *group = &p->groups.items[k];
    const Kernel *kernel = &group->kernel;
    const Node *node = &p->graph->nodes.items[n];
    const Bounds *bounds = &p->info[n].bounds;
    if (!p->options.fuse) return "fusion is off";
    if (group->chain) return "a chain of stencils runs by itself";
    bool may_be_finish = kernel->pattern == PATTERN_CONTRACTION && node->kind == NODE_MAP && node->map.as_whole;
    if (kernel->updates || (is_update(p, node) && !may_be_finish)) return "an update runs by itself";
    if (group->sealed || is_kept(p, node)) return "a step with 'keep' runs by itself, so that later runs can skip it";
    if (kernel_runs_in_lockstep(kernel) || p->info[n].in_lockstep) return "on a CPU, a loop of maps runs by itself";
    if (node->strand && group->strand && node->strand != group->strand) return "a step of so many fields is cut up";
    if (kernel->pattern == PATTERN_CONTRACTION) return obstacle_to_finishing(p, k, n);
    if (k <= bounds->after) return "it reads the kernel before at other positions, or needs a size from it";
    if (k <= bounds->beside) return "it reads the finished result of a reduce";
    bool transforms = kernel->pattern == PATTERN_FFT || node->kind == NODE_FFT;
    if (!transforms && !shape_equal(&kernel->domain, &node->domain))
        return k == bounds->in_row ? "it reads the finished result of a reduce" : "the domains differ";
    if (has_hints(kernel->hints) && has_hints(node->hints) &&
        (kernel->hints.block != node->hints.block || kernel->hints.grid != node->hints.grid))
        return HINTS_DIFFER;
    if (transforms) return obstacle_beside_fft(p, k, n, closure_beyond(p, n, group->nodes).nodes);
    if (kernel->pattern == PATTERN_MAP && node->kind != NODE_MAP && have_scratch(p, group->nodes))
        return "a map with a scratch array is quicker by itself";
    bool crosses = folds_crosswise(kernel, node);
    if (!crosses && !patterns_agree(p, group, node)) return "their collectives cannot share a kernel";
    Closure added = closure_beyond(p, n, group->nodes);
    int cost = kernel->cost + added.cost;
    if (cost > KERNEL_COST_LIMIT || group->nodes.count + added.nodes.count > KERNEL_NODE_LIMIT)
        return "the kernel would be too large";
    if (crosses)
        return can_fold_both_ways(p, k, n, cost) ? NULL : "it folds the other way, and rows cannot stay on the chip";
    if (k == bounds->in_row && lies_in_batch(p, n)) return "it reads the finished result of a reduce";
    if (k == bounds->in_row && !rows_can_stay(p, group, node, bounds->row_axes, cost))
        return "it reads the result of a reduce whose rows cannot stay on the chip";
    return NULL;
}

static void enter_kernel(Planner *p, int k, int n) {
    Group *group = &p->groups.items[k];
    Kernel *kernel = &group->kernel;
    const Node *node = &p->graph->nodes.items[n];
    Closure added = closure_beyond(p, n, group->nodes);
    EACH (number, added.nodes) PUSH(p->arena, group->nodes, *number);
    PUSH(p->arena, group->roots, n);
    p->info[n].kernel = k;
    kernel->cost += added.cost;
    kernel->always_runs |= node->always_runs;
    kernel->updates |= is_update(p, node);
    group->strand = MAX(group->strand, node->strand);
    group->sealed |= is_kept(p, node);
    kernel->on_host = node_is_on_host(node);
    if (p->info[n].in_lockstep) kernel->map.in_lockstep = true;
    if (has_hints(node->hints)) kernel->hints = node->hints;
    if (kernel->pattern == PATTERN_MAP && node->kind != NODE_MAP) {
        kernel->pattern = pattern_of(node);
        kernel->axes = node_axes(node);
    }
    if (folds_crosswise(kernel, node)) fold_both_ways(kernel, node);
    if (k == p->info[n].bounds.in_row) kernel->pattern = PATTERN_RESIDENT;
    if (node->kind != NODE_REDUCE && node->kind != NODE_SCAN) return;
    group->collectives++;
    group->fold_scalars += node_fold(node)->count;
    group->ordered |= !node_fold(node)->commutative;
}

static void place_root(Planner *p, int n) {
    const Bounds *bounds = &p->info[n].bounds;
    const Node *node = &p->graph->nodes.items[n];
    const char *reason = NULL;
    int latest_source = MAX(MAX(bounds->after, bounds->beside), MAX(bounds->with, bounds->in_row));
    int k = MAX(latest_source, p->first_open_group);
    const Operands *operands = choose_contraction(p, n);
    if (operands) {
        k = p->groups.count;
        if (k > p->first_open_group) reason = "a contraction starts a kernel of its own";
    }
    for (; k < p->groups.count; k++) {
        if (node_is_on_host(node) || p->groups.items[k].kernel.on_host) continue;
        reason = obstacle(p, k, n);
        if (!reason) break;
    }
    if (k == p->groups.count)
        PUSH(p->arena, p->groups, (Group){.kernel = {.domain = node->domain, .reason = reason, .epoch = p->epoch}});
    enter_kernel(p, k, n);
    if (!operands) return;
    p->groups.items[k].operands = operands;
    p->groups.items[k].kernel.pattern = PATTERN_CONTRACTION;
}

// Whatever a chain reads from outside comes before its last link, and whatever reads it after that.
static void place_link(Planner *p, int n) {
    const Chain *chain = p->info[n].chain;
    p->info[n].inlined = false;
    p->info[n].kernel = p->groups.count;
    if (n + 1 < chain->end) return;
    Group group = {.kernel = chain->kernel, .chain = chain};
    group.kernel.epoch = p->epoch;
    if (p->groups.count > p->first_open_group) group.kernel.reason = "a chain of stencils runs by itself";
    PUSH(p->arena, p->groups, group);
}

// Nothing moves across it, so that it comes after the faults of earlier steps and before those of later ones.
static void place_effect(Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    Group group = {
        .kernel = {.pattern = PATTERN_EFFECT, .always_runs = true, .on_host = true, .effect = node, .epoch = p->epoch}};
    PUSH(p->arena, group.nodes, n);
    p->info[n].kernel = p->groups.count;
    PUSH(p->arena, p->groups, group);
    p->first_open_group = p->groups.count;
}

// Counting a sort's digits is no reason to store what is sorted.
static bool counts_digits(const Planner *p, const Group *group) {
    return group->kernel.pattern == PATTERN_SCATTER && group->roots.count == 1 &&
           p->graph->fields.items[p->graph->nodes.items[group->roots.items[0]].first_field].role;
}

// All pairs of smaller arrays, as in a matrix product, might not fit. They are stored only if few, and very costly.
static bool are_pairs_to_compute_again(Planner *p, int n, Closure closure) {
    const Node *node = &p->graph->nodes.items[n];
    if (!closure.expands || closure.loads || node->domain.rank <= 1) return false;
    return closure.cost <= 2 * STORING_COST * node->field_count || !are_few_to_store(p, node);
}

// A costly map that several kernels inline becomes a root. True if there was one. What it inlines may then be left with
// one kernel, which the next round tells. That costs a round for each link of a chain, so in haste a map with other
// readers is judged at once.
static bool store_shared_maps(Planner *p, const Readers *readers, bool in_haste) {
    int *kernels = NEW_ARRAY(p->arena, int, p->graph->nodes.count);
    EACH (group, p->groups)
        EACH (number, group->nodes) kernels[*number] += !counts_digits(p, group);
    bool changed = false;
    for (int n = p->graph->nodes.count - 1; n >= 0; n--) {
        if (!p->info[n].inlined || kernels[n] < 2 || p->graph->nodes.items[n].map.is_view) continue;
        Closure closure = closure_beyond(p, n, (IntVec){0});
        if (are_pairs_to_compute_again(p, n, closure)) continue;
        if (closure.cost <= REPEATED_COST_LIMIT &&
            closure.loads <= MAX(REPEATED_LOAD_LIMIT, p->graph->nodes.items[n].field_count))
            continue;
        if (may_lie_in_nest(p, n, closure.cost, readers[n].spreader)) continue;
        p->info[n].reason = "several kernels read it, and it is too costly to compute again";
        EACH (number, closure.nodes)
            if (!in_haste || readers[*number].sites < 2) kernels[*number] = 1;
        changed = true;
    }
    return changed;
}

static void find_lockstep(Planner *p) {
    for (int n = 0; n < p->graph->nodes.count; n++) {
        const Node *node = &p->graph->nodes.items[n];
        bool is_whole_loop = node->kind == NODE_MAP && node->map.is_whole_loop;
        p->info[n].in_lockstep = is_whole_loop && needs_lockstep(p, &node->domain);
    }
}

static void fuse_in_rounds(Planner *p, const Readers *readers) {
    int rounds = 0;
    do {
        p->groups.count = p->first_open_group = p->epoch = 0;
        for (int n = 0; n < p->graph->nodes.count; n++) {
            NodeInfo *info = &p->info[n];
            NodeKind kind = p->graph->nodes.items[n].kind;
            if (!info->live || kind == NODE_INPUT || kind == NODE_JOIN) continue;
            if (is_mark(&p->graph->nodes.items[n])) {
                p->first_open_group = p->groups.count;
                p->epoch = p->graph->nodes.items[n].mark.epoch;
                continue;
            }
            if (info->chain || kind == NODE_EFFECT) {
                (info->chain ? place_link : place_effect)(p, n);
                continue;
            }
            weigh(p, n);
            find_bounds(p, n);
            if (kind == NODE_MAP) info->reason = reason_to_store(p, n, &readers[n]);
            info->inlined = kind == NODE_MAP && !info->reason;
            if (!info->inlined) place_root(p, n);
        }
    } while (store_maps_before_updates(p) || store_shared_maps(p, readers, ++rounds > PATIENT_ROUNDS));
}

// What fusion has had to store tells where a chain of stencils would gain.
void fuse_nodes(Planner *p) {
    find_lockstep(p);
    find_batches(p, false);
    const Readers *readers = count_readers(p);
    fuse_in_rounds(p, readers);
    if (p->options.fuse && p->options.chained_bytes && find_chains(p)) fuse_in_rounds(p, readers);
    find_batches(p, true);
}
