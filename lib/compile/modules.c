// Most programs are one module. Where there is much code, the kernels are dealt to a few, which threads generate side
// by side, and then load side by side, since a GPU's driver compiles them again. The deal depends only on the kernels,
// so the cache serves any machine's count of processors.
#include "compile/modules.h"

#include "support/memory.h"
#include "support/workers.h"

enum {
    MOST_MODULES = 6,
    WEIGHT_OF_A_MODULE = 1500, // about 0.1 s of compiling, beside which the cost of one more module is small
    LEAST_WEIGHT = 100,        // of a kernel, for its schedule
    COPIES_ON_A_CPU = 4,
    ROOM_FOR_LLVM = 128 << 20, // bytes, on each thread
};

typedef struct {
    Device *device;
    void *handle;
} Module;

// The kernels of one module, on their way there.
typedef struct {
    const Program *program;
    VEC(Wanted) wanted;
    VEC(Loaded *) loaded;
    int64_t weight;
    Digest key;
    Image image;
    bool is_generated;
    Module *module;
    Arena arena; // of the thread that generates it
    bool has_failed;
    Error error;
} Batch;

// --- Dealing

static void count_instruction(void *count, Inst *inst) {
    *(int64_t *)count += !inst->uniform;
}

// About how many instructions are emitted for a kernel. On a CPU, LLVM makes the copies of a body.
static int64_t weight_of(const Specialized *kernel, Variant variant, bool on_gpu) {
    int64_t weight = 0;
    for (int i = 0; kernel->loop && i < kernel->loop->lineup.members.count; i++) {
        const Member *member = &kernel->loop->lineup.members.items[i];
        if (kernel->loop->seats[i].twin == i) weight += weight_of(member->code, member->variant, on_gpu);
    }
    int64_t instructions = 0;
    if (!kernel->loop) code_walk(&kernel->code, count_instruction, &instructions);
    return weight + instructions * (on_gpu ? variant.width * variant.depth : COPIES_ON_A_CPU) + LEAST_WEIGHT;
}

// The heaviest kernel that is left goes to the lightest batch. Returns how many there are.
static int deal(Arena *arena, const Wanted *wanted, int count, bool on_gpu, Loaded *loaded, Batch *batches) {
    int64_t *weights = NEW_ARRAY(arena, int64_t, count);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i] = weight_of(wanted[i].version->specialized, wanted[i].variant, on_gpu);
    int modules = (int)clamp(total / WEIGHT_OF_A_MODULE, 1, MIN(count, MOST_MODULES));
    for (int dealt = 0; dealt < count; dealt++) {
        int heaviest = dealt;
        for (int i = 0; modules > 1 && i < count; i++)
            if (weights[i] > weights[heaviest]) heaviest = i;
        Batch *lightest = batches;
        for (Batch *batch = batches; batch < batches + modules; batch++)
            if (batch->weight < lightest->weight) lightest = batch;
        PUSH(arena, lightest->wanted, wanted[heaviest]);
        PUSH(arena, lightest->loaded, &loaded[heaviest]);
        lightest->weight += weights[heaviest];
        weights[heaviest] = 0;
    }
    return modules;
}

// --- Generating

static void require_room_for_llvm(Arena *arena) {
    if (!host_has_room(ROOM_FOR_LLVM))
        fail(arena, STATUS_MEMORY, "out of host memory: compiling needs %s", format_bytes(ROOM_FOR_LLVM).text);
}

Image program_generate(Arena *arena, const Program *program, const Wanted *wanted, int count, CodeLevel level) {
    require_room_for_llvm(arena);
    Entry *entries = NEW_ARRAY(arena, Entry, count);
    for (int i = 0; i < count; i++)
        entries[i] =
            (Entry){wanted[i].version->specialized->kernel->name, wanted[i].version->specialized, wanted[i].variant};
    CodeOptions options = {program->options.math == MATH_FAST, program->options.line_info};
    return generate(arena, &program->context->target, options, entries, count, level);
}

static Digest key_of(Arena *arena, const Batch *batch) {
    const Program *program = batch->program;
    Text recipe = {.arena = arena};
    text_add(&recipe, "%s %s %d %d\n", BUILD_DIGEST, generator_identity(arena, &program->context->target),
             program->context->target.chip.multiprocessors, program->options.math == MATH_FAST);
    EACH (wanted, batch->wanted) {
        text_add(&recipe, "%s %s", wanted->version->specialized->kernel->name, wanted->version->code.hex);
        variant_print(&recipe, wanted->variant);
    }
    return digest_of(recipe.bytes, recipe.length);
}

static void generate_batch(void *argument) {
    Batch *batch = argument;
    const Wanted *wanted = batch->wanted.items;
    batch->image = program_generate(&batch->arena, batch->program, wanted, batch->wanted.count, LEVEL_MACHINE);
}

static void generate_if_missing(void *batches, int64_t number, UNUSED int worker) {
    Batch *batch = (Batch *)batches + number;
    if (batch->is_generated) batch->has_failed = !arena_try(&batch->arena, &batch->error, generate_batch, batch);
}

// --- Loading

static void unload_module(void *argument) {
    const Module *module = argument;
    if (module->handle) module->device->backend->unload(module->device, module->handle);
}

static bool load_functions(Batch *batch) {
    Module *module = batch->module;
    Device *device = module->device;
    const Backend *backend = device->backend;
    bool has_lines = batch->program->options.line_info && backend->load_with_lines;
    if (!(has_lines ? backend->load_with_lines : backend->load)(device, batch->image.bytes, batch->image.length,
                                                                &module->handle, &batch->error))
        return false;
    for (int i = 0; i < batch->wanted.count; i++) {
        Wanted wanted = batch->wanted.items[i];
        Loaded *loaded = batch->loaded.items[i];
        *loaded = (Loaded){.code = wanted.version->code, .variant = wanted.variant, .dynamic_shared = -1};
        const char *name = wanted.version->specialized->kernel->name;
        if (!backend->find(device, module->handle, name, &loaded->function, &batch->error)) return false;
        Error ignored; // they are only shown
        loaded->has_resources =
            backend->resources && backend->resources(device, loaded->function, &loaded->resources, &ignored);
    }
    return true;
}

static void load_batch(void *batches, int64_t number, UNUSED int worker) {
    Batch *batch = (Batch *)batches + number;
    Device *device = batch->module->device;
    batch->has_failed = !device->backend->enter(device, &batch->error);
    if (batch->has_failed) return;
    batch->has_failed = !load_functions(batch);
    device->backend->leave(device);
}

// --- All modules

static void free_arena(void *arena) {
    arena_free(arena);
}

// Without the memory for more threads, this one does all. A thread's heap takes as much address space again as LLVM.
static void for_each_batch(Arena *arena, Batch *batches, int count, Task task) {
    int threads = count > 1 ? MIN(count, processor_count()) : 1;
    bool has_room = threads > 1 && host_has_room((size_t)threads * 2 * ROOM_FOR_LLVM);
    Workers *pool = has_room ? workers_new(threads) : NULL;
    if (pool) {
        workers_run(pool, count, task, batches);
        workers_free(pool);
    } else {
        for (int i = 0; i < count; i++) task(batches, i, 0);
    }
    for (int i = 0; i < count; i++) {
        if (!batches[i].has_failed) continue;
        *arena->error = batches[i].error;
        arena_unwind(arena);
    }
}

void load_modules(Arena *scratch, Program *program, const Wanted *wanted, int count, Loaded *loaded) {
    Device *device = program->context->device;
    Cache *cache = &program->context->cache;
    require_room_for_llvm(scratch); // loading uses it too
    Batch *batches = NEW_ARRAY(scratch, Batch, MIN(count, MOST_MODULES));
    int modules = deal(scratch, wanted, count, target_is_gpu(&program->context->target), loaded, batches);
    for (Batch *batch = batches; batch < batches + modules; batch++) {
        arena_defer(scratch, free_arena, &batch->arena);
        batch->program = program;
        batch->key = key_of(scratch, batch);
        batch->image = cache_get(cache, scratch, &batch->key);
        batch->is_generated = !batch->image.bytes;
    }
    for_each_batch(scratch, batches, modules, generate_if_missing);
    for (Batch *batch = batches; batch < batches + modules; batch++) {
        program->tally.generated += batch->is_generated;
        program->tally.cache_hits += !batch->is_generated;
        if (batch->is_generated) cache_put(cache, &batch->key, batch->image);
        batch->module = CLONE(&program->arena, Module, &(Module){.device = device}, 1);
        arena_defer(&program->arena, unload_module, batch->module);
    }
    double start = now_ms();
    if (!device_await(device, scratch->error)) arena_unwind(scratch);
    program->tally.ms -= now_ms() - start;
    for_each_batch(scratch, batches, modules, load_batch);
}
