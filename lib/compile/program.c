#include "compile/program.h"

#include "compile/identity.h"
#include "schedule/gpu/loop_text.h"
#include "schedule/gpu/nest.h"
#include "schedule/places.h"

#include <stdlib.h>

// What a pass is asked for, and its answer.
typedef struct {
    Program *program;
    const Number *symbols;
    PlanCode *code;
    SplitCode *split;
    int kernel;
    Mode mode;
    const Lineup *lineup;
    KernelVersion *version;
} Job;

bool program_run_pass(Program *program, void (*pass)(void *), void *job, Error *error) {
    double start = now_ms();
    bool ok = arena_try(&program->arena, error, pass, job);
    program->tally.ms += now_ms() - start;
    return ok;
}

static bool run_pass(Job *job, void (*pass)(void *), Error *error) {
    return program_run_pass(job->program, pass, job, error);
}

// --- Checking

static void add_warning(Program *program, Place place, const char *message) {
    char report[sizeof((Error *)0)->report];
    place_report(place, "warning", message, report, sizeof report);
    PUSH(&program->arena, program->warnings, arena_string(&program->arena, report));
}

static void warn_of_hints(Program *program, const Node *node) {
    int wanted = node->hints.block;
    int given = nearest_block(pattern_of(node), wanted);
    if (!wanted || given == wanted || !target_is_gpu(&program->context->target)) return;
    const char *reason = wanted > MAX_BLOCK
                             ? "a block has at most 1024 threads"
                             : "the threads of this step work together, in whole warps and powers of two";
    add_warning(
        program, node->hints.place,
        arena_format(&program->arena, "a block of %d cannot be honoured, since %s; using %d", wanted, reason, given));
}

static void check(void *job) {
    Program *program = ((Job *)job)->program;
    bool contract = program->options.math != MATH_STRICT && target_has_fma(&program->context->target);
    program->graph = graph_check(&program->arena, program->draft, contract, program->options.traps_nans);
    if (program->context->verifies) graph_verify(&program->arena, program->graph);
    program->names = names_of(&program->arena, program->graph);
    if (ranks_are_many(&program->context->ranks)) program->identity = program_identity(&program->arena, program);
    EACH (warning, program->graph->environment.ledger->warnings) add_warning(program, warning->place, warning->message);
    EACH (node, program->graph->nodes) warn_of_hints(program, node);
}

static Program *program_without_graph(Context *context, Draft *draft, ProgramOptions options, Error *error) {
    Program *program = malloc(sizeof *program);
    if (!program) {
        error_no_memory(error);
        return NULL;
    }
    *program = (Program){
        .references = 1, .context = context_retain(context), .draft = draft_retain(draft), .options = options};
    pthread_mutex_init(&program->lock, NULL);
    return program;
}

Program *program_new(Context *context, Draft *draft, ProgramOptions options, Error *error) {
    Program *program = program_without_graph(context, draft, options, error);
    if (!program || run_pass(&(Job){.program = program}, check, error)) return program;
    program_release(program);
    return NULL;
}

Program *program_retain(Program *program) {
    program->references++;
    return program;
}

void program_release(Program *program) {
    if (!program || --program->references) return;
    EACH (code, program->splits)
        for (int i = 0; i < (*code)->split->routines.count; i++) program_release((*code)->routines[i]);
    arena_free(&program->arena);
    pthread_mutex_destroy(&program->lock);
    draft_release(program->draft);
    context_release(program->context);
    free(program);
}

CompileTally program_tally(Program *program) {
    pthread_mutex_lock(&program->lock);
    CompileTally tally = program->tally;
    EACH (code, program->splits) {
        for (int i = 0; i < (*code)->split->routines.count; i++) {
            CompileTally part = (*code)->routines[i] ? program_tally((*code)->routines[i]) : (CompileTally){0};
            tally = (CompileTally){tally.ms + part.ms, tally.generated + part.generated,
                                   tally.cache_hits + part.cache_hits};
        }
    }
    pthread_mutex_unlock(&program->lock);
    return tally;
}

// --- Planning and specialising

static void plan(void *argument) {
    Job *job = argument;
    Program *program = job->program;
    PlanCode *code = NEW(&program->arena, PlanCode);
    const Target *target = &program->context->target;
    PlanOptions options = {.fuse = program->options.fuse,
                           .on_gpu = target_is_gpu(target),
                           .inputs_expire = program->is_routine,
                           .short_kernels = target->has_watchdog,
                           .chained_bytes = program->options.passes_per_trip == 1 ? 0 : chained_bytes(target),
                           .nested_rows = nested_rows(target),
                           .chains_always = program->options.passes_per_trip > 1,
                           .verifies = program->context->verifies};
    code->plan = plan_make(&program->arena, program->graph, options, job->symbols);
    code->versions = arena_alloc(&program->arena, (size_t)code->plan->kernels.count, sizeof *code->versions);
    PUSH(&program->arena, program->plans, code);
    job->code = code;
}

PlanCode *program_plan(Program *program, const Number *symbols, Error *error) {
    Job job = {.program = program, .symbols = symbols};
    pthread_mutex_lock(&program->lock);
    EACH (code, program->plans)
        if (plan_suits((*code)->plan, symbols)) job.code = *code;
    if (!job.code) run_pass(&job, plan, error);
    pthread_mutex_unlock(&program->lock);
    return job.code;
}

static void plan_split(void *argument) {
    Job *job = argument;
    Arena *arena = &job->program->arena;
    SplitCode *code = NEW(arena, SplitCode);
    code->split = split_plan_make(arena, job->program->graph, job->symbols);
    if (job->program->context->verifies) plan_verify(arena, code->split->plan);
    code->routines = NEW_ARRAY(arena, Program *, code->split->routines.count);
    PUSH(arena, job->program->splits, code);
    job->split = code;
}

SplitCode *program_split(Program *program, const Number *symbols, Error *error) {
    Job job = {.program = program, .symbols = symbols};
    pthread_mutex_lock(&program->lock);
    EACH (code, program->splits)
        if (plan_suits((*code)->split->plan, symbols)) job.split = *code;
    if (!job.split) run_pass(&job, plan_split, error);
    pthread_mutex_unlock(&program->lock);
    return job.split;
}

Program *program_routine(Program *program, SplitCode *code, const Routine *routine, Error *error) {
    pthread_mutex_lock(&program->lock);
    Program *own = code->routines[routine->number];
    if (!own && (own = program_without_graph(program->context, program->draft, program->options, error))) {
        own->graph = &routine->graph;
        own->is_routine = true;
        code->routines[routine->number] = own;
    }
    pthread_mutex_unlock(&program->lock);
    return own;
}

// With line info, equal code from other lines is other code.
static Digest digest_of_code(const Program *program, Text *code, const Specialized *specialized) {
    if (program->options.line_info && target_is_gpu(&program->context->target)) print_places(code, specialized);
    return digest_of(code->bytes, code->length);
}

static void specialize_version(void *argument) {
    const Job *job = argument;
    Arena *arena = &job->program->arena;
    const Kernel *kernel = &job->code->plan->kernels.items[job->kernel];
    bool divide_positions = !forms_supply_indices(&job->program->context->target, kernel->pattern);
    const Specialized *specialized = specialize(arena, job->code->plan, kernel, job->mode, divide_positions);
    KernelVersion version = {.specialized = specialized};
    if (kernel->code.trip || kernel->pattern == PATTERN_CONTRACTION)
        version.tilings = NEW_ARRAY(arena, KnownTiling, KNOWN_TILINGS);
    if (job->mode != MODE_MEMBER) {
        Text text = {.arena = arena};
        specialized_print(&text, specialized);
        version.code = digest_of_code(job->program, &text, specialized);
    }
    job->code->versions[job->kernel][job->mode] = version;
}

KernelVersion *program_version(Program *program, PlanCode *code, int kernel, Mode mode, Error *error) {
    KernelVersion *version = &code->versions[kernel][mode];
    pthread_mutex_lock(&program->lock);
    bool ok = version->specialized || run_pass(&(Job){.program = program, .code = code, .kernel = kernel, .mode = mode},
                                               specialize_version, error);
    pthread_mutex_unlock(&program->lock);
    return ok ? version : NULL;
}

static bool is_tiling_for(const KnownTiling *known, const Workload *work, Sizes sizes) {
    const Workload *its = &known->work;
    bool same_axes = its->outer == work->outer && its->along == work->along && its->inner == work->inner;
    bool same_results = its->batches == work->batches && its->rows == work->rows && its->columns == work->columns;
    return same_axes && same_results && its->passes == work->passes && its->inner_depth == work->inner_depth &&
           its->stands_for_others == work->stands_for_others &&
           !memcmp(&its->aligned, &work->aligned, sizeof work->aligned) && !memcmp(&known->sizes, &sizes, sizeof sizes);
}

static Tiling search_tilings(const Program *program, const Specialized *kernel, const Workload *work, Sizes sizes) {
    const Target *target = &program->context->target;
    if (!kernel->code.trip) return (Tiling){.variant = choose_variant(target, kernel, work, sizes)};
    return choose_tiling(target, kernel, work, sizes,
                         kernel->code.trip->repeats ? program->options.passes_per_trip : 1);
}

Tiling program_tiling(Program *program, KernelVersion *version, const Workload *work, Sizes sizes) {
    pthread_mutex_lock(&program->lock);
    int age = 0;
    while (age < KNOWN_TILINGS - 1 && !is_tiling_for(&version->tilings[age], work, sizes)) age++;
    KnownTiling known = version->tilings[age];
    if (!is_tiling_for(&known, work, sizes))
        known = (KnownTiling){*work, sizes, search_tilings(program, version->specialized, work, sizes)};
    memmove(version->tilings + 1, version->tilings, (size_t)age * sizeof known);
    version->tilings[0] = known;
    pthread_mutex_unlock(&program->lock);
    return known.tiling;
}

static void specialize_loop_version(void *argument) {
    Job *job = argument;
    Arena *arena = &job->program->arena;
    EACH (version, job->code->loops)
        if (lineup_equal(&(*version)->specialized->loop->lineup, job->lineup)) job->version = *version;
    if (job->version) return;
    KernelVersion *version = NEW(arena, KernelVersion);
    version->specialized = specialize_loop(arena, job->lineup);
    if (version->specialized) {
        Text text = {.arena = arena};
        cooperation_print(&text, version->specialized->loop);
        version->code = digest_of_code(job->program, &text, version->specialized);
        PUSH(arena, job->code->loops, version);
    }
    job->version = version;
}

KernelVersion *program_loop_version(Program *program, PlanCode *code, const Lineup *lineup, Error *error) {
    Job job = {.program = program, .code = code, .lineup = lineup};
    pthread_mutex_lock(&program->lock);
    run_pass(&job, specialize_loop_version, error);
    pthread_mutex_unlock(&program->lock);
    return job.version;
}
