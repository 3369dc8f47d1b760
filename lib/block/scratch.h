// Scratch arrays as the values of blocks. Private to this folder.
//
// One is a VALUE_SCRATCH, whose one item is like an element, but has a whole array of the IR in place of each number.
// If that item is a scratch array too, the arrays hold its rows one after another, and a row that is read is the same
// arrays with an origin.
//
// A short one of a known length is only another way to hold a tuple whose fields have one type. A computed write packs
// a tuple so, and `lower` unpacks it again, so only locals, subscripts and calls ever meet one:
//
//     t = Array.new(100, 0)     a tuple
//     t[k] = x                  packed
//     t[j]                      one read
//     2 * t                     unpacked, by a read of each cell
//
// Any other is long, and an error wherever it would have to be unpacked.
#pragma once

#include "block/block.h"

enum { LONGEST_SCRATCH = 1 << 20 };

typedef struct Length {
    Dim dim;        // 0 if the count is out of range
    Inst *size;     // against which subscripts are checked: the count itself, so that a loop up to it needs no check
    Inst *is_valid; // whether those two agree
    bool is_known;  // the count is a constant
} Length;

// Where a tuple came from. Packing it again writes only the fields that have changed since.
typedef struct Unpacking {
    const Value *scratch;
    const Value *const *items;
} Unpacking;

static inline bool value_has_subscripts(const Value *value) {
    return value->kind == VALUE_TUPLE || value->kind == VALUE_SCRATCH;
}

// scratch.c
bool same_length(const Length *a, const Length *b);
// That it would hold unpacked; above MAX_LEAVES if it cannot be.
int64_t count_numbers(const Value *value);
bool scratch_is_short(const Value *scratch);
// NULL if no scratch array can have such elements.
const Value *scratch_type(Lowering *l, const Length *length, const Value *element);
const Value *new_long_scratch(Lowering *l, const Value *count, const Value *fill, Place place);
// The subscript is in range, unless it is 0.
const Value *scratch_element(Lowering *l, const Value *scratch, Inst *subscript);
// What stands for its elements in a join.
const Value *typical_element(Lowering *l, const Value *scratch);
// Widens the elements if need be.
const Value *scratch_with_element(Lowering *l, const Value *scratch, Inst *subscript, const Value *element,
                                  Place place);
// The same for a row that has been read from it, and has only been written to since.
const Value *scratch_with_row(Lowering *l, const Value *scratch, Inst *subscript, const Value *row, Place place);
// As `conform`, to a type that is a scratch array.
void conform_to_scratch(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves);

// packing.c
bool holds_scratch(const Value *value);
// These leave any other value as it is. The first leaves the rows packed.
const Value *unpacked_once(Lowering *l, const Value *value, Place place);
const Value *unpacked(Lowering *l, const Value *value, Place place);
// A tuple as a scratch array, if that pays and each field has one type once it is joined with `stored`, which may be
// NULL. Otherwise the tuple.
const Value *pack_for_subscript(Lowering *l, const Value *tuple, const Value *stored, Place place);
// For values of one sort, at least one of which is a scratch array.
const Value *join_scratch(Lowering *l, const Value *const *values, int count);

// scratch_builtins.c
// NULL if there is no such built-in for a scratch array.
const Value *apply_scratch_builtin(Lowering *l, const char *name, const Value *scratch, Place place);
