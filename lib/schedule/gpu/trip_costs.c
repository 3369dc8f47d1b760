#include "schedule/gpu/trip_costs.h"

#include <math.h>

const TripCosts TRIP_COSTS = {
    .launch_cycles = 4000,
    .latency_cycles = 1500,
    .pass_cycles = 250,
    .burst_bytes_a_cycle = 44,
    .slots_a_reloaded_byte = 6,
    .slots_an_exchanged_word = 2.5,
    .slots_a_vector = 8,
    .slots_to_unpack = 8,
    .hiding = 1.6,
    .ragged_stores = 1.5,
    .closeness = 0.09,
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
