// The memory of a run's fields. What a run is done with is a spare: free for later work on its stream at once, and for
// anything else when the stream has drained. So a loop takes from the pool only in its first passes.
#include "exec/executor.h"

#include "exec/series.h"
#include "exec/transfer.h"

enum { LARGE_BUFFER = 16 << 20, LARGE_SPARES = 256 << 20, LARGEST_ROUNDED = 32 << 20, FIRST_HISTORY_BYTES = 1 << 20 };
enum { STEPS_OF_A_LARGE_POWER = 32 }; // so that at most a sixteenth is spare

static Storage *take_spare(Run *run, size_t bytes) {
    EACH (spare, run->spare) {
        if (!block_suits((*spare)->owner, bytes)) continue;
        Storage *storage = *spare;
        *spare = run->spare.items[--run->spare.count];
        return storage;
    }
    return NULL;
}

// Waiting for the stream to drain is worth it for large spares, and for many, as a loop leaves whose sizes change.
static bool has_many_spares(const Run *run, size_t wanted) {
    size_t bytes = 0;
    EACH (spare, run->spare) bytes += ((const Block *)(*spare)->owner)->bytes;
    return (wanted >= LARGE_BUFFER && bytes >= LARGE_SPARES) || run->spare.count > 2 * run->field_capacity;
}

// Memory for work that is not ordered by the stream, such as an upload, cannot be a spare.
static Storage *allocate(Run *run, size_t bytes, bool ordered, const char *purpose, const char *name, Place place) {
    Error *error = run->arena.error;
    double start = run->profile.enabled ? now_ms() : 0;
    Storage *storage = ordered ? take_spare(run, bytes) : NULL;
    if (!storage && !has_many_spares(run, bytes)) {
        storage = storage_from_pool(run->device, bytes, error);
        must(run, storage || error->status == STATUS_MEMORY);
    }
    if (!storage && run->spare.count) {
        must(run, run_settle(run, error));
        run_drop_spares(run);
        storage = storage_from_pool(run->device, bytes, error);
    }
    run->device_is_full = !storage && error->status == STATUS_MEMORY;
    if (run->device_is_full)
        error_wrap(error, place, "out of memory: %s '%s' needs %s", purpose, name, format_bytes((double)bytes).text);
    must(run, storage != NULL);
    if (run->profile.enabled) run->profile.allocation_ms += now_ms() - start;
    return storage;
}

// Sizes that change in each pass would each take a block of their own, and soon have the pool go to the driver.
static size_t room_in_series(const Run *run, size_t bytes) {
    if (!run->bindings.in_series || run->device->pool.limit) return bytes;
    int64_t power = power_of_two_up((int64_t)bytes);
    return (size_t)(bytes <= LARGEST_ROUNDED ? power : round_up((int64_t)bytes, power / STEPS_OF_A_LARGE_POWER));
}

Storage *allocate_like(Run *run, int field, size_t bytes) {
    const Graph *graph = &run->code->plan->graph;
    const Node *node = graph_producer(graph, field);
    return allocate(run, bytes, true, "the result of step", node->name, node->place);
}

Storage *allocate_scratch(Run *run, size_t bytes, bool ordered, const char *purpose, const Kernel *kernel) {
    return allocate(run, room_in_series(run, bytes), ordered, purpose, kernel->name, (Place){0});
}

static bool is_ours_alone(const Storage *storage) {
    return storage->references == 1 && storage_is_pooled(storage) && !storage->exported;
}

void retire(Run *run, Storage **storage) {
    if (*storage && is_ours_alone(*storage))
        PUSH(&run->arena, run->spare, *storage);
    else
        storage_release(*storage);
    *storage = NULL;
}

Storage **park(Run *run) {
    PUSH(&run->arena, run->parked, NULL);
    return &run->parked.items[run->parked.count - 1];
}

void retire_parked(Run *run) {
    for (; run->parked.count; run->parked.count--) retire(run, &run->parked.items[run->parked.count - 1]);
}

void take_joins(Run *run, const Section *section, int first) {
    for (int i = 0; i < section->joins.count; i++) {
        Storage **field = &run->fields[section->joins.items[i].field];
        Storage *old = *field;
        *field = run->parked.items[first + i];
        run->parked.items[first + i] = old;
    }
    retire_parked(run);
}

// --- Fields

// How many passes there will be is known unless the loop has a condition; then the room doubles.
int64_t extend_history(Run *run, int field) {
    const Graph *graph = &run->code->plan->graph;
    const Field *info = &graph->fields.items[field];
    const Number *symbols = run->bindings.symbols;
    const Section *loop = &graph->sections.items[graph->symbols.items[info->shape.dims[0].symbol].section];
    const Shape *frame = &graph->nodes.items[info->node].domain;
    int64_t bytes = shape_count(frame, 0, frame->rank, symbols) * scalar_bytes(info->type);
    int64_t frames = symbols[loop->counter].i;
    const Block *block = run->fields[field] ? run->fields[field]->owner : NULL;
    if (!block || (bytes && (int64_t)block->bytes / bytes <= frames)) {
        int64_t wanted = symbols[graph_whole_loop(graph, loop)->control].i;
        if (loop->stop != NO_SYMBOL)
            wanted = MIN(wanted, MAX(2 * frames, divide_up(FIRST_HISTORY_BYTES, MAX(bytes, 1))));
        Storage **old = park(run);
        *old = run->fields[field];
        run->fields[field] = NULL;
        run->fields[field] = allocate_like(run, field, (size_t)(MIN(wanted, 8 * MAX_ELEMENTS / MAX(bytes, 1)) * bytes));
        if (block)
            must(run, run->device->backend->copy(run->device, &run->stream, run->fields[field]->data, (*old)->data,
                                                 (size_t)(frames * bytes), run->arena.error));
        retire(run, old);
        run->parked.count--;
    }
    return bytes ? (int64_t)((const Block *)run->fields[field]->owner)->bytes / bytes : ENDLESS;
}

void allocate_field(Run *run, int field) {
    const Field *info = &run->code->plan->graph.fields.items[field];
    if (info->is_history) {
        extend_history(run, field);
        return;
    }
    size_t bytes = field_bytes(run->code->plan, field, run->bindings.symbols);
    storage_release(run->fields[field]); // a kept result whose kernel has to run for another's sake
    run->fields[field] = NULL;
    size_t room = varies_in_series(&run->bindings, run->code->plan, &info->shape) ? room_in_series(run, bytes) : bytes;
    run->fields[field] = run->lent[field] ? storage_retain(run->lent[field]) : allocate_like(run, field, room);
    if (info->zeroed && bytes)
        must(run,
             run->device->backend->zero(run->device, &run->stream, run->fields[field]->data, bytes, run->arena.error));
}

void inherit_field(Run *run, int field, bool takes_over) {
    int old = run->code->plan->graph.fields.items[field].updates;
    const Storage *source = bound_storage(run, old);
    if (takes_over && is_ours_alone(source)) {
        storage_release(run->fields[field]);
        run->fields[field] = run->fields[old];
        run->fields[old] = NULL;
        return;
    }
    allocate_field(run, field);
    size_t bytes = field_bytes(run->code->plan, field, run->bindings.symbols);
    Device *device = run->device;
    if (!bytes) return;
    double start = run->profile.enabled ? now_ms() : 0;
    must(run,
         device->backend->copy(device, &run->stream, run->fields[field]->data, source->data, bytes, run->arena.error));
    if (!run->profile.enabled) return;
    must(run, device->backend->wait(device, &run->stream, run->arena.error));
    run->profile.copy_ms += now_ms() - start;
    run->profile.copy_bytes += (double)bytes;
}

// An empty array gets memory of ours too, since a read that faults goes to its first element. So does
// one whose elements are not aligned.
void upload_field(Run *run, int field) {
    if (run->fields[field] || !run->needed[field]) return;
    const Graph *graph = run->program->graph;
    const Node *node = graph_producer(graph, field);
    const Array *leaf = run_input_leaf(run, field);
    size_t bytes = array_bytes(leaf);
    bool is_there = leaf->storage->device || !target_is_gpu(&run->device->target);
    if (bytes && is_there &&
        (uintptr_t)leaf->storage->data % (unsigned)element_alignment(&run->device->target, leaf->scalar) == 0) {
        run->fields[field] = storage_retain(leaf->storage);
        return;
    }
    run->fields[field] = allocate(run, bytes, false, "the input", node->name, node->place);
    double start = now_ms();
    const Backend *backend = run->device->backend;
    must(run, (is_there ? backend->copy : backend->upload)(run->device, &run->stream, run->fields[field]->data,
                                                           leaf->storage->data, bytes, run->arena.error));
    if (!run->profile.enabled) return;
    must(run, backend->wait(run->device, &run->stream, run->arena.error));
    run->profile.upload_ms += now_ms() - start;
    run->profile.upload_bytes += (double)bytes;
}

void restore_field(Run *run, int field, const Array *saved) {
    const Graph *graph = &run->code->plan->graph;
    const Node *node = graph_producer(graph, field);
    const Backend *backend = run->device->backend;
    must(run, run_settle(run, run->arena.error));
    run_drop_field(run, field);
    if (!saved) return;
    size_t bytes = array_bytes(saved);
    Storage *storage = run->fields[field] = allocate(run, bytes, false, "the checkpoint's", node->name, node->place);
    if (bytes)
        must(run,
             backend->upload(run->device, &run->stream, storage->data, saved->storage->data, bytes, run->arena.error));
    must(run, backend->wait(run->device, &run->stream, run->arena.error));
}

Storage *bound_storage(Run *run, int field) {
    if (run->fields[field]) return run->fields[field];
    run_report_unbound(run, field, run->arena.error);
    arena_unwind(&run->arena);
}

int alignment_of(const Storage *storage, Scalar type) {
    int width = WIDEST_VECTOR;
    while (width > 1 && (uintptr_t)storage->data % (unsigned)MIN(width * scalar_bytes(type), VECTOR_BYTES)) width /= 2;
    return width;
}
