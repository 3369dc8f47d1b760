#include "block/unknown.h"

#include "block/habits.h"
#include "block/lowering.h"
#include "support/error_list.h"

static bool names_a_value(const Surroundings *around, const char *name) {
    return names_find(around->locals, name) >= 0 || find_binding(around->environment, name);
}

bool is_failed_name(const Environment *environment, const char *name) {
    return name_table_find(&environment->ledger->failed_names, name) != NO_NAME && !find_binding(environment, name);
}

// The np of np.sqrt(x), and of np.linalg.norm(x). NULL if there is none.
static const Ast *foreign_module(const Surroundings *around, const Ast *ast) {
    if (!ast->has_receiver) return NULL;
    const Ast *module = ast_item(ast, 0);
    if (module->has_receiver && words_contain("linalg random fft special ndimage signal", module->name))
        module = ast_item(module, 0);
    const Environment *environment = around->environment;
    bool is_foreign = module->kind == AST_NAME && is_foreign_module(module->name) &&
                      !names_a_value(around, module->name) && !next_namesake(environment, module->name, NULL) &&
                      !type_find_record(visible_records(environment), module->name);
    return is_foreign ? module : NULL;
}

bool is_call_on_foreign_module(const Surroundings *around, const Ast *ast) {
    return foreign_module(around, ast) != NULL;
}

// --- Advice

// C has sqrtf beside sqrt.
static const char *without_float_suffix(Arena *arena, const char *name) {
    size_t length = strlen(name);
    const char *stem = arena_substring(arena, name, length - (name[length - 1] == 'f'));
    return is_builtin(stem) ? stem : NULL;
}

static const char *function_advice(Arena *arena, const char *name) {
    const char *advice = habit_advice(FUNCTION_HABITS, name);
    if (!advice) advice = habit_advice(TYPE_HABITS, name);
    const char *stem = advice ? NULL : without_float_suffix(arena, name);
    return stem ? arena_format(arena, "write %s, which takes any type of float", stem) : advice;
}

static const char *call_hint(const Surroundings *around, const Ast *call) {
    const Environment *environment = around->environment;
    const char *name = call->name;
    if (call->has_receiver && ast_item(call, 0)->kind == AST_LITERAL && strspn(name, "fFeE0123456789") == strlen(name))
        return "; a point needs a digit after it, and a number has no suffix, as in 1.0 or 1.0e3";
    if (!call->has_receiver && !call->built_in && names_a_value(around, name)) {
        const Binding *binding = find_binding(environment, name);
        if (binding && binding->kind != BINDING_ARRAY) return "; it is a value, and a product needs its *";
        return arena_format(around->arena, "; an array or a tuple is subscripted as %s[i], counting from 0", name);
    }
    Suggestion suggestion = {.unknown = name, .advice = function_advice(around->arena, name)};
    EACH (definition, environment->definitions)
        if (!call->built_in && find_definition(environment, definition->name) == definition)
            suggestion_offer(&suggestion, definition->name);
    offer_builtin_functions(&suggestion);
    return arena_string(around->arena, suggestion_hint(&suggestion).text);
}

static bool looks_like_index(const char *name) {
    return words_contain("i j k idx index ix iy iz row col tid", name);
}

static bool is_no_index(const Binding *binding) {
    return binding->kind != BINDING_INDEX;
}

static const char *value_hint(const Surroundings *around, const Ast *ast) {
    const Environment *environment = around->environment;
    const char *name = ast->name;
    Suggestion suggestion = {.unknown = name, .advice = habit_advice(VALUE_HABITS, name)};
    if (!ast->built_in) {
        EACH (local, around->locals) suggestion_offer(&suggestion, *local);
        offer_bindings(environment, environment->scope.in_function ? is_no_index : NULL, &suggestion);
        EACH (record, visible_records(environment)) suggestion_offer(&suggestion, (*record)->name);
        EACH (definition, environment->definitions)
            if (!definition->parameters.count && find_definition(environment, definition->name) == definition)
                suggestion_offer(&suggestion, definition->name);
    }
    offer_builtin_constants(&suggestion);
    bool is_misspelt = suggestion.nearest && (!suggestion.distance || strlen(name) > 2);
    if (!suggestion.advice && !is_misspelt && looks_like_index(name))
        return environment->scope.in_function
                   ? "; a function has no position, so pass the index as an argument"
                   : arena_format(around->arena, "; to name the position, give the step 'index: %s'", name);
    return arena_string(around->arena, suggestion_hint(&suggestion).text);
}

static _Noreturn void refuse_module(const Surroundings *around, const Ast *module, const Ast *call) {
    Arena *arena = around->arena;
    const char *name = call->name;
    const char *advice = habit_advice(VALUE_HABITS, name);
    if (!advice && is_builtin(name)) {
        bool differs = words_contain("sum min max argmin argmax sort dot rand randn", name);
        advice = differs ? habit_advice(ARGUMENT_HABITS, name) : arena_format(arena, "write %s alone", name);
    }
    if (!advice) advice = function_advice(arena, name);
    if (!advice) advice = arena_format(arena, "nor is there a built-in '%s'", name);
    fail_at(arena, module->place, "unknown name '%s': there are no modules; %s", module->name, advice);
}

void refuse_unknown(const Surroundings *around, const Ast *ast) {
    Arena *arena = around->arena;
    const Environment *environment = around->environment;
    const char *name = ast->name;
    bool is_name = ast->kind == AST_NAME;
    const Ast *module = foreign_module(around, ast);
    if (module) refuse_module(around, module, ast);
    if (is_failed_name(environment, name)) arena_give_up(arena);
    for (const Definition *unseen = NULL; (unseen = next_namesake(environment, name, unseen));)
        if (!unseen->owner)
            fail_at(arena, ast->place, "unknown function '%s': %s", name, reason_unseen(unseen->home, name));
    if (name_table_find(&environment->procedures, name) != NO_NAME && !is_name)
        fail_at(arena, ast->place, "'%s' is a procedure, so it needs a step of its own, as in 'call: %s(...)'", name,
                name);
    if (is_name) refuse_absent_name(arena, environment, name, ast->place);
    fail_at(arena, ast->place, "unknown %s '%s'%s", is_name ? "name" : "function", name,
            (is_name ? value_hint : call_hint)(around, ast));
}

// --- Searching a block

bool is_unknown_function(const Environment *environment, const char *name) {
    return !next_namesake(environment, name, NULL) && !is_builtin(name) && !words_contain("new rank nil? is_a?", name);
}

bool is_field_of_a_record(const Environment *environment, const char *name) {
    EACH (record, visible_records(environment))
        if (type_field(*record, name) >= 0) return true;
    return false;
}

typedef struct {
    const Surroundings *around;
    NameTable met; // the locals, and the names that have been looked up
    AstVec *unknown;
} Search;

static bool is_unknown(const Search *s, const Ast *ast) {
    const Environment *environment = s->around->environment;
    const char *name = ast->name;
    if (ast->kind == AST_NAME &&
        (find_binding(environment, name) || type_find_record(visible_records(environment), name)))
        return false;
    return name[0] != '@' && is_unknown_function(environment, name) &&
           (ast->kind == AST_NAME || !is_field_of_a_record(environment, name));
}

static void search(Search *s, const Ast *ast) {
    Arena *arena = s->around->arena;
    bool has_module = is_call_on_foreign_module(s->around, ast);
    bool has_name = ast->kind == AST_NAME || ast->kind == AST_CALL;
    bool is_wrong = has_module || (has_name && name_table_add(arena, &s->met, ast->name, 0) && is_unknown(s, ast));
    if (is_wrong) PUSH(arena, *s->unknown, ast);
    int count = has_name && same_text(ast->name, "is_a?") ? MIN(1, ast->items.count) : ast->items.count;
    for (int i = has_module; i < count; i++) {
        const Ast *item = ast_item(ast, i);
        bool is_type = is_wrong && item->kind == AST_NAME && habit_advice(TYPE_HABITS, item->name); // x.astype(int)
        if (!is_type) search(s, item);
    }
}

void add_unknown_names(const Surroundings *around, const Ast *ast, AstVec *unknown) {
    Search s = {.around = around, .unknown = unknown};
    EACH (local, around->locals) name_table_add(around->arena, &s.met, *local, 0);
    EACH (item, ast->items) search(&s, *item);
}
