#include "common/results.h"

#include "common/testing.h"
#include "common/threaded_ranks.h"
#include "compile/context.h"

#include <stdio.h>
#include <stdlib.h>

static bool print_output(ikra_run *run, const char *name, bool prints, ikra_error **error) {
    ikra_array *array = NULL;
    char *text = NULL;
    bool ok = !ikra_run_result(run, name, &array, error) && !ikra_array_describe(array, true, &text, error);
    if (ok && prints) printf("%s: %s\n", name, text);
    ikra_text_free(text);
    ikra_array_free(array);
    return ok;
}

static ikra_program_options options_for(const char *way) {
    const char *passes = strchr(way, ':');
    return (ikra_program_options){.size = sizeof(ikra_program_options),
                                  .math = IKRA_MATH_STRICT,
                                  .no_fuse = same_text(way, "unfused"),
                                  .passes_per_trip = passes ? strtol(passes + 1, NULL, 10) : 0};
}

static bool print_outputs(ikra_context *context, const char *path, const char *way, ikra_error **error) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    ikra_program_options options = options_for(way);
    bool ok = !ikra_builder_load(path, &builder, error) &&
              !ikra_program_compile(context, builder, &options, &program, error) &&
              !ikra_run_new(program, &run, error) && !ikra_run_execute(run, error);
    for (int i = 0; ok && ikra_program_output_name(program, i); i++)
        ok = print_output(run, ikra_program_output_name(program, i), !context->ranks.rank, error);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    return ok;
}

typedef struct {
    char device[16], way[32], path[256];
    int ranks, slabs;
    ikra_error *error;
} Request;

// On odd counts of ranks, the transport takes the simulated GPU's memory.
static void serve_rank(ikra_transport *transport, void *request) {
    Request *r = request;
    ikra_context *context = NULL;
    ikra_error *error = NULL;
    transport->takes_device_memory = r->ranks % 2 && getenv("IKRA_CUDA_DRIVER");
    if (!ikra_context_new(
            OPTIONS(ikra_context_options, .device = r->device, .threads = 1, .no_cache = true, .transport = transport),
            &context, &error)) {
        context->fewest_slabs = r->slabs;
        context->verifies = true;
        print_outputs(context, r->path, r->way, &error);
    }
    ikra_transport_agree(transport, ikra_error_status(error), &error);
    ikra_context_free(context);
    if (transport->rank)
        ikra_error_free(error);
    else
        r->error = error;
}

static void serve_alone(Request *r, ikra_context **context) {
    if (!*context &&
        ikra_context_new(OPTIONS(ikra_context_options, .device = r->device, .no_cache = true), context, &r->error))
        return;
    (*context)->fewest_slabs = r->slabs;
    (*context)->verifies = true;
    print_outputs(*context, r->path, r->way, &r->error);
}

int serve_results(void) {
    ikra_context *cpu = NULL, *gpu = NULL;
    Request r = {0};
    for (char ranks[8], slabs[8];
         !r.error && scanf("%15s %31s %7s %7s %255s", r.device, r.way, ranks, slabs, r.path) == 5;) {
        r.ranks = (int)clamp(strtol(ranks, NULL, 10), 1, MOST_RANKS);
        r.slabs = (int)strtol(slabs, NULL, 10);
        if (r.ranks > 1)
            on_ranks(r.ranks, serve_rank, &r);
        else
            serve_alone(&r, same_text(r.device, "cpu") ? &cpu : &gpu);
        if (!r.error) puts("end");
        fflush(stdout);
    }
    if (r.error) fprintf(stderr, "%s\n", ikra_error_report(r.error));
    int status = r.error ? EXIT_FAILURE : EXIT_SUCCESS;
    ikra_error_free(r.error);
    ikra_context_free(gpu);
    ikra_context_free(cpu);
    return status;
}
