#include "block/names.h"

#include "support/basics.h"

static uint32_t hash_of(const char *name) {
    uint64_t hash = 0;
    for (const char *c = name; *c; c++) hash = (hash + (unsigned char)*c) * 0x9e3779b97f4a7c15;
    return (uint32_t)(hash >> 32);
}

void push_binding(Arena *arena, Environment *environment, Binding binding) {
    int *latest = &environment->latest[hash_of(binding.name) % BINDING_BUCKETS];
    binding.earlier = *latest;
    PUSH(arena, environment->bindings, binding);
    *latest = environment->bindings.count;
}

void pop_bindings(Environment *environment, int count) {
    while (environment->bindings.count > count) {
        const Binding *last = &environment->bindings.items[--environment->bindings.count];
        environment->latest[hash_of(last->name) % BINDING_BUCKETS] = last->earlier;
    }
}

const Binding *find_binding(const Environment *environment, const char *name) {
    const Binding *bindings = environment->bindings.items;
    for (int i = environment->latest[hash_of(name) % BINDING_BUCKETS]; i; i = bindings[i - 1].earlier)
        if (same_text(bindings[i - 1].name, name)) return &bindings[i - 1];
    return NULL;
}

const Definition *find_method(const Environment *environment, const char *owner, const char *name,
                              DefinitionKind kind) {
    EACH (definition, environment->definitions)
        if (definition->kind == kind && same_text(definition->name, name) &&
            (!owner || same_text(definition->owner, owner)))
            return definition;
    return NULL;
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

static int *slot_of(const NameIndex *index, NameVec names, const char *name) {
    for (uint64_t hash = hash_of(name);; hash++) {
        int *slot = &index->slots[hash % (unsigned)index->size];
        if (!*slot || same_text(names.items[*slot - 1], name)) return slot;
    }
}

int names_look_up(Arena *arena, NameIndex *index, NameVec names, const char *name) {
    enum { FEW = 16 };
    if (names.count <= FEW) return names_find(names, name);
    if (!index->size || index->size < 2 * names.count)
        *index = (NameIndex){NEW_ARRAY(arena, int, 4 * names.count), 4 * names.count, 0};
    for (; index->count < names.count; index->count++)
        *slot_of(index, names, names.items[index->count]) = index->count + 1;
    return *slot_of(index, names, name) - 1;
}

static void add_targets(Arena *arena, const Ast *target, NameVec *names, NameIndex *index) {
    if (target->kind == AST_SUBSCRIPT) target = ast_item(target, 0);
    if (target->kind == AST_NAME && names_look_up(arena, index, *names, target->name) < 0)
        PUSH(arena, *names, target->name);
    EACH (item, target->items) add_targets(arena, *item, names, index);
}

static void add_all_targets(Arena *arena, const Ast *ast, NameVec *names, NameIndex *index) {
    if (ast->kind == AST_ASSIGN || ast->kind == AST_FOR) add_targets(arena, ast_item(ast, 0), names, index);
    EACH (item, ast->items) add_all_targets(arena, *item, names, index);
}

void add_assigned_names(Arena *arena, const Ast *ast, NameVec *names) {
    add_all_targets(arena, ast, names, &(NameIndex){0});
}
