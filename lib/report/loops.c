// What `explain` says of loops. One that has become a map shows as a step of its kernel instead.
#include "report/facts.h"

static const char *const KIND_NAMES[] = {"host", "trips", "cooperative"};

static int line_of(const Section *section) {
    int line = 0;
    int column = 0;
    if (section->place.source) place_locate(section->place, &line, &column);
    return line;
}

static const char *kernel_of(const Strategy *strategy) {
    return strategy->kind == LOOP_FROM_HOST ? NULL : strategy->choice.wanted.version->specialized->kernel->name;
}

static int passes_per_trip(const Strategy *strategy) {
    return strategy->kind == LOOP_IN_TRIPS ? (int)strategy->choice.work.passes : 1;
}

// What is told of the best trips, on either kind of device.
typedef struct {
    int passes; // 0 if there are none
    double pass_us;
    double useful;
    int64_t tile[TILE_AXES];
} BestTrips;

static BestTrips best_trips(const Strategy *strategy) {
    const CpuTiling *on_cpu = &strategy->cpu_tiling;
    const Tiling *on_gpu = &strategy->tiling;
    if (on_cpu->passes)
        return (BestTrips){
            on_cpu->passes, on_cpu->pass_us, on_cpu->useful, {on_cpu->cells[0], on_cpu->cells[1], on_cpu->cells[2]}};
    BestTrips best = {on_gpu->passes, on_gpu->pass_us, .useful = on_gpu->useful};
    for (int axis = 0; axis < TILE_AXES; axis++) best.tile[axis] = tile_extent(on_gpu->variant, axis);
    return best;
}

static void write_tile(Text *text, const Strategy *strategy, const char *separator) {
    int rank = strategy->choice.wanted.version->specialized->kernel->domain.rank;
    for (int axis = MAX(TILE_AXES - rank, 0); axis < TILE_AXES; axis++)
        text_add(text, "%lld%s", (long long)best_trips(strategy).tile[axis], axis + 1 < TILE_AXES ? separator : "");
}

static void write_trips(Text *text, const Strategy *strategy) {
    const Trip *trip = strategy->choice.wanted.version->specialized->code.trip;
    const Tiling *tiling = &strategy->tiling;
    text_put(text, "  tiles      ");
    write_tile(text, strategy, " x ");
    text_put(text, " cells");
    if (tiling_streams(tiling))
        text_add(text, " that move along the first axis, in %lld parts", (long long)tiling->parts);
    text_add(text, ", %.0f%% of them kept\n", 100 * best_trips(strategy).useful);
    if (tiling->passes)
        text_add(text, "  limit      %s\n",
                 tiling->waits_for_memory ? "the memory; more passes would need more of the chip than they gain"
                                          : "the arithmetic, on the cells that are kept and on the tiles' rims");
    if (trip->leaves_last_pass)
        text_add(text, "  last pass  by the loop's own kernels, which %s\n",
                 trip->can_stop ? "confirm that it ends" : "bind the names that no pass reads");
}

static void write_loop(Text *text, const Section *section, const Strategy *strategy) {
    BestTrips best = best_trips(strategy);
    const char *part = section->is_quiet           ? ", in the passes between"
                       : section->has_quiet_passes ? ", in a pass with effects"
                                                   : "";
    text_add(text, "\n'%s' at line %d%s: ", section->name, line_of(section), part);
    if (strategy->kind == LOOP_IN_TRIPS) {
        int passes = passes_per_trip(strategy);
        text_add(text, "%d %s in each trip through memory, by %s\n", passes, passes == 1 ? "pass" : "passes",
                 kernel_of(strategy));
        if (trips_are_maps(strategy)) return;
        write_trips(text, strategy);
    } else {
        text_add(text, strategy->kind == LOOP_FROM_HOST ? "launched from the host%s\n" : "one cooperative kernel, %s\n",
                 strategy->kind == LOOP_FROM_HOST ? "" : kernel_of(strategy));
        text_add(text, "  one pass a trip, as %s\n", strategy->no_trip);
    }
    if (strategy->kind == LOOP_COOPERATIVE) write_crew(text, &strategy->cooperative);
    if (strategy->no_cooperation) text_add(text, "  not cooperative, as %s\n", strategy->no_cooperation);
    if (!best.passes) return;
    text_add(text, "  model      a pass takes ");
    text_add_decimal(text, best.pass_us, 1);
    text_add(text, " us in the best trips, and ");
    text_add_decimal(text, strategy->plain_us, 1);
    text_add(text, " us by itself\n");
}

// In the order of the struct, for tools/bench/fit_trips.py.
static void json_terms(Text *text, const Tiling *tiling) {
    double values[sizeof tiling->terms / sizeof(double)];
    memcpy(values, &tiling->terms, sizeof values);
    for (int i = 0; i < COUNT_OF(values); i++) {
        text_put(text, i ? ", " : ", \"model_terms\": [");
        text_add_decimal(text, values[i], 3);
    }
    text_put(text, "]");
}

static void json_loop(Text *text, const Section *section, const Strategy *strategy) {
    text_add(text, "{\"line\": %d, \"passes_per_trip\": %d", line_of(section), passes_per_trip(strategy));
    json_text(text, "runs_as", KIND_NAMES[strategy->kind]);
    json_text(text, "kernel", kernel_of(strategy));
    json_text(text, "not_in_trips", strategy->no_trip);
    json_text(text, "not_cooperative", strategy->no_cooperation);
    if (strategy->kind == LOOP_COOPERATIVE) json_crew(text, &strategy->cooperative);
    if (strategy->kind == LOOP_IN_TRIPS && !trips_are_maps(strategy)) {
        text_add(text, ", \"tile\": [");
        write_tile(text, strategy, ", ");
        text_add(text, "], \"model_pass_us\": ");
        text_add_decimal(text, best_trips(strategy).pass_us, 2);
    }
    if (strategy->kind == LOOP_IN_TRIPS && strategy->tiling.passes) {
        text_add(text, ", \"streams\": %s", tiling_streams(&strategy->tiling) ? "true" : "false");
        text_add(text, ", \"loads_rings\": %s", strategy->tiling.variant.loads_rings ? "true" : "false");
        json_terms(text, &strategy->tiling);
    }
    text_add(text, "}");
}

static bool is_idle(const Forecast *forecast, int action) {
    EACH (arm, forecast->idle_arms)
        if (arm->first <= action && action < arm->end) return true;
    return false;
}

static void write_idle_arm(Text *text, const Plan *plan, const IdleArm *arm) {
    const Section *section = &plan->graph.sections.items[arm->section];
    bool holds = arm->end == plan->sections[arm->section].leave;
    text_add(text, "\n'%s' at line %d: %s for these sizes and params, so the other arm is left out\n", section->name,
             line_of(section), holds ? "true" : "false");
}

void explain_loops(Text *text, const Forecast *forecast, bool as_json) {
    const Plan *plan = forecast->code->plan;
    const char *separator = "";
    if (as_json) text_add(text, ", \"loops\": [");
    if (!as_json)
        EACH (arm, forecast->idle_arms) write_idle_arm(text, plan, arm);
    for (int i = 0; i < plan->actions.count; i++) {
        int number = plan->actions.items[i].subject;
        if (plan->actions.items[i].kind != ACTION_ENTER || !plan->graph.sections.items[number].loops) continue;
        if (plan->graph.sections.items[number].only_counts || lies_in_stretch(forecast, i) || is_idle(forecast, i))
            continue;
        if (as_json) text_add(text, "%s\n  ", separator);
        (as_json ? json_loop : write_loop)(text, &plan->graph.sections.items[number], &forecast->strategies[number]);
        separator = ",";
        if (forecast->strategies[number].kind != LOOP_FROM_HOST) i = plan->sections[number].leave;
    }
    if (as_json) text_add(text, "]");
    explain_stretches(text, forecast, as_json);
}
