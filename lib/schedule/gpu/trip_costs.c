#include "schedule/gpu/trip_costs.h"

#include <math.h>

const TripCosts TRIP_COSTS = {
    .launch_cycles = 4640,
    .latency_cycles = 2360,
    .pass_cycles = 14.2,
    .burst_bytes_a_cycle = 56.9,
    .slots_a_reloaded_byte = 6,
    .slots_an_exchanged_word = 0.896,
    .slots_a_vector = 3.47,
    .slots_to_unpack = 0.48,
    .hiding = 1.3,
    .ragged_stores = 1.76,
    .closeness = 0.216,
};

// A tile loads, computes and stores in turn, so only tiles that share a multiprocessor hide one another's waits.
static double busy_cycles(const TripCosts *c, const TripTerms *t) {
    double pass_slots =
        t->operations + t->reloaded_bytes * c->slots_a_reloaded_byte + t->exchanged_words * c->slots_an_exchanged_word;
    double handling_slots = t->vectors * c->slots_a_vector + t->narrow_cells * c->slots_to_unpack;
    double issuing = (t->passes * pass_slots + handling_slots) / SLOTS_A_CYCLE;
    double moving = t->moved_bytes / c->burst_bytes_a_cycle;
    double waiting = c->latency_cycles + moving + t->passes * c->pass_cycles;
    double unhidden = waiting / pow(t->resident_tiles, c->hiding);
    return t->tiles * fmax(issuing + unhidden, moving);
}

static double memory_cycles(const TripCosts *c, const TripTerms *t) {
    return t->loading_cycles + t->storing_cycles * (1 + t->raggedness * t->raggedness * c->ragged_stores);
}

double trip_cycles(const TripCosts *costs, const TripTerms *terms) {
    enum { SHARPNESS = 4 }; // with which the lesser limit fades
    double busy = busy_cycles(costs, terms);
    double memory = memory_cycles(costs, terms);
    double longer = fmax(busy, memory);
    double close = pow(fmin(busy, memory) / longer, SHARPNESS);
    return longer * (1 + costs->closeness * close) + costs->launch_cycles + costs->latency_cycles;
}

// --- Streams

const StreamCosts STREAM_COSTS = {
    .launch_cycles = 2550,
    .latency_cycles = 156,
    .step_cycles = 594,
    .level_cycles = 2.55,
    .barrier_cycles = 62,
    .ring_cycles = 500,
    .roomy_rolled = 0.82,
    .roomy_unrolled = 0.863,
    .spilling = 3.68,
    .cached_slots = 4570,
    .slots_an_operation = 0.744,
    .slots_a_reloaded_byte = 3,
    .slots_an_exchanged_word = 0.308,
    .slots_a_queued_word = 1.89,
    .slots_a_vector = 9.06,
    .burst_bytes_a_cycle = 23.6,
    .cycles_an_instruction = 0.373,
    .branch_cycles = 150,
    .contention = 1.32,
    .missed_overlap = 0.38,
    .ragged_stores = 1.26,
    .memory_share = 1.12,
    .sharpness = 7.26,
};

enum { WARP_SLOTS = 32 };

static double longer_of(double a, double b, double sharpness) {
    return fmax(a, b) * pow(1 + pow(fmin(a, b) / fmax(a, b), sharpness), 1 / sharpness);
}

// Of one step of some tiles that share a multiprocessor.
static double step_cycles(const StreamCosts *c, const StreamTerms *t, double tiles) {
    double slots = t->operations * c->slots_an_operation + t->reloaded_bytes * c->slots_a_reloaded_byte +
                   t->exchanged_words * c->slots_an_exchanged_word + t->queued_words * c->slots_a_queued_word +
                   t->vectors * c->slots_a_vector;
    double instructions = slots / t->warps / WARP_SLOTS;
    double too_crowded = fmax(t->crowding - (t->unrolled > 1 ? c->roomy_unrolled : c->roomy_rolled), 0);
    double slowed = (1 + too_crowded * c->spilling) * (1 + pow(instructions * t->unrolled / c->cached_slots, 2));
    double waiting = c->step_cycles + t->levels * c->level_cycles + t->barriers * c->barrier_cycles +
                     t->ring_loads * c->ring_cycles + t->branches * c->branch_cycles;
    double of_one_warp = instructions * c->cycles_an_instruction + waiting;
    double computing = longer_of(tiles * slots / SLOTS_A_CYCLE, of_one_warp, c->contention) * slowed;
    double moving = c->latency_cycles + tiles * t->moved_bytes / c->burst_bytes_a_cycle;
    return longer_of(computing, moving, c->sharpness);
}

double stream_cycles(const StreamCosts *c, const StreamTerms *t) {
    double whole_waves = floor(t->tiles / t->resident_tiles);
    double rest = t->tiles - whole_waves * t->resident_tiles;
    double a_step = whole_waves * step_cycles(c, t, t->resident_tiles) + (rest > 0 ? step_cycles(c, t, rest) : 0);
    double loading = t->loading_cycles + t->overlap_cycles * c->missed_overlap;
    double storing = t->storing_cycles * (1 + t->raggedness * t->raggedness * c->ragged_stores);
    return longer_of(t->steps * a_step, (loading + storing) * c->memory_share, c->sharpness) + c->launch_cycles;
}
