#include "schedule/optimism.h"

#include "scalar/passes.h"

enum {
    FEWEST_CHECKS = 2,
    FEWEST_POSITIONS = 1 << 16,
    FEWEST_WITH_LOOPS = 1 << 10,
    LARGEST_SUBSCRIPT = 1 << 30, // which leaves room to add to it
};

typedef struct {
    bool *feeds_subscript; // by id
    bool converts;         // a float to a subscript
    bool stores_early;
} Survey;

static bool converts_float(const Inst *inst) {
    return inst->op == IR_CAST && inst->type == I64 && scalar_is_float(inst->args[0]->type) &&
           !scalar_is_half(inst->args[0]->type);
}

// A remainder or a mask is left out, as what goes into those may well be large.
static bool keeps_magnitude(Op op) {
    return op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_OFFSET || op == IR_MIN || op == IR_MAX ||
           op == IR_SELECT || op == IR_BOUNDED || op == IR_CHECK;
}

static void mark_subscript(Survey *s, const Inst *value) {
    if (value->type != I64 || s->feeds_subscript[value->id]) return;
    s->feeds_subscript[value->id] = true;
    s->converts |= converts_float(value);
    for (int i = 0; keeps_magnitude(value->op) && i < value->arg_count; i++) mark_subscript(s, value->args[i]);
}

static void note_access(void *survey, Inst *inst) {
    Survey *s = survey;
    if (inst->op == IR_LOAD) mark_subscript(s, inst->args[0]);
    s->stores_early |= inst->op == IR_STORE && inst->home->owner;
}

static Survey survey_body(Arena *arena, const Function *body) {
    Survey s = {.feeds_subscript = NEW_ARRAY(arena, bool, body->inst_count)};
    ir_walk(body, note_access, &s);
    return s;
}

static void note_remainder(void *survey, Inst *inst) {
    if (inst->op == IR_MOD) mark_subscript(survey, inst->args[0]);
}

// That takes a division of 64 bits, which dwarfs the checks and is costly to have twice.
static bool wraps_converted_floats(Arena *arena, const Function *body) {
    Survey s = {.feeds_subscript = NEW_ARRAY(arena, bool, body->inst_count)};
    ir_walk(body, note_remainder, &s);
    return s.converts;
}

bool gains_by_optimism(Arena *arena, const Specialized *kernel) {
    Pattern pattern = kernel->kernel->pattern;
    if (pattern != PATTERN_MAP && pattern != PATTERN_REDUCE && pattern != PATTERN_SCATTER) return false;
    if (kernel->general || kernel->member || kernel->kernel->updates || kernel->racks.count || kernel->code.zone)
        return false;
    Survey s = survey_body(arena, kernel->code.body);
    if (s.stores_early) return false;
    bool has_checks = ir_count(kernel->code.body, IR_CHECK) >= FEWEST_CHECKS;
    return s.converts || (has_checks && !wraps_converted_floats(arena, kernel->kernel->code.body));
}

bool has_work_for_optimism(const Specialized *kernel, const Workload *work) {
    return work_positions(work) >= (kernel->has_loops ? FEWEST_WITH_LOOPS : FEWEST_POSITIONS);
}

// A GPU rounds as it converts, so the test is of what comes before.
static Inst *convert_narrowly(Builder *b, Inst *real) {
    bool is_rounded = real->op == IR_FLOOR || real->op == IR_CEIL || real->op == IR_TRUNC || real->op == IR_RINT;
    Inst *size = ir_unary(b, IR_ABS, is_rounded ? real->args[0] : real);
    Inst *fits = ir_binary(b, IR_LT, size, ir_float(b, real->type, LARGEST_SUBSCRIPT));
    Inst *word =
        ir_make(b, (Model){.op = IR_CAST, .type = I32, .arg_count = 1, .args = &real, .value.u = CAST_IS_CHECKED});
    Inst *checked = ir_check(b, fits, word, fits, (Site){0});
    return ir_ternary(b, IR_BOUNDED, ir_cast(b, I64, checked), ir_int(b, I64, -LARGEST_SUBSCRIPT),
                      ir_int(b, I64, LARGEST_SUBSCRIPT + 1));
}

static Inst *with_optimism(void *survey, Builder *b, const Inst *old, Inst **args) {
    const Survey *s = survey;
    if (s->feeds_subscript[old->id] && converts_float(old)) return convert_narrowly(b, args[0]);
    if (old->op != IR_PARAM) return NULL;
    Inst *param = ir_remake(b, old, args);
    param->range = old->range;
    return param;
}

const Function *optimistic_body(Arena *arena, const Specialized *kernel) {
    Survey s = survey_body(arena, kernel->code.body);
    Builder *b = ir_begin(arena);
    b->size_limit = INT32_MAX;
    return ir_copy(b, kernel->code.body, with_optimism, &s);
}
