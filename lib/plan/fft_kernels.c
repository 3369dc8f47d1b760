#include "plan/fft_kernels.h"

enum { MOST_FFTS_IN_KERNEL = 4 };

static const Node *node_at(const Planner *p, int n) {
    return &p->graph->nodes.items[n];
}

static const Field *first_field(const Graph *graph, const Node *node) {
    return &graph->fields.items[node->first_field];
}

bool fft_is_cut(const Graph *graph, const Node *fft) {
    return !shape_equal(fft->fft.uncut, &first_field(graph, fft)->shape);
}

// The number of the kernel's last one, or -1; and how many it has.
static int find_last_fft(const Planner *p, const Group *group, int *count) {
    int last = -1;
    EACH (root, group->roots) {
        if (node_at(p, *root)->kind != NODE_FFT) continue;
        last = *root;
        ++*count;
    }
    return last;
}

static bool reads_roots_before(const Planner *p, int k, int n, IntVec readers) {
    EACH (reader, readers) {
        EACH (read, p->info[*reader].reads) {
            const NodeInfo *source = producer_info(p, read->field);
            bool is_root = node_computes(producer(p, read->field)) && !source->inlined;
            if (is_root && source->kernel == k && source < &p->info[n]) return true;
        }
    }
    return false;
}

static const char *obstacle_to_map(const Planner *p, int k, const Node *map, int last, IntVec added) {
    const Node *fft = node_at(p, last);
    bool is_over_results = shape_equal(&map->domain, &first_field(p->graph, fft)->shape);
    if (!fft_is_cut(p->graph, fft))
        return is_over_results || shape_equal(&map->domain, &fft->domain) ? NULL : "the domains differ";
    return is_over_results && !reads_roots_before(p, k, last, added) ? NULL : "the domains differ";
}

bool have_scratch(const Planner *p, IntVec nodes) {
    EACH (number, nodes)
        if (ir_count(node_at(p, *number)->body, IR_SCRATCH)) return true;
    return false;
}

static bool has_same_lines(const Planner *p, const Node *earlier, const Node *fft) {
    return !fft_is_cut(p->graph, earlier) && earlier->fft.axes.first == fft->fft.axes.first &&
           first_field(p->graph, earlier)->type == first_field(p->graph, fft)->type;
}

const char *obstacle_beside_fft(const Planner *p, int k, int n, IntVec added) {
    const Group *group = &p->groups.items[k];
    const Node *node = node_at(p, n);
    bool kinds_agree = (group->kernel.pattern == PATTERN_MAP || group->kernel.pattern == PATTERN_FFT) &&
                       (node->kind == NODE_MAP || node->kind == NODE_FFT);
    if (!kinds_agree || p->info[n].stores_itself || k != p->info[n].bounds.with)
        return "only the maps before and after a transform can share its kernel";
    int cost = group->kernel.cost;
    EACH (number, added) cost += p->info[*number].cost;
    if (have_scratch(p, added) || have_scratch(p, group->nodes)) return "a transform has no room for a scratch array";
    if (cost > COSTLIEST_FFT_KERNEL) return "the kernel would be too large";

    int count = 0;
    int last = find_last_fft(p, group, &count);
    if (node->kind == NODE_MAP) return obstacle_to_map(p, k, node, last, added);
    if (!shape_equal(&group->kernel.domain, &node->domain) || (count && !has_same_lines(p, node_at(p, last), node)))
        return "it transforms other lines";
    return count < MOST_FFTS_IN_KERNEL ? NULL : "the kernel would be too large";
}
