// A run's outputs into their files, and as text.
//
// Of several ranks, the first alone plans the files and gives them their names. All go through the outputs in step,
// since each holds some of their rows.
#include "api/api.h"

#include "api/shared_outputs.h"
#include "io/saving.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    Run *run;
    const Ranks *ranks;
    Output *outputs;
    Saving *saving; // NULL except on the first rank
    enum { SAY_NOTHING, SAY_SUMMARIES, SAY_JSON } says;
    Text text;
    char *text_for_caller;
    double transfer_ms;
} Job;

static int output_count(const Job *job) {
    return job->run->program->graph->outputs.count;
}

// --- Planning

// An input that was read whole may be replaced, as a simulation does with its state.
Protection api_protect_sources(Arena *arena, const Program *program, bool all_inputs) {
    Protection protection = {0};
    const Sources *sources = api_sources(program);
    if (sources->spec) protect_path(arena, &protection, sources->spec, "it is the spec");
    EACH (path, sources->included) protect_path(arena, &protection, *path, "the spec includes it");
    if (program->context->sizes_file)
        protect_path(arena, &protection, program->context->sizes_file, "it is the file of sizes");
    EACH (file, sources->files) {
        if (file->unread) {
            const char *reason = arena_format(arena, "only some of it was read, and '%s' would be lost", file->unread);
            protect_path(arena, &protection, file->path, reason);
        } else if (all_inputs) {
            protect_path(arena, &protection, file->path, "it is an input");
        }
    }
    protect_descriptor(arena, &protection, STDOUT_FILENO, "standard output goes there too");
    protect_descriptor(arena, &protection, STDERR_FILENO, "standard error goes there too");
    return protection;
}

static void list_outputs(Job *job) {
    const Program *program = job->run->program;
    job->outputs = NEW_ARRAY(&job->arena, Output, output_count(job));
    for (int i = 0; i < output_count(job); i++) {
        const ikra_variable *variable = ikra_program_output(program, i);
        job->outputs[i] = (Output){variable->name, variable->file, program->graph->outputs.items[i].view.type,
                                   run_foreseen_extent(job->run, i), .picture = api_picture(variable->save)};
    }
}

static OutputPlan plan_files(Job *job) {
    Protection protection = api_protect_sources(&job->arena, job->run->program, false);
    return plan_outputs(&job->arena, job->outputs, output_count(job), &protection);
}

static Extent foreseen_extent(const Run *run, const Shape *shape) {
    const Symbol *symbols = run->program->graph->symbols.items;
    Extent extent = shape_extent(shape, run->bindings.symbols);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis].symbol != NO_SYMBOL && symbols[shape->dims[axis].symbol].awaits.count)
            extent.sizes[axis] = -1;
    return extent;
}

static bool has_fixed_folder(const Effect *effect) {
    for (int i = 1; i < effect->text.count; i++)
        if (strchr(effect->text.items[i].text, '/')) return false;
    return true;
}

static void rehearse_effect(Job *job, const Effect *effect, const OutputPlan *outputs) {
    Arena *arena = &job->arena;
    const char *path = effect_model_path(arena, effect);
    bool is_checkpoint = effect->kind == EFFECT_CHECKPOINT;
    VEC(Output) saved = {0};
    EACH (array, effect->arrays)
        PUSH(arena, saved,
             (Output){array->name, path, array->view.type, foreseen_extent(job->run, &array->view.shape),
                      effect->picture, .is_one_file = true});
    if (is_checkpoint) PUSH(arena, saved, (Output){"checkpoint", path, type_scalar(I64), .is_one_file = true});
    Protection protection = api_protect_sources(arena, job->run->program, is_checkpoint);
    OutputPlan plan = plan_outputs(arena, saved.items, saved.count, &protection);
    const Destination *own = &plan.files.items[0].destination;
    EACH (file, outputs->files)
        if (effect->text.count == 1 && destination_is_replaced(own) && same_text(file->destination.place, own->place))
            fail(arena, STATUS_INVALID, "cannot write %s: an output goes there too, and would replace it", path);
    plan_rehearse(arena, &plan, &job->run->program->context->unfinished);
}

// A write in a branch may never happen, and one whose arrays are offered to the host program may need no file.
static void rehearse_effects(Job *job, const OutputPlan *outputs) {
    const Graph *graph = job->run->program->graph;
    int branches = 0;
    EACH (node, graph->nodes) {
        if (is_mark(node) && !graph->sections.items[node->mark.section].loops)
            branches += (node->kind == NODE_ENTER) - (node->kind == NODE_LEAVE);
        if (node->kind != NODE_EFFECT || branches || !has_fixed_folder(node->effect)) continue;
        if (node_is_checkpoint(node) || (node->effect->kind == EFFECT_WRITE && !job->run->effects.take))
            rehearse_effect(job, node->effect, outputs);
    }
}

static void rehearse(void *argument) {
    Job *job = argument;
    arena_unwind_unless(&job->arena, run_foresee(job->run, NEED_DATA, job->arena.error));
    if (job->ranks->rank) return;
    list_outputs(job);
    OutputPlan plan = plan_files(job);
    plan_rehearse(&job->arena, &plan, &job->run->program->context->unfinished);
    rehearse_effects(job, &plan);
}

// --- One output

typedef struct {
    Arena arena; // so that its copy on the host goes before the next is made
    Job *job;
    int number;
    Array *on_host; // once fetched
} Item;

static Array *fetch(Item *item) {
    Job *job = item->job;
    double start = now_ms();
    if (!item->on_host) item->on_host = result_for_first_rank(&item->arena, job->run, job->outputs[item->number].name);
    job->transfer_ms += now_ms() - start;
    return item->on_host;
}

static void save(Item *item) {
    Job *job = item->job;
    if (save_in_parts(&item->arena, job->run, job->saving, &job->outputs[item->number], item->number)) return;
    Array *array = fetch(item);
    if (job->saving) saving_add(job->saving, item->number, array);
}

static void describe(Item *item) {
    Job *job = item->job;
    Text *text = &job->text;
    const Output *output = &job->outputs[item->number];
    if (job->says == SAY_JSON) {
        if (output->path) return;
        Array *array = fetch(item);
        text_add(text, "%s\"%s\": ", text->length > strlen("{") ? ", " : "", output->name);
        if (!job->ranks->rank) array_print_json(text, array);
        return;
    }
    text_add(text, "%s: ", output->name);
    if (!summarize_in_parts(&item->arena, text, job->run, output)) {
        Array *array = fetch(item);
        if (!job->ranks->rank) array_print_summary(text, array);
    }
    if (output->path) text_add(text, "  -> %s", output->path);
    text_add(text, "\n");
}

static void free_arena(void *arena) {
    arena_free(arena);
}

// --- All outputs

// No file takes its name before everything else has gone well, on every rank.
static void deliver(void *argument) {
    Job *job = argument;
    Arena *arena = &job->arena;
    Run *run = job->run;
    list_outputs(job);
    for (int i = 0; i < output_count(job); i++)
        arena_unwind_unless(arena, !job->outputs[i].path || run_find_result(run, job->outputs[i].name, arena->error));
    if (!job->ranks->rank) {
        OutputPlan plan = plan_files(job);
        job->saving = saving_new(arena, &plan, &run->program->context->unfinished);
    }
    Item *item = NEW(arena, Item);
    arena_defer(arena, free_arena, &item->arena);
    bool is_json = job->says == SAY_JSON;
    if (is_json) text_add(&job->text, "{");
    for (int i = 0; i < output_count(job); i++) {
        *item = (Item){{.trap = arena->trap, .error = arena->error}, job, .number = i};
        if (job->outputs[i].path) save(item);
        if (job->says != SAY_NOTHING) describe(item);
        arena_free(&item->arena);
    }
    if (is_json) text_add(&job->text, "}\n");
    job->text_for_caller = strdup(text_string(&job->text));
    arena_unwind_unless(arena, job->text_for_caller || error_no_memory(arena->error));
    arena_unwind_unless(arena,
                        run_check_mapped_files(run, arena->error) && ranks_agree(job->ranks, true, arena->error));
    if (job->saving) saving_commit(job->saving);
}

static ikra_status perform(Job *job, void (*work)(void *), char **text, ikra_error **error) {
    USE_STANDARD_FLOATS();
    job->ranks = &job->run->program->context->ranks;
    job->text.arena = &job->arena;
    Error failure;
    bool ok = arena_try(&job->arena, &failure, work, job);
    arena_free(&job->arena);
    ok = ranks_agree(job->ranks, ok, &failure);
    if (ok && text)
        *text = job->text_for_caller;
    else
        free(job->text_for_caller);
    return api_result(ok, &failure, error);
}

ikra_status ikra_run_check_files(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    return perform(&(Job){.run = run}, rehearse, NULL, error);
}

ikra_status ikra_run_save(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    return perform(&(Job){.run = run}, deliver, NULL, error);
}

ikra_status ikra_run_deliver(ikra_run *run, bool json, char **text, ikra_error **error) {
    REQUIRE(run != NULL && text != NULL);
    REQUIRE_PROCESS(run->device);
    Job job = {.run = run, .says = json ? SAY_JSON : SAY_SUMMARIES};
    ikra_status status = perform(&job, deliver, text, error);
    run->profile.download_ms = job.transfer_ms;
    return status;
}

// --- Other text

typedef struct {
    Arena arena;
    Program *program;
    const char *path, *text;
} Listing;

static void write_listing(void *argument) {
    Listing *listing = argument;
    Arena *arena = &listing->arena;
    Destination destination = destination_find(arena, listing->path);
    Protection protection = api_protect_sources(arena, listing->program, true);
    protection_check(arena, &protection, &destination);
    if (!listing->text) return;
    Unfinished *unfinished = &listing->program->context->unfinished;
    batch_commit(batch_of_bytes(arena, unfinished, &destination, listing->text, strlen(listing->text)));
}

ikra_status ikra_program_save_text(ikra_program *program, const char *path, const char *text, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(program != NULL && path != NULL);
    REQUIRE_PROCESS(program->context->device);
    Listing listing = {.program = program, .path = path, .text = text};
    Error failure;
    bool ok = arena_try(&listing.arena, &failure, write_listing, &listing);
    arena_free(&listing.arena);
    return api_result(ok, &failure, error);
}
