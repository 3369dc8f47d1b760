// Which kernel each root enters: the earliest that its reads allow and whose pattern agrees, or else a new one.
#include "plan/fusion.h"

#include "plan/contraction_kernels.h"
#include "plan/crosswise.h"
#include "plan/fft_kernels.h"
#include "plan/hazards.h"
#include "plan/patterns.h"
#include "support/basics.h"

enum { RESIDENT_COST_LIMIT = 2048, FOLD_SCALAR_LIMIT = 32 };

static const Bounds UNBOUND = {-1, -1, -1, -1, .row_axes = ~0U};
static const char READS_A_RESULT[] = "it reads the finished result of a reduce";

// --- Bounds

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

void find_bounds(Planner *p, int n) {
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

// --- What keeps a root out of a kernel

static bool is_kept(const Planner *p, const Node *node) {
    for (int i = 0; i < node->field_count; i++)
        if (p->graph->fields.items[node->first_field + i].kept) return true;
    return false;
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

static bool hints_differ(LaunchHints a, LaunchHints b) {
    return has_hints(a) && has_hints(b) && (a.block != b.block || a.grid != b.grid);
}

// Why either has to run by itself, or NULL.
static const char *obstacle_to_company(Planner *p, const Group *group, int n) {
    const Kernel *kernel = &group->kernel;
    const Node *node = &p->graph->nodes.items[n];
    bool may_be_finish = kernel->pattern == PATTERN_CONTRACTION && node->kind == NODE_MAP && node->map.as_whole;
    if (!p->options.fuse) return "fusion is off";
    if (group->chain) return "a chain of stencils runs by itself";
    if (kernel->updates || (is_update(p, node) && !may_be_finish)) return "an update runs by itself";
    if (group->sealed || is_kept(p, node)) return "a step with 'keep' runs by itself, so that later runs can skip it";
    if (kernel_runs_in_lockstep(kernel) || p->info[n].in_lockstep) return "on a CPU, a loop of maps runs by itself";
    if (node->strand && group->strand && node->strand != group->strand) return "a step of so many fields is cut up";
    return NULL;
}

// Of a root with the kernel's domain, whose reads let it in.
static const char *obstacle_to_one_body(Planner *p, int k, int n) {
    const Group *group = &p->groups.items[k];
    const Kernel *kernel = &group->kernel;
    const Node *node = &p->graph->nodes.items[n];
    const Bounds *bounds = &p->info[n].bounds;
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
    if (k != bounds->in_row) return NULL;
    if (lies_in_batch(p, n)) return READS_A_RESULT;
    bool can_stay = rows_can_stay(p, group, node, bounds->row_axes, cost);
    return can_stay ? NULL : "it reads the result of a reduce whose rows cannot stay on the chip";
}

// Why root `n` cannot join kernel `k`, or NULL.
static const char *obstacle(Planner *p, int k, int n) {
    const Group *group = &p->groups.items[k];
    const Kernel *kernel = &group->kernel;
    const Node *node = &p->graph->nodes.items[n];
    const Bounds *bounds = &p->info[n].bounds;
    const char *to_company = obstacle_to_company(p, group, n);
    if (to_company) return to_company;
    if (kernel->pattern == PATTERN_CONTRACTION) return obstacle_to_finishing(p, k, n);
    if (k <= bounds->after) return "it reads the kernel before at other positions, or needs a size from it";
    if (k <= bounds->beside) return READS_A_RESULT;
    bool transforms = kernel->pattern == PATTERN_FFT || node->kind == NODE_FFT;
    if (!transforms && !shape_equal(&kernel->domain, &node->domain))
        return k == bounds->in_row ? READS_A_RESULT : "the domains differ";
    if (hints_differ(kernel->hints, node->hints)) return HINTS_DIFFER;
    if (transforms) return obstacle_beside_fft(p, k, n, closure_beyond(p, n, group->nodes).nodes);
    return obstacle_to_one_body(p, k, n);
}

// --- Entering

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

void place_root(Planner *p, int n) {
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
void place_link(Planner *p, int n) {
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
void place_effect(Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    Group group = {
        .kernel = {.pattern = PATTERN_EFFECT, .always_runs = true, .on_host = true, .effect = node, .epoch = p->epoch}};
    PUSH(p->arena, group.nodes, n);
    p->info[n].kernel = p->groups.count;
    PUSH(p->arena, p->groups, group);
    p->first_open_group = p->groups.count;
}
