// The one validator: from a draft to a graph, step by step.
#include "graph/checker.h"

#include "block/lexer.h"
#include "support/basics.h"
#include "types/precision.h"

enum { MAX_HINT = 1 << 30, MAX_STEPS = 16384 };

typedef uint64_t KeySet;
_Static_assert(KEY_COUNT <= 64, "a KeySet has a bit for each key");

#define KEY(name) ((KeySet)1 << KEY_##name)
#define DOMAIN_KEYS (KEY(SHAPE) | KEY(INDEX) | KEY(LAUNCH))
#define RESULT_KEYS (KEY(INTO) | KEY(KEEP))
#define VALUE_KEYS (DOMAIN_KEYS | RESULT_KEYS | KEY(TYPE))
#define FOLD_KEYS (VALUE_KEYS | KEY(OP) | KEY(COMMUTATIVE) | KEY(INIT))

#define LOOP_KEYS (KEY(STEPS) | KEY(COUNTER) | KEY(COLLECT))

static const struct {
    View (*check)(Step *step); // NULL for a call or a section
    KeySet allowed;
    KeySet required;
} VERBS[VERB_COUNT] = {
    [VERB_MAP] = {check_map, VALUE_KEYS, KEY(INTO)},
    [VERB_ZIP] = {check_zip, RESULT_KEYS | KEY(SHAPE) | KEY(LAUNCH), KEY(INTO)},
    [VERB_RESHAPE] = {check_reshape, RESULT_KEYS | KEY(SHAPE) | KEY(LAUNCH), KEY(INTO) | KEY(SHAPE)},
    [VERB_CONCAT] = {check_concat, RESULT_KEYS | KEY(AXIS) | KEY(LAUNCH), KEY(INTO)},
    [VERB_STENCIL] = {check_stencil, VALUE_KEYS | KEY(OVER) | KEY(BORDER) | KEY(OFFSETS),
                      KEY(INTO) | KEY(OVER) | KEY(BORDER)},
    [VERB_REDUCE] = {check_reduce, FOLD_KEYS | KEY(AXIS) | KEY(KEEPDIMS) | KEY(WHERE) | KEY(SEGMENTS), KEY(INTO)},
    [VERB_SCAN] = {check_scan, FOLD_KEYS | KEY(AXIS) | KEY(EXCLUSIVE) | KEY(RESTART) | KEY(REVERSE) | KEY(SEQUENTIAL),
                   KEY(INTO)},
    [VERB_SELECT] = {check_select, VALUE_KEYS | KEY(WHERE), KEY(INTO) | KEY(WHERE)},
    [VERB_SCATTER] = {check_scatter, FOLD_KEYS | KEY(AT) | KEY(BINS) | KEY(ONTO) | KEY(WHERE), KEY(INTO) | KEY(AT)},
    [VERB_SORT] = {check_sort, VALUE_KEYS | KEY(BY) | KEY(DESCENDING) | KEY(FIRST), KEY(INTO)},
    [VERB_ASSERT] = {check_assert, DOMAIN_KEYS | KEY(MESSAGE), 0},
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
    return term_type(c->arena, term, c->environment->records);
}

void add_binding(Checker *c, Binding binding) {
    push_binding(c->arena, c->environment, binding);
}

static const Binding *find_known(Checker *c, Phrase name) {
    const Binding *binding = find_binding(c->environment, name.text);
    if (binding) return binding;
    refuse_absent_name(c->arena, c->environment, name.text, name.place);
    Suggestion suggestion = {.unknown = name.text};
    EACH (known, c->environment->bindings) suggestion_offer(&suggestion, known->name);
    fail_at(c->arena, name.place, "unknown name '%s'%s", name.text, suggestion_hint(&suggestion).text);
}

const View *find_array(Checker *c, Phrase name) {
    const Binding *binding = find_known(c, name);
    if (binding->kind != BINDING_ARRAY)
        fail_at(c->arena, name.place, "'%s' is a param, a size or a counter, but an array is needed", name.text);
    return &binding->view;
}

// --- Steps

static void check_keys(Checker *c, const StepDraft *draft) {
    const char *verb = VERB_NAMES[draft->verb];
    if (!term_given(&draft->value)) fail_at(c->arena, draft->place, "'%s' needs a value", verb);
    for (int key = 0; key < KEY_COUNT; key++) {
        const Term *term = &draft->keys[key];
        if (term_given(term) && !(VERBS[draft->verb].allowed >> key & 1))
            fail_at(c->arena, term->phrase.place, "'%s' takes no '%s'", verb, KEY_NAMES[key]);
        if (!term_given(term) && VERBS[draft->verb].required >> key & 1)
            fail_at(c->arena, draft->place, "'%s' needs the key '%s'", verb, KEY_NAMES[key]);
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

static void check_command(Checker *c, const StepDraft *draft) {
    const Term *keys = draft->keys;
    Step step = {.checker = c,
                 .arena = c->arena,
                 .draft = draft,
                 .keys = keys,
                 .name = step_name(c->arena, &keys[KEY_INTO]),
                 .type = declared_type(c, &keys[KEY_TYPE])};
    step.hints = (LaunchHints){check_hint(c, &keys[KEY_LAUNCH], 0, "block"),
                               check_hint(c, &keys[KEY_LAUNCH], 1, "grid"), keys[KEY_LAUNCH].phrase.place};
    int bindings = c->environment->bindings.count;
    View result = VERBS[draft->verb].check(&step);
    pop_bindings(c->arena, c->environment, bindings); // the indices end here
    if (draft->verb != VERB_ASSERT)
        bind_result(c, &keys[KEY_INTO], result, term_bool(c->arena, &keys[KEY_KEEP], "keep"), bindings);
}

void check_steps(Checker *c, const StepList *steps) {
    EACH (step, *steps) {
        check_keys(c, step);
        if (step->verb == VERB_CALL)
            check_call(c, step);
        else if (verb_has_steps(step->verb))
            check_section(c, step);
        else
            check_command(c, step);
        if (!c->depth) keep_after_section(c, step->place);
    }
}

// Before any is checked, so that the refusal costs nothing.
static void count_steps(Arena *arena, const StepList *steps, int *count) {
    if (!steps) return;
    EACH (step, *steps) {
        if (++*count > MAX_STEPS) fail_at(arena, step->place, "the pipeline is over the limit of %d steps", MAX_STEPS);
        count_steps(arena, step->steps, count);
        count_steps(arena, step->otherwise, count);
    }
}

Checkpoint checkpoint_take(Checker *c) {
    return (Checkpoint){.graph = *c->graph,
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
    c->known_sizes.count = checkpoint->known_sizes;
    c->proven.count = checkpoint->proven;
    c->kept_inside.count = checkpoint->kept_inside;
    c->depth = checkpoint->depth;
    c->epoch = checkpoint->epoch;
    c->guard = checkpoint->guard;
}

// --- Outputs

// Whether a param is a float with more digits than f32 gives back, and nothing asks to round it.
static bool needs_double(const Checker *c, const Binding *param) {
    bool is_weak_float = param->weak && param->type == F64;
    return is_weak_float && !term_given(&c->draft->default_float) && !single_gives_back(param->value.f);
}

View named_value(Checker *c, Phrase name) {
    const Binding *binding = find_known(c, name);
    if (binding->kind == BINDING_ARRAY) return binding->view;
    StepDraft draft = {.verb = VERB_MAP, .place = name.place, .value.phrase = name};
    Step step = {.checker = c, .arena = c->arena, .draft = &draft, .keys = draft.keys, .name = name.text};
    if (needs_double(c, binding)) step.type = type_scalar(F64);
    return check_map(&step);
}

static void check_output(Checker *c, const OutputDraft *draft, NameTable *earlier) {
    if (!name_table_add(c->arena, earlier, draft->name.text, 0))
        fail_at(c->arena, draft->name.place, "the output '%s' is repeated", draft->name.text);
    View view = named_value(c, draft->name);
    PUSH(c->arena, c->graph->outputs, (NamedView){draft->name.text, draft->name.place, view});
}

Graph *graph_check(Arena *arena, const Draft *draft, bool contract) {
    Graph *graph = NEW(arena, Graph);
    graph->environment.contract = contract;
    Checker checker = {
        .arena = arena, .draft = draft, .graph = graph, .environment = &graph->environment, .guard = NO_SECTION};
    graph->environment.slice_size = slice_size;
    graph->environment.checker = &checker;
    count_steps(arena, &draft->steps, &(int){0});
    graph->environment.records = draft_records(arena, draft);
    EACH (text, draft->functions)
        parse_definitions(arena, *text, graph->environment.records, &graph->environment.definitions);
    check_params_and_inputs(&checker);
    check_steps(&checker, &draft->steps);
    bool asserts = false;
    EACH (node, graph->nodes) asserts |= node->always_runs;
    NameTable outputs = {0};
    EACH (output, draft->outputs) check_output(&checker, output, &outputs);
    if (!graph->outputs.count && !graph->kept.count && !asserts)
        fail_at(arena, draft->place, "there are no outputs, so nothing would be computed");
    return graph;
}
