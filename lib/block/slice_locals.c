// A slice's size is needed before its block runs. So it can use a local only if that is set once, by a statement of the
// block's own that comes before it, as `half` is here:
//
//     half = n / 2
//     x[:half] + x[half:]
#include "block/views.h"

typedef struct {
    Arena *arena;
    const Ast *code;
    NameVec parameters;
    int statement;   // that the slice in hand is in
    bool *is_needed; // by statement
} Attacher;

static bool assigns(const Ast *target, const char *name) {
    if (target->kind == AST_NAME) return same_text(target->name, name);
    if (target->kind == AST_SUBSCRIPT) return assigns(ast_item(target, 0), name);
    EACH (item, target->items)
        if (assigns(*item, name)) return true;
    return false;
}

static int count_assignments(const Ast *ast, const char *name) {
    int count = (ast->kind == AST_ASSIGN || ast->kind == AST_FOR) && assigns(ast_item(ast, 0), name);
    EACH (item, ast->items) count += count_assignments(*item, name);
    return count;
}

static void need_locals(Attacher *a, const Ast *ast, int statement);

static void need_local(Attacher *a, const Ast *name, int statement) {
    bool is_parameter = names_find(a->parameters, name->name) >= 0;
    int assignments = count_assignments(a->code, name->name);
    if (!is_parameter && !assignments) return;
    for (int i = 0; !is_parameter && assignments == 1 && i < statement; i++) {
        const Ast *earlier = ast_item(a->code, i);
        if (earlier->kind != AST_ASSIGN || !assigns(ast_item(earlier, 0), name->name)) continue;
        if (!a->is_needed[i]) need_locals(a, ast_item(earlier, 1), i);
        a->is_needed[i] = true;
        return;
    }
    fail_at(a->arena, name->place,
            "a slice decides a shape before its block runs, so it can use the local '%s' only if an earlier line of "
            "the block, outside any loop or branch, is all that sets it; read by index instead",
            name->name);
}

static void need_locals(Attacher *a, const Ast *ast, int statement) {
    if (ast->kind == AST_NAME && !ast->built_in) need_local(a, ast, statement);
    EACH (item, ast->items) need_locals(a, *item, statement);
}

static void attach(Attacher *a, Ast *part) {
    a->is_needed = NEW_ARRAY(a->arena, bool, a->statement);
    need_locals(a, part, a->statement);
    Ast *block = CLONE(a->arena, Ast, (&(Ast){.kind = AST_SEQUENCE, .place = part->place, .name = ""}), 1);
    for (int i = 0; i < a->statement; i++)
        if (a->is_needed[i]) PUSH(a->arena, block->items, a->code->items.items[i]);
    PUSH(a->arena, block->items, part);
    part->with_locals = block;
}

static void visit(Attacher *a, const Ast *ast) {
    EACH (item, ast->items) {
        if (ast->kind == AST_SLICE) attach(a, *item);
        visit(a, *item);
    }
}

void attach_locals_to_slices(Arena *arena, Ast *code, NameVec parameters) {
    Attacher a = {arena, code, parameters, 0, NULL};
    for (; a.statement < code->items.count; a.statement++) visit(&a, ast_item(code, a.statement));
}
