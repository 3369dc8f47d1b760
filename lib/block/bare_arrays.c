// Which arrays a block names bare, and so which of them make its domain. A name that has surely been assigned is a
// local, so this is definite assignment: a walk in the order of evaluation.
#include "block/references.h"

static const Binding *named_array(const Environment *environment, const Ast *ast) {
    const Binding *binding = ast->kind == AST_NAME && !ast->built_in ? find_binding(environment, ast->name) : NULL;
    return binding && binding->kind == BINDING_ARRAY ? binding : NULL;
}

// A procedure's argument of rank 0 measures as an array would, except that a tuple has a size of its own.
static const Binding *measured_argument(const Environment *environment, const Ast *call) {
    const Ast *operand = ast_item(call, 0);
    const Binding *binding = operand->kind == AST_NAME ? find_binding(environment, operand->name) : NULL;
    if (!binding || !binding->is_argument) return NULL;
    const Type *type = binding->view.type;
    return kind_is_number(type->kind) || (type->kind == TYPE_TUPLE && same_text(call->name, "rank")) ? binding : NULL;
}

const Binding *measured_array(const Environment *environment, const Ast *call) {
    if (call->kind != AST_CALL || !call->items.count) return NULL;
    if (!same_text(call->name, "size") && !same_text(call->name, "rank")) return NULL;
    if (!call->built_in && find_definition(environment, call->name)) return NULL;
    const Ast *operand = ast_item(call, 0);
    const Binding *array = named_array(environment, operand->kind == AST_VIEW ? ast_item(operand, 0) : operand);
    if (!array) return measured_argument(environment, call);
    return call->has_receiver && type_answers(environment, array->view.type, call->name) ? NULL : array;
}

const Binding *listed_array(const Environment *environment, const Ast *call) {
    if (call->kind != AST_CALL || call->items.count != 1 || !same_text(call->name, "to_a")) return NULL;
    if (!call->built_in && find_definition(environment, call->name)) return NULL;
    const Ast *operand = ast_item(call, 0);
    const Binding *array = named_array(environment, operand->kind == AST_VIEW ? ast_item(operand, 0) : operand);
    return array && !type_answers(environment, array->view.type, call->name) ? array : NULL;
}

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

static void mention(Scan *s, const Ast *ast) {
    if (s->now.unreachable) return;
    EACH (earlier, *s->mentions)
        if (ast->kind == AST_NAME ? same_text((*earlier)->name, ast->name) : *earlier == ast) return;
    PUSH(s->arena, *s->mentions, ast);
}

static void scan_name(Scan *s, const Ast *name) {
    if (named_array(s->environment, name) && names_find(s->now.names, name->name) < 0) mention(s, name);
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
        for (int i = 1; i + 1 < loop->items.count; i++) scan(s, ast_item(loop, i));
        scan_target(s, ast_item(loop, 0));
    }
    Assigned at_break = NOWHERE;
    Assigned at_next = NOWHERE;
    Assigned *outer_break = s->at_break;
    Assigned *outer_next = s->at_next;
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

// What is measured, listed or passed by reference is not read, though the subscripts of a view are.
static void scan_call(Scan *s, const Ast *call) {
    for (int i = measured_array(s->environment, call) != NULL; i < call->items.count; i++) {
        const Ast *argument = ast_item(call, i);
        if (passed_array(s->environment, call, i) || listed_array(s->environment, call))
            scan_from(s, argument, 1);
        else
            scan(s, argument);
    }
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
    case AST_VIEW:
        scan_from(s, ast, 1);
        mention(s, ast);
        break;
    case AST_CALL: scan_call(s, ast); break;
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
