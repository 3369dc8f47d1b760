// Which maps are computed again wherever they are read, and which are stored.
#include "plan/fusion.h"

#include "plan/fft_kernels.h"
#include "plan/nests.h"
#include "support/basics.h"

enum {
    GATHERED_COST_LIMIT = 16, // a map that is recomputed at each arbitrary read
    REPEATED_COST_LIMIT = 48, // a map that is recomputed along a row, or by a second kernel
    STORING_COST = 96,        // what a GPU computes while it writes an element and reads it back
    REPEATED_LOAD_LIMIT = 2,
    MOST_STORED_NUMBERS = 1 << 26, // of a map that could do without
};

static bool are_few_to_store(Planner *p, const Node *node) {
    return premise(p, &node->domain, 0, node->domain.rank, 0, MOST_STORED_NUMBERS / MAX(node->field_count, 1));
}

// --- Closures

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

Closure closure_beyond(Planner *p, int n, IntVec present) {
    p->stamp++;
    EACH (number, present) p->info[*number].stamp = p->stamp;
    p->gathered.count = 0;
    Closure closure = {.nodes = p->gathered};
    gather(p, n, &closure);
    p->gathered = closure.nodes;
    return closure;
}

// --- Each map by itself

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

Readers *count_readers(Planner *p) {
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

void weigh_node(Planner *p, int n) {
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

const char *reason_to_store(Planner *p, int n, const Readers *readers) {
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

// --- Maps that several kernels have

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

// What a new root inlines may be left with one kernel, which the next round tells. That costs a round for each link of
// a chain, so in haste a map with other readers is judged at once.
bool store_shared_maps(Planner *p, const Readers *readers, bool in_haste) {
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
