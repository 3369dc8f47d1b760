// What passes between the host and a kernel. A kernel's arguments are 64-bit words, in this order:
//
//     CommonArguments | its form's own struct | buffers | uniforms | counters, or RackArguments
//
// Counters are for a member of a cooperative kernel. The host works out every count and offset, so a kernel derives
// only what differs among its blocks and threads.
#pragma once

#include "scalar/ir.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;       // the address of a RunState
    uint64_t report;      // of a RunReport
    uint64_t scratch;     // of as much memory as the layout asks for
    int64_t first_site;   // added to the number of a check that fails
    int64_t passes_begun; // for the report of a fault; see Fault
    int64_t launch;       // which one this is, where a kernel takes several
    int64_t units;        // pieces of work, each for one block or one task
    // How many positions lie along the axes before the kernel's, along those, and along those after; and in all.
    int64_t outer, along, inner, positions;
} CommonArguments;

// What the own arguments of every form of a trip start with.
typedef struct {
    int64_t first_pass, passes;
    uint64_t serial; // which differs between the launches of a run
} TripLaunch;

// Of a kernel with scratch arrays; see scratch_homes.h.
typedef struct {
    int64_t first_byte;    // in dynamic shared memory, or in scratch
    int64_t bytes_a_group; // in scratch: for each block of a GPU, or each thread of a CPU
} RackArguments;

#define WORDS_IN(Type) ((int)(sizeof(Type) / sizeof(uint64_t)))
#define WORD_OF(Type, member) ((int)(offsetof(Type, member) / sizeof(uint64_t)))

enum {
    ADDRESS_WORDS = WORD_OF(CommonArguments, first_site),
    COMMON_WORDS = WORDS_IN(CommonArguments),
    MAX_OWN_WORDS = 20,
    MAX_DIRECT_ARGUMENTS = 4096 / 8, // more go through one struct in device memory
    SCRATCH_HEADER = 16,             // words that keep a counter at the start of scratch in a cache line of its own
    TICKET_COUNT = 4095,
    MAX_SLOTS = 64, // that the arrays of a cooperative kernel take turns in
};

// In device memory, one for each run. It is all zeros between launches unless there was a fault.
typedef struct {
    uint32_t stopped;               // by a fault, or by the host
    uint32_t tickets[TICKET_COUNT]; // count the blocks that have finished a row
    uint64_t fault_rank;            // of the fault that a trip has reported; see codegen/trip.c
    uint32_t fault_lock;
} RunState;

// In memory that the host can read without a copy.
typedef struct {
    int64_t site; // from 1
    uint64_t culprit;
    int64_t position;
    int64_t passes_begun;

    int64_t passes_before_stop; // of a trip whose loop has a condition

    // Of a cooperative kernel:
    int64_t passes, stopped;
    uint64_t slots[MAX_SLOTS]; // of the arrays that its loop joins

    uint64_t quoted[MAX_QUOTES]; // by the message of a fault
} RunReport;
