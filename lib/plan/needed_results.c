// A mask on the results of a contraction, such as a triangle, may come from the reduce's `where` or from any map behind
// it. Either way it is a condition in the finish. So each condition on the indices is tried: if the finish has no use
// for its arguments once that is taken to be true, or false, then the result is not needed there.
#include "plan/needed_results.h"

#include "scalar/passes.h"

enum { MOST_TRIED = 4, DEEPEST_CONDITION = 8 };

static bool follows_from_indices(const Inst *value, int depth) {
    if (value->uniform || value->op == IR_INDEX) return true;
    bool follows = depth && op_is(value->op, OP_PURE) && !value->home->owner;
    for (int i = 0; follows && i < value->arg_count; i++) follows = follows_from_indices(value->args[i], depth - 1);
    return follows;
}

typedef struct {
    const Inst *items[MOST_TRIED];
    int count;
} Conditions;

static void note_condition(void *conditions, Inst *inst) {
    Conditions *found = conditions;
    if ((inst->op != IR_SELECT && inst->op != IR_IF) || found->count == MOST_TRIED) return;
    const Inst *condition = inst->args[0];
    if (!condition->uniform && follows_from_indices(condition, DEEPEST_CONDITION))
        found->items[found->count++] = condition;
}

typedef struct {
    const Inst *condition;
    bool truth;
} Supposition;

static Inst *suppose(void *supposition, Builder *b, const Inst *old, UNUSED Inst **args) {
    const Supposition *s = supposition;
    return old == s->condition ? ir_bool(b, s->truth) : NULL;
}

static bool leaves_result_unused(Arena *arena, const Function *finish, Supposition supposition) {
    Arena *scratch = arena_scratch(arena);
    const Function *supposed = ir_copy(ir_begin(scratch), finish, suppose, &supposition);
    bool is_unused = !ir_count(ir_optimize(scratch, supposed, MAX_ELEMENTS), IR_ARGUMENT);
    arena_free(scratch);
    return is_unused;
}

static const Function *yielding_the_opposite(Arena *arena, const Function *finish, Supposition supposition) {
    Builder *b = ir_begin(arena);
    Inst *condition = ir_import(b, finish, supposition.condition, NULL, NULL);
    ir_result(b, supposition.truth ? ir_unary(b, IR_NOT, condition) : condition);
    return b->function;
}

static bool terms_may_fault(const Code *code) {
    const Function *parts[] = {code->operands[LEFT], code->operands[RIGHT], code->body, code->fold->combine};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (ir_count(parts[i], IR_CHECK)) return true;
    return false;
}

const Function *find_needed_results(Arena *arena, const Code *code) {
    Conditions conditions = {0};
    if (!terms_may_fault(code)) ir_walk(code->finish, note_condition, &conditions);
    for (int i = 0; i < 2 * conditions.count; i++) {
        Supposition supposition = {conditions.items[i / 2], .truth = i % 2};
        if (leaves_result_unused(arena, code->finish, supposition))
            return yielding_the_opposite(arena, code->finish, supposition);
    }
    return NULL;
}
