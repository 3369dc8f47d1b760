#include "plan/bin_rows.h"

#include "support/basics.h"

enum { MOST_VISITS = 64 }; // to the paths that meet in one bin

typedef struct {
    const Shape *domain, *bins;
    int visits;
} Search;

static bool is_own_index(const Search *s, const Inst *subscript, int axis) {
    return axis < s->domain->rank && subscript->op == IR_INDEX && subscript->index == axis &&
           dim_equal(s->bins->dims[axis], s->domain->dims[axis]);
}

// An offset shows its last subscript first. Some axis of each shape has to be left for a row.
static int own_axes_of_offset(const Search *s, const Inst *offset) {
    int own = MIN(s->bins->rank, s->domain->rank) - 1;
    for (int axis = s->bins->rank - 1; axis > 0; axis--) {
        if (offset->op != IR_OFFSET) return 0;
        if (!is_own_index(s, offset->args[2], axis)) own = MIN(own, axis);
        offset = offset->args[0];
    }
    return own > 0 && is_own_index(s, offset, 0) ? own : 0;
}

// The fewest on any path. A bin of -1 is none, and so is in every row.
static int own_axes_of_bin(Search *s, const Inst *bin) {
    if (++s->visits > MOST_VISITS) return 0;
    if (ir_is_int(bin, -1)) return MAX_RANK;
    if (bin->op == IR_SELECT) {
        int if_true = own_axes_of_bin(s, bin->args[1]);
        int if_false = own_axes_of_bin(s, bin->args[2]);
        return MIN(if_true, if_false);
    }
    if (bin->op != IR_PHI || bin->target->op != IR_SCOPE) return own_axes_of_offset(s, bin);
    int fewest = MAX_RANK;
    EACH (jump, bin->target->jumps) {
        int axes = own_axes_of_bin(s, (*jump)->args[bin->index]);
        fewest = MIN(fewest, axes);
    }
    return fewest;
}

int count_axes_with_own_bins(const Graph *graph, const Node *scatter) {
    const Shape *bins = &graph->fields.items[scatter->first_field].shape;
    InstVec results = scatter->body->results;
    int fewest = MAX_RANK;
    for (int i = 0; i < results.count; i += 1 + scatter->scatter.fold->count) {
        int axes = own_axes_of_bin(&(Search){.domain = &scatter->domain, .bins = bins}, results.items[i]);
        fewest = MIN(fewest, axes);
    }
    return fewest == MAX_RANK ? 0 : fewest;
}
