// A sequential scan by a function, which need not associate.
//
// It becomes a fold in outward shape, so that it is planned and fused as any scan is. The fold's scalars are
//
//     the state | a value | whether to start afresh
//
// and combine([s, _, _], [_, v, afresh]) is [op(afresh ? init : s, v), 0, false]. An operand thus has no state, and a
// total has nothing else. That is right as long as each line is folded from its start, one operand at a time.
#include "graph/folding.h"

#include "block/states.h"

typedef struct {
    Step *step;
    const Definition *function;
    Place place; // of `op`
    Blocks init;
    const Type *value, *state;
} Recurrence;

static const Value *arguments_of_type(Lowering *l, const Type *type, int first) {
    Inst **leaves = NEW_ARRAY(l->arena, Inst *, type->leaves);
    for (int i = 0; i < type->leaves; i++) leaves[i] = ir_input(l->b, IR_ARGUMENT, type_leaf(type, i), first + i);
    return value_of_leaves(l, type, &(Inst *const *){leaves});
}

static const Type *state_type(const Recurrence *r) {
    if (r->step->type) return r->step->type;
    Lowering *l = step_lowering(r->step, NULL);
    return settle_state(l, r->function, lower_blocks(l, &r->init), arguments_of_type(l, r->value, 0), r->place);
}

static const Value *state_or_init(const Recurrence *r, Lowering *l, Inst *afresh, Inst *const *state) {
    InstVec leaves = {0};
    value_spread(l, lower_without_position(l, &r->init), r->state, r->init.place, &leaves);
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = ir_select(l->b, afresh, leaves.items[i], state[i]);
    return value_of_leaves(l, r->state, &(Inst *const *){leaves.items});
}

static const Function *make_combine(const Recurrence *r, const Fold *fold) {
    Lowering *l = step_lowering(r->step, NULL);
    Builder *b = l->b;
    InstVec state = {0};
    value_flatten(l, arguments_of_type(l, r->state, 0), &state);
    Inst *afresh = ir_input(b, IR_ARGUMENT, BOOL, 2 * fold->count - 1);
    const Value *operands[2];
    operands[0] = state_or_init(r, l, afresh, state.items);
    operands[1] = arguments_of_type(l, r->value, fold->count + fold->state_count);
    const Value *next = lower_call(l, r->function, operands, 2, r->place);
    value_spread(l, value_convert(l, next, r->state, r->place), r->state, r->place, &b->function->results);
    for (int i = fold->state_count; i < fold->count; i++) ir_result(b, ir_int(b, fold->types[i], 0));
    return finish_function(l->arena, b);
}

const Value *lower_recurrence(Step *step, const Definition *function, Inst *restart, Fold *fold) {
    Lowering *l = step->l;
    Recurrence r = {step, function, step->keys[KEY_OP].phrase.place,
                    .init = parse_blocks(step->checker, &step->keys[KEY_INIT])};
    if (!blocks_given(&r.init))
        fail_at(step->arena, r.place, "a sequential scan by a function needs 'init', as its first state");
    accumulates_in_singles(step->checker, &step->keys[KEY_ACCUMULATE]); // only to be checked
    const Value *value = value_storable(l, lower_blocks(l, &step->value), step->value.place);
    r.value = value_stored_type(l, value);
    r.state = state_type(&r);

    InstVec operands = {0};
    for (int i = 0; i < r.state->leaves; i++) PUSH(l->arena, operands, ir_int(l->b, type_leaf(r.state, i), 0));
    value_flatten(l, value_convert(l, value, r.value, step->value.place), &operands);
    PUSH(l->arena, operands, restart);

    *fold = (Fold){.count = operands.count,
                   .types = NEW_ARRAY(l->arena, Scalar, operands.count),
                   .identity = NEW_ARRAY(l->arena, Number, operands.count),
                   .inclusive = !term_bool(l->arena, &step->keys[KEY_EXCLUSIVE], "exclusive"),
                   .state_count = r.state->leaves};
    for (int i = 0; i < fold->count; i++) fold->types[i] = operands.items[i]->type;
    fold->combine = make_combine(&r, fold);

    Inst *const *state = ir_collective(l->b, 0, operands.items, operands.count)->phis.items;
    return fold->inclusive ? value_of_leaves(l, r.state, &state) : state_or_init(&r, l, restart, state);
}
