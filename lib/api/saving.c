// A run's outputs into their files.
#include "api/api.h"

#include "exec/run.h"
#include "io/files.h"

typedef struct {
    Arena arena;
    Run *run;
    const ikra_variable *output;
} Archiving;

// The first of the outputs that share an archive writes them all.
static void write_archive(void *archiving) {
    Archiving *a = archiving;
    VEC(Array *) arrays = {0};
    NameVec names = {0};
    const ikra_variable *other;
    for (int i = 0; (other = ikra_program_output(a->run->program, i)); i++) {
        if (!other->file || !same_text(other->file, a->output->file)) continue;
        if (!names.count && other != a->output) return;
        Array *array = api_on_host(&a->arena, array_held(&a->arena, run_result(a->run, other->name, a->arena.error)));
        PUSH(&a->arena, arrays, array);
        PUSH(&a->arena, names, other->name);
    }
    if (!arrays_save(arrays.items, names.items, names.count, a->output->file, a->arena.error)) arena_unwind(&a->arena);
}

ikra_status ikra_run_save_output(ikra_run *run, int index, ikra_array *fetched, ikra_error **error) {
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    const ikra_variable *output = ikra_program_output(run->program, index);
    if (!output || !output->file) return IKRA_OK;
    if (is_archive_path(output->file) && !strstr(output->file, "{}")) {
        Archiving archiving = {.run = run, .output = output};
        Error failure;
        bool ok = arena_try(&archiving.arena, &failure, write_archive, &archiving);
        arena_free(&archiving.arena);
        return api_result(ok, &failure, error);
    }
    ikra_array *array = array_retain(fetched);
    ikra_status status = array ? IKRA_OK : ikra_run_result(run, output->name, &array, error);
    if (!status) status = ikra_array_save(array, output->file, output->save, error);
    ikra_array_free(array);
    return status;
}

ikra_status ikra_run_save(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    ikra_status status = IKRA_OK;
    for (int i = 0; !status && ikra_program_output(run->program, i); i++)
        status = ikra_run_save_output(run, i, NULL, error);
    return status;
}
