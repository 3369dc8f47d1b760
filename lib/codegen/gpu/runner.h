// What the files that emit a cooperative kernel share. Private to them; start at loop.c.
#pragma once

#include "codegen/gpu/team.h"
#include "schedule/gpu/loop.h"

enum { POLL_PERIOD = 128 };

typedef struct {
    Emitter *e;
    const Cooperation *loop;
    const Plan *plan;
    Crew crew;
    LLVMTypeRef place;
    Var *places; // by variable: the bit of its slot, or the offset of its buffer on the chip
    Var *values; // by variable: that of a single one
    Var *symbols;
    Var arrivals;     // at the grid's barriers, so far
    Var folds;        // and scans, across blocks, so far
    Var passes;       // of all loops, so far; each poll rounds it up to a multiple of POLL_PERIOD
    Val passes_begun; // by the innermost loop, for the report of a fault
    Val addresses;    // of the slots, in shared memory
    LLVMBasicBlockRef stop;
} Runner;

// One of the words that schedule/gpu/loop.h lists; 0 if it is not passed.
static inline Val word_at(const Runner *r, int word) {
    return r->loop->arguments[word] < 0 ? int64(r->e, 0) : argument(r->e, r->loop->arguments[word]);
}

static inline Val address_in(Emitter *e, Val word) {
    return LLVMBuildIntToPtr(e->builder, word, e->pointer, "");
}

#define MEMBER_WORD(r, member, part) word_at(r, (r)->loop->seats[member].word + WORD_OF(MemberArguments, part))
#define VARIABLE_WORD(r, variable, part) word_at(r, (variable)->word + WORD_OF(VariableArguments, part))

static inline const Variable *variable(const Runner *r, int field) {
    return &r->loop->variables.items[variable_of(r->loop, field)];
}

static inline Var place_of(const Runner *r, int field) {
    return r->places[variable_of(r->loop, field)];
}

static inline Var value_of(const Runner *r, int field) {
    return r->values[variable_of(r->loop, field)];
}

// An argument that is bits of slots, in as few registers as they need.
#define SLOTS_WORD(r, variable) resize((r)->e, VARIABLE_WORD(r, variable, slots), (r)->place)

// crew.c
void crew_barrier(Runner *r, Barrier barrier);
// If the run has faulted or been cancelled, all threads leave the kernel here.
void leave_if_stopped(Runner *r);

// slots.c
void open_slots(Runner *r);
// Of a field in device memory, whether or not it has a slot.
Val device_address(const Runner *r, int field);
// What an action does to the slots.
void move_slots(Runner *r, Action action);
// In whole words, as memory from the pool can be written.
void zero_device_memory(Runner *r, Val address, Val bytes);

// homes.c
void load_residents(Runner *r);
void store_residents(Runner *r);
void make_moves(Runner *r, const Step *step);
// Fills a member's mirrors, and gives the arguments for its buffers that are on the chip.
void route_buffers(Runner *r, const Member *member, Val *buffers);
