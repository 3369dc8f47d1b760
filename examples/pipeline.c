// The sum of some squares, on a GPU if there is one.
#include <ikra/ikra.h>
#include <stdio.h>

int main(void) {
    float speeds[] = {3, 4, 12}, total = 0;
    ikra_context *context = NULL;
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    ikra_error *error = NULL;
    int failed = ikra_context_new(NULL, &context, &error) || ikra_builder_new(&builder, &error) ||
                 ikra_builder_input(builder, "x", "f32", "n", &error) ||
                 ikra_builder_reduce(builder, "total", "x * x", NULL, NULL, &error) ||
                 ikra_builder_output(builder, "total", &error) ||
                 ikra_program_compile(context, builder, NULL, &program, &error) ||
                 ikra_run_new(program, &run, &error) ||
                 ikra_run_bind_copy(run, "x", IKRA_F32, 1, (int64_t[]){3}, speeds, &error) ||
                 ikra_run_execute(run, &error) || ikra_run_read(run, "total", &total, sizeof total, &error);
    if (failed) fprintf(stderr, "%s\n", ikra_error_report(error));
    if (!failed) printf("%g\n", total);
    ikra_error_free(error);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
    return failed;
}
