#include "plan/crosswise.h"

#include "support/basics.h"

enum {
    FEWEST_ROWS = 256,         // with which the totals that each block leaves are little beside the matrix
    MOST_COLUMN_SCALARS = 2,   // so that running totals leave room for several blocks
    MOST_TOTALS = 24576,       // of a row: as many f64 as a block has room for, in registers and in shared memory alike
    MOST_ROW_COST = 512 << 12, // of a body, times the length of a row, which is all written out
    COSTLIEST = 512,
};

static bool are_rows(Axes axes, const Shape *domain) {
    return axes.first > 0 && axes.first < axes.end && axes.end == domain->rank;
}

static bool are_across(Axes rows, Axes columns, const Shape *domain) {
    return are_rows(rows, domain) && columns.first == 0 && columns.end == rows.first;
}

bool folds_crosswise(const Kernel *kernel, const Node *node) {
    if (node->kind != NODE_REDUCE || node_piece(node)) return false;
    if (kernel->pattern != PATTERN_REDUCE && kernel->pattern != PATTERN_RESIDENT) return false;
    Axes axes = node->reduce.axes;
    return are_across(kernel->axes, axes, &kernel->domain) || are_across(axes, kernel->axes, &kernel->domain);
}

static Axes axes_of_rows(const Kernel *kernel, const Node *node) {
    return are_rows(kernel->axes, &kernel->domain) ? kernel->axes : node->reduce.axes;
}

static int column_scalars(const Node *node) {
    return node->kind == NODE_REDUCE && !node->reduce.axes.first ? node->reduce.fold->count : 0;
}

bool can_fold_both_ways(Planner *p, int k, int n, int cost) {
    const Group *group = &p->groups.items[k];
    const Shape *domain = &group->kernel.domain;
    const Node *node = &p->graph->nodes.items[n];
    const Bounds *bounds = &p->info[n].bounds;
    Axes rows = axes_of_rows(&group->kernel, node);
    int scalars = column_scalars(node);
    EACH (root, group->roots) scalars += column_scalars(&p->graph->nodes.items[*root]);
    if (group->ordered || !node->reduce.fold->commutative || group->collectives >= MAX_SCAN_COLLECTIVES) return false;
    if (scalars > MOST_COLUMN_SCALARS || cost > COSTLIEST) return false;
    if (k == bounds->in_row && !(bounds->row_axes >> rows.first & 1)) return false;
    int64_t longest = MIN(MOST_TOTALS / MAX(scalars, 1), MOST_ROW_COST / MAX(cost, 1));
    return premise(p, domain, 0, rows.first, FEWEST_ROWS, MAX_ELEMENTS) &&
           premise(p, domain, rows.first, rows.end, 1, longest);
}

void fold_both_ways(Kernel *kernel, const Node *node) {
    kernel->axes = axes_of_rows(kernel, node);
    kernel->pattern = PATTERN_RESIDENT;
}
