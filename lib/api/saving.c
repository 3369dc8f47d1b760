// A run's outputs into their files.
#include "api/api.h"

#include "exec/run.h"
#include "io/saving.h"

typedef struct {
    Arena arena;
    Run *run;
    const ikra_variable *output;
    Array *fetched;
} Saving;

static bool is_writer(const Saving *s) {
    return !s->run->program->context->ranks.rank;
}

// The first of the outputs that share an archive writes them all.
static void write_archive(Saving *s) {
    VEC(Array *) arrays = {0};
    NameVec names = {0};
    const ikra_variable *other;
    for (int i = 0; (other = ikra_program_output(s->run->program, i)); i++) {
        if (!other->file || !same_text(other->file, s->output->file)) continue;
        if (!names.count && other != s->output) return;
        Array *array = api_result_for_writer(&s->arena, s->run, other->name);
        PUSH(&s->arena, arrays, array);
        PUSH(&s->arena, names, other->name);
    }
    if (is_writer(s) && !arrays_save(arrays.items, names.items, names.count, s->output->file, s->arena.error))
        arena_unwind(&s->arena);
}

static void save(void *saving) {
    Saving *s = saving;
    const ikra_variable *output = s->output;
    if (is_archive_path(output->file) && !strstr(output->file, "{}")) {
        write_archive(s);
    } else if (!api_save_in_parts(&s->arena, s->run, output->name, output->file)) {
        Array *array = s->fetched ? s->fetched : api_result_for_writer(&s->arena, s->run, output->name);
        Picture picture = api_picture(output->save);
        if (is_writer(s) && !array_save(array, output->file, &picture, s->arena.error)) arena_unwind(&s->arena);
    }
}

ikra_status ikra_run_save_output(ikra_run *run, int index, ikra_array *fetched, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Saving saving = {.run = run, .output = ikra_program_output(run->program, index), .fetched = fetched};
    if (!saving.output || !saving.output->file) return IKRA_OK;
    Error failure;
    bool ok = arena_try(&saving.arena, &failure, save, &saving);
    arena_free(&saving.arena);
    return api_result(ranks_agree(&run->program->context->ranks, ok, &failure), &failure, error);
}

ikra_status ikra_run_save(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    ikra_status status = IKRA_OK;
    for (int i = 0; !status && ikra_program_output(run->program, i); i++)
        status = ikra_run_save_output(run, i, NULL, error);
    return status;
}
