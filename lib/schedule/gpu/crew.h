// Which blocks run a cooperative kernel: one, a cluster, or the grid. Few blocks wait far less at a barrier, and their
// shared memory can hold the arrays, but they compute more slowly. A model of each step's time picks among them.
// A batch of problems that never meet has one more way: many blocks, each of which is on its own.
#pragma once

#include "schedule/schedule.h"

// The actions that a cooperative kernel carries out: a pass of a loop, or else a stretch, which it runs once.
typedef struct {
    const Plan *plan;
    int section; // the loop, or NO_SECTION
    int first, end;
} Script;

static inline Script script_of_loop(const Plan *plan, int section) {
    return (Script){plan, section, plan->sections[section].middle + 1, plan->sections[section].leave};
}

static inline bool is_stretch(Script script) {
    return script.section == NO_SECTION;
}

int count_actions(Script script, ActionKind kind);
bool lies_in_loop(const Plan *plan, int action);

// Then those that have the same code share it.
static inline bool has_many_members(Script script) {
    enum { MANY = 16 };
    return count_actions(script, ACTION_LAUNCH) >= MANY;
}

static inline bool crew_is_grid(Crew crew) {
    return !crew.blocks;
}

static inline bool crew_is_cluster(Crew crew) {
    return crew.blocks > 1;
}

static inline bool crew_is_batch(Crew crew) {
    return crew.problems > 0;
}

static inline bool crew_is_one_block(Crew crew) {
    return crew.blocks == 1 && !crew_is_batch(crew);
}

// 0 for the grid.
static inline int64_t crew_blocks(Crew crew) {
    return crew_is_batch(crew) ? divide_up(crew.problems, crew.problems_a_block) : crew.blocks;
}

// How many neighbouring elements of an array, or results of a member, fall to each block. In a cluster, one would be
// too few to divide by with a multiplier of 32 bits.
static inline int64_t block_share(int64_t count, Crew crew) {
    if (crew_is_batch(crew)) return MAX(count / crew.problems * crew.problems_a_block, 1);
    return MAX(divide_up(count, crew.blocks), 2);
}

// Whether a kernel has a form in which each block keeps to its share of the arrays.
bool runs_in_shares(const Plan *plan, const Kernel *kernel, const Number *symbols, Crew crew);

static inline bool folds_lines(const Kernel *kernel) {
    return kernel->pattern == PATTERN_REDUCE && !is_sweep(kernel);
}

// What such a kernel shares out: its rows or columns if it folds those, and otherwise its positions.
int64_t shared_out(const Kernel *kernel, const Workload *work);
// Whether it updates so small a part that every block may look through all of it for the elements that it holds.
bool runs_by_owner(const Plan *plan, const Kernel *kernel, const Number *symbols);

// Why a script's arrays have to stay in device memory although they may fit in a crew's shared memory, or NULL.
const char *obstacle_to_the_chip(Script script, Crew crew);
bool all_run_in_shares(Script script, const Number *symbols, Crew crew);

// The passes that a loop makes at most, or -1 unless that is known from the start.
int64_t known_passes(const Plan *plan, int section, const Number *symbols);
// Microseconds by the model, whatever the crew's threads.
double crew_us(const Target *target, Script script, const Number *symbols, Crew crew);
// The threads of each of its blocks.
int crew_threads(Script script, const Number *symbols, Crew crew);
