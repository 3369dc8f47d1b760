// A loop whose effects all have periods is checked twice over, so that the passes between can be planned as if there
// were none. They are the quiet passes, and their counter goes on from the loop's own, which then leaps past them:
//
//     repeat n, counting t:                  repeat n, counting t:
//         write u, every 100        ──>          write u, every 100
//         u = f(u)                               u = f(u)
//                                                for t from t + 1 up to the next multiple of 100, or n:
//                                                    u = f(u)
#include "graph/sections.h"

bool has_quiet_passes(const OpenSection *s, const LoopEffects *effects) {
    bool has_gaps = effects->periods.count && !effects->needs_every_pass;
    EACH (period, effects->periods) has_gaps &= !dim_equal(*period, dim_constant(1));
    return has_gaps && !s->frames_may_change && !s->checker->errors->failures;
}

// One that is wrong is an error only once the run comes to its step.
static Inst *period_of(Builder *b, Dim period) {
    return ir_binary(b, IR_MAX, ir_dim(b, period), ir_int(b, I64, 1));
}

static int check_end_of_quiet(const OpenSection *loud, const LoopEffects *effects) {
    const Section *loop = section_of(loud);
    Builder *b = ir_begin(loud->arena);
    Inst *one = ir_int(b, I64, 1);
    Inst *pass = ir_input(b, IR_COUNTER, I64, loop->counter);
    Inst *end = ir_input(b, IR_COUNTER, I64, loop->control);
    EACH (dim, effects->periods) {
        Inst *period = period_of(b, *dim);
        Inst *next = ir_binary(b, IR_MUL, ir_binary(b, IR_ADD, ir_binary(b, IR_DIV, pass, period), one), period);
        end = ir_binary(b, IR_MIN, end, next);
    }
    if (loop->stop != NO_SYMBOL) {
        Inst *stops = ir_binary(b, IR_EQ, ir_input(b, IR_COUNTER, I64, loop->stop), one);
        end = ir_select(b, stops, ir_binary(b, IR_ADD, pass, one), end);
    }
    ir_result(b, end);
    return add_control(loud->checker, b, VERB_NAMES[loud->draft->verb], loud->draft->place);
}

static Dim shortest_period(const OpenSection *loud, const LoopEffects *effects) {
    Builder *b = ir_begin(loud->arena);
    Inst *shortest = ir_int(b, I64, ENDLESS);
    EACH (period, effects->periods) shortest = ir_binary(b, IR_MIN, shortest, period_of(b, *period));
    ir_result(b, shortest);
    return computed_size(loud->checker, b);
}

void check_quiet_passes(const OpenSection *loud, const LoopEffects *effects) {
    Checker *c = loud->checker;
    int steps = c->progress.steps;
    Dim period = shortest_period(loud, effects);
    int control = check_end_of_quiet(loud, effects);
    OpenSection s = open_section(c, loud->draft, loud->bound);
    s.loud = loud;
    section_of(loud)->has_quiet_passes = section_of(&s)->is_quiet = true;
    section_of(loud)->twin = s.number;
    section_of(&s)->twin = loud->number;
    section_of(&s)->period = period;
    check_passes_up_to(&s, control);
    close_section(&s);
    c->progress.steps = steps; // which count once towards the limit
}
