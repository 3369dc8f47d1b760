// Heat spreads along a ring. The temperatures stay on the device from step to step, and the ring's conductivity is
// computed once and kept.
#include <ikra/ikra.h>
#include <stdio.h>

static const char SPEC[] = "params: {heating: 0.0}\n"
                           "inputs: {u: {type: f64, shape: [64]}}\n"
                           "steps:\n"
                           "  - {map: 0.1 + 0.3 * i / 64, shape: 64, index: i, keep: true, into: k}\n"
                           "  - {stencil: 'u + k * (u[-1] - 2 * u + u[1]) + heating', over: u, border: wrap, into: u}\n"
                           "  - {reduce: u, op: max, into: hottest}\n"
                           "outputs: [u, hottest]";

static int simulate(ikra_run *run, ikra_error **error) {
    double start[64] = {[32] = 100}, hottest = 0;
    if (ikra_run_bind_copy(run, "u", IKRA_F64, 1, (int64_t[]){64}, start, error)) return 1;
    for (int step = 1; step <= 100; step++) {
        if (ikra_run_set_float(run, "heating", step > 50 ? 0.1 : 0, error) || ikra_run_execute(run, error) ||
            ikra_run_read(run, "hottest", &hottest, sizeof hottest, error) || ikra_run_feed_back(run, error))
            return 1;
        if (step % 25 == 0) printf("step %d: %.6f\n", step, hottest);
    }
    return 0;
}

int main(void) {
    ikra_context *context = NULL;
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    ikra_error *error = NULL;
    int failed = ikra_context_new(NULL, &context, &error) || ikra_builder_parse("ring", SPEC, &builder, &error) ||
                 ikra_program_compile(context, builder, NULL, &program, &error) ||
                 ikra_run_new(program, &run, &error) || simulate(run, &error);
    if (failed) fprintf(stderr, "%s\n", ikra_error_report(error));
    ikra_error_free(error);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
    return failed;
}
