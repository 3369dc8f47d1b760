// Carries out a plan's actions on the run's stream.
#include "exec/checkpoints.h"
#include "exec/executor.h"
#include "exec/ranges.h"
#include "exec/series.h"

#include <math.h>

// How far the host may queue passes ahead of the device, which delays the news of a fault, and a cancellation.
static const double LEAD_MS = 50, MOST_PASSES_AHEAD = 4096;

static void perform(Run *run, int first, int end);

static void compute_symbol(Run *run, int symbol) {
    int64_t passes_begun = run->bindings.passes_begun;
    if (run->code->plan->graph.symbols.items[symbol].is_of_first_pass) run->bindings.passes_begun = 1;
    must(run, bindings_compute(&run->bindings, symbol, run->arena.error));
    run->bindings.passes_begun = passes_begun;
}

static void fetch_symbol(Run *run, int symbol) {
    int field = run->program->graph->symbols.items[symbol].field;
    if (rationed_count(run, field, &run->bindings.symbols[symbol].i)) return;
    const Storage *storage = run->fields[field];
    Error *error = run->arena.error;
    must(run, run->device->backend->download(run->device, &run->stream, &run->bindings.symbols[symbol], storage->data,
                                             sizeof(int64_t), error));
    if (run->may_have_faulted) must(run, run_settle(run, error));
}

// One joined field or size may be another's source, so all are read before any is set.
static void join(Run *run, int number, int side) {
    const Section *section = &run->code->plan->graph.sections.items[number];
    // A fault is worded with the sizes of its own pass.
    const SectionPlan *range = &run->code->plan->sections[number];
    if (run->fault_needs_sizes && section->loops && side && (range->cooperative < 0 || range->sizes_change))
        must(run, run_settle(run, run->arena.error));
    uint64_t *sizes = clear_arguments(run, section->sizes.count);
    uint64_t *next = sizes;
    EACH (join, section->sizes) *next++ = (uint64_t)dim_value(join->sources[side], run->bindings.symbols);
    EACH (join, section->sizes) run->bindings.symbols[join->symbol].u = *sizes++;
    EACH (join, section->joins) {
        Storage **moved = park(run);
        *moved = join->sources[side] == UNBOUND_FIELD ? NULL : storage_retain(run->fields[join->sources[side]]);
    }
    take_joins(run, section, 0);
    EACH (source, range->spent[side]) retire(run, &run->fields[*source]);
}

// --- Loops

typedef struct {
    int number;
    const Section *section;
    const SectionPlan *range;
    int64_t *passes, most;
    int64_t trips_end; // the pass that trips may not make
    bool stopped;
    Strategy *strategy;
} Loop;

static int alignment_of_fields(const Run *run) {
    int width = WIDEST_VECTOR;
    for (int field = 0; field < run->code->plan->graph.fields.count; field++)
        if (run->fields[field])
            width = MIN(width, alignment_of(run->fields[field], run->code->plan->graph.fields.items[field].type));
    return width;
}

static void run_trip_as_map(Run *run, Loop *loop) {
    EACH (join, loop->section->joins) allocate_field(run, join->sources[1]);
    launch_kernel(run, loop->range->trip);
    join(run, loop->number, 1);
    EACH (join, loop->section->joins) retire(run, &run->fields[join->sources[1]]);
    *loop->passes += loop->strategy->choice.work.passes;
}

static int64_t end_of_trips(const Loop *loop) {
    const Strategy *strategy = loop->strategy;
    const Trip *trip = strategy->kind == LOOP_IN_TRIPS ? strategy->choice.wanted.version->specialized->code.trip : NULL;
    return loop->most - (trip && trip->leaves_last_pass);
}

// False if the next pass is left to the loop's own kernels, as those are that are too few for a trip.
static bool advance_at_once(Run *run, Loop *loop) {
    const Strategy *strategy = loop->strategy;
    if (strategy->kind == LOOP_COOPERATIVE) return cooperate(run, loop->number, loop->strategy, &loop->stopped);
    if (strategy->kind != LOOP_IN_TRIPS) return false;
    if (*loop->passes > loop->trips_end) loop->trips_end = end_of_trips(loop);
    if (!trips_are_maps(strategy)) return run_trip(run, loop->section, strategy, &loop->trips_end);
    if (loop->most - *loop->passes < strategy->choice.work.passes) return false;
    run_trip_as_map(run, loop);
    return true;
}

static void advance(Run *run, Loop *loop) {
    if (advance_at_once(run, loop)) return;
    int64_t outer_passes = run->bindings.passes_begun;
    run->bindings.passes_begun = *loop->passes + 1;
    perform(run, loop->range->middle + 1, loop->range->leave);
    run->bindings.passes_begun = outer_passes;
    PassOutcome outcome = graph_pass_outcome(&run->code->plan->graph, loop->section, run->bindings.symbols);
    *loop->passes = outcome.passes;
    loop->stopped = outcome.stopped;
}

static void keep_pace(Run *run, const Loop *loop) {
    Pace *pace = &loop->strategy->pace;
    if (++pace->unsettled < pace->lead && !run->cancelled) return;
    must(run, run_settle(run, run->arena.error));
    double now = now_ms();
    double lead = pace->unsettled * LEAD_MS / fmax(now - pace->settled_at, 1e-3);
    *pace = (Pace){.lead = (int)fmax(1, fmin(lead, MOST_PASSES_AHEAD)), .settled_at = now};
    if (run->depth == 1) run->passes = *loop->passes;
}

static void reset_paces(Run *run) {
    Pace first = {.lead = 2, .settled_at = now_ms()};
    for (int s = 0; s < run->code->plan->graph.sections.count; s++) run->strategies[s].pace = first;
}

static void make_passes(Run *run, Loop *loop) {
    if (*loop->passes >= loop->most || loop->stopped) return;
    choose_strategy(
        &(LoopSetting){&run->arena, run->program, run->code, &run->bindings, alignment_of_fields(run), run->trial},
        loop->number, loop->strategy);
    bool is_series = series_begin(&run->bindings, run->code->plan, loop->number);
    while (*loop->passes < loop->most && !loop->stopped) {
        if (*loop->passes) keep_pace(run, loop);
        advance(run, loop);
    }
    if (is_series) series_end(&run->bindings);
}

static void move_histories(Run *run, const Section *from, const Section *to) {
    for (int i = 0; i < from->histories.count; i++) {
        run->fields[to->histories.items[i]] = run->fields[from->histories.items[i]];
        run->fields[from->histories.items[i]] = NULL;
    }
}

// They are part of their loop's progress, and add to its histories.
static void make_quiet_passes(Run *run, Loop *loop) {
    const Section *whole = graph_whole_loop(&run->code->plan->graph, loop->section);
    move_histories(run, whole, loop->section);
    make_passes(run, loop);
    move_histories(run, loop->section, whole);
    if (whole->stop != NO_SYMBOL) run->bindings.symbols[loop->section->stop].i = loop->stopped;
}

static void restore(void *run, int field, Array *saved) {
    restore_field(run, field, saved);
}

static void make_all_passes(Run *run, Loop *loop) {
    const Section *section = loop->section;
    loop->stopped = checkpoint_resume(&run->arena, run, run->code->plan, loop->number, restore, run);
    if (!run->depth) reset_paces(run);
    if (++run->depth == 1) run_begin_progress(run, loop->most);
    make_passes(run, loop);
    if (--run->depth == 0) run_begin_progress(run, 0);
    EACH (history, section->histories)
        if (!run->fields[*history]) run->fields[*history] = allocate_like(run, *history, 0);
}

static void run_loop(Run *run, int number) {
    const Plan *plan = run->code->plan;
    const Section *section = &plan->graph.sections.items[number];
    Number *symbols = run->bindings.symbols;
    Loop loop = {number,
                 section,
                 &plan->sections[number],
                 &symbols[section->counter].i,
                 symbols[section->control].i,
                 .strategy = &run->strategies[number],
                 .trips_end = -1};
    open_range_of_loop(run, section);
    perform(run, loop.range->enter + 1, loop.range->middle);
    EACH (history, section->histories) retire(run, &run->fields[*history]);
    *loop.passes = graph_first_counter(&plan->graph, section, symbols);
    (section->is_quiet ? make_quiet_passes : make_all_passes)(run, &loop);
    close_range(run);
}

static void run_section(Run *run, int number) {
    const Section *section = &run->code->plan->graph.sections.items[number];
    const SectionPlan *range = &run->code->plan->sections[number];
    if (section->only_counts)
        run->bindings.symbols[section->counter] = run->bindings.symbols[section->control];
    else if (section->loops)
        run_loop(run, number);
    else if (run->bindings.symbols[section->control].i)
        perform(run, range->enter + 1, range->middle);
    else
        perform(run, range->middle + 1, range->leave);
}

// --- Actions

// An allocation is for the next launch.
static bool is_skipped(const Run *run, const Action *action) {
    while (action->kind == ACTION_ALLOCATE) action++;
    return run->skipped[action - run->code->plan->actions.items];
}

static void allocate_for_launch(Run *run, const Action *action) {
    if (run->code->plan->graph.fields.items[action->subject].updates == NO_FIELD)
        allocate_field(run, action->subject);
    else
        inherit_field(run, action->subject, action->takes_over);
}

static void launch(Run *run, int number) {
    const Plan *plan = run->code->plan;
    const Kernel *kernel = &plan->kernels.items[number];
    Error *error = run->arena.error;
    if (kernel->effect) must(run, run_settle(run, error) && effect_carry_out(run, plan, kernel->effect, error));
    if (!kernel->on_host) launch_kernel(run, number);
}

static void perform(Run *run, int first, int end) {
    const Plan *plan = run->code->plan;
    for (int i = first; i < end; i++) {
        int after_stretch = run_stretch(run, i, end);
        if (after_stretch > i) {
            i = after_stretch - 1;
            continue;
        }
        const Action *action = &plan->actions.items[i];
        switch (action->kind) {
        case ACTION_COMPUTE: compute_symbol(run, action->subject); break;
        case ACTION_FETCH: fetch_symbol(run, action->subject); break;
        case ACTION_UPLOAD: upload_field(run, action->subject); break;
        case ACTION_RELEASE: retire(run, &run->fields[action->subject]); break;
        case ACTION_JOIN: join(run, action->subject, action->side); break;
        case ACTION_ALLOCATE:
            if (!is_skipped(run, action)) allocate_for_launch(run, action);
            break;
        case ACTION_LAUNCH:
            if (!is_skipped(run, action)) launch(run, action->subject);
            break;
        default:
            if (!is_skipped(run, action)) run_section(run, action->subject);
            i = plan->sections[action->subject].leave;
        }
    }
}

void run_actions(Run *run) {
    const Plan *plan = run->code->plan;
    Profile *profile = &run->profile;
    *profile = (Profile){profile->enabled, .kernels = profile->kernels};
    for (int k = 0; profile->enabled && k < plan->kernels.count; k++)
        profile->kernels[k] = (KernelTime){.kernel = &plan->kernels.items[k]};
    run->depth = 0;
    series_end(&run->bindings); // which a fault may have cut short
    perform(run, 0, plan->actions.count);
    EACH (output, plan->graph.outputs)
        for (int i = 0; i < output->view.type->leaves; i++)
            if (graph_producer(&plan->graph, output->view.fields[i])->kind == NODE_JOIN)
                bound_storage(run, output->view.fields[i]);
}
