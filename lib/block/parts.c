#include "block/parts.h"

#include "block/lowering.h"

View lower_part(Lowering *l, const View *array, const Ast *ast) {
    Frame *frame = NEW(l->arena, Frame);
    frame->body = ast;
    add_assigned_names(l->arena, ast, &frame->names);
    if (frame->names.count) fail_at(l->arena, ast->place, "the subscripts of a part cannot assign");
    frame->locals = locals_new(l->arena, 0, &NIL_VALUE);
    l->frame = frame;
    l->place = ast->place;
    View part = lower_view(l, array, ast);
    l->frame = NULL;
    return part;
}
