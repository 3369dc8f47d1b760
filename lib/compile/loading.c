// Which of a program's kernels are loaded on its device, and which share their code.
#include "compile/modules.h"

static bool same_code(Wanted wanted, const Digest *code, Variant variant) {
    return variant_equal(wanted.variant, variant) && same_text(wanted.version->code.hex, code->hex);
}

bool shares_code(Wanted wanted, const Wanted *others, int count) {
    for (int i = 0; i < count; i++)
        if (same_code(wanted, &others[i].version->code, others[i].variant)) return true;
    return false;
}

// Kernels with the same code, such as the passes of a sort, share what is loaded.
static Loaded *find_loaded(const Program *program, Wanted wanted) {
    EACH (loaded, program->loaded)
        if (same_code(wanted, &(*loaded)->code, (*loaded)->variant)) return *loaded;
    return NULL;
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
        bool known = find_loaded(program, *wanted) || shares_code(*wanted, missing.items, missing.count);
        if (!known) PUSH(&job->scratch, missing, *wanted);
    }
    if (!missing.count) return;
    if (device->backend->is_sound && !device->backend->is_sound(device, arena->error)) arena_unwind(arena);
    Loaded *loaded = NEW_ARRAY(arena, Loaded, missing.count);
    load_modules(&job->scratch, program, missing.items, missing.count, loaded);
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
