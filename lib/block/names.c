#include "block/names.h"

#include "block/unknown.h"
#include "support/basics.h"
#include "support/error_list.h"

const char UNSEEN_FROM_INCLUDE[] = "an included file sees only what it defines or includes";

const char *reason_unseen(const Namespace *home, const char *name) {
    return is_private(home, name) ? "a file of std/ keeps the names that start with _ to itself" : UNSEEN_FROM_INCLUDE;
}

// --- Bindings

void push_binding(Arena *arena, Environment *environment, Binding binding) {
    int number = environment->bindings.count;
    binding.hidden = name_table_set(arena, &environment->latest, binding.name, number);
    if (binding.home) name_table_set(arena, &environment->latest_global, binding.name, number);
    PUSH(arena, environment->bindings, binding);
}

void pop_bindings(Arena *arena, Environment *environment, int count) {
    while (environment->bindings.count > count) {
        const Binding *last = &environment->bindings.items[--environment->bindings.count];
        name_table_set(arena, &environment->latest, last->name, last->hidden);
    }
}

// It may be a binding of nothing.
static const Binding *latest_own(const Environment *environment, const char *name) {
    EACH (reference, environment->scope.references)
        if (same_text(reference->name, name)) return reference;
    int latest = name_table_find(&environment->latest, name);
    return latest >= environment->scope.first_own ? &environment->bindings.items[latest] : NULL;
}

// Globals are bound first, so all that one hides are globals too.
static const Binding *find_global(const Environment *environment, const char *name) {
    for (int i = name_table_find(&environment->latest_global, name); i != NO_NAME;) {
        const Binding *global = &environment->bindings.items[i];
        if (namespace_sees(environment->scope.namespace, global->home, name)) return global;
        i = global->hidden;
    }
    return NULL;
}

const Binding *find_own_binding(const Environment *environment, const char *name) {
    const Binding *own = latest_own(environment, name);
    return own && own->kind != BINDING_NOTHING ? own : NULL;
}

const Binding *find_binding(const Environment *environment, const char *name) {
    const Binding *own = latest_own(environment, name);
    if (!own) return find_global(environment, name);
    return own->kind != BINDING_NOTHING ? own : NULL;
}

void offer_bindings(const Environment *environment, bool (*suits)(const Binding *binding), Suggestion *suggestion) {
    EACH (reference, environment->scope.references) suggestion_offer(suggestion, reference->name);
    EACH (binding, environment->bindings)
        if (find_binding(environment, binding->name) == binding && (!suits || suits(binding)))
            suggestion_offer(suggestion, binding->name);
}

Environment *function_environment(Arena *arena, const Environment *caller, const Definition *function,
                                  BindingVec references) {
    Environment *environment = CLONE(arena, Environment, caller, 1);
    NameScope *scope = &environment->scope;
    scope->namespace = function->home;
    scope->in_function = true;
    scope->references = references;
    if (scope->in_procedure || function->home->sees) {
        scope->first_own = OWNS_NOTHING;
        scope->absences = (AbsenceVec){0};
    }
    return environment;
}

// --- Definitions

void add_definition(Arena *arena, Environment *environment, Definition definition) {
    int number = environment->definitions.count;
    definition.namesake = name_table_set(arena, &environment->latest_definition, definition.name, number);
    PUSH(arena, environment->definitions, definition);
}

const Definition *next_namesake(const Environment *environment, const char *name, const Definition *previous) {
    int number = previous ? previous->namesake : name_table_find(&environment->latest_definition, name);
    return number == NO_NAME ? NULL : &environment->definitions.items[number];
}

const Definition *find_definition(const Environment *environment, const char *name) {
    for (const Definition *found = NULL; (found = next_namesake(environment, name, found));)
        if (found->kind == DEFINES_FUNCTION && namespace_sees(environment->scope.namespace, found->home, name))
            return found;
    return NULL;
}

const Definition *find_method(const Environment *environment, const char *owner, const char *name,
                              DefinitionKind kind) {
    for (const Definition *found = NULL; (found = next_namesake(environment, name, found));)
        if (found->kind == kind && same_text(found->owner, owner)) return found;
    return NULL;
}

bool type_answers(const Environment *environment, const Type *type, const char *name) {
    for (int i = 1; type->kind == TYPE_UNION && i < type->count; i++)
        if (type_answers(environment, type->fields[i], name)) return true;
    return type->kind == TYPE_RECORD &&
           (type_field(type, name) >= 0 || find_method(environment, type->name, name, DEFINES_METHOD));
}

// --- Names that are out of sight

// NULL if nothing has the name.
static const char *why_unseen(const Environment *environment, const char *name) {
    const NameScope *scope = &environment->scope;
    for (int i = scope->absences.count - 1; i >= 0; i--)
        if (same_text(scope->absences.items[i].name, name)) return scope->absences.items[i].reason;
    int latest = name_table_find(&environment->latest, name);
    if (latest == NO_NAME && scope->first_own != OWNS_NOTHING && name_table_find(&scope->results, name) != NO_NAME)
        return "no step has made it yet, and steps run in order; put this one later than the one that does";
    if (latest == NO_NAME || latest >= scope->first_own) return NULL;
    const Namespace *home = environment->bindings.items[latest].home;
    if (home) return reason_unseen(home, name);
    if (!scope->in_procedure) return UNSEEN_FROM_INCLUDE;
    return scope->in_function
               ? "a function sees no names of a procedure or of its callers; pass it as an argument, an array by &"
               : "a procedure sees none of its caller's names; pass it as an argument";
}

void refuse_absent_name(Arena *arena, const Environment *environment, const char *name, Place place) {
    if (environment->ledger->has_lost_names || is_failed_name(environment, name)) arena_give_up(arena);
    const char *reason = why_unseen(environment, name);
    if (reason) fail_at(arena, place, "unknown name '%s': %s", name, reason);
}

// --- Lists of names

int names_find(NameVec names, const char *name) {
    for (int i = names.count - 1; i >= 0; i--)
        if (same_text(names.items[i], name)) return i;
    return -1;
}

int names_look_up(Arena *arena, NameTable *index, NameVec names, const char *name) {
    enum { FEW = 16 };
    if (names.count <= FEW) return names_find(names, name);
    for (int i = index->count; i < names.count; i++) name_table_set(arena, index, names.items[i], i);
    return name_table_find(index, name);
}

static void add_targets(Arena *arena, const Ast *target, NameVec *names, NameTable *index) {
    if (target->kind == AST_SUBSCRIPT) target = ast_item(target, 0);
    if (target->kind == AST_NAME && names_look_up(arena, index, *names, target->name) < 0)
        PUSH(arena, *names, target->name);
    EACH (item, target->items) add_targets(arena, *item, names, index);
}

static void add_all_targets(Arena *arena, const Ast *ast, NameVec *names, NameTable *index) {
    if (ast->kind == AST_ASSIGN || ast->kind == AST_FOR) add_targets(arena, ast_item(ast, 0), names, index);
    EACH (item, ast->items) add_all_targets(arena, *item, names, index);
}

void add_assigned_names(Arena *arena, const Ast *ast, NameVec *names) {
    add_all_targets(arena, ast, names, &(NameTable){0});
}
