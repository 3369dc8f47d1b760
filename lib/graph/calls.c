// call. A procedure's steps are checked where the call stands, in a scope of their own, so nothing below the checker
// knows of procedures. All that is left of a call is a link in the places of its errors and faults.
//
// An argument is checked in the caller's scope, and becomes one of three things:
//
//     an array's name       the same fields under another name
//     a view                a map of it, which the planner never stores
//     a block of rank 0     a formula, so that it stays weak or constant and the host can compute sizes from it. Beside
//                           that is a map of it, for where an array is needed; nothing runs that unless it is. A costly
//                           number that has a type is only the map, so that it is computed once
#include "graph/checker.h"

#include "block/formulas.h"
#include "block/lexer.h"
#include "block/views.h"
#include "graph/habits.h"

enum { MAX_CALL_DEPTH = 64 };

// The call in hand.
typedef struct {
    Checker *checker;
    Arena *arena;
    const StepDraft *draft;
    const Procedure *procedure;
    const char *name;    // the procedure's
    VEC(Phrase) phrases; // of the arguments
    BindingVec arguments;
    VEC(View) results;
} Call;

static const char *name_in_procedure(Arena *arena, const char *procedure, const char *name) {
    return arena_format(arena, "%s/%s", procedure, name);
}

const char *full_name(const Checker *c, const char *name) {
    const Expansion *expansion = c->progress.expansion;
    return expansion ? name_in_procedure(c->arena, expansion->procedure, name) : name;
}

// --- Reading the call

static const Procedure *find_procedure(Checker *c, const Ast *name) {
    const Environment *environment = c->environment;
    int latest = name_table_find(&environment->procedures, name->name);
    for (int i = latest; i != NO_NAME; i = c->procedures.items[i].namesake)
        if (namespace_sees(environment->scope.namespace, c->procedures.items[i].home, name->name))
            return &c->procedures.items[i];
    if (latest != NO_NAME)
        fail_at(c->arena, name->place, "unknown procedure '%s': %s", name->name,
                reason_unseen(c->procedures.items[latest].home, name->name));
    if (find_definition(environment, name->name))
        fail_at(c->arena, name->place, "'%s' is a function, not a procedure; call it in a block, as in a 'map'",
                name->name);
    Suggestion suggestion = {.unknown = name->name, .advice = habit_advice(CALL_HABITS, name->name)};
    EACH (known, c->procedures)
        if (namespace_sees(environment->scope.namespace, known->home, known->draft->name.text))
            suggestion_offer(&suggestion, known->draft->name.text);
    fail_at(c->arena, name->place, "unknown procedure '%s'%s", name->name, suggestion_hint(&suggestion).text);
}

// Every other byte stays where it is.
static Phrase without_comments(Arena *arena, Phrase phrase) {
    char *text = arena_string(arena, phrase.text);
    for (char *comment = text; (comment = strchr(comment, '#'));) memset(comment, ' ', strcspn(comment, "\n"));
    phrase.text = text;
    return phrase;
}

// Each argument is a block in its own right, so the text is split where the parser has found it sound.
static void read_call(Call *call) {
    Arena *arena = call->arena;
    Phrase phrase = without_comments(arena, term_phrase(arena, &call->draft->value, "call"));
    const Ast *block = parse_block(arena, phrase);
    const Ast *ast = ast_item(block, 0);
    bool is_call = (ast->kind == AST_CALL || ast->kind == AST_NAME) && !ast->has_receiver && !ast->built_in;
    if (block->items.count > 1 || !is_call)
        fail_at(arena, phrase.place,
                "'call' takes a procedure and its arguments, as in smooth(u, 2), and nothing else");
    call->procedure = find_procedure(call->checker, ast);
    call->name = ast->name;
    int wanted = call->procedure->draft->takes.count;
    if (ast->items.count != wanted)
        fail_at(arena, ast->place, "'%s' takes %d argument%s, not %d", call->name, wanted, wanted == 1 ? "" : "s",
                ast->items.count);
    size_t start = strcspn(phrase.text, "(") + 1;
    for (int i = 0; i < wanted; i++) {
        size_t end = item_end(phrase.text, start);
        PUSH(arena, call->phrases, phrase_part(arena, phrase, start, end));
        start = end + 1;
    }
}

static void check_targets(const Call *call) {
    const Term *into = &call->draft->keys[KEY_INTO];
    int given = term_count(&call->procedure->draft->gives);
    if (!given && term_given(into))
        fail_at(call->arena, into->phrase.place, "'%s' gives nothing, so its call takes no 'into'", call->name);
    if (given && !term_given(into))
        fail_at(call->arena, call->draft->place, "'call' needs the key 'into', for what '%s' gives", call->name);
    if (given > 1 && term_count(into) != given)
        fail_at(call->arena, into->phrase.place, "'%s' gives %d arrays, but 'into' has %d name%s", call->name, given,
                term_count(into), term_count(into) == 1 ? "" : "s");
}

// --- Arguments

static void require_rank_0(const Call *call, const Ast *block) {
    const Environment *environment = call->checker->environment;
    AstVec bare = {0};
    add_bare_arrays(call->arena, environment, block, &bare);
    EACH (mention, bare)
        if ((*mention)->kind == AST_VIEW || find_binding(environment, (*mention)->name)->view.shape.rank)
            fail_at(call->arena, (*mention)->place,
                    "an argument of '%s' is an array, a view or a block of rank 0, but this one computes with the "
                    "elements of '%s'; make it an array in a step of its own",
                    call->name, (*mention)->name);
}

static bool is_worth_storing(const Formula *formula) {
    const Value *value = formula->value;
    bool is_costly = ir_count(formula->function, IR_LOAD) || ir_count(formula->function, IR_LOOP);
    return is_costly && value->kind != VALUE_TUPLE && !value->weak;
}

static Binding array_binding(const char *name, View view) {
    return (Binding){.name = name, .kind = BINDING_ARRAY, .view = view};
}

// Its slices do not stretch inside the procedure either.
static View check_view(Checker *c, const char *name, Phrase phrase, const Ast *ast) {
    View view = check_unnamed_map(c, name, phrase, NULL);
    if (ast->kind != AST_VIEW) ast = ast_item(ast, 0);
    const Binding *array = sliced_array(c->arena, c->environment, ast);
    view.sliced_axes = measure_view(c->arena, c->environment, &array->view, ast).sliced_axes;
    return view;
}

static Binding check_argument(const Call *call, const char *name, Phrase phrase) {
    Checker *c = call->checker;
    const char *step = name_in_procedure(c->arena, call->name, name);
    const Ast *block = parse_block(c->arena, phrase);
    const Ast *ast = ast_item(block, 0);
    const Binding *named = ast->kind == AST_NAME && !ast->built_in ? find_binding(c->environment, ast->name) : NULL;
    if (named && named->kind == BINDING_ARRAY) return array_binding(name, named->view);
    if (is_view(block)) return array_binding(name, check_view(c, step, phrase, ast));

    require_rank_0(call, block);
    Lowering *l = lowering_begin(c->arena, c->environment, step, NULL);
    const Formula *formula = formula_of(l, lower_block(l, block));
    View stored = check_unnamed_map(c, step, phrase, NULL);
    if (is_worth_storing(formula)) return array_binding(name, stored);
    return (Binding){.name = name, .kind = BINDING_FORMULA, .view = stored, .formula = formula, .is_argument = true};
}

// --- The shapes under `takes`. These are checked inside the call, with all arguments bound.

// The private procedures of what is built in go by the one that the user called.
static const char *public_name(const Call *call) {
    const Expansion *expansion = call->checker->progress.expansion;
    while (expansion->procedure[0] == '_' && place_is_built_in(expansion->call->place)) expansion = expansion->caller;
    return expansion->procedure;
}

static void bind_size(Checker *c, const char *name, Dim size) {
    if (size.symbol == NO_SYMBOL)
        add_binding(c,
                    (Binding){.name = name, .kind = BINDING_CONSTANT, .type = I64, .value.i = dim_value(size, NULL)});
    else
        add_binding(c, (Binding){.name = name, .kind = BINDING_SIZE, .symbol = size.symbol});
}

static void bind_sizes(const Call *call, const ArgumentDraft *declared, const Shape *shape) {
    Checker *c = call->checker;
    int rank = term_count(&declared->shape);
    if (shape->rank != rank)
        fail_at(c->arena, declared->name.place, "'%s' takes '%s' of rank %d, but this argument has rank %d",
                public_name(call), declared->name.text, rank, shape->rank);
    for (int axis = 0; axis < rank; axis++) {
        const char *entry = term_phrase(c->arena, term_item(&declared->shape, axis), "takes").text;
        if (is_name(entry) && !find_own_binding(c->environment, entry)) bind_size(c, entry, shape->dims[axis]);
    }
}

static void check_sizes(const Call *call, const ArgumentDraft *declared, const View *view) {
    Checker *c = call->checker;
    Shape wanted = view->shape;
    for (int axis = 0; axis < wanted.rank; axis++) {
        Phrase entry = term_item(&declared->shape, axis)->phrase;
        const Binding *size = find_own_binding(c->environment, entry.text);
        bool is_own_size = size && size->kind == BINDING_SIZE;
        wanted.dims[axis] = is_own_size ? dim_symbol(size->symbol) : check_size(c, entry);
        const char *message = arena_format(
            c->arena, "'%s' takes '%s' with the size %s on axis %d, which is {limit}, but this argument has {value}",
            public_name(call), declared->name.text, entry.text, axis);
        require_equal(c, view->shape.dims[axis], wanted.dims[axis], entry.place, message);
    }
    if (wanted.rank) tie_to_sizes(c, view, &wanted);
}

static void bind_arguments(const Call *call) {
    const ArgumentDraft *declared = call->procedure->draft->takes.items;
    const Binding *arguments = call->arguments.items;
    int count = call->arguments.count;
    for (int i = 0; i < count; i++) add_binding(call->checker, arguments[i]);
    for (int i = 0; i < count; i++)
        if (term_given(&declared[i].shape)) bind_sizes(call, &declared[i], &arguments[i].view.shape);
    for (int i = 0; i < count; i++)
        if (term_given(&declared[i].shape)) check_sizes(call, &declared[i], &arguments[i].view);
}

// --- The call

// The caller's names may be the same as the procedure's, so what that keeps goes by its full name. Inside a section
// there is no name left to keep it by, once the section has ended.
static void disown_kept(const Call *call, int first_kept, int first_kept_inside) {
    Checker *c = call->checker;
    c->kept_inside.count = first_kept_inside;
    for (int i = first_kept; i < c->graph->kept.count; i++) {
        NamedView *kept = &c->graph->kept.items[i];
        if (!strchr(kept->name, '/')) kept->name = name_in_procedure(c->arena, call->name, kept->name);
    }
}

static void expand(Call *call) {
    Checker *c = call->checker;
    Environment *environment = c->environment;
    const ProcedureDraft *procedure = call->procedure->draft;
    const Expansion *caller = c->progress.expansion;
    int depth = caller ? caller->depth + 1 : 1;
    if (depth > MAX_CALL_DEPTH)
        fail_at(c->arena, call->draft->place, "calls nest deeper than the limit of %d%s", MAX_CALL_DEPTH,
                recursion_hint(c));
    NameScope outer = environment->scope;
    int first_own = environment->bindings.count;
    int first_kept = c->graph->kept.count;
    int first_kept_inside = c->kept_inside.count;
    environment->scope = (NameScope){.namespace = call->procedure->home, .first_own = first_own, .in_procedure = true};
    c->progress.expansion = CLONE(c->arena, Expansion, (&(Expansion){call->draft, call->name, caller, depth}), 1);
    arena_enter(c->arena, call->draft->place, arena_format(c->arena, "in '%s', called here", call->name));

    bind_arguments(call);
    check_steps(c, procedure->steps);
    for (int i = 0; i < term_count(&procedure->gives); i++) {
        View result = named_value(c, term_item(&procedure->gives, i)->phrase);
        result.sliced_axes = 0; // to the caller it is an array like any other
        PUSH(c->arena, call->results, result);
    }

    arena_leave(c->arena);
    c->progress.expansion = caller;
    pop_bindings(c->arena, environment, first_own);
    environment->scope = outer;
    disown_kept(call, first_kept, first_kept_inside);
}

// A single array that is given to a list is unpacked, as any verb's is.
static void bind_what_is_given(const Call *call) {
    if (!call->results.count) return;
    const Term *into = &call->draft->keys[KEY_INTO];
    bool keep = term_bool(call->arena, &call->draft->keys[KEY_KEEP], "keep");
    bool is_one_each = call->procedure->draft->gives.listed && term_count(into) == call->results.count;
    const Term *targets = is_one_each ? term_item(into, 0) : into;
    bind_results(call->checker, targets, call->results.items, call->results.count, keep);
}

void check_call(Checker *c, const StepDraft *draft) {
    Call *call = CLONE(c->arena, Call, (&(Call){.checker = c, .arena = c->arena, .draft = draft}), 1);
    read_call(call);
    check_targets(call);
    for (int i = 0; i < call->phrases.count; i++) {
        const char *name = call->procedure->draft->takes.items[i].name.text;
        PUSH(c->arena, call->arguments, check_argument(call, name, call->phrases.items[i]));
    }
    expand(call);
    bind_what_is_given(call);
}

const char *recursion_hint(const Checker *c) {
    static const char hint[] = "; '%s' calls itself, and has to stop within %d calls by an 'if' on a constant, which "
                               "is made of literals and const params";
    for (const Expansion *inner = c->progress.expansion; inner; inner = inner->caller)
        for (const Expansion *outer = inner->caller; outer; outer = outer->caller)
            if (same_text(outer->procedure, inner->procedure))
                return arena_format(c->arena, hint, inner->procedure, MAX_CALL_DEPTH);
    return "";
}

bool same_expansion(const Expansion *a, const Expansion *b) {
    for (; a && b && a->call == b->call; a = a->caller) b = b->caller;
    return !a && !b;
}
