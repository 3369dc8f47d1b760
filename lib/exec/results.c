// What an execution leaves, as arrays.
#include "exec/split/split.h"
#include "io/mapping.h"

Storage *run_storage(const Run *run, int field) {
    return run->fields[field] ? run->fields[field] : run_input_leaf(run, field)->storage;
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
static bool check_bound(const Run *run, const View *view, Error *error) {
    for (int i = 0; i < view->type->leaves; i++)
        if (view->fields[i] >= run->input_fields && !run->fields[view->fields[i]])
            return run_report_unbound(run, view->fields[i], error);
    return true;
}

const View *run_find_result(const Run *run, const char *name, Error *error) {
    const View *view = names_find_result(&run->program->names, name, error);
    if (!view || (run->has_results && run->resolved)) return view;
    error_set(error, STATUS_USAGE,
              "'%s' has no value: results last from a successful run until the next start, bind or set", name);
    return NULL;
}

Array *run_result(Run *run, const char *name, Error *error) {
    const View *view = run_find_result(run, name, error);
    if (!view || (ranks_are_many(ranks_of(run)) && !run_gather(run, view, error))) return NULL;
    if (!check_bound(run, view, error)) return NULL;
    Extent extent = shape_extent(&view->shape, run->bindings.symbols);
    return gather_result(run, view->type, view->fields, &extent, error);
}

typedef struct {
    Arena arena;
    Run *run;
} Feedback;

static void check_fit(Arena *arena, const NamedView *in, const NamedView *out) {
    if (type_equal(in->view.type, out->view.type) && in->view.shape.rank == out->view.shape.rank) return;
    fail_at(arena, out->place, "the output '%s' is %s of rank %d, but the input is %s of rank %d", out->name,
            type_text(arena, out->view.type), out->view.shape.rank, type_text(arena, in->view.type),
            in->view.shape.rank);
}

// All are fetched and checked first, since binding one ends the results.
static void feed_back(void *feedback) {
    Arena *arena = &((Feedback *)feedback)->arena;
    Run *run = ((Feedback *)feedback)->run;
    const Graph *graph = run->program->graph;
    Array **results = NEW_ARRAY(arena, Array *, graph->inputs.count);
    int count = 0;
    for (int i = 0; i < graph->inputs.count; i++) {
        const NamedView *in = &graph->inputs.items[i].array;
        int output = name_table_find(&run->program->names.outputs, in->name);
        if (output == NO_NAME) continue;
        check_fit(arena, in, &graph->outputs.items[output]);
        int64_t first_row;
        Array *result = array_held(arena, run_result_part(run, in->name, &first_row, arena->error));
        results[i] = array_held(arena, array_off_mappings(result, arena->error));
        count++;
    }
    if (!count) fail(arena, STATUS_USAGE, "no output has the name of an input, so there is nothing to feed back");
    for (int i = 0; i < graph->inputs.count; i++) {
        if (!results[i]) continue;
        const char *name = graph->inputs.items[i].array.name;
        if (!(results[i]->extent.rank ? run_bind_part : run_bind)(run, name, results[i], arena->error))
            arena_unwind(arena);
        run->fingerprints[i] =
            (Fingerprint){PRINT_NOT_NEEDED, 0}; // ranks on unlike devices may round a scalar differently
    }
}

bool run_feed_back(Run *run, Error *error) {
    Feedback feedback = {.run = run};
    bool ok = arena_try(&feedback.arena, error, feed_back, &feedback);
    arena_free(&feedback.arena);
    return ranks_agree(ranks_of(run), ok, error);
}
