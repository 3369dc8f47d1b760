// A loop as one cooperative kernel, which carries out the loop's actions itself.
//
// Its members are the loop's kernels. Fields of one element live in every thread's registers, so maps of them and
// conditions need no barrier. Larger fields that come and go take turns in a fixed set of slots: each such field is a
// variable that holds the bit of its slot, so a join moves bits, and an allocation picks one that no variable holds.
//
// To the launcher, all that follows its LoopArguments is uniforms:
//
//     for each member: MemberArguments, then its own words and its uniforms
//     for each variable: VariableArguments
//     the value of each symbol
//     the address of each slot
#pragma once

#include "schedule/schedule.h"

enum { MEMBER_BLOCK = 512 };

// Scratch is the two counters of the barrier, SCRATCH_HEADER words apart.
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
    uint64_t result;  // where a single one that the loop joins is left
    uint64_t slots;   // the bit of its slot on entry, or those of the slots that it may be given
    uint64_t bytes;
} VariableArguments;

typedef struct {
    const Specialized *code;
    Variant variant;
    int word; // the first of its arguments
} Member;

typedef struct {
    int field;
    bool single;
    bool moves;     // between slots
    bool from_host; // it has a value when the loop is entered
    int word;       // the first of its arguments
} Variable;

typedef struct Cooperation {
    const Plan *plan;
    int section;
    VEC(Member) members; // in the order of their launches
    VEC(Variable) variables;
    IntVec symbols;
    int symbol_word, slot_word, slot_count;
} Cooperation;

// The loop's kernel, as a back end takes it. NULL if it has too many arrays.
Specialized *specialize_loop(Arena *arena, const Plan *plan, int section, const Member *members, int count);
// Equal text means that the same machine code serves.
void cooperation_print(Text *text, const Cooperation *loop);
int variable_of(const Cooperation *loop, int field);

Variant cooperative_variant(void);
// How many blocks a member can keep busy.
int64_t member_blocks(Variant variant, const Workload *work);

// Where a member's arguments would start if it were launched by itself.
static inline int member_common_word(const Member *member) {
    return member->word + WORD_OF(MemberArguments, common);
}
