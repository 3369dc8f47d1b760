#include "schedule/gpu/trip_costs.h"

#include <math.h>

const TripCosts TRIP_COSTS = {
    .launch_cycles = 4300,
    .latency_cycles = 2500,
    .pass_cycles = 1.7,
    .burst_bytes_a_cycle = 72.3,
    .slots_a_reloaded_byte = 6,
    .slots_an_exchanged_word = 1.08,
    .slots_an_operation = 0.997,
    .lone_stalls = 0.0556,
    .slots_a_vector = 7.99,
    .slots_to_unpack = 0.0707,
    .slots_a_border_operation = 0.0829,
    .hiding = 1.37,
    .ragged_stores = 2.41,
    .closeness = 0.217,
};

// A tile loads, computes and stores in turn, so only tiles that share a multiprocessor hide one another's waits.
static double busy_cycles(const TripCosts *c, const TripTerms *t) {
    double pass_slots = t->operations * c->slots_an_operation + t->border_operations * c->slots_a_border_operation +
                        t->reloaded_bytes * c->slots_a_reloaded_byte + t->exchanged_words * c->slots_an_exchanged_word;
    double handling_slots = t->vectors * c->slots_a_vector + t->narrow_cells * c->slots_to_unpack;
    double issuing =
        (t->passes * pass_slots + handling_slots) / SLOTS_A_CYCLE * (1 + c->lone_stalls / t->resident_tiles);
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
    .launch_cycles = 7070,
    .latency_cycles = 93.8,
    .step_cycles = 506,
    .barrier_cycles = 128,
    .ring_cycles = 365,
    .spare_rolled = 27.2,
    .spare_unrolled = 70,
    .spilling = 0.123,
    .cached_slots = 9420,
    .slots_an_operation = 0.996,
    .slots_a_border_operation = 0.158,
    .slots_a_reloaded_byte = 3,
    .slots_an_exchanged_word = 1.63,
    .slots_a_queued_word = 0.808,
    .slots_a_vector = 15.4,
    .burst_bytes_a_cycle = 40.6,
    .cycles_an_instruction = 0.679,
    .branch_cycles = 110,
    .contention = 8.51,
    .missed_overlap = 0.242,
    .ragged_stores = 1.05,
    .missed_rings = 0.0701,
    .drift = 0.0889,
    .short_rows = 0.0509,
    .cached_share = 0.303,
    .memory_share = 1.18,
    .sharpness = 5.67,
};

enum { WARP_SLOTS = 32, USUAL_STEPS = 100 };

static double longer_of(double a, double b, double sharpness) {
    return fmax(a, b) * pow(1 + pow(fmin(a, b) / fmax(a, b), sharpness), 1 / sharpness);
}

// Of one step of some tiles that share a multiprocessor.
static double step_cycles(const StreamCosts *c, const StreamTerms *t, double tiles) {
    double slots = t->operations * c->slots_an_operation + t->border_operations * c->slots_a_border_operation +
                   t->reloaded_bytes * c->slots_a_reloaded_byte + t->exchanged_words * c->slots_an_exchanged_word +
                   t->queued_words * c->slots_a_queued_word + t->vectors * c->slots_a_vector;
    double instructions = slots / t->warps / WARP_SLOTS;
    double wanted_registers = t->registers + (t->unrolled > 1 ? c->spare_unrolled : c->spare_rolled);
    double too_crowded = fmax(wanted_registers / t->most_registers - 1, 0);
    double slowed = (1 + too_crowded * c->spilling) * (1 + pow(instructions * t->unrolled / c->cached_slots, 2));
    double waiting = c->step_cycles + t->barriers * c->barrier_cycles + t->ring_loads * c->ring_cycles +
                     t->branches * c->branch_cycles;
    double of_one_warp = instructions * c->cycles_an_instruction + waiting;
    double computing = longer_of(tiles * slots / SLOTS_A_CYCLE, of_one_warp, c->contention) * slowed;
    double moving = c->latency_cycles + tiles * t->moved_bytes / c->burst_bytes_a_cycle;
    return longer_of(computing, moving, c->sharpness);
}

double stream_cycles(const StreamCosts *c, const StreamTerms *t) {
    double whole_waves = floor(t->tiles / t->resident_tiles);
    double rest = t->tiles - whole_waves * t->resident_tiles;
    double a_step = whole_waves * step_cycles(c, t, t->resident_tiles) + (rest > 0 ? step_cycles(c, t, rest) : 0);
    double drifted = pow(t->steps / USUAL_STEPS, c->drift);
    double loading =
        t->loading_cycles + drifted * (t->overlap_cycles * c->missed_overlap + t->ring_cycles * c->missed_rings);
    double storing = t->storing_cycles * (1 + t->raggedness * c->ragged_stores);
    double share = (t->is_cached > 0 ? c->cached_share : c->memory_share) + t->shortness * c->short_rows;
    return longer_of(t->steps * a_step, (loading + storing) * share, c->sharpness) + c->launch_cycles;
}
