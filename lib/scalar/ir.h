// The scalar IR: what one position of a domain computes, in static single assignment with structured control.
//
// Tuples are already split, so every value is one scalar. Control is as in WebAssembly: a jump to a scope leaves it,
// a jump to a loop starts it again, and either hands values to the target's phis. A value is visible to what follows
// it in its own region, nested regions included, so scoping is dominance.
//
// The builder folds constants, shares equal values, tracks ranges and lifts uniform values into the entry region as
// instructions are made. Copying a function therefore optimises it, and there are no other optimisation passes.
#pragma once

#include "scalar/ops.h"
#include "types/shape.h"

enum { MAX_INSTRUCTIONS = 400000 };

// How the offset of a load or a store goes on from one position to the next, within a vector. It is the `value` of the
// instruction, and is known only in a kernel's last form; see schedule/runs.h.
typedef enum { STRIDE_UNKNOWN, STRIDE_ZERO, STRIDE_ONE } Stride;

// As the `value` of a cast from a float: nothing uses its result unless that fits, so it need not saturate.
enum { CAST_IS_CHECKED = 1 };

// As the `index` of a constant: it is a NaN that came of numbers, and not one that a user wrote.
enum { NAN_IS_MADE = 1 };

typedef struct Inst Inst;
typedef VEC(Inst *) InstVec;

typedef struct {
    Inst *first, *last;
    Inst *owner; // NULL for a function's own two regions
} Region;

enum { MAX_QUOTES = 8 };

// A part of the message of an assert: some text, and then a value.
typedef struct {
    const char *before;
    Scalar type;
    int width;
} Quote;

// Where a check comes from, and what to say when it fails.
typedef struct {
    Place place;
    const char *message; // {value} stands for the culprit and {limit} for `limit`
    Dim limit;
    Scalar culprit;
    const char *step; // NULL for a check of shapes
    const Shape *domain;
    // In a loop that has become a map, the position goes on counting through the domains of all earlier passes.
    bool counts_passes;
    bool is_in_round;        // and that loop is a round of a split run
    bool excuses_given_nans; // see nans.h
    // Of an assert with a message: these follow `message`, and then the text of one more. See graph/assert.c.
    const Quote *quotes;
    int quote_count;
    int quoting; // which of them, from 1, has this check's culprit as its value; 0 for the assert's own check
} Site;

// The values that an integer or a bool can take, both ends included.
typedef struct {
    Wide low, high;
} Range;

Range range_of_type(Scalar type);
Range range_union(Range a, Range b);

struct Inst {
    Op op;
    Scalar type;
    int id; // rises in the order of making
    int index;
    int arg_count;
    unsigned hash; // of its Model
    bool uniform;
    bool pinned;     // a check that is made although nothing uses its value
    bool is_scratch; // an array; see scratch.h
    bool on_device;  // an inexact function that varied in its own block, which fusion must not move to the host
    Inst **args;
    Number value;     // of a constant
    const Site *site; // of a check
    Place place;      // where it was written, if anywhere; of equal values, the first
    Inst *target;     // of a jump; for a phi, its scope, loop or collective
    Region body;
    InstVec phis, jumps;

    Range range;
    const Inst *below; // if set, 0 <= this < below

    Region *home;
    Inst *next, *next_alike;
};

typedef struct {
    Region entry; // runs first: uniform values, and reads that are always safe
    Region body;
    InstVec results;
    int inst_count; // above every id
    Place place;    // of the first block in it, if any
} Function;

#define EACH_INST(inst, region) for (Inst *inst = (region).first; inst; inst = inst->next)

typedef struct {
    Arena *arena;
    Function *function;
    Region *region; // where instructions go
    Inst **table;   // of shared instructions, by hash
    int table_size, table_count;
    int64_t size_limit; // no size, position or offset exceeds this
    Place place;        // of the instructions that are made next
} Builder;

Builder *ir_begin(Arena *arena);
void ir_result(Builder *b, Inst *value);
// What is made from here on was written at `place`, unless no user can look there. Gives the place to go back to.
Place ir_written_at(Builder *b, Place place);

// All that tells one value from another.
typedef struct {
    Op op;
    Scalar type;
    int index, arg_count;
    Inst **args;
    Number value;
    const Site *site;
    bool pinned, on_device;
} Model;

Inst *ir_make(Builder *b, Model model);
Inst *ir_const(Builder *b, Scalar type, Number value);
Inst *ir_int(Builder *b, Scalar type, int64_t value); // in any type
Inst *ir_float(Builder *b, Scalar type, double value);
Inst *ir_bool(Builder *b, bool value);
Inst *ir_input(Builder *b, Op op, Scalar type, int index); // a param, a size, a counter or an argument
Inst *ir_position(Builder *b);
Inst *ir_index(Builder *b, int axis, Inst *size);
Inst *ir_unary(Builder *b, Op op, Inst *a);
Inst *ir_binary(Builder *b, Op op, Inst *left, Inst *right);
Inst *ir_ternary(Builder *b, Op op, Inst *first, Inst *second, Inst *third);
Inst *ir_select(Builder *b, Inst *condition, Inst *yes, Inst *no);
Inst *ir_cast(Builder *b, Scalar type, Inst *value);
Inst *ir_bitcast(Builder *b, Scalar type, Inst *value);
Inst *ir_load(Builder *b, Scalar type, int field, Inst *offset);
void ir_store(Builder *b, int field, Inst *offset, Inst *value);
Inst *ir_check(Builder *b, Inst *holds, Inst *value, Inst *culprit, Site site);

// Appends a scope, or an if, and goes into its body.
Inst *ir_open_scope(Builder *b);
Inst *ir_open_if(Builder *b, Inst *condition);
// Appends a loop with a phi for each first value, and goes into its body.
Inst *ir_open_loop(Builder *b, InstVec firsts);
void ir_jump(Builder *b, Inst *target, Inst *const *values, int count);
// Goes on after a construct. A scope gets its phis here, from the jumps to it.
void ir_close(Builder *b, Inst *construct);

// Code that yields nothing and runs only where a condition holds.
typedef struct {
    Inst *scope, *test;
} Conditional;

Conditional ir_open_when(Builder *b, Inst *condition);
void ir_close_when(Builder *b, Conditional when);

// Appends a collective with a phi for each operand.
Inst *ir_collective(Builder *b, int index, Inst *const *operands, int count);
// Whether code appended to `region` may use `value`.
bool ir_visible(const Builder *b, const Inst *value, const Region *region);

static inline bool ir_is_const(const Inst *inst) {
    return inst->op == IR_CONST;
}

static inline bool ir_is_int(const Inst *inst, int64_t value) {
    return ir_is_const(inst) && !scalar_is_float(inst->type) && inst->value.i == value;
}

static inline bool ir_within(const Inst *inst, Wide low, Wide high) {
    return !scalar_is_float(inst->type) && inst->range.low >= low && inst->range.high <= high;
}

static inline bool ir_fits(const Inst *inst, Scalar type) {
    return ir_within(inst, scalar_min(type), scalar_max(type));
}

static inline bool ir_names_symbol(const Inst *inst) {
    return inst->op == IR_PARAM || inst->op == IR_SIZE || inst->op == IR_COUNTER;
}

// Whether a kernel can move this load or store as part of a whole tile.
static inline bool ir_moves_tile(const Inst *inst) {
    bool always = inst->op == IR_LOAD || (inst->op == IR_STORE && !inst->home->owner);
    return always && inst->args[0]->op == IR_POSITION;
}
