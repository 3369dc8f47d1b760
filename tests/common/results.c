#include "common/results.h"

#include "common/testing.h"

#include <stdio.h>
#include <stdlib.h>

static bool print_output(ikra_run *run, const char *name, ikra_error **error) {
    ikra_array *array = NULL;
    char *text = NULL;
    bool ok = !ikra_run_result(run, name, &array, error) && !ikra_array_describe(array, true, &text, error);
    if (ok) printf("%s: %s\n", name, text);
    ikra_text_free(text);
    ikra_array_free(array);
    return ok;
}

static bool print_outputs(ikra_context *context, const char *path, bool fused, ikra_error **error) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    const ikra_program_options *options = OPTIONS(ikra_program_options, .math = IKRA_MATH_STRICT, .no_fuse = !fused);
    bool ok = !ikra_builder_load(path, &builder, error) &&
              !ikra_program_compile(context, builder, options, &program, error) &&
              !ikra_run_new(program, &run, error) && !ikra_run_execute(run, error);
    for (int i = 0; ok && ikra_program_output_name(program, i); i++)
        ok = print_output(run, ikra_program_output_name(program, i), error);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    return ok;
}

int serve_results(void) {
    ikra_context *cpu = NULL, *gpu = NULL;
    ikra_error *error = NULL;
    bool ok = true;
    for (char device[16], fusion[16], path[256]; ok && scanf("%15s %15s %255s", device, fusion, path) == 3;) {
        ikra_context **context = same_text(device, "cpu") ? &cpu : &gpu;
        const ikra_context_options *options = OPTIONS(ikra_context_options, .device = device, .no_cache = true);
        ok = (*context || !ikra_context_new(options, context, &error)) &&
             print_outputs(*context, path, same_text(fusion, "fused"), &error) && puts("end") >= 0 && !fflush(stdout);
    }
    if (error) fprintf(stderr, "%s\n", ikra_error_report(error));
    ikra_error_free(error);
    ikra_context_free(gpu);
    ikra_context_free(cpu);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
