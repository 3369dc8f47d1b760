// The choice goes in four steps, any of which may give up:
//
// 1. Each crew that can hold the script is timed by the model of schedule/gpu/crew.c: one block or a cluster with the
//    arrays in shared memory, a batch of blocks, and for a loop also a block, a cluster or the grid on device memory.
// 2. For a loop, the fastest has to be worth it against launching each pass from the host.
// 3. Each launch of the script becomes a member, in the variant that suits that crew.
// 4. The arrays get homes in what shared memory the members leave. If that is too little, a loop starts again off the
//    chip.
#include "exec/cooperation.h"

#include "exec/strategy.h"

#include <math.h>

// These are of an H100, and tools/bench/fit_loops.py measures them again.
// A pass this long hides its launches, and its kernels do better with launch sizes of their own.
static const double LONG_PASS_US = 40, LONG_TESTED_PASS_US = 1000;
// Past this much work, a member over a part that changes from pass to pass loses more than a launch costs.
static const double LONG_VARYING_MEMBER_US = 4;
// The host waits for the end of a loop's kernel, and the GPU then waits for the host.
static const double WAIT_FOR_END_US = 12;

enum {
    MOST_MEMBERS_ON_CHIP = 128,  // which bounds the time to compile
    BLOCKS_OF_A_BATCH = 2,       // on each multiprocessor, so that one computes while another waits
    BYTES_OF_A_BATCH = 44 << 10, // of a block's arrays, unless one problem needs more
};

static const Target *target_of(const LoopSetting *c) {
    return &c->program->context->target;
}

// --- The crew

Crew largest_crew_on_chip(const Program *program) {
    const Device *device = program->context->device;
    bool has_clusters = !device || !device->refuses_clusters;
    return (Crew){.blocks = has_clusters ? largest_cluster(&program->context->target.chip) : 1, .on_chip = true};
}

typedef struct {
    Crew crew;
    double us;
} Candidate;

static void consider(const LoopSetting *c, Script script, Crew crew, Candidate *best) {
    const Number *symbols = c->bindings->symbols;
    if (crew.on_chip && results_bytes(script, symbols, crew) > room_on_chip(&target_of(c)->chip, crew)) return;
    if (crew.on_chip && obstacle_to_the_chip(script, crew)) return;
    double us = crew_us(target_of(c), script, symbols, crew);
    if (us < best->us) *best = (Candidate){crew, us};
}

static bool is_batch(Script script) {
    return !is_stretch(script) && script.plan->sections[script.section].is_batch;
}

// Fewer problems fall to a block if a scan cannot hold so many.
static void consider_batch(const LoopSetting *c, Script script, Candidate *best) {
    const Number *symbols = c->bindings->symbols;
    int64_t problems = dim_value(script.plan->sections[script.section].problems, symbols);
    Crew crew = {.blocks = 1, .on_chip = true, .problems = problems};
    crew.problems_a_block = divide_up(problems, (int64_t)BLOCKS_OF_A_BATCH * target_of(c)->chip.multiprocessors);
    while (crew.problems_a_block > 1 &&
           (results_bytes(script, symbols, crew) > BYTES_OF_A_BATCH || !all_run_in_shares(script, symbols, crew)))
        crew.problems_a_block = divide_up(crew.problems_a_block, 2);
    if (all_run_in_shares(script, symbols, crew) && crew_blocks(crew) <= MOST_GIVEN_BLOCKS)
        consider(c, script, crew, best);
}

// Of those that are as fast, the smallest.
static Candidate best_crew(const LoopSetting *c, Script script, bool may_use_chip) {
    int cluster = largest_crew_on_chip(c->program).blocks;
    Candidate best = {.us = INFINITY};
    if (may_use_chip && count_actions(script, ACTION_LAUNCH) <= MOST_MEMBERS_ON_CHIP) {
        consider(c, script, (Crew){.blocks = 1, .on_chip = true}, &best);
        if (cluster > 1) consider(c, script, (Crew){.blocks = cluster, .on_chip = true}, &best);
        if (is_batch(script)) consider_batch(c, script, &best);
    }
    if (is_stretch(script)) return best;
    consider(c, script, (Crew){.blocks = 1}, &best);
    if (cluster > 1) consider(c, script, (Crew){.blocks = cluster}, &best);
    consider(c, script, (Crew){0}, &best);
    return best;
}

// --- Members

static bool add_member(const LoopSetting *c, int number, bool is_one_of_many, Cooperative *chosen) {
    const Plan *plan = c->code->plan;
    const Kernel *kernel = &plan->kernels.items[number];
    Crew crew = chosen->lineup.crew;
    KernelVersion *version = program_version(c->program, c->code, number, MODE_MEMBER, c->arena->error);
    if (!version || !bindings_evaluate(c->bindings, version->specialized->prologue, c->arena->error))
        arena_unwind(c->arena);
    if (!assumptions_hold(version, c->bindings)) return false;

    const Specialized *code = version->specialized;
    bool is_dealt = crew.on_chip && !crew_is_one_block(crew); // and so a vector might lie in two blocks
    Choice choice = choose_launch(c->program, plan, version, c->bindings, aligned_for(is_dealt ? 1 : c->aligned_width),
                                  &(Sizes){.block = crew.threads, .grid = 1});
    choice.origin = is_stretch(chosen->lineup.script) ? "its stretch" : "its loop";
    choice.work.crew = crew;
    choice.work.has_shares = crew.on_chip && runs_in_shares(plan, kernel, c->bindings->symbols, crew);
    choice.work.by_owner = is_dealt && crew_is_cluster(crew) && runs_by_owner(plan, kernel, c->bindings->symbols);
    choice.work.is_one_of_many = is_one_of_many;
    Variant variant = choice.wanted.variant = choose_variant(target_of(c), code, &choice.work, choice.sizes);
    int group = group_of(c->arena, &chosen->counts, shared_out(kernel, &choice.work));
    PUSH(c->arena, chosen->choices, choice);
    PUSH(c->arena, chosen->lineup.members, (Member){code, variant, .group = group});
    chosen->dynamic_shared = MAX(chosen->dynamic_shared, variant_dynamic_shared(code, variant, &choice.work));
    return true;
}

static bool add_members(const LoopSetting *c, Script script, Candidate candidate, Cooperative *chosen) {
    Lineup *lineup = &chosen->lineup;
    lineup->script = script;
    lineup->crew = candidate.crew;
    lineup->crew.threads = crew_threads(script, c->bindings->symbols, candidate.crew);
    lineup->members.count = lineup->residents.count = chosen->counts.count = chosen->choices.count = 0;
    chosen->us = candidate.us;
    chosen->dynamic_shared = 0;
    chosen->aligned_width = c->aligned_width;
    bool are_many = has_many_members(script);
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH && !add_member(c, action.subject, are_many, chosen)) return false;
    }
    return true;
}

// What members ask for may leave the arrays too little room after all.
static bool find_homes(const LoopSetting *c, Cooperative *chosen) {
    if (!chosen->lineup.crew.on_chip) return true;
    chosen->dynamic_shared = house_arrays(c->arena, &target_of(c)->chip, &chosen->lineup, &chosen->counts,
                                          c->bindings->symbols, chosen->dynamic_shared);
    int declared = 0;
    EACH (member, chosen->lineup.members)
        declared = MAX(declared, estimate_resources(member->code, member->variant).static_shared);
    return chosen->dynamic_shared >= 0 && chosen->dynamic_shared + declared <= target_of(c)->chip.block_shared;
}

static int64_t blocks_with_work(const Cooperative *chosen) {
    if (!crew_is_grid(chosen->lineup.crew)) return crew_blocks(chosen->lineup.crew);
    int64_t blocks = 1;
    EACH (choice, chosen->choices) blocks = MAX(blocks, member_blocks(choice->wanted.variant, &choice->work));
    return blocks;
}

// The blocks of a cluster ask for so much shared memory that each gets a multiprocessor to itself.
static bool take_version(const LoopSetting *c, Cooperative *chosen) {
    Crew crew = chosen->lineup.crew;
    if (crew_is_cluster(crew)) chosen->dynamic_shared = MAX(chosen->dynamic_shared, target_of(c)->chip.shared / 2);
    KernelVersion *version = program_loop_version(c->program, c->code, &chosen->lineup, c->arena->error);
    if (!version) arena_unwind(c->arena);
    bool is_crowded = blocks_with_work(chosen) > target_of(c)->chip.multiprocessors;
    chosen->choice = (Choice){{version, cooperative_variant(crew, is_crowded)}, .origin = "the policy"};
    return version->specialized != NULL;
}

bool choose_for_stretch(const LoopSetting *c, Script script, Cooperative *chosen) {
    Candidate best = best_crew(c, script, true);
    return best.crew.on_chip && add_members(c, script, best, chosen) && find_homes(c, chosen) &&
           take_version(c, chosen);
}

// --- Loops

static bool is_varying_part(const Plan *plan, int section, Action action) {
    bool is_part = subject_is_symbol(action) && plan->graph.symbols.items[action.subject].is_part;
    return is_part && graph_varies_in(&plan->graph, action.subject, section);
}

void take_largest_sizes(const Plan *plan, int section, Number *symbols) {
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (is_varying_part(plan, section, action))
            symbols[action.subject].i = dim_value(plan->graph.symbols.items[action.subject].whole, symbols);
    }
}

static bool has_varying_parts(Script script) {
    for (int i = script.first; i < script.end; i++)
        if (is_varying_part(script.plan, script.section, script.plan->actions.items[i])) return true;
    return false;
}

// A member over such a part visits the whole axis, which may be that of an array far larger than those on the chip.
// Loops inside take as long either way.
static bool loses_by_padding(const LoopSetting *c, Script script, Candidate candidate, double host_us) {
    if (!candidate.crew.on_chip || !has_varying_parts(script) || count_actions(script, ACTION_FETCH)) return false;
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind != ACTION_ENTER) continue;
        Script inner = {script.plan, script.section, i, script.plan->sections[action.subject].leave + 1};
        host_us += crew_us(target_of(c), inner, c->bindings->symbols, candidate.crew) + WAIT_FOR_END_US;
        i = inner.end - 1;
    }
    return candidate.us > host_us;
}

static double longest_pass_off_chip(const LoopSetting *c, Script script) {
    if (count_actions(script, ACTION_FETCH)) return LONG_TESTED_PASS_US;
    bool varies = has_varying_parts(script);
    double a_member = kernel_us(target_of(c), 0, 0) + LONG_VARYING_MEMBER_US;
    return varies ? fmin(count_actions(script, ACTION_LAUNCH) * a_member, LONG_PASS_US) : LONG_PASS_US;
}

static const char *obstacle_to_cooperation(const LoopSetting *c, int section) {
    const SectionPlan *loop = &c->code->plan->sections[section];
    if (loop->cooperative < 0) return loop->no_cooperation;
    if (c->program->options.host_loops) return "host loops were asked for";
    if (!target_of(c)->cooperative_launch) return "the driver has no cooperative launches";
    return target_of(c)->has_watchdog ? "the GPU has a watchdog, which ends long kernels" : NULL;
}

// Each pass's part of that wait. It counts only where it recurs, and where the host would not wait anyway.
static double wait_for_end_us(const LoopSetting *c, Script script) {
    int64_t passes = known_passes(script.plan, script.section, c->bindings->symbols);
    bool is_plain = !count_actions(script, ACTION_FETCH) && !count_actions(script, ACTION_ENTER);
    bool recurs = lies_in_loop(script.plan, script.plan->sections[script.section].enter);
    return passes > 0 && is_plain && recurs ? WAIT_FOR_END_US / (double)passes : 0;
}

double on_chip_pass_us(const LoopSetting *c, int section) {
    if (obstacle_to_cooperation(c, section)) return INFINITY;
    Script script = script_of_loop(c->code->plan, section);
    Crew largest = largest_crew_on_chip(c->program);
    bool fits = results_bytes(script, c->bindings->symbols, largest) <= room_on_chip(&target_of(c)->chip, largest);
    if (!fits && !is_batch(script)) return INFINITY;
    Candidate best = best_crew(c, script, true);
    return best.crew.on_chip ? best.us + wait_for_end_us(c, script) : INFINITY;
}

static const char *try_crews(const LoopSetting *c, int section, double host_us, bool may_use_chip,
                             Cooperative *chosen) {
    Script script = script_of_loop(c->code->plan, section);
    Candidate best = best_crew(c, script, may_use_chip);
    bool trips_are_asked_for = c->program->options.passes_per_trip > 1;
    if ((!best.crew.on_chip || trips_are_asked_for) && holds_trips(c, section)) return "a loop inside it runs in trips";
    bool may_lose = !best.crew.on_chip || (crew_is_batch(best.crew) && best.us > host_us);
    if (may_lose && host_us > longest_pass_off_chip(c, script)) return "its passes are long enough to hide the host";
    if (loses_by_padding(c, script, best, host_us)) return "its slices are far smaller than their arrays";
    double wait_us = wait_for_end_us(c, script);
    if (wait_us > 0 && best.us + wait_us > host_us) return "it has too few passes to pay for the wait at its end";
    if (!add_members(c, script, best, chosen)) return "a kernel needs its general version";
    if (!find_homes(c, chosen)) return try_crews(c, section, host_us, false, chosen);
    return take_version(c, chosen) ? NULL : "it has too many arrays";
}

const char *choose_cooperation(const LoopSetting *c, int section, double host_us, Cooperative *chosen) {
    const char *obstacle = obstacle_to_cooperation(c, section);
    return obstacle ? obstacle : try_crews(c, section, host_us, true, chosen);
}

// No more blocks than have work, since each makes the barrier slower.
int cooperative_grid(const Target *target, const Cooperative *chosen, int resident) {
    if (!crew_is_grid(chosen->lineup.crew)) return (int)crew_blocks(chosen->lineup.crew);
    return grid_for(&target->chip, resident, blocks_with_work(chosen), 1);
}
