// What `into` and `keep` do with the result of a step.
#include "graph/updates.h"

// The caller may ask for it, so it is kept as the caller has it, and later steps read that.
static View keep_for_caller(Checker *c, NamedView array) {
    const Type *type = array.view.type;
    array.view = pair_parts(c, &array);
    PUSH(c->arena, c->graph->kept, array);
    if (array.view.type != type)
        add_binding(c, (Binding){.name = array.name, .kind = BINDING_ARRAY, .view = split_pairs(c, &array, type)});
    return array.view;
}

// What is kept inside a section is its name's value after that.
static void keep_result(Checker *c, const char *name, Place place, View view) {
    if (c->depth)
        PUSH(c->arena, c->kept_inside, name);
    else
        view = keep_for_caller(c, (NamedView){name, place, view});
    for (int i = 0; i < view.type->leaves; i++) {
        Field *field = &c->graph->fields.items[view.fields[i]];
        field->kept |= !c->depth;
        c->graph->nodes.items[field->node].stored = true;
    }
}

// A name that a step binds.
typedef struct {
    Binding binding;
    Place place;
    bool is_updated; // only parts of it are
} Result;

typedef VEC(Result) ResultVec;

static void add_result(Checker *c, const Term *entry, View value, ResultVec *results) {
    Place place = entry->phrase.place;
    bool is_part = names_a_part(entry);
    const char *name = is_part ? updated_name(c, entry) : check_result_name(c, entry);
    Result *result = NULL;
    bool follows_update = false;
    EACH (earlier, *results) {
        if (same_text(earlier->binding.name, name)) result = earlier;
        follows_update |= earlier->is_updated;
    }
    if (result && !(is_part && result->is_updated)) fail_at(c->arena, place, "'%s' is repeated under 'into'", name);
    if (is_part) {
        View array = result ? result->binding.view : find_binding(c->environment, name)->view;
        value = add_update(c, entry, &array, &value, follows_update);
    }
    if (result)
        result->binding.view = value;
    else
        PUSH(c->arena, *results, (Result){{.name = name, .kind = BINDING_ARRAY, .view = value}, place, is_part});
}

static void add_results(Checker *c, const Term *into, View view, ResultVec *results) {
    if (!into->listed) {
        add_result(c, into, view, results);
        return;
    }
    if (view.type->kind != TYPE_TUPLE || view.type->count != into->items.count)
        fail_at(c->arena, into->phrase.place, "%d names under 'into' need a tuple of %d fields, not %s",
                into->items.count, into->items.count, type_text(c->arena, view.type));
    for (int i = 0, leaf = 0; i < view.type->count; leaf += view.type->fields[i++]->leaves) {
        View field = {view.type->fields[i], view.shape, .fields = view.fields + leaf};
        add_results(c, &into->items.items[i], field, results);
    }
}

void name_unpacked_fields(Checker *c, const Term *into, View view, int first_new_field) {
    for (int i = 0, leaf = 0; into->listed && i < view.type->count; leaf += view.type->fields[i++]->leaves) {
        const Term *entry = &into->items.items[i];
        View part = {view.type->fields[i], view.shape, .fields = view.fields + leaf};
        name_unpacked_fields(c, entry, part, first_new_field);
        for (int k = 0; !entry->listed && k < part.type->leaves; k++) {
            if (part.fields[k] < first_new_field) continue;
            c->graph->fields.items[part.fields[k]].array = full_name(c, entry->phrase.text);
            c->graph->fields.items[part.fields[k]].path = type_leaf_path(c->arena, part.type, k);
        }
    }
}

// Nothing is bound until the end, so that the subscripts of a part read the old arrays too.
void bind_results(Checker *c, const Term *targets, const View *views, int count, bool keep) {
    ResultVec results = {0};
    for (int i = 0; i < count; i++) add_results(c, &targets[i], views[i], &results);
    EACH (result, results) {
        add_binding(c, result->binding);
        if (keep) keep_result(c, result->binding.name, result->place, result->binding.view);
    }
}

void keep_after_section(Checker *c, Place place) {
    while (c->kept_inside.count) {
        const Binding *kept = find_binding(c->environment, c->kept_inside.items[--c->kept_inside.count]);
        if (kept) keep_result(c, kept->name, place, kept->view);
    }
}
