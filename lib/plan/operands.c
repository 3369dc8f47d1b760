// Finds a contraction from which axes each value depends on, and never from how it is spelled.
//
//  1. divider.c deals out the axes among rows, columns and batches.
//  2. regrouping.c sorts the factors of a product by their sides.
//  3. From the results back, the first values met that depend on one side alone, and are worth storing, are the
//     operands'. For sum(w[k] * a[i, k] * b[k, j]), they are w[k] * a[i, k] and b[k, j].
//     A sum of a few products, or the two of a complex one, is written out, and the factors are then those values.
//  4. What is the same all along the depth, a mask or a factor, is left until the fold is done.
#include "plan/operands.h"

#include "plan/compose.h"
#include "plan/products.h"
#include "plan/regrouping.h"
#include "scalar/dependences.h"

#include <math.h>

enum {
    MOST_VALUES = 4, // of an operand
    MOST_FOLD_WORDS = 16,
    COSTLIEST_BODY = 512,
};

// --- What is left until the fold is done

static bool is_identity(const Fold *fold, int scalar, const Inst *value) {
    return ir_is_const(value) && value->value.u == number_fit(value->type, fold->identity[scalar]).u;
}

static void set_mask_aside(Divider *d, InstVec results) {
    const Inst *first = results.items[0];
    if (first->op != IR_SELECT || depends_on(d, first->args[0], DEPTH_INDEX)) return;
    for (int i = 0; i < results.count; i++) {
        const Inst *result = results.items[i];
        if (result->op != IR_SELECT || result->args[0] != first->args[0]) return;
        if (!is_identity(d->node->reduce.fold, i, result->args[2])) return;
    }
    d->mask = first->args[0];
    EACH (result, results) *result = (*result)->args[1];
}

// An infinite factor, or a divisor of 0, gives infinite terms whose signs their sum would hide. That is applied to
// `other`, a factor of the same term, which is returned.
static Inst *set_factor_aside(Divider *d, Op scaling, Inst *factor, Inst *other) {
    Builder *b = d->b;
    Inst *infinity = ir_float(b, factor->type, INFINITY);
    Inst *wild = scaling == IR_MUL ? infinity : ir_float(b, factor->type, 0);
    Inst *is_tame = ir_binary(b, IR_NE, ir_unary(b, IR_ABS, factor), wild);
    if (factor->uniform) is_tame = ir_unary(b, IR_USUAL, is_tame);
    d->scaling = scaling;
    d->factor = ir_select(b, is_tame, ir_cast(b, F64, factor), ir_float(b, F64, 1));
    if (scaling == IR_DIV && factor->type != F64) { // whose reciprocal an f64 holds with digits to spare
        d->scaling = IR_MUL;
        d->factor = ir_binary(b, IR_DIV, ir_float(b, F64, 1), d->factor);
    }
    Inst *narrow = other;
    while (widens(narrow)) narrow = narrow->args[0];
    Inst *signed_infinity = ir_cast(b, other->type, ir_binary(b, IR_COPYSIGN, infinity, factor));
    Inst *scaled = ir_binary(b, IR_MUL, other, signed_infinity);
    return ir_cast(b, other->type, ir_select(b, is_tame, narrow, ir_cast(b, narrow->type, scaled)));
}

// Which operand of a product can take in a factor and still keep to its side; -1 for none.
static int partner_of(const Divider *d, const Inst *product, const Inst *factor) {
    if (product->op != IR_MUL || depends_on(d, factor, DEPTH_INDEX) || !is_outermost(factor)) return -1;
    for (int i = 0; i < 2; i++) {
        unsigned together = d->depends[factor->id] | d->depends[product->args[i]->id];
        if (factor->uniform || !(together & d->axes[ROW_INDEX] && together & d->axes[COLUMN_INDEX])) return i;
    }
    return -1;
}

// Gives the two factors of the term in its place, if it is a product.
static bool find_factors(Divider *d, InstVec *results) {
    const Fold *fold = d->node->reduce.fold;
    if (fold->count != 1 || !may_fuse_products(d)) return false;
    Inst *term = unrounded(results->items[0]);
    if (term->op != IR_MUL && term->op != IR_DIV) return false;
    int scale = term->op == IR_MUL && !depends_on(d, term->args[0], DEPTH_INDEX) ? 0 : 1;
    Inst *scaled = unrounded(term->args[!scale]);
    int partner = partner_of(d, scaled, term->args[scale]);
    if (partner < 0 && (term->op == IR_DIV || term->args[scale]->uniform)) return false;
    const Inst *product = partner < 0 ? term : scaled;
    results->items[0] = product->args[0];
    PUSH(d->b->arena, *results, product->args[1]);
    if (partner >= 0)
        results->items[partner] = set_factor_aside(d, term->op, term->args[scale], product->args[partner]);
    return true;
}

// --- The operands' values

static bool is_worth_storing(const Divider *d, const Inst *value) {
    bool has_side = depends_on(d, value, ROW_INDEX) || depends_on(d, value, COLUMN_INDEX);
    return d->depends[value->id] & READS_MEMORY || (has_side && depends_on(d, value, DEPTH_INDEX));
}

static int number_among(InstVec values, const Inst *value) {
    for (int i = 0; i < values.count; i++)
        if (values.items[i] == value) return i;
    return -1;
}

static bool can_be_value(const Divider *d, const Inst *value) {
    return value->op != IR_SCOPE && is_outermost(value) && !is_mixed(d, value) && is_worth_storing(d, value);
}

static void visit(Divider *d, Inst *value);

static void visit_region(Divider *d, const Region *region) {
    EACH_INST (inst, *region) visit(d, inst);
}

// What a cast widens is stored in its place, as it is smaller.
static void visit(Divider *d, Inst *value) {
    if (d->is_visited[value->id] || d->failed) return;
    d->is_visited[value->id] = true;
    if (can_be_value(d, value) && !widens(value)) {
        PUSH(d->b->arena, d->values[side_of(d, value)], value);
        return;
    }
    d->failed |= value->op == IR_LOAD && d->depends[value->id];
    for (int i = 0; i < ir_operand_count(value); i++) visit(d, value->args[i]);
    if (value->op == IR_PHI) visit(d, value->target);
    visit_region(d, &value->body);
}

// Gives the factors of the terms' products in their place, the left one first, if they are all plain. A real product
// less the same product has to be 0, so those are not taken apart.
static bool find_factors_of_sums(const Divider *d, InstVec *results, Products *products) {
    Expansion x;
    if (results->count > MOST_SUMS || !may_fuse_products(d) || !expand_terms(*results, &x)) return false;
    EACH (product, x.products)
        if (product->subtracts && results->count == 1) return false;
    InstVec factors = {0};
    InstVec parts[SIDES] = {0};
    for (int i = 0; i < x.products.count; i++) {
        bool is_reversed = side_of(d, x.factors[i][0]) == RIGHT;
        for (Side side = LEFT; side < SIDES; side++) {
            Inst *factor = x.factors[i][side != is_reversed];
            if (!can_be_value(d, factor) || side_of(d, factor) != side) return false;
            if (parts[side].count && factor->type != parts[side].items[0]->type) return false;
            if (number_among(parts[side], factor) < 0) PUSH(d->b->arena, parts[side], factor);
            if (parts[side].count > MOST_SUMS) return false;
            x.products.items[i].values[side] = number_among(parts[side], factor); // as `visit` will meet them
            PUSH(d->b->arena, factors, factor);
        }
    }
    *results = factors;
    *products = x.products;
    return true;
}

static void take_arguments(Divider *d, Inst **values, int count) {
    for (int i = 0; i < count; i++) {
        int left = number_among(d->values[LEFT], values[i]);
        int right = number_among(d->values[RIGHT], values[i]);
        if (left >= 0 || right >= 0)
            values[i] = ir_input(d->b, IR_ARGUMENT, values[i]->type, left >= 0 ? left : d->values[LEFT].count + right);
    }
}

static void take_arguments_in(void *divider, Inst *inst) {
    take_arguments(divider, inst->args, inst->arg_count);
}

static const Function *make_completion(const Divider *d) {
    Builder *b = d->b;
    const Fold *fold = d->node->reduce.fold;
    Shape depth = shape_slice(&d->node->domain, d->node->reduce.axes.first, d->node->reduce.axes.end);
    Inst *is_empty = ir_binary(b, IR_EQ, ir_element_count(b, &depth), ir_int(b, I64, 0));
    Inst **identity = fold_identity(b, fold);
    InstVec scalars = {0};
    for (int i = 0; i < fold->count; i++) {
        Inst *scalar = ir_input(b, IR_ARGUMENT, fold->types[i], i);
        if (d->factor) scalar = ir_select(b, is_empty, scalar, ir_binary(b, d->scaling, scalar, d->factor));
        PUSH(b->arena, scalars, d->mask ? ir_select(b, d->mask, scalar, identity[i]) : scalar);
    }
    return yielding(d, d->p->arena, scalars);
}

static bool are_plain(const Divider *d, InstVec factors) {
    if (d->values[LEFT].count != 1 || d->values[RIGHT].count != 1) return false;
    Inst *first = unrounded(factors.items[0]);
    Inst *second = unrounded(factors.items[1]);
    Inst *left = d->values[LEFT].items[0];
    Inst *right = d->values[RIGHT].items[0];
    return (first == left && second == right) || (first == right && second == left);
}

static const Operands *divide(Divider *d, Operands *operands) {
    InstVec results = d->b->function->results;
    set_mask_aside(d, results);
    regroup(d, results);
    bool has_factors = find_factors(d, &results);
    survey_dependences(d);
    bool is_expanded = !has_factors && find_factors_of_sums(d, &results, &operands->products);
    if (has_factors) operands->products.count = 1;
    d->is_visited = NEW_ARRAY(d->b->arena, bool, d->b->function->inst_count);
    EACH (result, results) visit(d, *result);
    for (Side side = LEFT; side < SIDES; side++)
        d->failed |= !d->values[side].count || d->values[side].count > MOST_VALUES;
    if (d->failed) return NULL;

    Arena *arena = d->p->arena;
    bool is_plain = is_expanded || (has_factors && are_plain(d, results));
    operands->terms = is_plain ? TERMS_PLAIN_PRODUCTS : has_factors ? TERMS_PRODUCTS : TERMS_ANY;
    for (Side side = LEFT; side < SIDES; side++) operands->sides[side] = yielding(d, arena, d->values[side]);
    operands->completion = make_completion(d);
    take_arguments(d, results.items, results.count);
    ir_walk(d->b->function, take_arguments_in, d);
    operands->body = yielding(d, arena, results);
    for (int axis = 0; axis < MAX_RANK; axis++)
        for (ContractionIndex index = ROW_INDEX; index < CONTRACTION_INDICES; index++)
            if (d->axes[index] >> axis & 1) operands->roles[axis] = index;
    return ir_cost(operands->body) <= COSTLIEST_BODY ? CLONE(arena, Operands, operands, 1) : NULL;
}

const Operands *find_operands(Planner *p, int n) {
    const Node *node = &p->graph->nodes.items[n];
    if (fold_words(node->reduce.fold) > MOST_FOLD_WORDS) return NULL;
    Arena *scratch = arena_scratch(p->arena);
    Operands operands = {0};
    Divider d = {p, node, .b = ir_begin(scratch)};
    bool is_contraction = begin_dividing(&d, compose_by_indices(p, scratch, n, &operands.nodes));
    const Operands *found = is_contraction ? divide(&d, &operands) : NULL;
    arena_free(scratch);
    return found;
}
