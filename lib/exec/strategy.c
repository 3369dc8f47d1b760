// A loop runs in trips if its steps allow that, and the cost models say that this beats both plain passes and keeping
// its arrays on the chip. Failing that it is a cooperative kernel, if cooperation.c finds a crew that beats the host.
// Failing that the host launches each pass. Every refusal is a reason in words, which `explain` shows.
#include "exec/strategy.h"

#include <math.h>

// A cooperative kernel's barrier costs this much less than a launch, on an H100. tools/bench/fit_loops.py measures it.
static const double SAVED_BY_BARRIER_US = 0.5;

static const double WAIT_FOR_ANSWER_US = 12; // from the end of one kernel to the start of the next

static const double CPU_TRIPS_PAY = 0.85; // of the time of plain passes, since the model is rough
enum { FEW_PASSES = 8 };                  // too few for a cooperative kernel to gain

const char STRICT_FOLD[] = "under strict math, a fold of floats must not round differently in tiles";

static double time_of_kernels(const LoopSetting *c, const SectionPlan *loop, bool with_operations) {
    const Plan *plan = c->code->plan;
    double us = 0;
    for (int i = loop->middle; i < loop->leave; i++) {
        if (plan->actions.items[i].kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &plan->kernels.items[plan->actions.items[i].subject];
        double count = (double)shape_count(&kernel->domain, 0, kernel->domain.rank, c->bindings->symbols);
        if (!kernel->on_host)
            us += kernel_us(&c->program->context->target, bytes_moved(plan, kernel, c->bindings->symbols),
                            with_operations ? count * kernel->cost : 0);
    }
    return us;
}

static double time_of_pass(const LoopSetting *c, const SectionPlan *loop) {
    return time_of_kernels(c, loop, true);
}

// A trip goes on past the pass that stops its loop, where nothing may fail.
static const char *obstacle_at_run_time(const LoopSetting *c, const Specialized *code) {
    const Trip *trip = code->code.trip;
    if (trip->can_stop && (code->sites.count || code->kernel->has_long_loops))
        return "it tests a condition, and a step may fault in a pass too many";
    if (c->program->options.math == MATH_STRICT && code->code.fold && !code->code.fold->exact) return STRICT_FOLD;
    arena_unwind_unless(c->arena, bindings_evaluate(c->bindings, trip->holds, c->arena->error));
    return c->bindings->values[trip->holds->results.items[0]->id].u ? NULL
                                                                    : "a step will fault if the loop gets so far";
}

// Any more are as good as endless, and so is a count that the host does not know from the start.
static int64_t passes_in_trips(const LoopSetting *c, int section, const Trip *trip) {
    enum { MANY_PASSES = 1000 };
    const Graph *graph = &c->code->plan->graph;
    const Section *loop = &graph->sections.items[section];
    Dim passes = graph_whole_loop(graph, loop)->passes;
    bool is_known = passes.symbol == NO_SYMBOL || !graph->symbols.items[passes.symbol].awaits.count;
    int64_t count = is_known ? dim_value(passes, c->bindings->symbols) : ENDLESS;
    if (loop->is_quiet) count = MIN(count, dim_value(loop->period, c->bindings->symbols)) - 1;
    return MIN(count - trip->leaves_last_pass, MANY_PASSES);
}

// This is asked before any code is specialised, since a small loop may be entered very often.
static bool stays_in_cpu_cache(const LoopSetting *c, const Kernel *kernel) {
    const Target *target = &c->program->context->target;
    if (target_is_gpu(target) || !kernel->code.trip) return false;
    int64_t cells = shape_count(&kernel->domain, 0, kernel->domain.rank, c->bindings->symbols);
    return arrays_fit_in_cache(target, kernel->code.trip, cells);
}

static const char *try_trips_on_cpu(const LoopSetting *c, const Specialized *code, Strategy *s) {
    const Target *target = &c->program->context->target;
    int wanted = c->program->options.passes_per_trip;
    const char *obstacle = cpu_trip_obstacle(code, &s->choice.work);
    if (obstacle) return obstacle;
    s->cpu_tiling = choose_cpu_tiling(target, code, &s->choice.work, wanted);
    s->plain_us = cpu_pass_us(target, code, &s->choice.work);
    if (!wanted && s->cpu_tiling.pass_us > CPU_TRIPS_PAY * s->plain_us) return "that would be no faster";
    s->choice.wanted.variant = cpu_trip_variant(code);
    s->choice.work.passes = s->cpu_tiling.passes;
    return NULL;
}

// Says why not, or else fills in the choice.
static const char *try_trips(const LoopSetting *c, int section, Strategy *s) {
    static const char stays[] = "it is faster with its arrays in shared memory";
    const SectionPlan *loop = &c->code->plan->sections[section];
    int wanted = c->program->options.passes_per_trip;
    if (loop->trip < 0) return loop->no_trip;
    if (wanted == 1) return "one pass a trip was asked for";
    if (!wanted && stays_in_cpu_cache(c, &c->code->plan->kernels.items[loop->trip]))
        return "its arrays fit in the cache as they are";
    KernelVersion *version = choose_version(c->program, c->code, loop->trip, c->bindings, c->arena->error);
    arena_unwind_unless(c->arena, version != NULL);
    const Kernel *kernel = version->specialized->kernel;
    double on_chip_us = wanted ? INFINITY : on_chip_pass_us(c, section);
    if (kernel->pattern == PATTERN_MAP) {
        if (on_chip_us < s->pass_us / kernel->map.passes) return stays;
        s->choice =
            choose_launch(c->program, c->code->plan, version, c->bindings, aligned_for(c->aligned_width), c->trial);
        s->choice.work.passes = kernel->map.passes;
        return NULL;
    }
    const char *obstacle = obstacle_at_run_time(c, version->specialized);
    if (obstacle) return obstacle;
    s->choice =
        choose_sizes(c->program, c->code->plan, version, c->bindings->symbols, aligned_for(c->aligned_width), c->trial);
    s->choice.work.passes = passes_in_trips(c, section, kernel->code.trip);
    if (s->choice.work.passes < 1) return "it has too few passes";
    if (!target_is_gpu(&c->program->context->target)) return try_trips_on_cpu(c, version->specialized, s);
    s->tiling = program_tiling(c->program, version, &s->choice.work, s->choice.sizes);
    if (!s->tiling.passes) return "no tile suits its shape and its reach";
    if (kernel->code.trip->can_stop) s->tiling.pass_us += WAIT_FOR_ANSWER_US / s->tiling.passes;
    if (on_chip_us < s->tiling.pass_us) return stays;
    s->plain_us = plain_pass_us(&c->program->context->target, version->specialized, &s->choice.work,
                                time_of_kernels(c, loop, false));
    double saved_us = s->choice.work.passes > FEW_PASSES ? SAVED_BY_BARRIER_US : 0;
    if (!wanted && s->tiling.pass_us > s->plain_us - saved_us) return "that would be no faster";
    take_tiling(&s->choice, &s->tiling);
    s->dynamic_shared = variant_dynamic_shared(version->specialized, s->tiling.variant, &s->choice.work);
    return NULL;
}

bool holds_trips(const LoopSetting *c, int section) {
    const Plan *plan = c->code->plan;
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind != ACTION_ENTER || plan->sections[action.subject].trip < 0) continue;
        Strategy inner = {.pass_us = time_of_pass(c, &plan->sections[action.subject])};
        if (!try_trips(c, action.subject, &inner)) return true;
    }
    return false;
}

// The sizes that a loop does not change are found when the host first comes to them, which is too late to choose by.
// One that fails is an error only if the host does come to it.
static bool find_fixed_sizes(const LoopSetting *c, int section) {
    const Plan *plan = c->code->plan;
    Error postponed;
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_COMPUTE && plan->graph.symbols.items[action.subject].kind == SYMBOL_COMPUTED &&
            !graph_varies_in(&plan->graph, action.subject, section) &&
            !bindings_compute(c->bindings, action.subject, &postponed))
            return false;
    }
    return true;
}

void choose_strategy(const LoopSetting *c, int section, Strategy *s) {
    const SectionPlan *loop = &c->code->plan->sections[section];
    *s = (Strategy){.cooperative = s->cooperative, .pace = s->pace};
    if (loop->trip >= 0 || loop->cooperative >= 0) {
        if (!find_fixed_sizes(c, section)) {
            s->kind = LOOP_FROM_HOST;
            s->no_trip = s->no_cooperation = "the sizes of a step in it are wrong";
            return;
        }
        take_largest_sizes(c->code->plan, section, c->bindings->symbols);
        if (target_is_gpu(&c->program->context->target)) s->pass_us = time_of_pass(c, loop);
    }
    s->no_trip = try_trips(c, section, s);
    if (s->no_trip) s->no_cooperation = choose_cooperation(c, section, s->pass_us, &s->cooperative);
    s->kind = !s->no_trip ? LOOP_IN_TRIPS : !s->no_cooperation ? LOOP_COOPERATIVE : LOOP_FROM_HOST;
    if (s->kind == LOOP_COOPERATIVE) s->choice = s->cooperative.choice;
}
