// What an execution leaves, as arrays.
#include "exec/split/split.h"

Storage *run_storage(const Run *run, int field) {
    const Graph *graph = run->program->graph;
    if (run->fields[field]) return run->fields[field];
    int input = graph->fields.items[field].node; // an input that no kernel read; their nodes come first
    return array_leaf(run->bindings.inputs[input], field - graph->nodes.items[input].first_field)->storage;
}

static Array *gather_result(const Run *run, const Type *type, const int *fields, const Extent *extent, Error *error) {
    if (type->kind == TYPE_SCALAR)
        return array_over(storage_retain(run_storage(run, *fields)), type->scalar, extent, error);
    Array *whole = array_new_like(type, extent, error);
    for (int i = 0; whole && i < type->count; fields += type->fields[i++]->leaves)
        whole = array_fill(whole, i, gather_result(run, type->fields[i], fields, extent, error));
    return whole;
}

// A loop of no passes leaves nothing under a name that it was to keep.
static bool is_bound(const Run *run, const View *view) {
    for (int i = 0; i < view->type->leaves; i++)
        if (view->fields[i] >= input_field_count(run->program->graph) && !run->fields[view->fields[i]]) return false;
    return true;
}

const View *run_find_result(const Run *run, const char *name, Error *error) {
    const Graph *graph = run->program->graph;
    const View *view = NULL;
    Suggestion suggestion = {.unknown = name};
    for (int i = 0; i < graph->kept.count + graph->outputs.count; i++) {
        const NamedView *known =
            i < graph->kept.count ? &graph->kept.items[i] : &graph->outputs.items[i - graph->kept.count];
        if (same_text(known->name, name)) view = &known->view;
        suggestion_offer(&suggestion, known->name);
    }
    if (!view)
        error_set(error, STATUS_USAGE, "there is no output or kept array '%s'%s", name,
                  suggestion_hint(&suggestion).text);
    else if (!run->has_results || !run->resolved)
        error_set(error, STATUS_USAGE,
                  "'%s' has no value: results last from a successful run until the next start, bind or set", name);
    return run->has_results && run->resolved ? view : NULL;
}

Array *run_result(Run *run, const char *name, Error *error) {
    const View *view = run_find_result(run, name, error);
    if (!view || (ranks_are_many(&run->program->context->ranks) && !run_gather(run, view, error))) return NULL;
    if (!is_bound(run, view)) {
        error_set(error, STATUS_FAULT, UNBOUND_MESSAGE, name);
        return NULL;
    }
    Extent extent = shape_extent(&view->shape, run->bindings.symbols);
    return gather_result(run, view->type, view->fields, &extent, error);
}

typedef struct {
    Arena arena;
    Run *run;
} Feedback;

// All are fetched and checked first, since binding one ends the results.
static void feed_back(void *feedback) {
    Arena *arena = &((Feedback *)feedback)->arena;
    Run *run = ((Feedback *)feedback)->run;
    const Graph *graph = run->program->graph;
    VEC(Array *) results = {0};
    NameVec names = {0};
    EACH (input, graph->inputs) {
        const NamedView *in = &input->array;
        EACH (out, graph->outputs) {
            if (!same_text(in->name, out->name)) continue;
            if (!type_equal(in->view.type, out->view.type) || in->view.shape.rank != out->view.shape.rank)
                fail_at(arena, out->place, "the output '%s' is %s of rank %d, but the input is %s of rank %d",
                        out->name, type_text(arena, out->view.type), out->view.shape.rank,
                        type_text(arena, in->view.type), in->view.shape.rank);
            int64_t first_row;
            Array *result = array_held(arena, run_result_part(run, out->name, &first_row, arena->error));
            PUSH(arena, results, result);
            PUSH(arena, names, out->name);
        }
    }
    if (!names.count) fail(arena, STATUS_USAGE, "no output has the name of an input, so there is nothing to feed back");
    for (int i = 0; i < names.count; i++)
        if (!(results.items[i]->extent.rank ? run_bind_part : run_bind)(run, names.items[i], results.items[i],
                                                                        arena->error))
            arena_unwind(arena);
}

bool run_feed_back(Run *run, Error *error) {
    Feedback feedback = {.run = run};
    bool ok = arena_try(&feedback.arena, error, feed_back, &feedback);
    arena_free(&feedback.arena);
    return ranks_agree(&run->program->context->ranks, ok, error);
}
