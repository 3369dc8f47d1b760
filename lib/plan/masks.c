// Opens the matrix units to a product that is masked along its depth, as by a triangle or by padding.
//
//     sum over k where k > i of a[k, i] * b[k, j]     becomes     sum over k of (k > i ? a[k, i] : 0) * b[k, j]
//
// The two differ only where that 0 meets an infinity or a NaN, which makes the second sum a NaN. So a map follows, in
// which a thread folds the terms as they were written wherever it finds one.
#include "plan/reduces.h"

#include "plan/products.h"
#include "plan/regrouping.h"
#include "plan/serial_folds.h"

enum {
    FEWEST_POSITIONS = 1 << 22, // that make up for another launch
    FEWEST_RESULTS = 1 << 12,
    DEEPEST_MASK = 16,
};

// --- The product

// A result that is one term where some conditions hold, and otherwise 0.
typedef struct {
    const Divider *d;
    Inst *term;
    unsigned axes; // that the conditions depend on
    int room;
} Mask;

static void note_conditions(Mask *mask, const Region *region) {
    EACH_INST (inst, *region) {
        if (inst->op == IR_IF) mask->axes |= mask->d->depends[inst->args[0]->id];
        note_conditions(mask, &inst->body);
    }
}

// False if there are several terms.
static bool find_term(Mask *mask, Inst *value) {
    const Inst *choice = unrounded(value);
    if (ir_is_const(choice) && choice->value.f == 0) return true;
    if (--mask->room < 0) return false;
    if (choice->op == IR_SELECT) {
        mask->axes |= mask->d->depends[choice->args[0]->id];
        return find_term(mask, choice->args[1]) && find_term(mask, choice->args[2]);
    }
    if (choice->op == IR_PHI && choice->target->op == IR_SCOPE) {
        note_conditions(mask, &choice->target->body);
        bool has_one = true;
        EACH (jump, choice->target->jumps) has_one &= find_term(mask, (*jump)->args[choice->index]);
        return has_one;
    }
    if (mask->term && mask->term != value) return false;
    mask->term = value;
    return true;
}

// A copy of the body in which the term is only its factors of one side.
typedef struct {
    const Inst *term;
    const Factors *factors;
    Factors copies;
    Side side;
} Halving;

static Inst *halve_term(void *halving, Builder *b, const Inst *old, Inst **args) {
    Halving *h = halving;
    if (old == h->term) return ir_cast(b, old->type, product_of_side(b, &h->copies, h->side));
    Inst *copy = NULL;
    for (int i = 0; i < h->factors->count; i++)
        if (h->factors->items[i].value == old) h->copies.items[i].value = copy = ir_remake(b, old, args);
    return copy;
}

static bool can_take_mask(const Mask *mask, Side side) {
    return !(mask->axes & mask->d->axes[own_index(!side)]);
}

// The copy shows no phis to halve_term. And an operand without the mask is read everywhere.
static bool can_halve(const Mask *mask, const Factors *factors) {
    EACH (factor, *factors) {
        if (factor->value->op == IR_PHI) return false;
        if (!can_take_mask(mask, factor->side) && !is_outermost(factor->value)) return false;
    }
    return can_take_mask(mask, LEFT) || can_take_mask(mask, RIGHT);
}

// A mask that goes with neither side is put on both, as it may well be there to hide their NaNs.
static const Function *masked_product(Divider *d) {
    const Function *body = d->b->function;
    Mask mask = {d, .room = DEEPEST_MASK};
    Factors factors;
    if (!find_term(&mask, body->results.items[0]) || !mask.term || !(mask.axes & d->axes[DEPTH_INDEX])) return NULL;
    if (!gather_factors(d, mask.term, &factors) || !can_halve(&mask, &factors)) return NULL;
    Builder *b = ir_begin(d->b->arena);
    Inst *sides[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        Halving halving = {mask.term, &factors, factors, side};
        Inst *masked = ir_inline(b, body, NULL, halve_term, &halving)[0];
        sides[side] = can_take_mask(&mask, side) ? masked : product_of_side(b, &halving.copies, side);
    }
    ir_result(b, product_of_sides(b, sides));
    return ir_optimize(d->p->arena, b->function, MAX_ELEMENTS);
}

// --- The pass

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
        Divider d = {p, reduce, .b = ir_begin(scratch)};
        product.body = as_written && begin_dividing(&d, as_written) ? masked_product(&d) : NULL;
        if (product.body && is_large(p, reduce)) {
            give_fields_for_scalars(p, &product, "masked");
            PUSH(p->arena, pairs, (NodePair){n, product, map_that_mends(p, reduce, as_written, product.first_field)});
        }
        arena_free(scratch);
    }
    return put_in_pairs(p, &pairs);
}
