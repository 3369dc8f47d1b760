// How the stages of a trip follow one another along a stream; codegen/gpu/stream.c draws it.
//
// A level is one stage of one pass. At step s it computes plane s - delay, as early as its taps allow, while a source
// is loaded as late as its readers allow. Each value of each pass has a queue of its latest planes, as deep as the
// oldest that is read.
#pragma once

#include "plan/trips/trip.h"

enum { MAX_QUEUES = 160, MAX_LEVELS = 160 };

typedef struct {
    Scalar type;
    int delay, depth;
    Reach reach;          // across the stream
    uint64_t ringed_ages; // a bit for each age at which other threads' cells are read
    // Of the rows that other threads read:
    int slots; // planes of shared memory; 0 if there are no such rows
    int published_age;
    bool is_read_when_new;
} Queue;

typedef struct {
    int delay;
    int first_queue; // of its values
} Level;

typedef struct {
    int axis;
    int delay;            // the longest
    int barriers;         // in a step
    bool has_spare_slots; // so that a step that has had a barrier since it last published needs none at its end
    int queue_count;
    Queue queues[MAX_QUEUES]; // those of the sources come first
    Level levels[MAX_LEVELS]; // pass by pass
} Pipeline;

// False if it would be too long.
bool plan_pipeline(const Trip *trip, int axis, int passes, Pipeline *pipeline);
// Whether only whole sources are read around the cell, whose rings can as well come from memory.
bool has_rings_in_memory(const Trip *trip, const Pipeline *pipeline);
// Takes out all that is for shared memory.
void load_rings_instead(Pipeline *pipeline);
// `queues` has the queue of each value. This sets those of the sources, from the pass before.
void find_queues_of_sources(const Trip *trip, int pass, int *queues);

static inline int age_of_tap(const Pipeline *pipeline, const Level *level, int queue, const Tap *tap) {
    return level->delay - tap->steps[pipeline->axis] - pipeline->queues[queue].delay;
}

// A stream of rank 2 has only rows of threads, which shuffle.
static inline bool tap_needs_rows(const Pipeline *pipeline, const Tap *tap) {
    return pipeline->axis == 0 && tap->steps[1];
}
