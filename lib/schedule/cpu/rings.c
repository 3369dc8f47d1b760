#include "schedule/cpu/rings.h"

#include "support/basics.h"

#include <stdlib.h>

bool rings_have_room(const Trip *trip) {
    return trip->values.count <= MOST_RINGS && trip->stages.count <= MOST_RINGS;
}

static void find_lags(const Trip *trip, int axis, Rings *rings) {
    for (int s = 0; s < trip->stages.count; s++) {
        const Stage *stage = &trip->stages.items[s];
        int lag = 0;
        EACH (tap, stage->taps) lag = MAX(lag, rings->of_values[tap->value].lag + tap->steps[axis]);
        for (int i = 0; i < stage->value_count; i++) rings->of_values[stage->first_value + i].lag = lag;
        rings->stage_lags[s] = lag;
        rings->longest_lag = MAX(rings->longest_lag, lag);
    }
    EACH (source, trip->sources) rings->pass_lag = MAX(rings->pass_lag, rings->of_values[source->next].lag);
}

static void deepen_for_taps(const Trip *trip, int axis, Rings *rings) {
    for (int value = 0; value < trip->values.count; value++) rings->of_values[value].depth = 1;
    EACH (sink, trip->sinks) rings->of_values[sink->value].is_read = true;
    for (int s = 0; s < trip->stages.count; s++) {
        EACH (tap, trip->stages.items[s].taps) {
            Ring *ring = &rings->of_values[tap->value];
            int age = rings->stage_lags[s] - tap->steps[axis] - ring->lag;
            ring->is_read = true;
            ring->depth = MAX(ring->depth, age + 1);
            for (int along = 0; along < TILE_AXES; along++)
                rings->furthest[along] = MAX(rings->furthest[along], abs(tap->steps[along]));
        }
    }
}

// Each loop below makes a round for each source, since a value may be handed through all of them in turn.

// A source lasts unless what it carries on goes back to a stage.
static void find_lasting_sources(const Trip *trip, Rings *rings) {
    EACH (source, trip->sources) rings->of_values[source->value].lasts = true;
    for (int round = 0; round < trip->sources.count; round++)
        EACH (source, trip->sources) rings->of_values[source->value].lasts = rings->of_values[source->next].lasts;
    EACH (source, trip->sources) {
        const Ring *ring = &rings->of_values[source->value];
        if (ring->lasts) rings->first_lasting_depth = MAX(rings->first_lasting_depth, ring->depth);
    }
}

// A ring serves the sources that come to stand for it too, and those then take its depth.
static void deepen_for_later_passes(const Trip *trip, Rings *rings) {
    for (int round = 0; round < trip->sources.count; round++) {
        EACH (source, trip->sources) {
            const Ring *later = &rings->of_values[source->value];
            Ring *ring = &rings->of_values[source->next];
            if (!later->lasts) ring->depth = MAX(ring->depth, later->depth + rings->pass_lag - ring->lag);
        }
    }
    for (int round = 0; round < trip->sources.count; round++)
        EACH (source, trip->sources) rings->of_values[source->value].depth = rings->of_values[source->next].depth;
}

static void place_ring(const Trip *trip, Rings *rings, int value, int *used) {
    Ring *ring = &rings->of_values[value];
    ring->start = *used;
    if (ring->is_read) *used += scalar_bytes(trip->values.items[value]) * (ring->lasts ? 1 : ring->depth);
}

void plan_rings(const Trip *trip, int rank, Rings *rings) {
    *rings = (Rings){0};
    find_lags(trip, front_axis(rank), rings);
    deepen_for_taps(trip, front_axis(rank), rings);
    find_lasting_sources(trip, rings);
    deepen_for_later_passes(trip, rings);
    EACH (source, trip->sources) {
        bool lasts = rings->of_values[source->value].lasts;
        place_ring(trip, rings, source->value, lasts ? &rings->lasting_bytes : &rings->source_bytes);
    }
    EACH (stage, trip->stages)
        for (int i = 0; i < stage->value_count; i++)
            place_ring(trip, rings, stage->first_value + i, &rings->pass_bytes);
}
