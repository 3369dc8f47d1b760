// Arrays that ranks share, on their way in and out.
#include "exec/split/state.h"

#include "types/convert.h"

// A name that a loop has left unbound stays so.
void gather_view(Scope *scope, void *argument) {
    const View *view = argument;
    Split *split = scope->split;
    for (int i = 0; i < view->type->leaves; i++) {
        int field = view->fields[i];
        Piece *piece = split->pieces[field];
        bool is_bound_whole = field < split->run->input_fields && piece && !piece->is_split;
        if (!piece || is_bound_whole || split->run->fields[field]) continue;
        if (piece->is_split)
            gather_whole(scope, piece, graph_producer(&split->plan->graph, field), false, &split->run->fields[field]);
        else
            split->run->fields[field] = storage_retain(piece->held.storage);
    }
}

// Whatever happens to one rank in `work` happens to all.
static bool together(Run *run, void (*work)(Scope *scope, void *context), void *context, Error *error) {
    Device *device = run->device;
    bool ok = device->backend->enter(device, error);
    if (ok) {
        ok = in_scope(run->split, work, context, error);
        device->backend->leave(device);
    }
    return ranks_agree(ranks_of(run), ok, error);
}

bool run_gather(Run *run, const View *view, Error *error) {
    return together(run, gather_view, (void *)view, error);
}

// --- Parts of results

typedef struct {
    const char *name;
    const View *view;
    Extent whole;
    const RowRange *elements; // that rank 0 wants, or NULL

    RowRange *wanted; // by rank
    Extent extent;
    bool on_device;
    Array *array;
} Request;

static Array *gather_array(Scope *scope, const Request *r, const Type *type, const int *fields) {
    Error *error = scope->arena.error;
    if (type->kind == TYPE_SCALAR) {
        Storage **slot = new_slots(scope, 1);
        if (!scope->split->pieces[*fields]) ensure(scope, run_report_unbound(scope->split->run, *fields, error));
        gather_ranges(scope, scope->split->pieces[*fields], r->wanted,
                      graph_producer(&scope->split->plan->graph, *fields), r->on_device, slot);
        return array_held(&scope->arena, array_over(storage_retain(*slot), type->scalar, &r->extent, error));
    }
    Array *whole = array_held(&scope->arena, array_new_like(type, &r->extent, error));
    for (int i = 0; i < type->count; fields += type->fields[i++]->leaves)
        whole->fields[i] = array_retain(gather_array(scope, r, type->fields[i], fields));
    return whole;
}

static void gather_shares(Scope *scope, void *request) {
    Request *r = request;
    const Ranks *ranks = scope->split->ranks;
    int64_t rows = r->whole.sizes[0];
    int64_t length = extent_count(&r->whole) / MAX(rows, 1);
    r->wanted = range_for_all(scope, (RowRange){0});
    for (int rank = 0; rank < ranks->ranks; rank++)
        r->wanted[rank] = range_scaled(share_of(rows, rank, ranks->ranks), length);
    r->extent = r->whole;
    r->extent.sizes[0] = range_length(share_of(rows, ranks->rank, ranks->ranks));
    r->on_device = !scope->split->streams;
    r->array = array_retain(gather_array(scope, r, r->view->type, r->view->fields));
}

static void gather_for_root(Scope *scope, void *request) {
    Request *r = request;
    r->wanted = range_for_all(scope, (RowRange){0});
    r->wanted[0] = r->elements ? *r->elements : (RowRange){0, extent_count(&r->whole)};
    int rank = scope->split->ranks->rank;
    r->extent = rank || r->elements ? (Extent){1, {range_length(r->wanted[rank])}} : r->whole;
    r->array = array_retain(gather_array(scope, r, r->view->type, r->view->fields));
}

static bool find_request(Run *run, Request *r, Error *error) {
    r->view = run_find_result(run, r->name, error);
    if (r->view) r->whole = shape_extent(&r->view->shape, run->bindings.symbols);
    return r->view || ranks_agree(ranks_of(run), false, error);
}

static Array *answer(Run *run, void (*gather)(Scope *scope, void *request), Request *r, Error *error) {
    if (together(run, gather, r, error)) return r->array;
    array_release(r->array);
    return NULL;
}

Array *run_result_part(Run *run, const char *name, int64_t *first_row, Error *error) {
    const Ranks *ranks = ranks_of(run);
    Request r = {.name = name};
    if (!find_request(run, &r, error)) return NULL;
    *first_row = r.whole.rank ? share_of(r.whole.sizes[0], ranks->rank, ranks_count(ranks)).first : 0;
    return r.whole.rank && ranks_are_many(ranks) ? answer(run, gather_shares, &r, error) : run_result(run, name, error);
}

Array *run_result_for_root(Run *run, const char *name, const RowRange *elements, Error *error) {
    Request r = {.name = name, .elements = elements};
    return find_request(run, &r, error) ? answer(run, gather_for_root, &r, error) : NULL;
}

// --- For effects

typedef struct {
    int field;
    int64_t count;
    Storage *storage;
} FieldRequest;

static void gather_field(Scope *scope, void *request) {
    FieldRequest *r = request;
    RowRange *wanted = range_for_all(scope, (RowRange){0});
    wanted[0].end = r->count;
    Storage **slot = new_slots(scope, 1);
    gather_ranges(scope, bound_piece(scope, r->field), wanted, graph_producer(&scope->split->plan->graph, r->field),
                  false, slot);
    r->storage = storage_retain(*slot);
}

Storage *split_field_for_root(Split *split, int field, int64_t count, Error *error) {
    FieldRequest request = {field, count, NULL};
    in_scope(split, gather_field, &request, error);
    return request.storage;
}

bool split_has_field(const Split *split, int field) {
    return split->pieces[field] != NULL;
}

// --- Parts of inputs

typedef struct {
    Run *run;
    const char *name;
    Array *part;
    Array *converted, *whole;
} Offer;

// The input is bound to an array of the whole shape, of which only this rank's rows are there.
static void bind_part(void *offer) {
    Offer *o = offer;
    Run *run = o->run;
    Error *error = run->arena.error;
    const Ranks *ranks = ranks_of(run);
    int input = run_is_idle(run, error) ? names_find_input(&run->program->names, o->name, error) : NO_NAME;
    if (input == NO_NAME || !run_check_memory(run, o->name, o->part, error)) arena_unwind(&run->arena);
    if (!o->part->extent.rank) fail(&run->arena, STATUS_USAGE, "a part of '%s' needs a first axis", o->name);
    o->converted = bindings_convert(&run->bindings, input, o->part, error);
    if (!o->converted) arena_unwind(&run->arena);
    if (!run->part_starts) // one list for each input, and one to spare
        run->part_starts =
            NEW_ARRAY(&run->arena, int64_t, (run->bindings.graph->inputs.count + 1) * (ranks->ranks + 1));
    int64_t *starts = run->part_starts;
    if (!ranks_gather(ranks, o->part->extent.sizes, 1, starts + 1, error)) arena_unwind(&run->arena);
    for (int rank = 0; rank < ranks->ranks; rank++) starts[rank + 1] += starts[rank];
    Extent extent = o->part->extent;
    extent.sizes[0] = starts[ranks->ranks];
    o->whole = array_view(o->converted, 0, &extent, error);
    if (!o->whole || !ranks_agree(ranks, true, error)) arena_unwind(&run->arena);
    run_take_input(run, input, input_to_hold(o->part, o->converted), array_retain(o->whole));
    run->parts[input] = memcpy(starts + (ptrdiff_t)(input + 1) * (ranks->ranks + 1), starts,
                               (size_t)(ranks->ranks + 1) * sizeof *starts);
}

bool run_bind_part(Run *run, const char *name, Array *part, Error *error) {
    const Ranks *ranks = ranks_of(run);
    if (!ranks_are_many(ranks)) return run_bind(run, name, part, error);
    Offer offer = {.run = run, .name = name, .part = part};
    bool ok = arena_try(&run->arena, error, bind_part, &offer) || ranks_agree(ranks, false, error);
    array_release(offer.converted);
    array_release(offer.whole);
    return ok;
}
