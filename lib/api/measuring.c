// Timing, profiling and tuning a run.
#include "api/api.h"

#include "compile/size_files.h"
#include "report/report.h"

ikra_status ikra_run_prepare_timing(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    run->forgets = true;
    return api_result(run_bind_samples(run, &failure), &failure, error);
}

void ikra_run_enable_profile(ikra_run *run) {
    if (!run) return;
    run->profile.enabled = true;
    run->has_results = false;
}

static void write_profile(Text *text, void *run) {
    report_profile(text, run, false);
}

static void write_profile_json(Text *text, void *run) {
    report_profile(text, run, true);
}

ikra_status ikra_run_describe_profile(ikra_run *run, char **text, ikra_error **error) {
    REQUIRE(run != NULL && text != NULL);
    REQUIRE_PROCESS(run->device);
    return api_describe(write_profile, run, text, error);
}

ikra_status ikra_run_describe_profile_json(ikra_run *run, char **text, ikra_error **error) {
    REQUIRE(run != NULL && text != NULL);
    REQUIRE_PROCESS(run->device);
    return api_describe(write_profile_json, run, text, error);
}

typedef struct {
    Run *run;
    ikra_tune_options options;
} Tuning;

static void tune_and_save(Text *text, void *argument) {
    const Tuning *t = argument;
    Arena *arena = text->arena;
    Context *context = t->run->program->context;
    const char *file = t->options.sizes_file;
    sizes_check_files(arena, &context->cache, file);
    TunedVec kernels = tune(arena, t->run, t->options.progress, t->options.progress_context);
    if (file) sizes_add_to_file(arena, &context->unfinished, file, tune_winners(arena, context, kernels, false));
    sizes_remember(arena, &context->cache, tune_winners(arena, context, kernels, true));
    report_tuning(text, kernels, t->options.json);
}

ikra_status ikra_run_tune(ikra_run *run, const ikra_tune_options *options, char **report, ikra_error **error) {
    REQUIRE(run != NULL && report != NULL);
    REQUIRE_PROCESS(run->device);
    READ_OPTIONS(ikra_tune_options, given, options);
    if (ranks_are_many(ranks_of(run)))
        return api_misuse(error, "tuning takes one process; its results are used by distributed runs too");
    return api_describe(tune_and_save, &(Tuning){run, given}, report, error);
}
