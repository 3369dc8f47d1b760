// Where the arrays of a cooperative kernel live, if its crew keeps them on the chip.
//
// Every array that it makes has a buffer in shared memory. In a cluster that is dealt out: each block holds an equal
// share of neighbouring elements, and computes the positions of the same numbers, so its stores stay at home.
//
//     elements    0 1 2 | 3 4 5 | 6 7 8 | 9
//     block         0       1       2     3
//
// Forms that know nothing of shares reach any element through the cluster, and are followed by a full barrier.
//
// What it only reads is dealt too, or even copied whole to each block, while there is room, and otherwise stays in
// device memory. A short array of which a member reads every element in every block would have all blocks queue at a
// few. So each block first copies it into a mirror of its own.
//
// A block's dynamic shared memory is:
//
//     what a member asks for, or else the totals of a fold and mirrors | a buffer for each resident
#pragma once

#include "schedule/gpu/crew.h"

enum {
    BUFFER_ALIGNMENT = 16,
    TOTALS_BYTES = 1024,
    MIRROR_BYTES = 16 << 10, // of one member
};

typedef struct {
    int field;
    bool is_whole; // in every block, rather than dealt
    int group;     // arrays and members of one count are a group
    int offset;    // of its buffer at first; an argument, where the rest is compiled in
} Resident;

typedef struct Member {
    const Specialized *code;
    Variant variant;
    int group;        // of what it shares out
    uint64_t mirrors; // a bit for each buffer
} Member;

static inline bool has_shares(const Member *member) {
    return member->variant.form == FORM_GPU_SHARES;
}

// All that decides a cooperative kernel's code.
typedef struct Lineup {
    Script script;
    Crew crew;
    VEC(Member) members; // in the order of their launches
    VEC(Resident) residents;
} Lineup;

typedef VEC(int64_t) Counts; // by group

int group_of(Arena *arena, Counts *counts, int64_t count);
const Resident *resident_of(const Lineup *lineup, int field);
bool lineup_equal(const Lineup *a, const Lineup *b);

// What each block of a crew has for arrays, and what it takes to hold those that a script makes.
int64_t room_on_chip(const Chip *chip, Crew crew);
int64_t results_bytes(Script script, const Number *symbols, Crew crew);
// Gives out buffers and mirrors, behind the `members_bytes` that members ask for. Returns the dynamic shared memory of
// a block, or -1 if that would be too much.
int house_arrays(Arena *arena, const Chip *chip, Lineup *lineup, Counts *counts, const Number *symbols,
                 int members_bytes);

// How a member loads, or stores, one of its buffers.
typedef enum {
    USE_NONE,
    USE_AT_POSITION, // only where the position is one of those that it shares out
    USE_ANYWHERE,
} Use;

Use buffer_use(const Specialized *code, int buffer, Op op);

// How it gets there.
typedef enum {
    ROUTE_DEVICE,    // or registers
    ROUTE_OWN_SHARE, // which in one block is the whole array
    ROUTE_WHOLE,
    ROUTE_MIRROR,
    ROUTE_ANY_SHARE,
} Route;

Route route_of(const Lineup *lineup, const Member *member, int buffer);
