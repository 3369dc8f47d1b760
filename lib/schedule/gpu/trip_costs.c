#include "schedule/gpu/trip_costs.h"

#include <math.h>

const TripCosts TRIP_COSTS = {
    .launch_cycles = 4670,
    .latency_cycles = 2210,
    .pass_cycles = 1.72,
    .burst_bytes_a_cycle = 62.6,
    .slots_a_reloaded_byte = 6,
    .slots_an_exchanged_word = 1.41,
    .slots_an_operation = 0.906,
    .lone_stalls = 0.0471,
    .slots_a_vector = 4.6,
    .slots_to_unpack = 0.0709,
    .slots_a_border_operation = 0.0389,
    .hiding = 1.28,
    .ragged_stores = 1.75,
    .closeness = 0.214,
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
    .launch_cycles = 7210,
    .latency_cycles = 89.5,
    .step_cycles = 530,
    .barrier_cycles = 175,
    .ring_cycles = 1050,
    .spare_rolled = 36.7,
    .spare_unrolled = 63.3,
    .spilling = 0.159,
    .cached_slots = 6440,
    .slots_an_operation = 0.859,
    .slots_a_border_operation = 0.309,
    .slots_a_reloaded_byte = 3,
    .slots_an_exchanged_word = 1.08,
    .slots_a_queued_word = 2.74,
    .slots_a_vector = 16.3,
    .burst_bytes_a_cycle = 41.5,
    .cycles_an_instruction = 0.633,
    .branch_cycles = 94.1,
    .contention = 5.86,
    .missed_overlap = 0.307,
    .ragged_stores = 1.03,
    .missed_rings = 0.0806,
    .drift = 0.0731,
    .short_rows = 0.0337,
    .cached_share = 0.303,
    .memory_share = 1.15,
    .sharpness = 6.64,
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
