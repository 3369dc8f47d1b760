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

static const Binding *named_array(const Environment *environment, const Ast *ast) {
    const Binding *binding = ast->kind == AST_NAME && !ast->built_in ? find_binding(environment, ast->name) : NULL;
    return binding && binding->kind == BINDING_ARRAY ? binding : NULL;
}

const Binding *measured_array(const Environment *environment, const Ast *call) {
    bool is_size = call->kind == AST_CALL && call->items.count && same_text(call->name, "size") &&
                   (call->built_in || !find_definition(environment, "size"));
    const Binding *array = is_size ? named_array(environment, ast_item(call, 0)) : NULL;
    return array && call->has_receiver && type_answers(environment, array->view.type, "size") ? NULL : array;
}

// --- Definite assignment: a walk in the order of evaluation that knows which arrays' names are surely locals

typedef struct {
    NameVec names;
    bool unreachable;
} Assigned;

typedef struct {
    Arena *arena;
    const Environment *environment;
    AstVec *mentions;
    Assigned now;
    Assigned *at_break, *at_next; // of the innermost loop
} Scan;

static const Assigned NOWHERE = {.unreachable = true};

static void scan(Scan *s, const Ast *ast);

static Assigned snapshot(const Scan *s) {
    Assigned copy = s->now;
    copy.names.capacity = copy.names.count; // so that it is copied before it grows
    return copy;
}

static void merge(Scan *s, Assigned *into) {
    if (s->now.unreachable) return;
    Assigned both = {0};
    EACH (name, s->now.names)
        if (into->unreachable || names_find(into->names, *name) >= 0) PUSH(s->arena, both.names, *name);
    *into = both;
}

static void scan_name(Scan *s, const Ast *name) {
    if (!named_array(s->environment, name) || s->now.unreachable || names_find(s->now.names, name->name) >= 0) return;
    EACH (mention, *s->mentions)
        if (same_text((*mention)->name, name->name)) return;
    PUSH(s->arena, *s->mentions, name);
}

static void scan_from(Scan *s, const Ast *ast, int first) {
    for (int i = first; i < ast->items.count; i++) scan(s, ast_item(ast, i));
}

static void scan_target(Scan *s, const Ast *target) {
    if (target->kind == AST_TUPLE) {
        EACH (item, target->items) scan_target(s, *item);
    } else if (target->kind == AST_SUBSCRIPT) {
        scan_from(s, target, 0); // the other fields are read
        scan_target(s, ast_item(target, 0));
    } else if (named_array(s->environment, target)) {
        PUSH(s->arena, s->now.names, target->name);
    }
}

static void scan_choice(Scan *s, const Ast *ast) {
    Assigned after = NOWHERE;
    for (int i = 0; i < ast->items.count; i++) {
        bool is_arm = ast->kind == AST_IF && (i % 2 || i == ast->items.count - 1);
        Assigned before = snapshot(s);
        scan(s, ast_item(ast, i));
        if (is_arm || ast->kind != AST_IF) merge(s, &after);
        if (is_arm) s->now = before;
    }
    s->now = after;
}

static void scan_loop(Scan *s, const Ast *loop) {
    if (loop->kind == AST_FOR) {
        scan(s, ast_item(loop, 1));
        scan(s, ast_item(loop, 2));
        scan_target(s, ast_item(loop, 0));
    }
    Assigned at_break = NOWHERE, at_next = NOWHERE, *outer_break = s->at_break, *outer_next = s->at_next;
    s->at_break = &at_break;
    s->at_next = &at_next;
    const Ast *test = ast_item(loop, 0);
    bool endless = test->kind == AST_LITERAL && test->value.u;
    if (loop->kind == AST_WHILE) scan(s, test);
    if (loop->kind != AST_DO_WHILE && !endless) merge(s, &at_break);
    scan(s, ast_item(loop, loop->items.count - 1));
    merge(s, &at_next);
    s->now = at_next;
    if (loop->kind == AST_DO_WHILE) scan(s, test);
    if (!endless || at_break.unreachable) merge(s, &at_break);
    s->now = at_break;
    s->at_break = outer_break;
    s->at_next = outer_next;
}

static void scan_jump(Scan *s, const Ast *jump) {
    scan_from(s, jump, 0);
    Assigned *landing = jump->kind == AST_BREAK ? s->at_break : jump->kind == AST_NEXT ? s->at_next : NULL;
    if (landing) merge(s, landing);
    s->now = NOWHERE;
}

static void scan(Scan *s, const Ast *ast) {
    switch (ast->kind) {
    case AST_NAME: scan_name(s, ast); break;
    case AST_SUBSCRIPT: scan_from(s, ast, ast_item(ast, 0)->kind == AST_NAME); break;
    case AST_CALL: scan_from(s, ast, measured_array(s->environment, ast) != NULL); break;
    case AST_ASSIGN:
        scan(s, ast_item(ast, 1));
        scan_target(s, ast_item(ast, 0));
        break;
    case AST_IF:
    case AST_AND:
    case AST_OR: scan_choice(s, ast); break;
    case AST_WHILE:
    case AST_DO_WHILE:
    case AST_FOR: scan_loop(s, ast); break;
    case AST_BREAK:
    case AST_NEXT:
    case AST_RETURN: scan_jump(s, ast); break;
    default: scan_from(s, ast, 0);
    }
}

void add_bare_arrays(Arena *arena, const Environment *environment, const Ast *ast, AstVec *mentions) {
    scan(&(Scan){.arena = arena, .environment = environment, .mentions = mentions}, ast);
}
