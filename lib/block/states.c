// As in loops.c, the call is lowered again, from the join of the state and its result, until the two agree. Whatever is
// still weak then gets its type, which may widen the rest once more.
#include "block/states.h"

#include "block/lowering.h"

enum { MAX_ROUNDS = 32 + MAX_MEMBERS };

// A value of a joined type that the compiler knows nothing about.
static const Value *unknown_of(Lowering *l, const Value *type, const Value *first, Place place) {
    InstVec leaves = {0};
    conform(l, first, type, place, &leaves);
    EACH (leaf, leaves) *leaf = ir_input(l->b, IR_ARGUMENT, (*leaf)->type, MAX_LEAVES + l->b->function->inst_count);
    return rebuild(l, type, &(Inst *const *){leaves.items});
}

const Type *settle_state(Lowering *l, const Definition *function, const Value *first, const Value *value, Place place) {
    first = value_storable(l, first, place);
    const Value *type = join_types(l, &first, 1);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const Value *operands[] = {unknown_of(l, type, first, place), value};
        const Value *next = lower_call(l, function, operands, COUNT_OF(operands), place);
        const Value *joined = value_storable(l, join_types(l, (const Value *[]){first, type, next}, 3), place);
        if (same_type(joined, type)) joined = without_weakness(l, type);
        if (same_type(joined, type)) return value_stored_type(l, type);
        type = joined;
    }
    fail_at(l->arena, place, "the type of the state never settles; give the step a 'type'");
}
