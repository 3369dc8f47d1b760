// A program's kernels as machine code: taken from the cache or generated, and loaded on its device.
#include "compile/program.h"

#include "support/memory.h"

static bool same_code(Wanted wanted, const Digest *code, Variant variant) {
    return variant_equal(wanted.variant, variant) && same_text(wanted.version->code.hex, code->hex);
}

// Kernels with the same code, such as the passes of a sort, share what is loaded.
static Loaded *find_loaded(const Program *program, Wanted wanted) {
    EACH (loaded, program->loaded)
        if (same_code(wanted, &(*loaded)->code, (*loaded)->variant)) return *loaded;
    return NULL;
}

static void require_room_for_llvm(Arena *arena) {
    enum { ROOM = 128 << 20 };
    if (!host_has_room(ROOM))
        fail(arena, STATUS_MEMORY, "out of host memory: compiling needs %s", format_bytes(ROOM).text);
}

Image program_generate(Arena *arena, const Program *program, const Wanted *wanted, int count, CodeLevel level) {
    require_room_for_llvm(arena);
    Entry *entries = NEW_ARRAY(arena, Entry, count);
    for (int i = 0; i < count; i++)
        entries[i] =
            (Entry){wanted[i].version->specialized->kernel->name, wanted[i].version->specialized, wanted[i].variant};
    return generate(arena, &program->context->target, program->options.math == MATH_FAST, entries, count, level);
}

static Image obtain_image(Arena *arena, Program *program, const Wanted *wanted, int count) {
    Text recipe = {.arena = arena};
    text_add(&recipe, "%s %s %d %d\n", BUILD_DIGEST, generator_identity(arena, &program->context->target),
             program->context->target.chip.multiprocessors, program->options.math == MATH_FAST);
    for (const Wanted *w = wanted; w < wanted + count; w++) {
        text_add(&recipe, "%s %s", w->version->specialized->kernel->name, w->version->code.hex);
        variant_print(&recipe, w->variant);
    }
    Digest key = digest_of(recipe.bytes, recipe.length);
    Image image = cache_get(&program->context->cache, arena, &key);
    program->tally.cache_hits += image.bytes != NULL;
    if (image.bytes) return image;
    image = program_generate(arena, program, wanted, count, LEVEL_MACHINE);
    program->tally.generated++;
    cache_put(&program->context->cache, &key, image);
    return image;
}

typedef struct {
    Device *device;
    void *handle;
} Module;

static void unload_module(void *argument) {
    const Module *module = argument;
    if (module->handle) module->device->backend->unload(module->device, module->handle);
}

static bool load_functions(Module *module, Image image, const Wanted *wanted, Loaded *loaded, int count, Error *error) {
    Device *device = module->device;
    const Backend *backend = device->backend;
    if (!backend->load(device, image.bytes, image.length, &module->handle, error)) return false;
    for (int i = 0; i < count; i++) {
        loaded[i] = (Loaded){.code = wanted[i].version->code, .variant = wanted[i].variant, .dynamic_shared = -1};
        if (!backend->find(device, module->handle, wanted[i].version->specialized->kernel->name, &loaded[i].function,
                           error))
            return false;
        Error ignored; // they are only shown
        loaded[i].has_resources =
            backend->resources && backend->resources(device, loaded[i].function, &loaded[i].resources, &ignored);
    }
    return true;
}

typedef struct {
    Program *program;
    const Wanted *wanted;
    int count;
    Arena scratch;
} Job;

static void load_missing(void *argument) {
    Job *job = argument;
    Program *program = job->program;
    Arena *arena = &program->arena;
    Device *device = program->context->device;
    // LLVM's memory goes with the scratch arena, whose failures unwind to the same place.
    job->scratch = (Arena){.trap = arena->trap, .error = arena->error};
    VEC(Wanted) missing = {0};
    for (const Wanted *wanted = job->wanted; wanted < job->wanted + job->count; wanted++) {
        bool known = find_loaded(program, *wanted) != NULL;
        EACH (earlier, missing) known |= same_code(*wanted, &earlier->version->code, earlier->variant);
        if (!known) PUSH(&job->scratch, missing, *wanted);
    }
    if (!missing.count) return;
    if (device->backend->is_sound && !device->backend->is_sound(device, arena->error)) arena_unwind(arena);
    require_room_for_llvm(arena); // loading uses it too
    Image image = obtain_image(&job->scratch, program, missing.items, missing.count);

    Module *module = CLONE(arena, Module, &(Module){.device = device}, 1);
    arena_defer(arena, unload_module, module);
    Loaded *loaded = NEW_ARRAY(arena, Loaded, missing.count);
    double start = now_ms();
    if (!device->backend->enter(device, arena->error)) arena_unwind(arena);
    program->tally.ms -= now_ms() - start;
    bool ok = load_functions(module, image, missing.items, loaded, missing.count, arena->error);
    device->backend->leave(device);
    if (!ok) arena_unwind(arena);
    for (int i = 0; i < missing.count; i++) PUSH(arena, program->loaded, &loaded[i]);
}

static void load_and_link(void *argument) {
    load_missing(argument);
    const Job *job = argument;
    for (const Wanted *w = job->wanted; w < job->wanted + job->count; w++)
        PUSH(&job->program->arena, w->version->loaded, find_loaded(job->program, *w));
}

static bool load_locked(Program *program, const Wanted *wanted, int count, Error *error) {
    Job job = {.program = program, .wanted = wanted, .count = count};
    bool ok = program_run_pass(program, load_and_link, &job, error);
    arena_free(&job.scratch);
    return ok;
}

bool program_load(Program *program, const Wanted *wanted, int count, Error *error) {
    pthread_mutex_lock(&program->lock);
    bool ok = load_locked(program, wanted, count, error);
    pthread_mutex_unlock(&program->lock);
    return ok;
}

static Loaded *linked(Wanted wanted) {
    EACH (loaded, wanted.version->loaded)
        if (variant_equal((*loaded)->variant, wanted.variant)) return *loaded;
    return NULL;
}

bool program_kernel(Program *program, Wanted wanted, int dynamic_shared, Loaded *kernel, Error *error) {
    Device *device = program->context->device;
    pthread_mutex_lock(&program->lock);
    Loaded *loaded = linked(wanted);
    if (!loaded && load_locked(program, &wanted, 1, error)) loaded = linked(wanted);
    bool ok = loaded != NULL;
    if (ok && device->backend->resident_blocks && loaded->dynamic_shared != dynamic_shared) {
        ok = device->backend->resident_blocks(device, loaded->function, wanted.variant.block, dynamic_shared,
                                              &loaded->resident, error);
        loaded->dynamic_shared = ok ? dynamic_shared : -1;
    }
    if (ok) *kernel = *loaded;
    pthread_mutex_unlock(&program->lock);
    return ok;
}
