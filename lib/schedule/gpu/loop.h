// A cooperative kernel, which carries out the actions of a loop, or of a stretch of small steps, itself.
//
// Its members are the kernels among those. Fields of one element live in every thread's registers, so maps of them and
// conditions need no barrier. Larger fields that it makes are kept in one of two ways:
//
// - In device memory they take turns in a fixed set of slots. Each is a variable that holds the bit of its slot, so a
//   join moves bits, and an allocation picks one that no variable holds.
// - On the chip (see homes.h) each is a variable that holds the offset of a buffer, which it shares with no other. So
//   an allocation is free. A join swaps buffers with a source that is spent, and copies any other.
//
// To the launcher, all that follows its LoopArguments is uniforms. The host writes these words, and then closes the
// gaps that are left by those that the kernel does not need:
//
//     for each member: MemberArguments, then its own words and its uniforms
//     for each variable: VariableArguments
//     for each group: GroupArguments
//     the value of each symbol
//     the address of each slot
#pragma once

#include "schedule/gpu/homes.h"

// A loop's scratch is the counter of the grid's barrier, and SCRATCH_HEADER words on the mailbox that stops it. In
// a batch, each block has its own.
typedef struct {
    int64_t first_pass, end_pass;
} LoopArguments;

typedef struct {
    int64_t launches;
    int64_t zeroed_bytes; // of its scratch, before it runs
    CommonArguments common;
} MemberArguments;

typedef struct {
    uint64_t address; // of the value that it has on entry, or of all its frames if it is a history
    uint64_t result;  // where it is left, if it lasts and has no slot
    uint64_t slots;   // the bit of its slot on entry, or those of the slots that it may be given
    uint64_t bytes;
    uint64_t offset; // of a resident's buffer
} VariableArguments;

typedef struct {
    int64_t count, share;
    int64_t reciprocal; // of the share, times 2^32, rounded up
} GroupArguments;

typedef struct {
    int field;
    bool single;
    bool moves;               // between slots, or buffers
    bool from_host;           // it has a value when the kernel starts
    bool lasts;               // the host takes its value when the kernel ends
    const Resident *resident; // NULL unless it is on the chip
    int word;                 // the first of its arguments
} Variable;

// What an action does to variables on the chip.
typedef struct {
    enum { MOVE_SWAP, MOVE_COPY, MOVE_ZERO } kind;
    int to, from; // fields
} Move;

typedef enum {
    BARRIER_NONE,
    BARRIER_LIGHT, // orders only the stores that each block has made to its own shared memory
    BARRIER_FULL,
} Barrier;

// What goes with one action, in this order.
typedef struct {
    Barrier before;
    VEC(Move) moves;
    Barrier before_member;
    int member; // of a launch
} Step;

// What is worked out for each member.
typedef struct {
    int word;       // the first of its arguments
    int twin;       // the first member whose machine code serves, which may be itself
    bool is_called; // by several, and so not inlined
} Seat;

typedef struct Cooperation {
    Lineup lineup;
    Seat *seats; // by member
    Step *steps; // by action, from the script's first
    Barrier last_barrier;
    VEC(Variable) variables;
    IntVec symbols;
    int group_word, group_count, symbol_word, slot_word, slot_count;
    int word_count;
    int *arguments; // by word: the argument that it becomes, or -1
} Cooperation;

// In arrays. To compile many wider ones into one kernel takes time by the square of their arrays.
enum { WIDEST_USUAL_MEMBER = 32 };

// The kernel, as a back end takes it. NULL if it has too many arrays.
Specialized *specialize_loop(Arena *arena, const Lineup *lineup);
int variable_of(const Cooperation *loop, int field);
bool cooperation_can_fault(const Cooperation *loop);

// `is_crowded` says that it has work for more blocks than there are multiprocessors.
Variant cooperative_variant(Crew crew, bool is_crowded);
// How many blocks a member can keep busy.
int64_t member_blocks(Variant variant, const Workload *work);

static inline Step *step_of(const Cooperation *loop, int action) {
    return &loop->steps[action - loop->lineup.script.first];
}

// Where a member's arguments would start if it were launched by itself.
static inline int member_common_word(const Cooperation *loop, int member) {
    return loop->seats[member].word + WORD_OF(MemberArguments, common);
}
