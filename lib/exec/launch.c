// Launching one kernel: its variant, its geometry and its arguments.
#include "exec/executor.h"

#include "exec/ranges.h"

static Alignment alignment_of_buffers(Run *run, const Specialized *kernel) {
    Alignment aligned = aligned_for(WIDEST_VECTOR);
    EACH (buffer, kernel->buffers) {
        if (!buffer->tiled && !buffer->has_runs) continue;
        int width = alignment_of(bound_storage(run, buffer->field), buffer->type);
        if (buffer->tiled) aligned.all = MIN(aligned.all, width);
        if (buffer->tiled && buffer->written) aligned.stores = MIN(aligned.stores, width);
        for (int group = 0; buffer->has_runs && group < RUN_GROUPS; group++)
            aligned.runs[group] = MIN(aligned.runs[group], width);
    }
    return aligned;
}

// A stretch is not among the plan's kernels, and goes by the number of its last member.
static int number_of(const Run *run, const Specialized *kernel) {
    const Lineup *lineup = kernel->loop ? &kernel->loop->lineup : NULL;
    if (lineup && is_stretch(lineup->script)) kernel = lineup->members.items[lineup->members.count - 1].code;
    return (int)(kernel->kernel - run->code->plan->kernels.items);
}

uint64_t *clear_arguments(Run *run, int count) {
    for (run->arguments.count = 0; run->arguments.count < count;) PUSH(&run->arena, run->arguments, 0);
    return run->arguments.items;
}

static int64_t first_site(const Run *run, const Specialized *kernel) {
    Mode mode = kernel->member ? MODE_MEMBER : kernel->general ? MODE_GENERAL : MODE_TYPICAL;
    return (int64_t)(MODE_COUNT * number_of(run, kernel) + (int)mode) << 32;
}

uint64_t *write_geometry(Run *run, const Specialized *kernel, Variant variant, const Geometry *geometry,
                         uint64_t *words) {
    CommonArguments common = geometry->common;
    common.state = (uintptr_t)run->state->data;
    common.report = (uintptr_t)run->report;
    common.first_site = first_site(run, kernel);
    common.passes_begun = run->bindings.passes_begun;
    if (geometry->scratch_bytes) {
        Storage **scratch = park(run);
        *scratch = allocate_scratch(run, geometry->scratch_bytes, true, "the scratch of kernel", kernel->kernel);
        common.scratch = (uintptr_t)(*scratch)->data;
    }
    int count = first_buffer_argument(variant);
    memcpy(words, &common, sizeof common);
    memcpy(words + COMMON_WORDS, geometry->own, (size_t)(count - COMMON_WORDS) * sizeof *words);
    return words + count;
}

void write_uniforms(const Run *run, const Specialized *kernel, uint64_t *words) {
    for (int i = 0; i < kernel->uniform_count; i++) {
        const Inst *uniform = kernel->prologue->results.items[1 + i];
        number_store(uniform->type, run->bindings.values[uniform->id], &words[i]);
    }
}

// The driver may read the host's memory as late as the stream comes to the copy, when the run's arguments are long
// those of another launch.
static uint64_t upload_arguments(Run *run, const Kernel *kernel) {
    size_t bytes = (size_t)run->arguments.count * sizeof *run->arguments.items;
    Storage **memory = park(run);
    *memory = allocate_scratch(run, bytes, false, "the environment of kernel", kernel); // first, as it may wait
    run->sent.trap = run->arena.trap;
    run->sent.error = run->arena.error;
    const uint64_t *copy = CLONE(&run->sent, uint64_t, run->arguments.items, run->arguments.count);
    must(run, run->device->backend->upload(run->device, &run->stream, (*memory)->data, copy, bytes, run->arena.error));
    return (uintptr_t)(*memory)->data;
}

static void send(Run *run, const Kernel *kernel, Launch launch, const Geometry *geometry) {
    Device *device = run->device;
    const Backend *backend = device->backend;
    Error *error = run->arena.error;
    uint64_t *arguments = run->arguments.items;
    uint64_t environment;
    if (geometry->zero_scratch && geometry->scratch_bytes)
        must(run, backend->zero(device, &run->stream, (void *)(uintptr_t)arguments[WORD_OF(CommonArguments, scratch)],
                                geometry->scratch_bytes, error));
    bool on_gpu = target_is_gpu(&device->target);
    bool indirect = on_gpu && run->arguments.count > MAX_DIRECT_ARGUMENTS;
    launch.arguments = indirect ? &environment : arguments;
    launch.argument_count = indirect ? 1 : run->arguments.count;
    for (int number = 0; number < geometry->launches; number++) {
        arguments[WORD_OF(CommonArguments, launch)] = (uint64_t)number;
        if (indirect) environment = upload_arguments(run, kernel);
        launch.grid = on_gpu ? geometry->grid : geometry->tasks[number];
        if (launch.grid) must(run, backend->launch(device, &run->stream, &launch, error));
    }
}

void submit(Run *run, const Choice *choice, const Loaded *loaded, const Geometry *geometry) {
    Device *device = run->device;
    const Specialized *code = choice->wanted.version->specialized;
    Crew crew = code->loop ? code->loop->lineup.crew : (Crew){.blocks = 1};
    if (run->profile.enabled) must(run, device->backend->start_timer(device, &run->stream, run->arena.error));
    open_range_of_launch(run, code);
    send(run, code->kernel,
         (Launch){.function = loaded->function,
                  .block = choice->wanted.variant.block,
                  .dynamic_shared = geometry->dynamic_shared,
                  .starts_early = target_starts_early(&run->program->context->target),
                  .cooperative = crew_is_grid(crew),
                  .is_cluster = crew_is_cluster(crew),
                  .was_refused = &run->cannot_cooperate},
         geometry);
    close_range(run);
    if (code->loop && run->cannot_cooperate) return;
    run->may_have_faulted |= code->sites.count > 0;
    run->fault_needs_sizes |= code->sites_name_late_sizes;
    if (!run->profile.enabled) return;
    double ms = 0;
    must(run, device->backend->stop_timer(device, &run->stream, &ms, run->arena.error));
    KernelTime *time = &run->profile.kernels[number_of(run, code)];
    *time = (KernelTime){code->kernel,
                         *choice,
                         loaded->function,
                         geometry->grid,
                         time->launches + 1,
                         time->ms + ms,
                         time->bytes + bytes_moved(run->code->plan, code->kernel, run->bindings.symbols),
                         time->positions + positions_visited(code->kernel, &choice->work),
                         MAX(time->units, geometry_units(&device->target, geometry))};
}

void launch_choice(Run *run, const Choice *choice) {
    const Specialized *code = choice->wanted.version->specialized;
    Variant variant = choice->wanted.variant;
    // After a fault its inputs would be meaningless, and its loops might never end.
    if (code->kernel->has_long_loops && run->may_have_faulted) must(run, run_settle(run, run->arena.error));
    Loaded loaded;
    must(run, program_kernel(run->program, choice->wanted, variant_dynamic_shared(code, variant, &choice->work),
                             &loaded, run->arena.error));
    Workload work = choice->work;
    work.serial = ++run->launches;
    Geometry geometry = lay_out(&run->program->context->target, code, variant, &work, choice->sizes, loaded.resident);
    uint64_t *words = clear_arguments(run, argument_count(code, variant));
    uint64_t *next = write_geometry(run, code, variant, &geometry, words);
    EACH (buffer, code->buffers) *next++ = (uintptr_t)bound_storage(run, buffer->field)->data;
    write_uniforms(run, code, next);
    if (code->racks.count) memcpy(next + code->uniform_count, &geometry.racks, sizeof geometry.racks);
    submit(run, choice, &loaded, &geometry);
    retire_parked(run);
}

void launch_kernel(Run *run, int k) {
    const Plan *plan = run->code->plan;
    const Kernel *kernel = &plan->kernels.items[k];
    if (kernel->reuser >= 0) {
        storage_release(run->fields[kernel->reuser]);
        run->fields[kernel->reuser] = run->fields[kernel->reused];
        run->fields[kernel->reused] = NULL;
    }
    KernelVersion *version = choose_version(run->program, run->code, k, &run->bindings, run->arena.error);
    must(run, version != NULL);
    Choice choice = choose_launch(run->program, plan, version, &run->bindings,
                                  alignment_of_buffers(run, version->specialized), run->trial);
    if (takes_turns_backwards(version->specialized)) {
        run->goes_backwards = !run->goes_backwards;
        choice.work.backwards = run->goes_backwards;
    }
    if (kernel_is_rationed(kernel))
        launch_rationed(run, &choice);
    else
        launch_choice(run, &choice);
}
