// What can be told of a section's steps before they are checked: which arm an `if` on a constant takes, and so which
// names the section binds.
#include "graph/checker.h"

#include "block/formulas.h"

const StepList *known_arm(Checker *c, const StepDraft *step) {
    static const StepList nothing;
    if (step->verb != VERB_IF || !c->progress.expansion) return NULL;
    Blocks blocks = parse_blocks(c, &step->value);
    Lowering *l = lowering_begin(c->arena, c->environment, "if", NULL);
    Inst *holds = value_condition(l, lower_blocks(l, &blocks), blocks.place);
    const Formula *condition = formula_of(l, value_scalar(l, holds));
    if (!condition->is_known) return NULL;
    const StepList *arm = ir_is_int(condition->function->results.items[0], true) ? step->steps : step->otherwise;
    return arm ? arm : &nothing;
}

// --- Looking ahead

typedef struct {
    Checker *checker;
    bool looks_ahead; // or else it takes both arms of every `if`
    NameVec changing; // all names that may mean something else further on
    NameVec bound;
} Survey;

static bool mentions_any(const Ast *ast, NameVec names) {
    if (ast->kind == AST_NAME && names_find(names, ast->name) >= 0) return true;
    EACH (item, ast->items)
        if (mentions_any(*item, names)) return true;
    return false;
}

typedef struct {
    const Survey *survey;
    const StepDraft *branch;
    const StepList *arm;
} Forecast;

static void forecast_arm(void *context) {
    Forecast *f = context;
    Checker *c = f->survey->checker;
    const Ast *condition = parse_blocks(c, &f->branch->value).ast;
    if (condition && !mentions_any(condition, f->survey->changing)) f->arm = known_arm(c, f->branch);
}

// NULL if it is too early to tell. An error is left for the step to report, if it is ever reached.
static const StepList *foreseen_arm(const Survey *s, const StepDraft *step) {
    if (!s->looks_ahead || step->verb != VERB_IF) return NULL;
    Checker *c = s->checker;
    Forecast forecast = {s, step, NULL};
    Checkpoint start = checkpoint_take(c);
    bool ok = arena_try(c->arena, c->arena->error, forecast_arm, &forecast);
    if (!ok && c->arena->error->status == STATUS_MEMORY) arena_unwind(c->arena);
    checkpoint_restore(c, &start); // the sizes of any views in it
    return forecast.arm;
}

static void add_name(Survey *s, const char *name) {
    if (names_find(s->bound, name) < 0) PUSH(s->checker->arena, s->bound, name);
}

static void add_targets(Survey *s, const Term *term) {
    if (term->phrase.text && !term->listed) add_name(s, target_name(s->checker->arena, term->phrase));
    EACH (item, term->items) add_targets(s, item);
}

static void survey_steps(Survey *s, const StepList *steps) {
    if (!steps) return;
    EACH (step, *steps) {
        add_targets(s, &step->keys[KEY_INTO]);
        add_targets(s, &step->keys[KEY_COUNTER]);
        EACH (history, step->keys[KEY_COLLECT].items)
            if (history->key) add_name(s, history->key);
        const StepList *arm = foreseen_arm(s, step);
        survey_steps(s, arm ? arm : step->steps);
        if (!arm) survey_steps(s, step->otherwise);
    }
}

// An arm that is not taken binds nothing, so it does not keep an argument from staying weak or constant.
NameVec names_bound_inside(Checker *c, const StepDraft *section) {
    Survey all = {.checker = c};
    survey_steps(&all, section->steps);
    survey_steps(&all, section->otherwise);
    if (!c->progress.expansion) return all.bound;
    add_targets(&all, &section->keys[KEY_COUNTER]);
    Survey taken = {.checker = c, .looks_ahead = true, .changing = all.bound};
    survey_steps(&taken, section->steps);
    survey_steps(&taken, section->otherwise);
    return taken.bound;
}
