#include "exec/strategy.h"

#include <math.h>

// These are of an H100, and tools/bench/fit_loops.py measures them again.
// A pass this long hides its launches, and its kernels do better with launch sizes of their own.
static const double LONG_PASS_US = 40, LONG_TESTED_PASS_US = 1000;
// Past this much work, a member over a part that changes from pass to pass loses more than a launch costs.
static const double LONG_VARYING_MEMBER_US = 4;
// A cooperative kernel's barrier costs this much less than a launch.
static const double SAVED_BY_BARRIER_US = 0.5;

static void must(const LoopSetting *c, bool ok) {
    if (!ok) arena_unwind(c->arena);
}

static double time_of_pass(const LoopSetting *c, const SectionPlan *loop) {
    const Plan *plan = c->code->plan;
    double us = 0;
    for (int i = loop->middle; i < loop->leave; i++) {
        if (plan->actions.items[i].kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &plan->kernels.items[plan->actions.items[i].subject];
        double count = (double)shape_count(&kernel->domain, 0, kernel->domain.rank, c->bindings->symbols);
        if (!kernel->on_host)
            us += kernel_us(&c->program->context->target, bytes_moved(plan, kernel, c->bindings->symbols),
                            count * kernel->cost);
    }
    return us;
}

// Each of these says why not, or else fills in the choice.

static const char *try_trips(const LoopSetting *c, const SectionPlan *loop, Strategy *s) {
    int wanted = c->program->options.passes_per_trip;
    if (loop->trip < 0) return loop->no_trip;
    if (wanted == 1) return "one pass a trip was asked for";
    KernelVersion *version = choose_version(c->program, c->code, loop->trip, c->bindings, c->arena->error);
    must(c, version != NULL);
    const Kernel *kernel = version->specialized->kernel;
    if (kernel->pattern == PATTERN_MAP) {
        s->choice =
            choose_launch(c->program, c->code->plan, version, c->bindings, aligned_for(c->aligned_width), c->trial);
        s->choice.work.passes = kernel->map.passes;
        return NULL;
    }
    s->choice =
        choose_sizes(c->program, c->code->plan, version, c->bindings->symbols, aligned_for(c->aligned_width), c->trial);
    s->tiling = program_tiling(c->program, version, &s->choice.work, s->choice.sizes);
    if (!s->tiling.passes) return "no tile suits its shape and its reach";
    if (!wanted && s->tiling.pass_us > s->pass_us - SAVED_BY_BARRIER_US) return "that would be no faster";
    s->choice.wanted.variant = s->tiling.variant;
    s->choice.work.passes = s->tiling.passes;
    s->choice.sizes.grid = 0;
    s->dynamic_shared = variant_dynamic_shared(version->specialized, s->tiling.variant, &s->choice.work);
    return NULL;
}

static bool holds_trips(const LoopSetting *c, const SectionPlan *loop) {
    const Plan *plan = c->code->plan;
    for (int i = loop->middle; i < loop->leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind != ACTION_ENTER || plan->sections[action.subject].trip < 0) continue;
        Strategy inner = {.pass_us = time_of_pass(c, &plan->sections[action.subject])};
        if (!try_trips(c, &plan->sections[action.subject], &inner)) return true;
    }
    return false;
}

static bool asks_device(const Plan *plan, const SectionPlan *loop) {
    for (int i = loop->middle; i < loop->leave; i++)
        if (plan->actions.items[i].kind == ACTION_FETCH) return true;
    return false;
}

static bool is_varying_part(const Plan *plan, int section, Action action) {
    bool is_part = subject_is_symbol(action) && plan->graph.symbols.items[action.subject].is_part;
    return is_part && graph_varies_in(&plan->graph, action.subject, section);
}

static double longest_cooperative_pass(const LoopSetting *c, int section) {
    const Plan *plan = c->code->plan;
    const SectionPlan *loop = &plan->sections[section];
    if (asks_device(plan, loop)) return LONG_TESTED_PASS_US;
    bool varies = false;
    int launches = 0;
    for (int i = loop->middle; i < loop->leave; i++) {
        varies |= is_varying_part(plan, section, plan->actions.items[i]);
        launches += plan->actions.items[i].kind == ACTION_LAUNCH;
    }
    double a_member = kernel_us(&c->program->context->target, 0, 0) + LONG_VARYING_MEMBER_US;
    return varies ? fmin(launches * a_member, LONG_PASS_US) : LONG_PASS_US;
}

static bool add_member(const LoopSetting *c, int kernel, Strategy *s) {
    KernelVersion *version = program_version(c->program, c->code, kernel, MODE_MEMBER, c->arena->error);
    must(c, version && bindings_evaluate(c->bindings, version->specialized->prologue, c->arena->error));
    if (!assumptions_hold(version, c->bindings)) return false;
    Choice choice = choose_launch(c->program, c->code->plan, version, c->bindings, aligned_for(c->aligned_width),
                                  &(Sizes){.block = MEMBER_BLOCK, .grid = 1});
    choice.origin = "its loop";
    PUSH(c->arena, s->choices, choice);
    PUSH(c->arena, s->members, (Member){version->specialized, choice.wanted.variant, 0});
    s->dynamic_shared =
        MAX(s->dynamic_shared, variant_dynamic_shared(version->specialized, choice.wanted.variant, &choice.work));
    return true;
}

static const char *try_cooperation(const LoopSetting *c, int section, Strategy *s) {
    const Plan *plan = c->code->plan;
    const SectionPlan *loop = &plan->sections[section];
    if (loop->cooperative < 0) return loop->no_cooperation;
    if (c->program->options.host_loops) return "host loops were asked for";
    if (!c->program->context->target.cooperative_launch) return "the driver has no cooperative launches";
    if (c->program->context->target.has_watchdog) return "the GPU has a watchdog, which ends long kernels";
    if (holds_trips(c, loop)) return "a loop inside it runs in trips";
    if (s->pass_us > longest_cooperative_pass(c, section)) return "its passes are long enough to hide the host";
    s->dynamic_shared = 0;
    for (int i = loop->middle; i < loop->leave; i++)
        if (plan->actions.items[i].kind == ACTION_LAUNCH && !add_member(c, plan->actions.items[i].subject, s))
            return "a kernel needs its general version";
    KernelVersion *version =
        program_loop_version(c->program, c->code, section, s->members.items, s->members.count, c->arena->error);
    must(c, version != NULL);
    if (!version->specialized) return "it has too many arrays";
    s->choice = (Choice){{version, cooperative_variant()}, .origin = "the policy"};
    return NULL;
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

void take_largest_sizes(const Plan *plan, int section, Number *symbols) {
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (is_varying_part(plan, section, action))
            symbols[action.subject].i = dim_value(plan->graph.symbols.items[action.subject].whole, symbols);
    }
}

void choose_strategy(const LoopSetting *c, int section, Strategy *s) {
    const SectionPlan *loop = &c->code->plan->sections[section];
    *s = (Strategy){.choices = s->choices, .members = s->members};
    s->choices.count = s->members.count = 0;
    if (loop->trip >= 0 || loop->cooperative >= 0) {
        if (!find_fixed_sizes(c, section)) {
            s->kind = LOOP_FROM_HOST;
            s->no_trip = s->no_cooperation = "the sizes of a step in it are wrong";
            return;
        }
        take_largest_sizes(c->code->plan, section, c->bindings->symbols);
        s->pass_us = time_of_pass(c, loop);
    }
    s->no_trip = try_trips(c, loop, s);
    if (s->no_trip) s->no_cooperation = try_cooperation(c, section, s);
    s->kind = !s->no_trip ? LOOP_IN_TRIPS : !s->no_cooperation ? LOOP_COOPERATIVE : LOOP_FROM_HOST;
}

// No more blocks than have work, since each makes the barrier slower.
int cooperative_grid(const Target *target, const Strategy *strategy, int resident) {
    int64_t units = 1;
    EACH (choice, strategy->choices) units = MAX(units, member_blocks(choice->wanted.variant, &choice->work));
    return grid_for(&target->chip, resident, units, 1);
}
