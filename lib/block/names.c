#include "block/names.h"

#include "support/basics.h"

void push_binding(Arena *arena, Environment *environment, Binding binding) {
    binding.hidden = name_table_set(arena, &environment->latest, binding.name, environment->bindings.count);
    PUSH(arena, environment->bindings, binding);
}

void pop_bindings(Arena *arena, Environment *environment, int count) {
    while (environment->bindings.count > count) {
        const Binding *last = &environment->bindings.items[--environment->bindings.count];
        name_table_set(arena, &environment->latest, last->name, last->hidden);
    }
}

const Binding *find_binding(const Environment *environment, const char *name) {
    int latest = name_table_find(&environment->latest, name);
    return latest == NO_NAME ? NULL : &environment->bindings.items[latest];
}

const Definition *find_method(const Environment *environment, const char *owner, const char *name,
                              DefinitionKind kind) {
    return definitions_find(&environment->definitions, owner, name, kind);
}

const Definition *find_definition(const Environment *environment, const char *name) {
    return find_method(environment, NULL, name, DEFINES_FUNCTION);
}

bool type_answers(const Environment *environment, const Type *type, const char *name) {
    for (int i = 1; type->kind == TYPE_UNION && i < type->count; i++)
        if (type_answers(environment, type->fields[i], name)) return true;
    return type->kind == TYPE_RECORD &&
           (type_field(type, name) >= 0 || find_method(environment, type->name, name, DEFINES_METHOD));
}

void refuse_absent_name(Arena *arena, const Environment *environment, const char *name, Place place) {
    for (int i = environment->absences.count - 1; i >= 0; i--)
        if (same_text(environment->absences.items[i].name, name))
            fail_at(arena, place, "unknown name '%s': %s", name, environment->absences.items[i].reason);
}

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
