// Going on after an error, to report others that do not follow from it.
//
// A step that fails is taken back, and the names that it would have bound count as failed. A later step that mentions
// one cannot be typed, so it fails too, in silence. Either kind is then skimmed: its blocks are parsed and searched for
// unknown names, which needs no types. That is also how one block comes to have two errors.
//
// In a procedure, one bad argument could make every step wrong, so the steps after the first failure are only skimmed.
#include "graph/checker.h"

#include "block/unknown.h"

#include <ctype.h>

// The keys that hold blocks, or the names of arrays.
static const Key KEYS_WITH_NAMES[] = {KEY_SHAPE, KEY_INIT, KEY_WHERE, KEY_SEGMENTS, KEY_RESTART, KEY_AT,    KEY_BINS,
                                      KEY_ONTO,  KEY_BY,   KEY_FIRST, KEY_LENGTH,   KEY_OVER,    KEY_UNTIL, KEY_EVERY};

// --- Failed names

// Keeps its uses from being errors of their own.
static void fail_name(Checker *c, const char *name) {
    name_table_add(c->arena, &c->environment->ledger->failed_names, name, 0);
}

static void fail_binding(Checker *c, const char *name) {
    fail_name(c, name);
    const Binding *old = find_own_binding(c->environment, name);
    if (old && binding_has_array(old)) add_binding(c, (Binding){.name = name, .kind = BINDING_NOTHING});
}

static void fail_targets(Checker *c, const Term *term) {
    if (term->phrase.text) fail_binding(c, target_name(c->arena, term->phrase));
    EACH (item, term->items) fail_targets(c, item);
}

static void fail_results(Checker *c, const StepDraft *step) {
    bool lacks_into = !term_given(&step->keys[KEY_INTO]) && (step->is_unreadable || verb_needs_into(step->verb));
    c->environment->ledger->has_lost_names |= lacks_into;
    fail_targets(c, &step->keys[KEY_INTO]);
    fail_targets(c, &step->keys[KEY_COUNTER]);
    EACH (history, step->keys[KEY_COLLECT].items)
        if (history->key) fail_binding(c, history->key);
    const StepList *lists[] = {step->steps, step->otherwise};
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (int k = 0; lists[i] && k < lists[i]->count; k++) fail_results(c, &lists[i]->items[k]);
}

// The next name in code that need not parse, or NULL.
static const char *next_word(Arena *arena, const char **text) {
    while (**text && !isalpha((unsigned char)**text) && **text != '_') ++*text;
    const char *start = *text;
    while (isalnum((unsigned char)**text) || **text == '_') ++*text;
    *text += **text == '?' && *text != start;
    return *text == start ? NULL : arena_substring(arena, start, (size_t)(*text - start));
}

void fail_functions(Checker *c, const char *text) {
    const char *previous = "";
    for (const char *word; (word = next_word(c->arena, &text)); previous = word)
        if (words_contain("def function self", previous) || (*text == '(' && is_unknown_function(c->environment, word)))
            fail_name(c, word);
}

static bool mentions_failed_name(Checker *c, const Term *term) {
    const char *text = term->phrase.text ? term->phrase.text : "";
    for (const char *word; (word = next_word(c->arena, &text));)
        if (is_failed_name(c->environment, word)) return true;
    EACH (item, term->items)
        if (mentions_failed_name(c, item)) return true;
    return false;
}

static bool updates_failed_name(Checker *c, const Term *into) {
    EACH (item, into->items)
        if (updates_failed_name(c, item)) return true;
    return into->phrase.text && strchr(into->phrase.text, '[') && mentions_failed_name(c, into);
}

static bool rests_on_failure(Checker *c, const StepDraft *step) {
    if (!c->errors->failures) return false;
    bool does = mentions_failed_name(c, &step->value) || mentions_failed_name(c, &step->keys[KEY_OP]) ||
                updates_failed_name(c, &step->keys[KEY_INTO]);
    for (int i = 0; i < COUNT_OF(KEYS_WITH_NAMES); i++)
        does |= KEYS_WITH_NAMES[i] != KEY_UNTIL && mentions_failed_name(c, &step->keys[KEYS_WITH_NAMES[i]]);
    return does;
}

// --- Skimming

typedef struct {
    Checker *checker;
    const StepDraft *step;
    const Term *term;
    Surroundings around;
    AstVec unknown;
    const Ast *name;  // the one in hand
    bool lacks_array; // there is an unknown name that is no function
} Skim;

static void find_unknown(void *skim) {
    Skim *s = skim;
    const Ast *block = parse_block(s->checker->arena, s->term->phrase);
    bool is_call = s->step->verb == VERB_CALL && s->term == &s->step->value;
    s->around.locals = (NameVec){0};
    const Term *index = &s->step->keys[KEY_INDEX];
    for (int i = 0; i < term_count(index); i++)
        if (term_item(index, i)->phrase.text) PUSH(s->around.arena, s->around.locals, term_item(index, i)->phrase.text);
    static const char *const positions[] = {"i", "j", "k"}; // in place of an offset, which lowering tells better
    for (int i = 0; s->step->verb == VERB_STENCIL && i < COUNT_OF(positions); i++)
        PUSH(s->around.arena, s->around.locals, positions[i]);
    add_assigned_names(s->around.arena, block, &s->around.locals);
    add_unknown_names(&s->around, is_call ? ast_item(block, 0) : block, &s->unknown);
}

static void refuse_name(void *skim) {
    const Skim *s = skim;
    refuse_unknown(&s->around, s->name);
}

static void skim_term(Skim *s, const Term *term) {
    ErrorList *errors = s->checker->errors;
    EACH (item, term->items) skim_term(s, item);
    s->term = term;
    s->unknown.count = 0;
    if (!term->phrase.text || !errors_try(errors, find_unknown, s)) return;
    EACH (name, s->unknown) {
        s->name = *name;
        s->lacks_array |= s->name->kind == AST_NAME;
        errors_try(errors, refuse_name, s);
    }
}

static void skim_steps(Checker *c, const StepList *steps);

// A step is skimmed once, however many sections and calls around it fail. True if it names an unknown array.
static bool skim(Checker *c, const StepDraft *step) {
    const char *address = arena_format(c->arena, "%p", (const void *)step);
    if (!name_table_add(c->arena, &c->skimmed, address, 0)) return false;
    Skim s = {.checker = c, .step = step, .around = {c->arena, c->environment}};
    fail_targets(c, &step->keys[KEY_COUNTER]); // which the condition of a `while` sees
    if (!step->is_unreadable && verb_takes_code(step->verb)) skim_term(&s, &step->value);
    bool has_steps = step->steps || step->otherwise;
    if (has_steps) fail_results(c, step);
    for (int i = 0; i < COUNT_OF(KEYS_WITH_NAMES); i++) skim_term(&s, &step->keys[KEYS_WITH_NAMES[i]]);
    skim_steps(c, step->steps);
    skim_steps(c, step->otherwise);
    return s.lacks_array;
}

static void skim_steps(Checker *c, const StepList *steps) {
    for (int i = 0; steps && i < steps->count; i++) skim(c, &steps->items[i]);
}

// --- Params, inputs and constants

typedef struct {
    Checker *checker;
    void (*check)(Checker *c, const void *draft);
    const void *draft;
} Definer;

static void define(void *definer) {
    const Definer *d = definer;
    d->check(d->checker, d->draft);
}

bool try_definition(Checker *c, const char *name, void (*check)(Checker *c, const void *draft), const void *draft) {
    if (errors_try(c->errors, define, &(Definer){c, check, draft})) return true;
    if (name) fail_name(c, name);
    return false;
}

// --- Steps

typedef struct {
    Checker *checker;
    const StepDraft *step;
} Attempt;

static void attempt_step(void *attempt) {
    const Attempt *a = attempt;
    Checker *c = a->checker;
    if (!has_sound_keys(a->step) || rests_on_failure(c, a->step)) arena_give_up(c->arena);
    check_step(c, a->step);
}

// Where skimming finds the step's own error again, the step has the better words, since it knew the types. An unknown
// array is missing from the domain, so any other error may only follow from that.
static void recover(Checker *c, const StepDraft *step, const Error *error) {
    ErrorList *errors = c->errors;
    bool is_past = is_past_limits(c);
    bool is_new = error && errors_find_place(errors, error) < 0;
    bool lacks_array = !is_past && skim(c, step) && !verb_has_steps(step->verb);
    int found = is_new ? errors_find_place(errors, error) : -1;
    if (found >= 0)
        errors->errors.items[found] = error;
    else if (!lacks_array)
        errors_note(errors, error);
    errors->is_closed |= is_past;
    fail_results(c, step);
}

static bool try_step(Checker *c, const StepDraft *step) {
    Checkpoint start = checkpoint_take(c);
    const Error *error;
    if (errors_catch(c->errors, attempt_step, &(Attempt){c, step}, &error)) return true;
    int steps = c->progress.steps; // which count towards the limit though they are taken back
    checkpoint_restore(c, &start);
    c->progress.steps = steps;
    recover(c, step, error);
    return false;
}

bool try_steps(Checker *c, const StepList *steps) {
    bool all_pass = true;
    EACH (step, *steps) {
        if (c->is_guessing)
            attempt_step(&(Attempt){c, step});
        else if (all_pass || !c->progress.expansion)
            all_pass &= try_step(c, step);
        else
            recover(c, step, NULL);
    }
    return all_pass;
}

void check_steps(Checker *c, const StepList *steps) {
    if (!try_steps(c, steps)) arena_give_up(c->arena);
}
