#include "api/api.h"

#include "report/report.h"
#include "spec/spec.h"

static void load_files(void *draft) {
    spec_load_files(draft);
}

ikra_status ikra_program_compile(ikra_context *context, ikra_builder *builder, const ikra_program_options *options,
                                 ikra_program **program, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(context != NULL && builder != NULL && program != NULL);
    REQUIRE_PROCESS(context->device);
    READ_OPTIONS(ikra_program_options, given, options);
    REQUIRE(given.math <= IKRA_MATH_FAST && given.passes_per_trip >= 0 && given.traps <= IKRA_TRAP_NAN);
    if (builder->open.count || builder->procedure)
        return api_misuse(error, "a loop, a branch or a procedure is still open; close it with ikra_builder_end");
    Error failure;
    if (!arena_try(&builder->draft->arena, &failure, load_files, builder->draft)) return api_failure(&failure, error);
    bool traps_nans = given.traps & IKRA_TRAP_NAN;
    ProgramOptions settings = {.math = (Math)given.math,
                               .fuse = !given.no_fuse && !traps_nans, // a kernel's faults come in any order
                               .host_loops = given.host_loops,
                               .passes_per_trip = (int)MIN(given.passes_per_trip, MAX_BLOCK),
                               .line_info = given.line_info != 0,
                               .traps_nans = traps_nans};
    Program *made = program_new(context, builder->draft, settings, &failure);
    bool ok = made && api_add_signature(made, &failure) &&
              (!context->device || ranks_are_many(&context->ranks) || program_prepare(made, &failure));
    if (ok)
        *program = made;
    else
        program_release(made);
    return api_result(ok, &failure, error);
}

void ikra_program_free(ikra_program *program) {
    USE_STANDARD_FLOATS();
    if (program && !device_is_inherited(program->context->device)) program_release(program);
}

const char *ikra_program_output_name(const ikra_program *program, int index) {
    return program && index >= 0 && index < program->graph->outputs.count ? program->graph->outputs.items[index].name
                                                                          : NULL;
}

const char *ikra_program_warning(const ikra_program *program, int index) {
    return program && index >= 0 && index < program->warnings.count ? program->warnings.items[index] : NULL;
}

bool ikra_program_runs_straight(const ikra_program *program) {
    if (!program) return false;
    EACH (section, program->graph->sections)
        if (section->loops) return false;
    return !program->graph->has_effects;
}

ikra_compile_tally ikra_program_tally(ikra_program *program) {
    USE_STANDARD_FLOATS();
    CompileTally tally =
        program && !device_is_inherited(program->context->device) ? program_tally(program) : (CompileTally){0};
    return (ikra_compile_tally){tally.ms, tally.generated, tally.cache_hits};
}

typedef struct {
    Program *program;
    ikra_description what;
} Request;

static void write_description(Text *text, void *argument) {
    Program *program = ((const Request *)argument)->program;
    switch (((const Request *)argument)->what) {
    case IKRA_DESCRIBE_SIGNATURE: report_signature(text, program); break;
    case IKRA_DESCRIBE_PLAN: report_explain(text, program, EXPLAIN_TEXT); break;
    case IKRA_DESCRIBE_PLAN_JSON: report_explain(text, program, EXPLAIN_JSON); break;
    case IKRA_DESCRIBE_PLAN_DOT: report_explain(text, program, EXPLAIN_DOT); break;
    case IKRA_DESCRIBE_SCALAR_FORM: report_scalar_form(text, program); break;
    case IKRA_DESCRIBE_LLVM: report_code(text, program, LEVEL_LLVM); break;
    case IKRA_DESCRIBE_OPTIMIZED_LLVM: report_code(text, program, LEVEL_OPTIMIZED_LLVM); break;
    case IKRA_DESCRIBE_PTX: report_code(text, program, LEVEL_MACHINE); break;
    case IKRA_DESCRIBE_GRAPH: report_graph(text, program); break;
    case IKRA_DESCRIBE_PLAN_LISTING: report_plan(text, program); break;
    }
}

ikra_status ikra_program_describe(ikra_program *program, ikra_description what, char **text, ikra_error **error) {
    REQUIRE(program != NULL && what <= IKRA_DESCRIBE_PLAN_LISTING && text != NULL);
    REQUIRE_PROCESS(program->context->device);
    return api_describe(write_description, &(Request){program, what}, text, error);
}
