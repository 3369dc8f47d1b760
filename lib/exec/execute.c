// Carries out a plan's actions on the run's stream.
#include "exec/run.h"

#include "exec/transfer.h"

static void must(Run *run, bool ok) {
    if (!ok) arena_unwind(&run->arena);
}

// --- Memory

enum { LARGE_BUFFER = 16 << 20, LARGE_SPARES = 256 << 20 };

static Storage *take_spare(Run *run, size_t bytes) {
    EACH (spare, run->spare) {
        if (!block_suits((*spare)->owner, bytes)) continue;
        Storage *storage = *spare;
        *spare = run->spare.items[--run->spare.count];
        return storage;
    }
    return NULL;
}

// Spares become free for any use once the stream has drained. Waiting for that is worth it for the large ones.
static bool spares_are_large(const Run *run) {
    size_t bytes = 0;
    EACH (spare, run->spare) bytes += ((const Block *)(*spare)->owner)->bytes;
    return bytes >= LARGE_SPARES;
}

// Memory for work that is not ordered by the stream, such as an upload, cannot be a spare.
static Storage *allocate(Run *run, size_t bytes, bool ordered, const char *purpose, const char *name, Place place) {
    Error *error = run->arena.error;
    double start = run->profile.enabled ? now_ms() : 0;
    Storage *storage = ordered ? take_spare(run, bytes) : NULL;
    if (!storage && !(bytes >= LARGE_BUFFER && spares_are_large(run))) {
        storage = storage_from_pool(run->device, bytes, error);
        must(run, storage || error->status == STATUS_MEMORY);
    }
    if (!storage && run->spare.count) {
        must(run, run_settle(run, error));
        run_drop_spares(run);
        storage = storage_from_pool(run->device, bytes, error);
    }
    if (!storage && error->status == STATUS_MEMORY)
        error_wrap(error, place, "out of memory: %s '%s' needs %s", purpose, name, format_bytes((double)bytes).text);
    must(run, storage != NULL);
    if (run->profile.enabled) run->profile.allocation_ms += now_ms() - start;
    return storage;
}

static void reserve_spare(Run *run) {
    run->spare.items =
        arena_grow(&run->arena, run->spare.items, run->spare.count, &run->spare.capacity, sizeof(Storage *));
}

// Memory that only the next launch uses.
static void *allocate_for_launch(Run *run, size_t bytes, bool ordered, const char *purpose, const Kernel *kernel) {
    reserve_spare(run);
    Storage *storage = allocate(run, bytes, ordered, purpose, kernel->name, (Place){0});
    run->spare.items[run->spare.count++] = storage;
    return storage->data;
}

static void allocate_field(Run *run, int field) {
    const Plan *plan = run->code->plan;
    const Field *info = &plan->graph.fields.items[field];
    const Node *node = &plan->graph.nodes.items[info->node];
    size_t bytes = field_bytes(plan, field, run->bindings.symbols);
    storage_release(run->fields[field]); // a kept result whose kernel has to run for another's sake
    run->fields[field] = NULL;
    run->fields[field] = allocate(run, bytes, true, "the result of step", node->name, node->place);
    if (info->zeroed && bytes)
        must(run,
             run->device->backend->zero(run->device, &run->stream, run->fields[field]->data, bytes, run->arena.error));
}

static void release_field(Run *run, int field) {
    if (!run->fields[field]) return;
    PUSH(&run->arena, run->spare, run->fields[field]);
    run->fields[field] = NULL;
}

// An empty array gets memory of ours too, since a read that faults goes to its first element.
static void upload_field(Run *run, int field) {
    if (run->fields[field] || !run->needed[field]) return;
    const Graph *graph = run->program->graph;
    int input = graph->fields.items[field].node;
    const Node *node = &graph->nodes.items[input];
    const Array *leaf = array_leaf(run->bindings.inputs[input], field - node->first_field);
    size_t bytes = array_bytes(leaf);
    if (bytes && (leaf->storage->device || !target_is_gpu(&run->device->target))) {
        run->fields[field] = storage_retain(leaf->storage);
        return;
    }
    run->fields[field] = allocate(run, bytes, false, "the input", node->name, node->place);
    double start = now_ms();
    const Backend *backend = run->device->backend;
    must(run, backend->upload(run->device, &run->stream, run->fields[field]->data, leaf->storage->data, bytes,
                              run->arena.error));
    if (!run->profile.enabled) return;
    must(run, backend->wait(run->device, &run->stream, run->arena.error));
    run->profile.upload_ms += now_ms() - start;
    run->profile.upload_bytes += (double)bytes;
}

static void fetch_symbol(Run *run, int symbol) {
    const Storage *storage = run->fields[run->program->graph->symbols.items[symbol].field];
    Error *error = run->arena.error;
    must(run, run->device->backend->download(run->device, &run->stream, &run->bindings.symbols[symbol], storage->data,
                                             sizeof(int64_t), error));
    if (run->may_have_faulted) must(run, run_settle(run, error));
}

// --- Launches

static int aligned_width(const Run *run, const Specialized *kernel) {
    int width = WIDEST_VECTOR;
    EACH (buffer, kernel->buffers)
        while (buffer->tiled && width > 1 &&
               (uintptr_t)run->fields[buffer->field]->data % (unsigned)MIN(width * scalar_bytes(buffer->type), 16))
            width /= 2;
    return width;
}

static void fill_arguments(Run *run, const Specialized *kernel, const Geometry *geometry) {
    run->arguments.count = 0;
    for (int i = 0; i < SLOT_COUNT; i++) PUSH(&run->arena, run->arguments, (uint64_t)geometry->slots[i]);
    EACH (buffer, kernel->buffers) PUSH(&run->arena, run->arguments, (uintptr_t)run->fields[buffer->field]->data);
    for (int i = 1; i < kernel->prologue->results.count; i++) {
        const Inst *uniform = kernel->prologue->results.items[i];
        uint64_t bits = 0;
        number_store(uniform->type, run->bindings.values[uniform->id], &bits);
        PUSH(&run->arena, run->arguments, bits);
    }
}

static void submit(Run *run, const Kernel *kernel, Launch launch, const Geometry *geometry) {
    Device *device = run->device;
    const Backend *backend = device->backend;
    Error *error = run->arena.error;
    uint64_t *arguments = run->arguments.items, environment;
    if (geometry->zero_scratch && geometry->scratch_bytes)
        must(run, backend->zero(device, &run->stream, (void *)(uintptr_t)arguments[SLOT_SCRATCH],
                                geometry->scratch_bytes, error));
    launch.arguments = arguments;
    launch.argument_count = run->arguments.count;
    bool on_gpu = target_is_gpu(&device->target);
    if (on_gpu && launch.argument_count > MAX_DIRECT_ARGUMENTS) {
        size_t bytes = (size_t)launch.argument_count * sizeof *arguments;
        void *memory = allocate_for_launch(run, bytes, false, "the environment of kernel", kernel);
        must(run,
             backend->upload(device, &run->stream, memory, arguments, bytes, error)); // staged by the driver at once
        environment = (uintptr_t)memory;
        launch.arguments = &environment;
        launch.argument_count = 1;
    }
    for (int phase = 0; phase < geometry->phases; phase++) {
        arguments[SLOT_PHASE] = (uint64_t)phase;
        launch.grid = on_gpu ? geometry->grid : geometry->tasks[phase];
        if (launch.grid) must(run, backend->launch(device, &run->stream, &launch, error));
    }
}

static void launch_kernel(Run *run, int k) {
    Program *program = run->program;
    Device *device = run->device;
    Error *error = run->arena.error;
    const Plan *plan = run->code->plan;
    const Kernel *kernel = &plan->kernels.items[k];
    // After a fault its inputs would be meaningless, and its loops might never end.
    if (kernel->has_loops && run->may_have_faulted) must(run, run_settle(run, error));
    if (kernel->reuser >= 0) {
        storage_release(run->fields[kernel->reuser]);
        run->fields[kernel->reuser] = run->fields[kernel->reused];
        run->fields[kernel->reused] = NULL;
    }
    KernelForm *form = choose_form(program, run->code, k, &run->bindings, error);
    must(run, form != NULL);
    const Specialized *code = form->specialized;
    Choice choice = choose_launch(program, plan, form, run->bindings.symbols, aligned_width(run, code), run->trial);
    Variant variant = choice.wanted.variant;
    Loaded loaded;
    must(run,
         program_kernel(program, choice.wanted, variant_dynamic_shared(code, variant, &choice.work), &loaded, error));
    Geometry geometry = lay_out(&program->context->target, code, variant, &choice.work, choice.sizes, loaded.resident);
    geometry.slots[SLOT_STATE] = (intptr_t)run->state->data;
    geometry.slots[SLOT_REPORT] = (intptr_t)run->report;
    geometry.slots[SLOT_FIRST_SITE] = (int64_t)(2 * k + code->general) << 32;
    if (geometry.scratch_bytes)
        geometry.slots[SLOT_SCRATCH] =
            (intptr_t)allocate_for_launch(run, geometry.scratch_bytes, true, "the scratch of kernel", kernel);
    fill_arguments(run, code, &geometry);

    if (run->profile.enabled) must(run, device->backend->start_timer(device, &run->stream, error));
    submit(run, kernel,
           (Launch){.function = loaded.function, .block = variant.block, .dynamic_shared = geometry.dynamic_shared},
           &geometry);
    run->may_have_faulted |= code->sites.count > 0;
    if (!run->profile.enabled) return;
    KernelTime *time = &run->profile.kernels[k];
    *time = (KernelTime){kernel, choice, loaded.function, geometry.grid,
                         .bytes = bytes_moved(plan, kernel, run->bindings.symbols)};
    must(run, device->backend->stop_timer(device, &run->stream, &time->ms, error));
}

// Whether the allocation at `action` is for a kernel that is skipped.
static bool serves_skipped_kernel(const Run *run, const Action *action) {
    while (action->kind != ACTION_LAUNCH) action++;
    return run->skipped[action->subject];
}

void run_actions(Run *run) {
    const Plan *plan = run->code->plan;
    Profile *profile = &run->profile;
    profile->allocation_ms = profile->upload_ms = profile->upload_bytes = 0;
    for (int k = 0; profile->enabled && k < plan->kernels.count; k++)
        profile->kernels[k] = (KernelTime){.kernel = &plan->kernels.items[k]};
    EACH (action, plan->actions) {
        switch (action->kind) {
        case ACTION_COMPUTE: must(run, bindings_compute(&run->bindings, action->subject, run->arena.error)); break;
        case ACTION_FETCH: fetch_symbol(run, action->subject); break;
        case ACTION_UPLOAD: upload_field(run, action->subject); break;
        case ACTION_RELEASE: release_field(run, action->subject); break;
        case ACTION_ALLOCATE:
            if (!serves_skipped_kernel(run, action)) allocate_field(run, action->subject);
            break;
        case ACTION_LAUNCH:
            if (!run->skipped[action->subject]) launch_kernel(run, action->subject);
            break;
        }
    }
}
