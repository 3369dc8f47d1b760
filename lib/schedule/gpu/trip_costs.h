// The cost model of temporal blocking. More passes in a trip mean fewer trips through memory, but a wider halo, and so
// more tiles. A trip takes as long as the slower of its multiprocessors and the memory.
//
// Terms are counted from the kernel and the sizes. Costs are fitted to measurements, by tools/bench/fit_trips.py, which
// compiles trip_costs.c by itself and reads the names of the costs from this file. Times are in cycles, and a
// slot is one lane's share of a cycle.
#pragma once

enum { SLOTS_A_CYCLE = 128 }; // of a multiprocessor: four warps issue an instruction each

typedef struct {
    double passes;
    double tiles;          // that the busiest multiprocessor gets
    double resident_tiles; // how many of those it has at once
    // Of one tile, in each pass:
    double operations;      // in slots
    double reloaded_bytes;  // of arrays that the cells do not hold
    double exchanged_words; // between threads
    // Of one tile, once:
    double moved_bytes;  // loaded and stored, counting a thread's row again for each of its vectors
    double vectors;      // that it loads or stores
    double narrow_cells; // that it unpacks from less than a word
    // Of the whole trip, at the memory's sustained rate:
    double loading_cycles;
    double storing_cycles;
    // Where tiles meet within a sector of memory, both write a part of it. Then this is two sectors over the bytes
    // that a tile keeps of a row, and otherwise 0.
    double raggedness;
    double border_operations; // more, in each pass of a tile on average
} TripTerms;

typedef struct {
    double launch_cycles;
    double latency_cycles;      // of a tile's loads
    double pass_cycles;         // the least that a pass takes, with its barriers
    double burst_bytes_a_cycle; // for a multiprocessor, when few others load at the time
    double slots_a_reloaded_byte;
    double slots_an_exchanged_word;
    double slots_an_operation;
    double lone_stalls; // the share of its time that a tile leaves idle at barriers, if no other fills it
    double slots_a_vector;
    double slots_to_unpack;
    double slots_a_border_operation;
    double hiding;        // the power of their number by which resident tiles shorten one another's waits
    double ragged_stores; // what sectors that two tiles each write a part of add to the stores
    double closeness;     // the share of time that is added when computing and memory take equally long
} TripCosts;

extern const TripCosts TRIP_COSTS; // of an H100

double trip_cycles(const TripCosts *costs, const TripTerms *terms);

// A stream's tiles last long and start together, so they run in waves.
typedef struct {
    double tiles;          // that the busiest multiprocessor gets
    double resident_tiles; // how many of those it has at once
    double warps;          // of a tile
    double steps;
    // Of one tile, in each step:
    double operations;
    double reloaded_bytes;
    double exchanged_words;
    double queued_words; // that move up in their queues
    double vectors;
    double moved_bytes;
    double barriers;
    double ring_loads; // 1 if it waits for rings from memory
    double registers;  // that a thread needs, about
    double unrolled;   // steps in a turn of its loop
    // Of the whole trip, as above:
    double loading_cycles;
    double overlap_cycles; // if what several tiles load came from memory each time
    double storing_cycles;
    double raggedness;
    double branches; // that a thread goes through one after another in a step, as each division has
    double most_registers;
    double ring_cycles; // as overlap_cycles, for the rings that are loaded
    double shortness;   // a line of the cache, over a tile's row
    double is_cached;
    double border_operations;
} StreamTerms;

typedef struct {
    double launch_cycles;
    double latency_cycles; // the least that a step takes, as it waits for its loads
    double step_cycles;
    double barrier_cycles;
    double ring_cycles;
    double spare_rolled; // registers beyond the estimate that the assembler wants, if the loop has one step
    double spare_unrolled;
    double spilling;     // the share of time that is added, for each register too many in those there are
    double cached_slots; // of a warp, in a turn of the loop; a longer one waits for its instructions
    double slots_an_operation;
    double slots_a_border_operation;
    double slots_a_reloaded_byte;
    double slots_an_exchanged_word;
    double slots_a_queued_word;
    double slots_a_vector;
    double burst_bytes_a_cycle;
    double cycles_an_instruction; // of a warp that has its scheduler to itself
    double branch_cycles;
    double contention;     // the sharpness with which a warp's own time fades behind that of all
    double missed_overlap; // the share of it that the cache does not have
    double ragged_stores;
    double missed_rings;
    double drift; // the power of the steps by which both grow, as neighbours fall out of step
    double short_rows;
    double cached_share; // of the memory's time, if the cache has the arrays
    double memory_share; // how much longer the memory takes than for a copy
    double sharpness;    // with which the lesser limit fades
} StreamCosts;

extern const StreamCosts STREAM_COSTS;

double stream_cycles(const StreamCosts *costs, const StreamTerms *terms);
