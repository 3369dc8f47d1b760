// Finds a contraction from which axes each value depends on, and never from how it is spelled.
//
//  1. The axes of the result are dealt out among rows, columns and batches, so that no load depends on both a row and a
//     column, and as few as possible are batches.
//  2. Whatever a branch on both holds is moved out in front of it, if that is safe, which leaves selects.
//  3. From the results back, the first values met that depend on one side alone, and are worth storing, are the
//     operands'. For sum(w[k] * a[i, k] * b[k, j]), they are w[k] * a[i, k] and b[k, j].
//     A product of more factors is first regrouped by sides. A sum of a few products, or the two of a complex one, is
//     written out, and the factors are then those values.
//  4. What is the same all along the depth, a mask or a factor, is left until the fold is done.
#include "plan/operands.h"

#include "graph/facts.h"
#include "plan/compose.h"
#include "plan/products.h"
#include "scalar/access.h"
#include "scalar/dependences.h"

#include <math.h>

enum {
    MOST_VALUES = 4,  // of an operand
    MOST_FACTORS = 8, // that are regrouped
    MOST_FOLD_WORDS = 16,
    COSTLIEST_BODY = 512,
};

typedef struct {
    Planner *p;
    const Node *node;
    Builder *b;
    unsigned *depends; // by id
    unsigned axes[CONTRACTION_INDICES];
    InstVec values[SIDES];
    bool *is_visited; // by id
    bool failed;

    Inst *mask;   // or NULL
    Inst *factor; // or NULL
    Op scaling;
} Divider;

// --- What each value depends on

static void survey_dependences(Divider *d) {
    d->depends = ir_find_dependences(d->b->arena, d->b->function);
}

static bool depends_on(const Divider *d, const Inst *inst, ContractionIndex index) {
    return d->depends[inst->id] & d->axes[index];
}

static bool is_mixed(const Divider *d, const Inst *inst) {
    return depends_on(d, inst, ROW_INDEX) && depends_on(d, inst, COLUMN_INDEX);
}

// --- The axes

typedef struct {
    const Divider *d;
    IntVec masks; // of the loads, each once
} LoadList;

static void note_load(void *list, Inst *inst) {
    LoadList *loads = list;
    if (inst->op == IR_LOAD) ints_add(loads->d->b->arena, &loads->masks, (int)loads->d->depends[inst->id]);
}

// 0 if some load depends on both, or if no load goes along the depth with either.
static int merit_of(IntVec loads, unsigned rows, unsigned columns, unsigned depth) {
    unsigned swept = 0;
    EACH (load, loads) {
        unsigned axes = (unsigned)*load;
        if (axes & rows && axes & columns) return 0;
        if (axes & depth) swept |= axes;
    }
    bool has_both = swept & rows && swept & columns;
    return has_both ? 2 * __builtin_popcount(rows | columns) + ((swept & columns) == columns) : 0;
}

// The result's last axis is a column's, so that a tile is stored in runs.
static bool deal_out_axes(Divider *d) {
    const Node *node = d->node;
    unsigned *axes = d->axes;
    unsigned results = 0;
    for (int axis = 0; axis < node->domain.rank; axis++) {
        bool is_folded = axis >= node->reduce.axes.first && axis < node->reduce.axes.end;
        if (is_folded) axes[DEPTH_INDEX] |= 1U << axis;
        if (!is_folded && !dim_stretches(node->domain.dims[axis])) results |= 1U << axis;
    }
    if (!results) return false;
    LoadList loads = {d, {0}};
    ir_walk(d->b->function, note_load, &loads);
    unsigned last = 1U << (31 - __builtin_clz(results));
    int best = 0;
    for (unsigned columns = results; columns & last; columns = (columns - 1) & results) {
        for (unsigned rows = results & ~columns; rows; rows = (rows - 1) & results & ~columns) {
            int merit = merit_of(loads.masks, rows, columns, axes[DEPTH_INDEX]);
            if (merit <= best) continue;
            best = merit;
            axes[ROW_INDEX] = rows;
            axes[COLUMN_INDEX] = columns;
        }
    }
    return best > 0;
}

// --- Branches on both sides

static bool is_outermost(const Inst *inst) {
    return !inst->home->owner;
}

// A subscript may be in range only thanks to the condition around it.
static bool is_always_in_range(Prover *prover, Inst *offset) {
    Access access = access_of(NULL, NULL, offset);
    for (int axis = 0; axis < access.rank; axis++) {
        Inst *subscript = access.subscripts[axis];
        for (; subscript->op == IR_BOUNDED; subscript = subscript->args[0])
            if (!proves_within(prover, ir_subscript_itself(subscript), subscript->args[2])) return false;
        bool was_bounded = subscript != access.subscripts[axis];
        if (!was_bounded && subscript->op != IR_INDEX && !ir_is_const(subscript)) return false;
    }
    return true;
}

static bool can_move_out(Prover *prover, const Inst *inst) {
    for (int i = 0; i < inst->arg_count; i++)
        if (!is_outermost(inst->args[i])) return false;
    return inst->op == IR_LOAD ? is_always_in_range(prover, inst->args[0]) : op_is(inst->op, OP_PURE);
}

// `link` is where the next instruction that moves goes.
static Inst **move_out(Prover *prover, Region *from, Region *to, Inst **link) {
    for (Inst **at = &from->first; *at;) {
        Inst *inst = *at;
        if (inst->op != IR_LOOP) link = move_out(prover, &inst->body, to, link);
        if (!can_move_out(prover, inst)) {
            at = &inst->next;
            continue;
        }
        *at = inst->next;
        inst->home = to;
        inst->next = *link;
        *link = inst;
        link = &inst->next;
    }
    return link;
}

// The copy turns the emptied branches into selects, which may let more move.
static void flatten_mixed_branches(Divider *d) {
    enum { ROUNDS = 3 };
    for (int round = 0; round < ROUNDS && ir_count(d->b->function, IR_SCOPE); round++) {
        Prover prover = graph_prover(d->p->graph, d->b);
        Region *body = &d->b->function->body;
        for (Inst **link = &body->first; *link; link = &(*link)->next)
            if ((*link)->op == IR_SCOPE && is_mixed(d, *link)) link = move_out(&prover, &(*link)->body, body, link);
        const Function *moved = d->b->function;
        d->b = ir_begin(d->b->arena);
        ir_copy(d->b, moved, NULL, NULL);
        survey_dependences(d);
    }
}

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

// Arithmetic on half floats is in f32, and rounded afterwards.
static bool rounds_own_result(const Inst *value) {
    if (value->op != IR_CAST || !scalar_is_half(value->type)) return false;
    const Inst *exact = value->args[0];
    return (exact->op == IR_MUL || exact->op == IR_DIV) && widens(exact->args[0]) &&
           exact->args[0]->args[0]->type == value->type;
}

static Inst *unrounded(Inst *value) {
    while (widens(value) || rounds_own_result(value)) value = value->args[0];
    return value;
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

static bool may_fuse_products(const Divider *d) {
    return d->p->graph->environment.contract && is_sum_of_doubles(d->node->reduce.fold);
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

// --- Regrouping a product

typedef struct {
    Inst *value; // of one side at most
    bool divides;
} Factor;

typedef struct {
    Factor items[MOST_FACTORS];
    int count;
    bool multiplies[SIDES];
} Factors;

static Side side_of(const Divider *d, const Inst *value) {
    return depends_on(d, value, COLUMN_INDEX) ? RIGHT : LEFT;
}

static bool add_factors(const Divider *d, Factors *factors, Factor factor, int room) {
    Inst *value = factor.value = unrounded(factor.value);
    if (!is_mixed(d, value) && factors->count < MOST_FACTORS) {
        factors->items[factors->count++] = factor;
        factors->multiplies[side_of(d, value)] |= !factor.divides;
        return true;
    }
    if (!room || factor.divides || (value->op != IR_MUL && value->op != IR_DIV)) return false;
    return add_factors(d, factors, (Factor){value->args[0], false}, room - 1) &&
           add_factors(d, factors, (Factor){value->args[1], value->op == IR_DIV}, room - 1);
}

// False unless the term is a product with factors on both sides.
static bool gather_factors(const Divider *d, Inst *term, Factors *factors) {
    *factors = (Factors){0};
    bool is_product = add_factors(d, factors, (Factor){term, false}, MOST_FACTORS);
    return is_product && factors->multiplies[LEFT] && factors->multiplies[RIGHT];
}

// Several are multiplied in f64, so that those of f32 cannot overflow in their new order.
static Inst *product_of_side(const Divider *d, const Factors *factors, Side side) {
    Builder *b = d->b;
    Inst *product = NULL;
    for (int divides = 0; divides < 2; divides++) {
        EACH (factor, *factors) {
            if (factor->divides != divides || side_of(d, factor->value) != side) continue;
            Op op = divides ? IR_DIV : IR_MUL;
            product =
                product ? ir_binary(b, op, ir_cast(b, F64, product), ir_cast(b, F64, factor->value)) : factor->value;
        }
    }
    return product;
}

static Inst *product_of_sides(const Divider *d, Inst *const *sides) {
    Inst *left = ir_cast(d->b, F64, sides[LEFT]);
    return ir_binary(d->b, IR_MUL, left, ir_cast(d->b, F64, sides[RIGHT]));
}

// c ? x * z : y * z becomes (c ? x : y) * z. NULL for any other choice.
static Inst *without_common_factor(const Divider *d, const Inst *choice) {
    const Inst *yes = unrounded(choice->args[1]);
    const Inst *no = unrounded(choice->args[2]);
    for (int i = 0; yes->op == IR_MUL && no->op == IR_MUL && i < 4; i++) {
        Inst *common = yes->args[i / 2];
        if (common != no->args[i % 2]) continue;
        return ir_binary(d->b, IR_MUL, ir_select(d->b, choice->args[0], yes->args[!(i / 2)], no->args[!(i % 2)]),
                         common);
    }
    return NULL;
}

// One last factor that stays along the depth is better set aside.
static bool has_only_a_scale(const Divider *d, const Inst *term, int factor_count) {
    return factor_count == 3 &&
           !(depends_on(d, term->args[0], DEPTH_INDEX) && depends_on(d, term->args[1], DEPTH_INDEX));
}

// a[k, i] * b[k, j] * w[k] becomes (a[k, i] * w[k]) * b[k, j].
static void regroup(Divider *d, InstVec results) {
    if (results.count != 1 || !may_fuse_products(d)) return;
    Inst *term = unrounded(results.items[0]);
    Inst *product = term->op == IR_SELECT ? without_common_factor(d, term) : NULL;
    Factors factors;
    if (gather_factors(d, term, &factors) && factors.count > 2 && !has_only_a_scale(d, term, factors.count)) {
        Inst *sides[SIDES];
        for (Side side = LEFT; side < SIDES; side++) sides[side] = product_of_side(d, &factors, side);
        product = product_of_sides(d, sides);
    }
    if (product) results.items[0] = ir_cast(d->b, F64, product);
    survey_dependences(d);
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
            if (number_among(parts[side], factor) < 0) PUSH(d->b->arena, parts[side], factor);
            if (parts[side].count > MOST_SUMS || factor->type != parts[side].items[0]->type) return false;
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

static const Function *yielding(const Divider *d, Arena *arena, InstVec results) {
    d->b->function->results = results;
    return ir_optimize(arena, d->b->function, MAX_ELEMENTS);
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

static void note_indivisible(void *failed, Inst *inst) {
    *(bool *)failed |= inst->pinned || inst->op == IR_SCRATCH;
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

static bool begin_dividing(Divider *d, const Function *body) {
    ir_copy(d->b, body, NULL, NULL);
    ir_walk(d->b->function, note_indivisible, &d->failed);
    survey_dependences(d);
    if (d->failed || !deal_out_axes(d)) return false;
    flatten_mixed_branches(d);
    return true;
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

// --- A mask along the depth

static bool is_zero(const Inst *value) {
    return ir_is_const(value) && value->value.f == 0;
}

// A mask that goes with neither side is put on both, as it may well be there to hide their NaNs.
static Inst *masked_product(const Divider *d, Inst *term) {
    Builder *b = d->b;
    const Inst *choice = unrounded(term);
    if (choice->op != IR_SELECT || (!is_zero(choice->args[1]) && !is_zero(choice->args[2]))) return NULL;
    Inst *mask = choice->args[0];
    bool is_reversed = is_zero(choice->args[1]);
    if (!depends_on(d, mask, DEPTH_INDEX) || is_mixed(d, mask)) return NULL;
    Factors factors;
    if (!gather_factors(d, choice->args[1 + is_reversed], &factors)) return NULL;
    Inst *sides[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        sides[side] = product_of_side(d, &factors, side);
        Inst *zero = ir_float(b, sides[side]->type, 0);
        if (!depends_on(d, mask, own_index(!side)))
            sides[side] = ir_select(b, mask, is_reversed ? zero : sides[side], is_reversed ? sides[side] : zero);
    }
    return product_of_sides(d, sides);
}

const Function *with_mask_in_operands(Planner *p, int n, const Function *body) {
    Arena *scratch = arena_scratch(p->arena);
    Divider d = {p, &p->graph->nodes.items[n], .b = ir_begin(scratch)};
    Inst *product = begin_dividing(&d, body) ? masked_product(&d, d.b->function->results.items[0]) : NULL;
    const Function *masked = product ? yielding(&d, p->arena, (InstVec){&product, 1, 1}) : NULL;
    arena_free(scratch);
    return masked;
}
