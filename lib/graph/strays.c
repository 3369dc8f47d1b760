// A stray is a name that only some paths through a section bind. No step may use it after that, but the caller may ask
// for its last value. The outermost section is then checked again, as if it followed
//
//     {repeat: 0, steps: [{map: an empty array of the same type and rank, into: stray}]}
//
// which leaves the name bound to no value. From there on the usual joins carry it, through every arm and every pass.
#include "graph/checker.h"

static bool is_requested(const Checker *c, const char *name) {
    int number = name_table_find(&c->draft->output_numbers, name);
    return number != NO_NAME && c->draft->outputs.items[number].is_requested;
}

static const NamedView *find_latest(NamedViewVec views, const char *name) {
    for (int i = views.count - 1; i >= 0; i--)
        if (same_text(views.items[i].name, name)) return &views.items[i];
    return NULL;
}

void note_stray(Checker *c, const char *name, const View *view) {
    if (!c->progress.expansion && is_requested(c, name))
        PUSH(c->arena, c->new_strays, (NamedView){name, .view = *view});
}

const View *find_stray(const Checker *c, const char *name) {
    const NamedView *stray = find_binding(c->environment, name) ? NULL : find_latest(c->strays, name);
    return stray ? &stray->view : NULL;
}

static View empty_like(Checker *c, const NamedView *model, Place place) {
    Shape shape = {.rank = model->view.shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = dim_constant(0);
    Builder *b = ir_begin(c->arena);
    for (int i = 0; i < model->view.type->leaves; i++) ir_result(b, ir_int(b, type_leaf(model->view.type, i), 0));
    graph_add_node(c->arena, c->graph, (Node){NODE_MAP, model->name, place, shape, .body = b->function});
    return add_fields(c, model->view.type, &shape);
}

static void bind_without_value(Checker *c, const NamedView *model, Place place) {
    const char *source = model->name;
    do source = arena_format(c->arena, "%s_", source);
    while (find_binding(c->environment, source));
    add_binding(c, (Binding){.name = source, .kind = BINDING_ARRAY, .view = empty_like(c, model, place)});
    StepDraft copy = {VERB_MAP, place, .value.phrase = {source, place, NULL}};
    copy.keys[KEY_INTO].phrase = (Phrase){model->name, place, NULL};
    StepDraft loop = {VERB_REPEAT, place, .value.phrase = {"0", place, NULL}, .steps = NEW(c->arena, StepList)};
    PUSH(c->arena, *loop.steps, copy);
    check_section(c, CLONE(c->arena, StepDraft, &loop, 1));
    add_binding(c, (Binding){.name = source, .kind = BINDING_NOTHING});
}

static bool are_alike(Arena *arena, const View *a, const View *b) {
    return a->shape.rank == b->shape.rank && same_text(type_text(arena, a->type), type_text(arena, b->type));
}

// An earlier section may have left it a value.
static void bind_ahead(Checker *c, const NamedView *stray, Place place) {
    const View *earlier = find_stray(c, stray->name);
    if (earlier && are_alike(c->arena, earlier, &stray->view))
        add_binding(c, (Binding){.name = stray->name, .kind = BINDING_ARRAY, .view = *earlier});
    else
        bind_without_value(c, stray, place);
}

void check_section_with_strays(Checker *c, const StepDraft *draft) {
    if (c->depth || c->progress.expansion) {
        check_section(c, draft);
        return;
    }
    const Checkpoint *start = CLONE(c->arena, Checkpoint, (Checkpoint[]){checkpoint_take(c)}, 1);
    c->new_strays.count = 0;
    check_section(c, draft);
    NamedViewVec strays = {0};
    EACH (stray, c->new_strays)
        if (stray == find_latest(c->new_strays, stray->name) && !find_binding(c->environment, stray->name))
            PUSH(c->arena, strays, *stray);
    if (!strays.count) return;

    checkpoint_restore(c, start);
    EACH (stray, strays) bind_ahead(c, stray, draft->place);
    check_section(c, draft);
    EACH (stray, strays) {
        stray->view = find_binding(c->environment, stray->name)->view;
        for (int i = 0; i < stray->view.type->leaves; i++)
            c->graph->fields.items[stray->view.fields[i]].is_stray = true;
        PUSH(c->arena, c->strays, *stray);
        PUSH(c->arena, c->environment->scope.absences, (Absence){stray->name, BOUND_IN_ONE_ARM});
        add_binding(c, (Binding){.name = stray->name, .kind = BINDING_NOTHING});
    }
}
