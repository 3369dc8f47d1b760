// Outputs in the caller's memory. A kernel writes straight into it where it can, and otherwise the result is copied.
#include "exec/executor.h"

#include "types/strides.h"

static int find_output(const Run *run, const char *name, Error *error) {
    return run_is_idle(run, error) ? names_find_output(&run->program->names, name, error) : NO_NAME;
}

static Extent foreseen_extent(const Run *run, const Shape *shape) {
    Extent extent = shape_extent(shape, run->bindings.symbols);
    for (int axis = 0; axis < shape->rank; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol != NO_SYMBOL && run->program->graph->symbols.items[symbol].awaits.count) extent.sizes[axis] = -1;
    }
    return extent;
}

bool run_foresee(Run *run, Strictness strictness, Error *error) {
    if (!run_is_idle(run, error)) return false;
    return run->resolved ||
           (bindings_bind_defaults(&run->bindings, error) && bindings_resolve(&run->bindings, strictness, error));
}

Extent run_foreseen_extent(const Run *run, int output) {
    const Shape *shape = &run->program->graph->outputs.items[output].view.shape;
    return run->resolved && run->has_results ? shape_extent(shape, run->bindings.symbols) : foreseen_extent(run, shape);
}

bool run_output_extent(Run *run, const char *name, Extent *extent, Error *error) {
    int output = find_output(run, name, error);
    if (output == NO_NAME || !run_foresee(run, NEED_SIZES, error)) return false;
    *extent = run_foreseen_extent(run, output);
    return true;
}

// --- Binding

typedef struct {
    Arena arena;
    const NamedView *output;
    const Array *array;
} Offer;

static void check_offer(void *offer) {
    Offer *o = offer;
    const View *view = &o->output->view;
    if (!array_has_type(o->array, view->type) || o->array->extent.rank != view->shape.rank)
        fail(&o->arena, STATUS_USAGE, "the output '%s' is %s of rank %d, but the array for it is %s %s",
             o->output->name, type_text(&o->arena, view->type), view->shape.rank,
             type_text(&o->arena, array_type(&o->arena, o->array)), extent_text(&o->array->extent).text);
    if (array_is_strided(o->array))
        fail(&o->arena, STATUS_USAGE, "the array for the output '%s' has to be contiguous and row-major",
             o->output->name);
    for (int i = 0; i < view->type->leaves; i++) {
        const Storage *storage = array_leaf(o->array, i)->storage;
        if (!storage->borrowed || storage->read_only)
            fail(&o->arena, STATUS_USAGE, "the array for the output '%s' has to borrow memory that may be written",
                 o->output->name);
    }
}

bool run_bind_output(Run *run, const char *name, Array *array, Error *error) {
    int output = find_output(run, name, error);
    if (output == NO_NAME) return false;
    Offer offer = {.output = &run->program->graph->outputs.items[output], .array = array};
    bool ok =
        !array || (arena_try(&offer.arena, error, check_offer, &offer) && run_check_memory(run, name, array, error));
    arena_free(&offer.arena);
    if (!ok) return false;
    array_retain(array);
    array_release(run->destinations[output]);
    run->destinations[output] = array;
    run->resolved = false;
    return true;
}

// --- Before the work

// Only a first axis that running decides may have room to spare.
static void check_room(Run *run, const NamedView *output, const Extent *room, const Extent *needed) {
    Extent foreseen = foreseen_extent(run, &output->view.shape);
    for (int axis = 0; axis < room->rank; axis++) {
        bool may_be_larger = !axis && foreseen.sizes[0] < 0;
        int64_t size = needed->sizes[axis];
        if (size >= 0 && (may_be_larger ? room->sizes[axis] < size : room->sizes[axis] != size))
            fail(&run->arena, STATUS_INVALID,
                 "the output '%s' has size %lld on axis %d, but the array for it has the shape %s", output->name,
                 (long long)size, axis, extent_text(room).text);
    }
}

static bool overlaps(const Array *leaf, const Array *array) {
    for (int i = 0; array && i < array->count; i++)
        if (overlaps(leaf, array->fields[i])) return true;
    if (!array || !array->storage) return false;
    uintptr_t a = (uintptr_t)leaf->storage->data;
    uintptr_t b = (uintptr_t)array->storage->data;
    ByteRange reach = leaf_reach(array);
    return MAX(a, b + (uintptr_t)reach.start) < MIN(a + array_bytes(leaf), b + (uintptr_t)reach.end);
}

static void check_apart(Run *run, int output, int leaf) {
    const Graph *graph = run->program->graph;
    const Array *whole = run->destinations[output];
    const Array *part = array_leaf(whole, leaf);
    const char *other = NULL;
    for (int i = 0; i < graph->inputs.count; i++)
        if (overlaps(part, run->bindings.given[i]))
            other = arena_format(&run->arena, "the input '%s'", graph->inputs.items[i].array.name);
    for (int i = 0; i < output; i++)
        if (overlaps(part, run->destinations[i]))
            other = arena_format(&run->arena, "the output '%s'", graph->outputs.items[i].name);
    for (int i = 0; i < leaf; i++)
        if (overlaps(part, array_leaf(whole, i))) other = "another of its fields";
    if (other)
        fail(&run->arena, STATUS_USAGE, "the memory for the output '%s' overlaps that of %s",
             graph->outputs.items[output].name, other);
}

static bool is_on_device(const Run *run, const Storage *storage) {
    return storage->device || !target_is_gpu(&run->device->target);
}

// A kept field has to outlast the caller's memory. The device writes narrow bins by whole words, which might reach
// beyond it.
static bool can_compute_in(const Run *run, int field, const Array *leaf) {
    const Plan *plan = run->code->plan;
    const Field *info = &plan->graph.fields.items[field];
    for (int axis = 0; axis < info->shape.rank; axis++)
        if (foreseen_extent(run, &info->shape).sizes[axis] < 0) return false;
    size_t bytes = field_bytes(plan, field, run->bindings.symbols);
    bool fits = bytes && bytes <= array_bytes(leaf) && !plan_rations(plan, field);
    unsigned alignment = (unsigned)element_alignment(&run->device->target, info->type);
    bool is_aligned = (uintptr_t)leaf->storage->data % alignment == 0;
    bool has_narrow_bins = (info->zeroed || info->updates != NO_FIELD) && scalar_bytes(info->type) < 4;
    return is_on_device(run, leaf->storage) && fits && is_aligned && !info->kept && !has_narrow_bins;
}

void run_lend_destinations(Run *run) {
    const Plan *plan = run->code->plan;
    memset(run->lent, 0, (size_t)run->field_capacity * sizeof *run->lent);
    for (int i = 0; i < plan->graph.outputs.count; i++) {
        const NamedView *output = &plan->graph.outputs.items[i];
        if (!run->destinations[i]) continue;
        Extent foreseen = foreseen_extent(run, &output->view.shape);
        check_room(run, output, &run->destinations[i]->extent, &foreseen);
        for (int leaf = 0; leaf < output->view.type->leaves; leaf++) {
            const Array *part = array_leaf(run->destinations[i], leaf);
            check_apart(run, i, leaf);
            if (can_compute_in(run, output->view.fields[leaf], part))
                run->lent[output->view.fields[leaf]] = part->storage;
        }
    }
    // A result that overwrites its operand is in the right place if that was.
    for (int k = plan->kernels.count - 1; k >= 0; k--) {
        const Kernel *kernel = &plan->kernels.items[k];
        if (kernel->reuser >= 0) run->lent[kernel->reused] = run->lent[kernel->reuser];
    }
}

// --- After it

static void copy_out(Run *run, const Storage *to, const Storage *from, size_t bytes) {
    Device *device = run->device;
    const Backend *backend = device->backend;
    Error *error = run->arena.error;
    if (to->data == from->data || !bytes) return;
    if (is_on_device(run, from)) {
        bool stays = is_on_device(run, to);
        must(run,
             (stays ? backend->copy : backend->download)(device, &run->stream, to->data, from->data, bytes, error));
        return;
    }
    // The host may make these copies itself, and at once, while the caller's earlier work still uses either end.
    must(run, backend->catch_up(device, &run->stream, error));
    if (is_on_device(run, to))
        must(run, backend->upload(device, &run->stream, to->data, from->data, bytes, error));
    else
        memcpy(to->data, from->data, bytes);
}

void run_fill_destinations(Run *run) {
    const Graph *graph = run->program->graph;
    for (int i = 0; i < graph->outputs.count; i++) {
        const NamedView *output = &graph->outputs.items[i];
        if (!run->destinations[i]) continue;
        Extent extent = shape_extent(&output->view.shape, run->bindings.symbols);
        check_room(run, output, &run->destinations[i]->extent, &extent);
        for (int leaf = 0; leaf < output->view.type->leaves; leaf++) {
            const Array *part = array_leaf(run->destinations[i], leaf);
            copy_out(run, part->storage, run_storage(run, output->view.fields[leaf]),
                     (size_t)extent_count(&extent) * (size_t)scalar_bytes(part->scalar));
        }
    }
}
