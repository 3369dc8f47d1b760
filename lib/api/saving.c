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

static void must(Arena *arena, bool ok) {
    if (!ok) arena_unwind(arena);
}

static int output_count(const Job *job) {
    return job->run->program->graph->outputs.count;
}

// --- Planning

// An input that was read whole may be replaced, as a simulation does with its state.
static Protection protect_sources(Arena *arena, const Program *program, bool all_inputs) {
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
                                   run_foreseen_extent(job->run, i), api_picture(variable->save)};
    }
}

static OutputPlan plan_files(Job *job) {
    Protection protection = protect_sources(&job->arena, job->run->program, false);
    return plan_outputs(&job->arena, job->outputs, output_count(job), &protection);
}

static void rehearse(void *argument) {
    Job *job = argument;
    must(&job->arena, run_foresee(job->run, NEED_DATA, job->arena.error));
    if (job->ranks->rank) return;
    list_outputs(job);
    OutputPlan plan = plan_files(job);
    plan_rehearse(&job->arena, &plan, &job->run->program->context->unfinished);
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
        must(arena, !job->outputs[i].path || run_find_result(run, job->outputs[i].name, arena->error));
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
    must(arena, job->text_for_caller || error_no_memory(arena->error));
    must(arena, run_check_mapped_files(run, arena->error) && ranks_agree(job->ranks, true, arena->error));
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
    Protection protection = protect_sources(arena, listing->program, true);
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
