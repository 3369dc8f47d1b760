// What `into` and `keep` do with the result of a step.
#include "graph/checker.h"

const char *check_result_name(Checker *c, const Term *term) {
    const char *name = check_name(c, term, "an array");
    const Binding *old = find_binding(c->environment, name);
    if (old && old->kind != BINDING_ARRAY)
        fail_at(c->arena, term->phrase.place, "'%s' is a param or a size, and cannot be rebound", name);
    return name;
}

// What is kept inside a section is its name's value after that.
static void keep_result(Checker *c, const char *name, Place place, View view) {
    if (c->depth) PUSH(c->arena, c->kept_inside, name);
    if (!c->depth) PUSH(c->arena, c->graph->kept, (NamedView){name, place, view});
    for (int i = 0; i < view.type->leaves; i++) {
        Field *field = &c->graph->fields.items[view.fields[i]];
        field->kept |= !c->depth;
        c->graph->nodes.items[field->node].stored = true;
    }
}

void bind_result(Checker *c, const Term *into, View view, bool keep, int first_binding) {
    Place place = into->phrase.place;
    if (into->listed) {
        if (view.type->kind != TYPE_TUPLE || view.type->count != into->items.count)
            fail_at(c->arena, place, "%d names under 'into' need a tuple of %d fields, not %s", into->items.count,
                    into->items.count, type_text(c->arena, view.type));
        for (int i = 0, leaf = 0; i < view.type->count; leaf += view.type->fields[i++]->leaves)
            bind_result(c, &into->items.items[i],
                        (View){view.type->fields[i], view.shape, .fields = view.fields + leaf}, keep, first_binding);
        return;
    }
    const char *name = check_result_name(c, into);
    const Binding *old = find_binding(c->environment, name);
    if (old && old >= c->environment->bindings.items + first_binding)
        fail_at(c->arena, place, "'%s' is repeated under 'into'", name);
    add_binding(c, (Binding){.name = name, .kind = BINDING_ARRAY, .view = view});
    if (keep) keep_result(c, name, place, view);
}

void keep_after_section(Checker *c, Place place) {
    while (c->kept_inside.count) {
        const Binding *kept = find_binding(c->environment, c->kept_inside.items[--c->kept_inside.count]);
        if (kept) keep_result(c, kept->name, place, kept->view);
    }
}
