// The one validator: from a draft to a graph, step by step.
#include "graph/checker.h"

#include "block/lexer.h"
#include "graph/habits.h"
#include "graph/traps.h"
#include "support/basics.h"
#include "types/precision.h"

enum { MAX_HINT = 1 << 30, MAX_STEPS = 16384, MAX_TERMS_IN_PROCEDURES = 1000000, MAX_OPEN_ARMS = 256 };

typedef uint64_t KeySet;
_Static_assert(KEY_COUNT <= 64, "a KeySet has a bit for each key");

#define KEY(name) ((KeySet)1 << KEY_##name)
#define DOMAIN_KEYS (KEY(SHAPE) | KEY(INDEX) | KEY(LAUNCH))
#define RESULT_KEYS (KEY(INTO) | KEY(KEEP))
#define VALUE_KEYS (DOMAIN_KEYS | RESULT_KEYS | KEY(TYPE))
#define FOLD_KEYS (VALUE_KEYS | KEY(OP) | KEY(COMMUTATIVE) | KEY(ACCUMULATE) | KEY(INIT))

#define LOOP_KEYS (KEY(STEPS) | KEY(COUNTER) | KEY(COLLECT) | KEY(CHECKPOINT))

static const struct {
    View (*check)(Step *step); // NULL for a call or a section
    KeySet allowed;
    KeySet required;
} VERBS[VERB_COUNT] = {
    [VERB_MAP] = {check_map, VALUE_KEYS | KEY(STACK), KEY(INTO)},
    [VERB_ZIP] = {check_zip, RESULT_KEYS | KEY(SHAPE) | KEY(LAUNCH), KEY(INTO)},
    [VERB_RESHAPE] = {check_reshape, RESULT_KEYS | KEY(SHAPE) | KEY(LAUNCH), KEY(INTO) | KEY(SHAPE)},
    [VERB_CONCAT] = {check_concat, RESULT_KEYS | KEY(AXIS) | KEY(LAUNCH), KEY(INTO)},
    [VERB_STENCIL] = {check_stencil, VALUE_KEYS | KEY(OVER) | KEY(BORDER) | KEY(OFFSETS),
                      KEY(INTO) | KEY(OVER) | KEY(BORDER)},
    [VERB_REDUCE] = {check_reduce, FOLD_KEYS | KEY(AXIS) | KEY(KEEPDIMS) | KEY(WHERE) | KEY(SEGMENTS), KEY(INTO)},
    [VERB_SCAN] = {check_scan, FOLD_KEYS | KEY(AXIS) | KEY(EXCLUSIVE) | KEY(RESTART) | KEY(REVERSE) | KEY(SEQUENTIAL),
                   KEY(INTO)},
    [VERB_SELECT] = {check_select, VALUE_KEYS | KEY(WHERE), KEY(INTO) | KEY(WHERE)},
    [VERB_SCATTER] = {check_scatter, FOLD_KEYS | KEY(AT) | KEY(BINS) | KEY(ONTO) | KEY(WHERE) | KEY(STACK),
                      KEY(INTO) | KEY(AT)},
    [VERB_SORT] = {check_sort, VALUE_KEYS | KEY(AXIS) | KEY(BY) | KEY(DESCENDING) | KEY(FIRST), KEY(INTO)},
    [VERB_FFT] = {check_fft, VALUE_KEYS | KEY(AXIS) | KEY(INVERSE) | KEY(REAL) | KEY(LENGTH), KEY(INTO)},
    [VERB_ASSERT] = {check_assert, DOMAIN_KEYS | KEY(MESSAGE), 0},
    [VERB_WRITE] = {check_write, KEY(FILE) | KEY(COLORMAP) | KEY(RANGE) | KEY(EVERY), KEY(FILE)},
    [VERB_PRINT] = {check_print, KEY(EVERY), 0},
    [VERB_CALL] = {NULL, RESULT_KEYS, 0},
    [VERB_REPEAT] = {NULL, LOOP_KEYS | KEY(UNTIL), KEY(STEPS)},
    [VERB_WHILE] = {NULL, LOOP_KEYS, KEY(STEPS)},
    [VERB_IF] = {NULL, KEY(STEPS) | KEY(ELSE), KEY(STEPS)},
};

// --- Names

const char *check_name(Checker *c, const Term *term, const char *role) {
    const char *name = term_phrase(c->arena, term, role).text;
    if (!is_name(name))
        fail_at(
            c->arena, term->phrase.place,
            "'%s' cannot be the name of %s: a name is letters, digits and _, starts with no digit, and is no keyword",
            name, role);
    return name;
}

const Type *declared_type(Checker *c, const Term *term) {
    return term_type(c->arena, term, visible_records(c->environment));
}

void add_binding(Checker *c, Binding binding) {
    push_binding(c->arena, c->environment, binding);
}

static const Binding *find_known(Checker *c, Phrase name, bool (*suits)(const Binding *binding)) {
    const Binding *binding = find_binding(c->environment, name.text);
    if (binding) return binding;
    refuse_absent_name(c->arena, c->environment, name.text, name.place);
    Suggestion suggestion = {.unknown = name.text};
    offer_bindings(c->environment, suits, &suggestion);
    fail_at(c->arena, name.place, "unknown name '%s'%s", name.text, suggestion_hint(&suggestion).text);
}

bool is_view(const Ast *block) {
    const Ast *ast = ast_item(block, 0);
    bool picks_a_field = ast->kind == AST_SUBSCRIPT && ast_item(ast, 0)->kind == AST_VIEW;
    return block->items.count == 1 && (ast->kind == AST_VIEW || picks_a_field);
}

const View *find_array(Checker *c, Phrase name) {
    if (strchr(name.text, '[') && is_view(parse_block(c->arena, name))) {
        View view = check_unnamed_map(c, full_name(c, name.text), name, NULL);
        return CLONE(c->arena, View, &view, 1);
    }
    const Binding *binding = find_known(c, name, binding_has_array);
    if (!binding_has_array(binding))
        fail_at(c->arena, name.place, "'%s' is a param, a size, a constant or a counter, but an array is needed",
                name.text);
    return &binding->view;
}

const char *check_result_name(Checker *c, const Term *term) {
    const char *name = check_name(c, term, "an array");
    const Binding *old = find_own_binding(c->environment, name);
    if (old && !binding_has_array(old))
        fail_at(c->arena, term->phrase.place, "'%s' is %s, and cannot be rebound", name,
                old->kind == BINDING_FORMULA ? "a constant" : "a param or a size");
    return name;
}

// --- Steps

static Hint key_hint(Checker *c, const Habit *habits, const char *verb, int key) {
    return habit_hint(habits, arena_format(c->arena, "%s.%s", verb, KEY_NAMES[key]));
}

bool verb_takes_code(Verb verb) {
    return verb != VERB_PRINT;
}

bool verb_needs_into(Verb verb) {
    return VERBS[verb].required & KEY(INTO);
}

bool has_sound_keys(const StepDraft *step) {
    if (step->is_unreadable || !term_given(&step->value)) return false;
    KeySet given = 0;
    for (int key = 0; key < KEY_COUNT; key++) given |= (KeySet)term_given(&step->keys[key]) << key;
    return !(given & ~VERBS[step->verb].allowed) && !(VERBS[step->verb].required & ~given);
}

static void refuse_keys(Checker *c, const void *step) {
    const StepDraft *draft = step;
    const char *verb = VERB_NAMES[draft->verb];
    if (!term_given(&draft->value)) fail_at(c->arena, draft->place, "'%s' needs a value", verb);
    for (int key = 0; key < KEY_COUNT; key++) {
        const Term *term = &draft->keys[key];
        if (term_given(term) && !(VERBS[draft->verb].allowed >> key & 1))
            fail_at(c->arena, term->phrase.place, "'%s' takes no '%s'%s", verb, KEY_NAMES[key],
                    key_hint(c, MISPLACED_KEYS, verb, key).text);
        if (!term_given(term) && VERBS[draft->verb].required >> key & 1)
            fail_at(c->arena, draft->place, "'%s' needs the key '%s'%s", verb, KEY_NAMES[key],
                    key_hint(c, MISSING_KEYS, verb, key).text);
    }
}

static const char *step_name(Arena *arena, const Term *into) {
    if (!into->listed) return into->phrase.text ? into->phrase.text : "assert";
    Text text = {.arena = arena};
    EACH (item, into->items) text_add(&text, "%s%s", text.length ? ", " : "", step_name(arena, item));
    return text_string(&text);
}

static int check_hint(Checker *c, const Term *launch, int which, const char *key) {
    if (!term_given(launch) || !term_given(term_item(launch, which))) return 0;
    int64_t hint = term_integer(c->arena, term_item(launch, which), key);
    if (hint < 1 || hint > MAX_HINT)
        fail_at(c->arena, term_item(launch, which)->phrase.place, "'%s' must be from 1 to %d", key, MAX_HINT);
    return (int)hint;
}

// Its frame is large, and would otherwise be on the stack once for each call and each section that is open.
__attribute__((noinline)) static void check_command(Checker *c, const StepDraft *draft) {
    const Term *keys = draft->keys;
    Step step = {.checker = c,
                 .arena = c->arena,
                 .draft = draft,
                 .keys = keys,
                 .name = full_name(c, step_name(c->arena, &keys[KEY_INTO])),
                 .type = declared_type(c, &keys[KEY_TYPE])};
    step.hints = (LaunchHints){check_hint(c, &keys[KEY_LAUNCH], 0, "block"),
                               check_hint(c, &keys[KEY_LAUNCH], 1, "grid"), keys[KEY_LAUNCH].phrase.place};
    int bindings = c->environment->bindings.count;
    int first_field = c->graph->fields.count;
    View result = VERBS[draft->verb].check(&step);
    pop_bindings(c->arena, c->environment, bindings); // the indices end here
    if (!verb_has_result(draft->verb)) return;
    bind_results(c, &keys[KEY_INTO], &result, 1, term_bool(c->arena, &keys[KEY_KEEP], "keep"));
    name_unpacked_fields(c, &keys[KEY_INTO], result, first_field);
}

// Whether nothing asks to round a float that was written with no type.
static bool is_unrounded_float(const Checker *c, const Binding *binding) {
    return binding->weak && scalar_part(binding->type) == F64 && !term_given(&c->draft->default_float);
}

static bool needs_double(const Checker *c, const Binding *binding) {
    bool is_single = single_gives_back(binding->value.f) && single_gives_back(binding->imaginary.f);
    return is_unrounded_float(c, binding) && !is_single;
}

View check_unnamed_map(Checker *c, const char *name, Phrase block, const Type *type) {
    StepDraft draft = {.verb = VERB_MAP, .place = block.place, .value.phrase = block};
    Step step = {.checker = c, .arena = c->arena, .draft = &draft, .keys = draft.keys, .name = name, .type = type};
    return check_map(&step);
}

View named_value(Checker *c, Phrase name) {
    const Binding *binding = find_known(c, name, NULL);
    if (binding_has_array(binding)) return binding->view;
    return check_unnamed_map(c, full_name(c, name.text), name,
                             needs_double(c, binding) ? type_number(binding->type) : NULL);
}

// False for any step but an `if` on a constant, inside a procedure.
static bool check_known_branch(Checker *c, const StepDraft *step) {
    const StepList *arm = known_arm(c, step);
    if (!arm) return false;
    if (++c->progress.open_arms > MAX_OPEN_ARMS)
        fail_at(c->arena, step->place, "branches on constants nest deeper than the limit of %d", MAX_OPEN_ARMS);
    check_steps(c, arm);
    c->progress.open_arms--;
    return true;
}

bool is_past_limits(const Checker *c) {
    return c->progress.steps > MAX_STEPS || c->environment->ledger->terms_in_procedures > MAX_TERMS_IN_PROCEDURES;
}

static void count_step(Checker *c, const StepDraft *step) {
    if (++c->progress.steps > MAX_STEPS)
        fail_at(c->arena, step->place, "the pipeline is over the limit of %d steps, its procedures written out",
                MAX_STEPS);
    if (is_past_limits(c))
        fail_at(c->arena, step->place, "the procedures are over the limit of %d terms, written out",
                MAX_TERMS_IN_PROCEDURES);
}

void check_step(Checker *c, const StepDraft *step) {
    count_step(c, step);
    if (step->verb == VERB_CALL)
        check_call(c, step);
    else if (!verb_has_steps(step->verb))
        check_command(c, step);
    else if (!check_known_branch(c, step))
        check_section_with_strays(c, step);
    if (!c->depth) keep_after_section(c, step->place);
}

// A builder can nest steps as no YAML can, and so deep that walking them would overflow the stack.
static void outline(Checker *c, const StepList *steps, int depth, int *count) {
    if (!steps) return;
    EACH (step, *steps) {
        if (++*count > MAX_STEPS)
            fail_at(c->arena, step->place, "the pipeline is over the limit of %d steps", MAX_STEPS);
        if (depth > MAX_OPEN_ARMS)
            fail_at(c->arena, step->place, "steps nest deeper than the limit of %d", MAX_OPEN_ARMS);
        if (!step->is_unreadable && !has_sound_keys(step)) try_definition(c, NULL, refuse_keys, step);
        outline(c, step->steps, depth + 1, count);
        outline(c, step->otherwise, depth + 1, count);
    }
}

void check_outline(Checker *c, const StepList *steps) {
    outline(c, steps, 0, &(int){0});
}

static void add_targets(Arena *arena, const Term *into, NameTable *names) {
    if (into->phrase.text && !strchr(into->phrase.text, '[')) name_table_add(arena, names, into->phrase.text, 0);
    EACH (item, into->items) add_targets(arena, item, names);
}

static void add_results_of(Arena *arena, const StepList *steps, NameTable *names) {
    if (!steps) return;
    EACH (step, *steps) {
        add_targets(arena, &step->keys[KEY_INTO], names);
        add_results_of(arena, step->steps, names);
        add_results_of(arena, step->otherwise, names);
    }
}

Checkpoint checkpoint_take(Checker *c) {
    return (Checkpoint){.graph = *c->graph,
                        .progress = c->progress,
                        .ties = c->ties.count,
                        .merged = c->merged.count,
                        .known_sizes = c->known_sizes.count,
                        .proven = c->proven.count,
                        .kept_inside = c->kept_inside.count,
                        .depth = c->depth,
                        .epoch = c->epoch,
                        .guard = c->guard};
}

void checkpoint_restore(Checker *c, const Checkpoint *checkpoint) {
    pop_bindings(c->arena, c->environment, checkpoint->graph.environment.bindings.count);
    Graph *graph = c->graph;
    Graph now = *graph;
    while (c->ties.count > checkpoint->ties) graph->fields.items[c->ties.items[--c->ties.count]].checked_by.count--;
    while (c->merged.count > checkpoint->merged) {
        int symbol = c->merged.items[--c->merged.count];
        graph->symbols.items[symbol].same_as = dim_symbol(symbol);
    }
    // Those changes were taken back where the symbols and the fields now lie.
    now.symbols.count = checkpoint->graph.symbols.count;
    now.fields.count = checkpoint->graph.fields.count;
    *graph = checkpoint->graph;
    graph->symbols = now.symbols;
    graph->fields = now.fields;
    graph->environment.bindings = now.environment.bindings;
    graph->environment.latest = now.environment.latest;
    c->progress = checkpoint->progress;
    c->known_sizes.count = checkpoint->known_sizes;
    c->proven.count = checkpoint->proven;
    c->kept_inside.count = checkpoint->kept_inside;
    c->depth = checkpoint->depth;
    c->epoch = checkpoint->epoch;
    c->guard = checkpoint->guard;
}

// --- Outputs

static void check_output(Checker *c, const void *output_draft) {
    const OutputDraft *draft = output_draft;
    if (draft != &c->draft->outputs.items[name_table_find(&c->draft->output_numbers, draft->name.text)])
        fail_at(c->arena, draft->name.place, "the output '%s' is repeated", draft->name.text);
    const View *stray = find_stray(c, draft->name.text);
    View view = stray ? *stray : named_value(c, draft->name);
    const Binding *binding = find_binding(c->environment, draft->name.text);
    if (!stray && binding->kind == BINDING_PARAM && is_unrounded_float(c, binding) && view.type->scalar == F32)
        c->graph->symbols.items[binding->symbol].is_output_as_single = true;
    NamedView output = {draft->name.text, draft->name.place, view};
    output.view = pair_parts(c, &output);
    PUSH(c->arena, c->graph->outputs, output);
}

// --- The whole

static void check_all(void *checker) {
    Checker *c = checker;
    const Draft *draft = c->draft;
    check_outline(c, &draft->steps); // before any is checked, so that a refusal costs nothing
    check_definitions(c);
    check_params_and_inputs(c);
    add_results_of(c->arena, &draft->steps, &c->environment->scope.results);
    try_steps(c, &draft->steps);
    bool asserts = false;
    EACH (node, c->graph->nodes) asserts |= node->always_runs;
    EACH (output, draft->outputs) try_definition(c, NULL, check_output, output);
    if (!c->errors->failures && !c->graph->outputs.count && !c->graph->kept.count && !asserts)
        fail_at(c->arena, draft->place, "there are no outputs, so nothing would be computed");
}

// The graph is of use only if no errors are noted.
static Graph *check_draft(ErrorList *errors, const Draft *draft, bool contract, bool traps_nans) {
    Arena *arena = errors->arena;
    Graph *graph = NEW(arena, Graph);
    graph->traps_nans = traps_nans;
    graph->environment.contract = contract;
    Checker checker = {.arena = arena,
                       .errors = errors,
                       .draft = draft,
                       .graph = graph,
                       .environment = &graph->environment,
                       .guard = NO_SECTION};
    checker.lacks_data = errors->failures > 0;
    graph->environment.slice_size = slice_size;
    graph->environment.shapes_look_alike = shapes_look_alike;
    graph->environment.checker = &checker;
    graph->environment.ledger = NEW(arena, Ledger);
    graph->environment.ledger->has_lost_names = draft->has_lost_names;
    errors_try(errors, check_all, &checker);
    return graph;
}

Graph *graph_check(Arena *arena, const Draft *draft, bool contract, bool traps_nans) {
    ErrorList errors = {.arena = arena};
    Graph *graph = check_draft(&errors, draft, contract, traps_nans);
    errors_raise(&errors);
    if (traps_nans) trap_nans(arena, graph);
    return graph;
}

void graph_find_errors(ErrorList *errors, const Draft *draft) {
    check_draft(errors, draft, false, false);
}
