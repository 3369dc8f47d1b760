// A loop as one cooperative kernel, which carries out the loop's actions itself.
//
// Its members are the loop's kernels. Fields of one element live in every thread's registers, so maps of them and
// conditions need no barrier. Larger fields that come and go take turns in a fixed set of places: each such field is a
// variable that holds the bit of its place, so a join moves bits, and an allocation picks one that no variable holds.
#pragma once

#include "schedule/geometry.h"

typedef struct {
    const Specialized *code;
    Variant variant;
    int first_word; // its slots, its uniforms, and the bytes of scratch to zero
} Member;

typedef struct {
    int field;
    bool single;
    bool moves;     // between places
    bool from_host; // it has a value when the loop is entered
    int word;       // the first of its own
} Variable;

// The words of a variable.
enum {
    WORD_ADDRESS, // of its value on entry; of a history
    WORD_RESULT,  // where a single one that the loop joins is left
    WORD_PLACES,  // the bit of its place on entry, or those of the places that it may be given
    WORD_BYTES,
    VARIABLE_WORDS,
};

// The kernel's arguments are the usual slots, of which ORIGIN and END count passes, and then all the words.
typedef struct Cooperation {
    const Plan *plan;
    int section;
    VEC(Member) members; // in the order of their launches
    VEC(Variable) variables;
    IntVec symbols; // a word each, from `symbol_word` on
    int symbol_word, place_word, place_count;
} Cooperation;

// The loop's kernel, as a back end takes it. NULL if it has too many arrays.
Specialized *specialize_loop(Arena *arena, const Plan *plan, int section, const Member *members, int count);
void cooperation_print(Text *text, const Cooperation *loop);

int variable_of(const Cooperation *loop, int field);
// Whether a member of this form starts from scratch that is all zeros.
bool needs_zeroed_scratch(Form form);

static inline int member_words(const Specialized *code) {
    return SLOT_COUNT + code->uniform_count + 1;
}
