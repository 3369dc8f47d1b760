// Opens the matrix units to a product that is masked along its depth, as one with a triangular matrix is.
//
//     sum over k where k > i of a[k, i] * b[k, j]     becomes     sum over k of (k > i ? a[k, i] : 0) * b[k, j]
//
// The two differ only where that 0 meets an infinity or a NaN, which makes the second sum a NaN. So a map follows, in
// which a thread folds the terms as they were written wherever it finds one.
#include "plan/reduces.h"

#include "plan/operands.h"
#include "plan/products.h"
#include "plan/serial_folds.h"

enum { FEWEST_POSITIONS = 1 << 22, FEWEST_RESULTS = 1 << 12 }; // that make up for another launch

static bool may_be_masked_product(Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    if (!p->info[n].live || node->kind != NODE_REDUCE || node_piece(node) || node->domain.rank < 3) return false;
    bool has_choice = ir_count(node->body, IR_SCOPE) || ir_count(node->body, IR_SELECT);
    return has_choice && node->reduce.fold->count == 1 && is_sum_of_doubles(node->reduce.fold);
}

static bool is_large(Planner *p, const Node *reduce) {
    Shape results = kept_shape(reduce);
    return premise(p, &reduce->domain, 0, reduce->domain.rank, FEWEST_POSITIONS, MAX_ELEMENTS) &&
           premise(p, &results, 0, results.rank, FEWEST_RESULTS, MAX_ELEMENTS);
}

static Node map_that_mends(Planner *p, const Node *reduce, const Function *as_written, int sums) {
    Builder *b = ir_begin(p->arena);
    Shape results = shape_of_results(p, reduce);
    Inst *sum = ir_load(b, F64, sums, ir_position(b));
    Inst *scope = ir_open_scope(b);
    Inst *is_number = ir_open_if(b, ir_binary(b, IR_EQ, sum, sum));
    ir_jump(b, scope, &sum, 1);
    ir_close(b, is_number);

    Fold in_doubles = *reduce->reduce.fold; // as one run may be too long for singles
    in_doubles.adds_in_singles = NULL;
    Node original = *reduce;
    original.reduce.fold = &in_doubles;
    ir_jump(b, scope, fold_serially(b, &original, as_written, &results, (int[MAX_RANK]){0}), 1);
    ir_close(b, scope);
    return map_that_finishes(p, reduce, b, scope->phis.items);
}

bool move_masks_into_operands(Planner *p) {
    if (!p->options.fuse || !p->graph->environment.contract) return false;
    const int *reads = count_reads_of_nodes(p);
    NodePairVec pairs = {0};
    for (int n = 0; n < p->graph->nodes.count; n++) {
        if (!may_be_masked_product(p, n)) continue;
        const Node *reduce = &p->graph->nodes.items[n];
        Arena *scratch = arena_scratch(p->arena);
        const Function *as_written = whole_body_of(p, scratch, n, reads).function;
        Node product = *reduce;
        product.body = as_written ? with_mask_in_operands(p, n, as_written) : NULL;
        if (product.body && is_large(p, reduce)) {
            give_fields_for_scalars(p, &product, "masked");
            PUSH(p->arena, pairs, (NodePair){n, product, map_that_mends(p, reduce, as_written, product.first_field)});
        }
        arena_free(scratch);
    }
    return put_in_pairs(p, &pairs);
}
