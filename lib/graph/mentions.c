// The arrays that a step reads at its position, which make its domain: those that its blocks name bare, and their
// views.
//
// Passing an array to a function's &u is no such read, but the function may make one. So the search follows each call
// that passes an array, with the references bound to shapes alone.
#include "graph/checker.h"

#include "block/references.h"
#include "block/views.h"

// A function that is being searched, and those that led to it.
typedef struct Visit {
    const Definition *function;
    const struct Visit *caller;
    int depth; // of constructs and calls together
} Visit;

typedef struct {
    Step *step;
    MentionVec mentions;
    int calls; // that have been followed
    int terms; // of their functions
} Search;

// --- Views

static bool names_index(const Term *index, const Ast *ast) {
    for (int i = 0; ast->kind == AST_NAME && i < term_count(index); i++)
        if (term_item(index, i)->phrase.text && same_text(term_item(index, i)->phrase.text, ast->name)) return true;
    EACH (item, ast->items)
        if (names_index(index, *item)) return true;
    for (int i = 0; ast->with_locals && i + 1 < ast->with_locals->items.count; i++)
        if (names_index(index, ast_item(ast->with_locals, i))) return true;
    return false;
}

static bool depends_on_position(Step *step, const Environment *environment, const Ast *subscript) {
    AstVec bare = {0};
    add_bare_arrays(step->arena, environment, subscript, &bare);
    EACH (ast, bare)
        if ((*ast)->kind == AST_VIEW || find_binding(environment, (*ast)->name)->view.shape.rank) return true;
    return !environment->scope.in_function && names_index(&step->keys[KEY_INDEX], subscript);
}

// `refusal` is the message for a subscript that depends on the position.
static View fixed_view(Step *step, Environment *environment, const Ast *ast, const char *refusal) {
    View array = sliced_array(step->arena, environment, ast)->view;
    for (int i = 1; i < ast->items.count; i++)
        if (depends_on_position(step, environment, ast_item(ast, i)))
            fail_at(step->arena, ast_item(ast, i)->place, "%s", refusal);
    return measure_view(step->arena, environment, &array, ast);
}

static View view_in(Step *step, Environment *environment, const Ast *ast) {
    if (ast->kind == AST_NAME) return find_binding(environment, ast->name)->view;
    return fixed_view(step, environment, ast,
                      "a slice, and any subscript beside one, cannot depend on the position; read by index instead");
}

View mentioned_part(Step *step, const Ast *ast) {
    return fixed_view(step, step->checker->environment, ast,
                      "a subscript under 'into' cannot depend on the position; for a mask, map c ? a : b into the "
                      "whole array, and for listed cells, write a 'scatter' with 'at', 'onto' and 'op: set'");
}

View mentioned_view(Step *step, const Ast *ast) {
    return view_in(step, step->checker->environment, ast);
}

// --- Following references

static void search_calls(Search *s, Environment *environment, const Ast *ast, Visit visit);

static void require_within(const Search *s, int spent, int limit, const char *what) {
    if (spent > limit)
        fail_at(s->step->arena, s->step->draft->place, "a step is over the limit of %d %s, its functions written out",
                limit, what);
}

static void search_function(Search *s, Environment *environment, Visit visit) {
    Arena *arena = s->step->arena;
    const Ast *body = visit.function->body;
    s->calls++;
    s->terms += body->size;
    require_within(s, s->calls, MAX_CALLS, "calls");
    require_within(s, s->terms, MAX_TERMS, "terms");
    AstVec bare = {0};
    add_bare_arrays(arena, environment, body, &bare);
    EACH (ast, bare) {
        const Ast *name = (*ast)->kind == AST_VIEW ? ast_item(*ast, 0) : *ast;
        const Binding *array = name->kind == AST_NAME ? find_binding(environment, name->name) : NULL;
        if (array && array->has_position)
            PUSH(arena, s->mentions, (Mention){*ast, view_in(s->step, environment, *ast)});
    }
    search_calls(s, environment, body, visit);
}

// Lowering refuses a recursion, if it comes to one.
static bool is_open(const Visit *visit, const Definition *function) {
    for (; visit; visit = visit->caller)
        if (visit->function == function) return true;
    return false;
}

static void follow_call(Search *s, Environment *caller, const Ast *call, const Definition *callee, const Visit *visit) {
    Arena *arena = s->step->arena;
    BindingVec references = {0};
    EACH (parameter, callee->references) {
        int item = argument_for(call, callee, *parameter);
        const Binding *array = item >= 0 ? passed_array(caller, call, item) : NULL;
        if (!array) return; // lowering refuses this too
        Binding reference = reference_to(caller, array, view_in(s->step, caller, ast_item(call, item)));
        reference.name = callee->parameters.items[*parameter];
        PUSH(arena, references, reference);
    }
    search_function(s, function_environment(arena, caller, callee, references), (Visit){callee, visit, visit->depth});
}

static void search_calls(Search *s, Environment *environment, const Ast *ast, Visit visit) {
    bool is_in_function = visit.function != NULL;
    if (++visit.depth > MAX_NESTED_TERMS && is_in_function)
        fail_at(s->step->arena, ast->place, "blocks and calls nest deeper than the limit of %d", MAX_NESTED_TERMS);
    EACH (item, ast->items) search_calls(s, environment, *item, visit);
    if (ast->kind != AST_CALL) return;
    for (const Definition *callee = NULL; (callee = next_callee_with_references(environment, ast, callee));)
        if (!is_open(&visit, callee)) follow_call(s, environment, ast, callee, &visit);
}

// --- Steps

static void search_blocks(Search *s, const Blocks *blocks, AstVec *bare) {
    Step *step = s->step;
    Environment *environment = step->checker->environment;
    EACH (item, blocks->items) search_blocks(s, item, bare);
    if (!blocks->ast) return;
    int first_new = bare->count;
    add_bare_arrays(step->arena, environment, blocks->ast, bare);
    for (int i = first_new; i < bare->count; i++)
        PUSH(step->arena, s->mentions, (Mention){bare->items[i], mentioned_view(step, bare->items[i])});
    search_calls(s, environment, blocks->ast, (Visit){0});
}

MentionVec find_mentions(Step *step, const Blocks *const *blocks, int count) {
    Search search = {.step = step};
    AstVec bare = {0};
    for (int i = 0; i < count; i++) search_blocks(&search, blocks[i], &bare);
    return search.mentions;
}
