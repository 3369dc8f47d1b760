// A run's inputs: binding them, and keeping up with memory that others may change.
//
// An array of our own never changes, so it is converted and uploaded once, and what is kept of it stays. Memory that
// the host program can write is taken afresh by each execution, after the work that the host program has queued on it.
#include "exec/executor.h"

#include "exec/transfer.h"
#include "io/mapping.h"
#include "types/strides.h"

// --- Binding

static bool check_host_memory(Run *run, const char *name, const Array *leaf, Error *error) {
    Residence residence = MEMORY_OF_HOST;
    if (leaf->storage->borrowed && array_bytes(leaf) && run->device->backend->locate &&
        !device_locate(run->device, leaf->storage->data, &residence, error))
        return false;
    return residence < MEMORY_OF_DEVICE ||
           error_set(error, STATUS_USAGE, "the array for '%s' is device memory, but was borrowed without a context",
                     name);
}

bool run_check_memory(Run *run, const char *name, const Array *array, Error *error) {
    for (int i = 0; i < array->count; i++)
        if (!run_check_memory(run, name, array->fields[i], error)) return false;
    if (!array->storage) return true;
    if (!array->storage->device) return check_host_memory(run, name, array, error);
    return array->storage->device == run->device ||
           error_set(error, STATUS_USAGE, "the array for '%s' is on the device of another context", name);
}

static const View *view_of_input(const Run *run, int input) {
    return &run->program->graph->inputs.items[input].array.view;
}

// The nodes of the inputs come first, in their order.
const Array *run_input_leaf(const Run *run, int field) {
    const Graph *graph = run->program->graph;
    int input = graph->fields.items[field].node;
    return array_leaf(run->bindings.inputs[input], field - graph->nodes.items[input].first_field);
}

static void forget_field(Run *run, int field) {
    run_drop_field(run, field);
    run->rebound[field] = true;
}

void run_take_input(Run *run, int input, Array *given, Array *converted) {
    bindings_take(&run->bindings, input, given, converted);
    run->parts[input] = NULL;
    run->fingerprints[input].kind = PRINT_NOT_TAKEN;
    const View *view = view_of_input(run, input);
    for (int i = 0; i < view->type->leaves; i++) forget_field(run, view->fields[i]);
    run->resolved = false;
}

Array *input_to_hold(Array *given, Array *converted) {
    return array_may_change(given) || mapping_of(given) ? given : converted;
}

// Strided memory is borrowed, so each execution gathers it anyway. Binding has only to refuse what does not suit.
static Array *convert_on_binding(const Run *run, int input, Array *array, Error *error) {
    const View *view = view_of_input(run, input);
    bool suits = array_is_strided(array) && array->extent.rank == view->shape.rank && array_has_type(array, view->type);
    return suits ? array_retain(array) : bindings_convert(&run->bindings, input, array, error);
}

bool run_bind(Run *run, const char *name, Array *array, Error *error) {
    if (!run_check_memory(run, name, array, error) || !run_is_idle(run, error)) return false;
    int input = names_find_input(&run->program->names, name, error);
    Array *converted = input == NO_NAME ? NULL : convert_on_binding(run, input, array, error);
    if (converted) run_take_input(run, input, input_to_hold(array, converted), converted);
    return converted != NULL;
}

// --- Memory that the host program can write

// A GPU reads its own memory when the stream comes to it, and pinned memory too unless `all_at_once`. All else the host
// reads at once.
static bool is_read_by_host(Run *run, const Array *array, bool all_at_once) {
    for (int i = 0; i < array->count; i++)
        if (is_read_by_host(run, array->fields[i], all_at_once)) return true;
    if (!array->storage || array->storage->device || !array_may_change(array) || !array_bytes(array)) return false;
    if (all_at_once) return true;
    const char *first = array->storage->data;
    const char *last = first + array_bytes(array) - 1;
    Residence start;
    Residence end;
    const Backend *backend = run->device->backend;
    must(run, backend->locate(run->device, first, &start, run->arena.error));
    must(run, backend->locate(run->device, last, &end, run->arena.error));
    return start != MEMORY_SHARED || end != MEMORY_SHARED;
}

static bool needs_converting(const Run *run, int input) {
    const Array *given = run->bindings.given[input];
    return !array_has_type(given, view_of_input(run, input)->type) || array_is_strided(given);
}

// On an H100 a small upload of pinned memory waits for the work on its own stream, but not for stream 0's.
static void order_after_host_program(Run *run) {
    bool was_given_stream = run->stream.handle != run->stream.own;
    const Graph *graph = run->program->graph;
    bool shares_memory = false;
    bool host_reads = false;
    for (int i = 0; i < graph->outputs.count; i++) shares_memory |= run->destinations[i] != NULL;
    for (int i = 0; i < graph->inputs.count; i++) {
        if (!array_may_change(run->bindings.given[i])) continue;
        shares_memory = true;
        bool all_at_once = !was_given_stream || needs_converting(run, i);
        host_reads = host_reads || is_read_by_host(run, run->bindings.given[i], all_at_once);
    }
    const Backend *backend = run->device->backend;
    if (shares_memory && !was_given_stream)
        must(run, backend->follow_default(run->device, &run->stream, run->arena.error));
    if (host_reads) must(run, backend->catch_up(run->device, &run->stream, run->arena.error));
}

// A rank's part is bound under the shape of the whole.
static Array *convert_again(Run *run, int input) {
    Bindings *bindings = &run->bindings;
    Array *typed = bindings_convert(bindings, input, bindings->given[input], run->arena.error);
    Array *converted = typed ? array_dense_on_device(run, typed, run->arena.error) : NULL;
    array_release(typed);
    must(run, converted != NULL);
    if (!run->parts[input]) return converted;
    Array *whole = array_view(converted, 0, &bindings->inputs[input]->extent, run->arena.error);
    array_release(converted);
    must(run, whole != NULL);
    return whole;
}

static void refresh_input(Run *run, int input) {
    Array *before = run->bindings.inputs[input];
    Array *now = needs_converting(run, input) ? convert_again(run, input) : array_retain(before);
    const View *view = view_of_input(run, input);
    for (int i = 0; i < view->type->leaves; i++) {
        const Array *leaf = array_leaf(now, i);
        bool is_new = storage_origin(leaf->storage) != storage_origin(array_leaf(before, i)->storage);
        if (is_new || array_may_change(leaf)) forget_field(run, view->fields[i]);
    }
    bindings_take(&run->bindings, input, run->bindings.given[input], now);
    if (run->fingerprints[input].kind == PRINT_OF_CONTENTS) run->fingerprints[input].kind = PRINT_NOT_TAKEN;
}

void run_refresh_inputs(Run *run) {
    if (target_is_gpu(&run->device->target)) order_after_host_program(run);
    for (int i = 0; i < run->program->graph->inputs.count; i++)
        if (array_may_change(run->bindings.given[i])) refresh_input(run, i);
}

// --- Mapped files

bool run_check_mapped_files(const Run *run, Error *error) {
    for (int i = 0; i < run->program->graph->inputs.count; i++) {
        const Mapping *mapping = run->bindings.given[i] ? mapping_of(run->bindings.given[i]) : NULL;
        if (mapping && !mapping_check(mapping, error)) return false;
    }
    return true;
}
