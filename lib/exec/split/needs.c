// What a phase needs of a device, and so how large its slabs and how long its rounds may be.
#include "exec/split/state.h"

#include "exec/footprint.h"

#include <math.h>

enum {
    LONGEST_ROUND = 1024, // passes; ranks hear of a fault, and a run of being cancelled, between rounds
    // A halo is at most this part of a slab that streams, or of a rank's rows. On a GPU the small slabs at the edges
    // cost little more for being deeper.
    STREAMED_HALO_PART = 8,
    GPU_HALO_PART = 32,
    CPU_HALO_PART = 128,
    SHORTEST_SHARED_ROUND = 4,
};

// The rest is for the kernels' scratch.
static const double ROOM_FOR_FIELDS = 0.875;

static double bytes_of(const Graph *graph, int field, const Number *symbols) {
    const Field *info = &graph->fields.items[field];
    return (double)shape_count(&info->shape, 0, info->shape.rank, symbols) * scalar_bytes(info->type);
}

static double bytes_of_ports(const Routine *routine, PortVec ports, bool of_rows, const Number *symbols) {
    double bytes = 0;
    EACH (port, ports)
        if (port_moves(port) == of_rows) bytes += bytes_of(&routine->graph, port->inner, symbols);
    return bytes;
}

// While one slab is computed, the next comes in and the one before goes out. Accumulators are folded out of place.
static double bytes_for_slab(const Phase *phase, const Plan *plan, const Number *symbols) {
    const Routine *main = phase->main;
    double bytes = footprint_peak(plan, symbols, NULL, false) + bytes_of_ports(main, main->inputs, false, symbols);
    if (phase->kind == PHASE_WHOLE) return bytes;
    return bytes + 2 * bytes_of_ports(main, main->inputs, true, symbols) +
           bytes_of_ports(main, main->outputs, true, symbols) + 2 * bytes_of_ports(main, main->outputs, false, symbols);
}

Needs phase_reach(Arena *arena, const SplitPlan *plan, const Phase *phase, Bindings *slab) {
    int64_t rows = phase->kind == PHASE_SPLIT ? dim_value(phase->rows, slab->symbols) : 0;
    bool assumed = slab->assumed;
    slab->assumed |= !rows; // a distance that is wrong is no fault without a position
    bind_slab_symbols(arena, plan, phase, slab, &(Slab){.rows = rows, .core = {0, rows}});
    slab->assumed = assumed;
    return (Needs){.rows = rows, .reach = slab->symbols[plan->first_slab_symbol + SLAB_REACH].i};
}

Needs phase_needs(Arena *arena, Program *program, SplitCode *code, const Phase *phase, Bindings *slab) {
    Needs needs = phase_reach(arena, code->split, phase, slab);
    const Routine *main = phase->main;
    Program *routine = program_routine(program, code, main, arena->error);
    const PlanCode *inner = routine ? program_plan(routine, slab->symbols, arena->error) : NULL;
    if (!inner) arena_unwind(arena);
    double rows = (double)MAX(needs.rows, 1);
    double all = bytes_for_slab(phase, inner->plan, slab->symbols);
    needs.moved_per_row = (bytes_of_ports(main, main->inputs, true, slab->symbols) +
                           bytes_of_ports(main, main->outputs, true, slab->symbols)) /
                          rows;
    if (needs.rows) bind_slab_symbols(arena, code->split, phase, slab, &(Slab){0});
    needs.fixed = bytes_for_slab(phase, inner->plan, slab->symbols);
    needs.per_row = (all - needs.fixed) / rows;
    return needs;
}

static int64_t fewest_rows(const Needs *needs) {
    return MIN(needs->rows, 1 + 2 * needs->reach);
}

double least_room(const Needs *needs) {
    return needs->fixed + needs->per_row * (double)fewest_rows(needs);
}

int64_t rows_that_fit(const Needs *needs, double room) {
    double rows = (ROOM_FOR_FIELDS * room - needs->fixed) / fmax(needs->per_row, 1);
    return (int64_t)fmax(fmin(rows, (double)needs->rows), (double)fewest_rows(needs));
}

int64_t rows_in_a_slab(const Split *split, const Needs *needs) {
    int64_t rows = split->streams ? rows_that_fit(needs, split->room) : 0;
    int slabs = split->run->program->context->fewest_slabs;
    return slabs ? MIN(rows, needs->rows / slabs + 2 * needs->reach) : rows;
}

int64_t passes_per_round(const Needs *needs, int64_t slab_rows, int ranks, bool on_gpu) {
    if (!needs->reach) return LONGEST_ROUND;
    int64_t halo = LONGEST_ROUND * needs->reach;
    if (ranks > 1)
        halo =
            MAX(needs->rows / ranks / (on_gpu ? GPU_HALO_PART : CPU_HALO_PART), SHORTEST_SHARED_ROUND * needs->reach);
    if (slab_rows && slab_rows < needs->rows) halo = MIN(halo, slab_rows / STREAMED_HALO_PART);
    return clamp(halo / needs->reach, 1, LONGEST_ROUND);
}

const char *obstacle_to_streaming(Arena *arena, const SplitPlan *plan, const Phase *phase, const Needs *needs,
                                  const Number *symbols, double room) {
    if (least_room(needs) <= room) return NULL;
    if (phase->kind == PHASE_WHOLE) return phase->reason;
    const Graph *graph = &plan->plan->graph;
    EACH (field, phase->wholes)
        if (bytes_of(graph, *field, symbols) * phase->wholes.count >= least_room(needs) / 2)
            return arena_format(arena, "it reads '%s' at any position", graph_producer(graph, *field)->name);
    if (needs->fixed >= least_room(needs) / 2) return "what it folds into has to stay on the device";
    return needs->reach ? "one row and its halo are too large" : "one row is too large";
}
