#include "block/formulas.h"

#include "block/lowering.h"
#include "scalar/passes.h"

// A formula whose loops take more instructions than this is left to run with the program.
enum { FUEL = 1000000 };
// How many can be run or copied in the time that lowering a term takes, for the limits on those.
enum { INSTRUCTIONS_PER_TERM = 8 };

static void find_variable(void *found, Inst *inst) {
    *(bool *)found |= ir_names_symbol(inst) || inst->op == IR_LOAD;
}

// This asks what was written, and not what simplifying leaves of it, so n - n has a variable.
static bool has_variables(const Function *function) {
    bool found = false;
    ir_walk(function, find_variable, &found);
    return found;
}

// A function that yields the same as constants; NULL if it faults or takes too long.
static const Function *evaluate(Lowering *l, const Function *function) {
    Number *values = NEW_ARRAY(l->arena, Number, 2 * function->inst_count);
    int64_t fuel = FUEL;
    bool ends = ir_interpret_briefly(function, values, &fuel);
    charge_terms(l->environment, (FUEL - fuel) / INSTRUCTIONS_PER_TERM);
    if (!ends) return NULL;
    Builder *b = ir_begin(l->arena);
    EACH (result, function->results) ir_result(b, ir_const(b, (*result)->type, values[(*result)->id]));
    return b->function;
}

// To the blocks that name it, a formula is like a local that was set before they began.
static const Value *type_for_readers(Arena *arena, const Value *value, bool is_known) {
    Value *type = CLONE(arena, Value, value, 1);
    type->computed = !is_known && value->inst && !value_is_constant(value);
    type->items = NEW_ARRAY(arena, const Value *, value->count);
    for (int i = 0; i < value->count; i++) type->items[i] = type_for_readers(arena, value->items[i], is_known);
    return type;
}

const Formula *formula_of(Lowering *l, const Value *value) {
    Function *written = l->b->function;
    value_flatten(l, value, &written->results);
    ir_pin_unused_checks(l->arena, written);
    const Function *optimized = ir_optimize(l->arena, written, MAX_ELEMENTS);
    const Function *constants = has_variables(written) ? NULL : evaluate(l, optimized);
    bool is_known = constants != NULL;
    Formula formula = {is_known ? constants : optimized, type_for_readers(l->arena, value, is_known), is_known};
    return CLONE(l->arena, Formula, &formula, 1);
}

const Value *lower_formula(Lowering *l, const Formula *formula) {
    int terms = formula->function->inst_count / INSTRUCTIONS_PER_TERM;
    l->effort->terms += terms;
    charge_terms(l->environment, terms);
    Inst *const *leaves = ir_inline(l->b, formula->function, NULL, NULL, NULL);
    return rebuild(l, formula->value, &leaves);
}
