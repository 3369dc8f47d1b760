// A thin layer over LLVM's C API. Variables are stack slots, left for LLVM to turn into registers.
#pragma once

#include "codegen/codegen.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Val;

typedef struct {
    Arena *arena;
    const Target *target;
    bool fast_math;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef i1, i8, i32, i64;
    LLVMTypeRef pointer; // into device memory
    bool has_own_math;   // a GPU that does without libdevice
    bool needs_libdevice;
    struct Lines *lines; // NULL without line info

    // Of the kernel in hand:
    const Specialized *kernel;
    const Code *code;
    Variant variant;
    Val function;
    Val task, worker;  // on a CPU: what it is to do, and the number of its thread
    LLVMTypeRef index; // of positions: unsigned, and 32 bits wide in a typical GPU kernel
    int shared_bytes;
    bool threads_are_alike; // all threads of the grid compute the same, so one stores it

    // Of a cooperative kernel:
    const struct Lineup *lineup;
    const struct Member *member; // in hand
    Val overlay;                 // the shared memory that members take turns in
    Val *members;                // their schedules
} Emitter;

// --- Types and constants

LLVMTypeRef value_type(const Emitter *e, Scalar type);
LLVMTypeRef memory_type(const Emitter *e, Scalar type); // a bool is a byte there
Val constant(const Emitter *e, Scalar type, Number value);
Val int32(const Emitter *e, int64_t value);
Val int64(const Emitter *e, int64_t value);
Val index_of(const Emitter *e, int64_t value);
// A constant of the type of `like`.
Val int_like(Val like, int64_t value);

// --- Unsigned integers

Val add(Emitter *e, Val a, Val b);
Val sub(Emitter *e, Val a, Val b);
Val mul(Emitter *e, Val a, Val b);
Val mul_add(Emitter *e, Val a, Val b, Val c);
Val add_int(Emitter *e, Val a, int64_t b); // which must not wrap upward
Val mul_int(Emitter *e, Val a, int64_t b);
Val quotient(Emitter *e, Val a, Val b);
Val modulo(Emitter *e, Val a, Val b);
Val shift_left(Emitter *e, Val a, Val b);
Val shift_right(Emitter *e, Val a, Val b);
Val bit_and(Emitter *e, Val a, Val b);
Val bit_or(Emitter *e, Val a, Val b);
Val bit_not(Emitter *e, Val a);
Val less(Emitter *e, Val a, Val b);
Val equal(Emitter *e, Val a, Val b);
Val is_int(Emitter *e, Val a, int64_t b);
Val minimum(Emitter *e, Val a, Val b);
Val maximum(Emitter *e, Val a, Val b);
Val choose(Emitter *e, Val condition, Val yes, Val no);
Val resize(Emitter *e, Val a, LLVMTypeRef type);
Val popcount(Emitter *e, Val a);
Val leading_zeros(Emitter *e, Val a);
// Any scalar in the low bits of an integer, and back.
Val to_bits(Emitter *e, Val value, LLVMTypeRef bits);
Val from_bits(Emitter *e, Val bits, LLVMTypeRef type);
// A constant of the module, aligned for vectors. It has at least one element.
Val add_constant_array(Emitter *e, const char *name, Val *elements, int count);

// --- Calls

void add_attribute(Emitter *e, Val function, int index, const char *name, uint64_t value);
void add_call_attribute(Emitter *e, Val call, const char *name);
// Declares the function from its arguments if it is new.
Val call(Emitter *e, const char *name, LLVMTypeRef result, Val *arguments, int count);
// `overloads` is how many of the result's and the first argument's types, in that order, complete the name.
Val call_intrinsic(Emitter *e, const char *name, LLVMTypeRef result, int overloads, Val *arguments, int count);

// --- Arguments; see schedule/arguments.h

Val argument(const Emitter *e, int number);
// The name is for dumps.
Val named_argument(const Emitter *e, int number, const char *name);

// Counters follow the uniforms.
Val uniform_word(const Emitter *e, int number);

// Members of CommonArguments: an address, a whole word, and a word as an index.
#define ADDRESS(e, member) COMMON_WORD(e, member)
#define COMMON_WORD(e, member) named_argument(e, WORD_OF(CommonArguments, member), #member)
#define COMMON(e, member) resize(e, COMMON_WORD(e, member), (e)->index)
// Members of the form's own struct: element `i` of an array as a whole word, and a word as an index.
#define OWN_WORD(e, Type, member, i) named_argument(e, COMMON_WORDS + WORD_OF(Type, member) + (i), #member)
#define OWN(e, Type, member) resize(e, OWN_WORD(e, Type, member, 0), (e)->index)

// --- Memory

// Scratch, from some words on.
Val scratch_at(Emitter *e, Val words);
Val buffer_at(Emitter *e, int buffer, Val offset);
Val element_at(Emitter *e, LLVMTypeRef type, Val base, Val offset);
Val load(Emitter *e, LLVMTypeRef type, Val address);
// Says of a load that nothing writes there while the kernel runs.
void mark_invariant(Emitter *e, Val load);
Val store(Emitter *e, Val value, Val address);
// Relaxed. Returns the old value.
Val atomic(Emitter *e, Op op, Val address, Val value);

typedef struct {
    LLVMTypeRef type;
    Val address;
} Var;

Val stack_array(Emitter *e, LLVMTypeRef type, int count, const char *name);
Var var_new(Emitter *e, Val initial, const char *name);
Val get(Emitter *e, Var var);
void set(Emitter *e, Var var, Val value);

// --- Control

LLVMBasicBlockRef new_block(Emitter *e, const char *name);
void continue_at(Emitter *e, LLVMBasicBlockRef block);
// Also moves the block to here, so that dumps read in the order of the source.
void go_on_at(Emitter *e, LLVMBasicBlockRef block);

typedef struct {
    LLVMBasicBlockRef otherwise, after;
} Branch;

// The condition, with a hint for the layout of code.
Val unlikely(Emitter *e, Val condition);
// A NULL condition always holds.
Branch begin_if(Emitter *e, Val condition, const char *name);
void begin_else(Emitter *e, Branch *branch);
void end_if(Emitter *e, Branch branch);

typedef struct {
    LLVMBasicBlockRef head, after;
    Var counter;
    Val index, step;
} Loop;

Loop begin_loop(Emitter *e, const char *name);
void leave_unless(Emitter *e, Loop loop, Val condition);
// Counts `index` from `first` up to `end`.
Loop begin_for(Emitter *e, Val first, Val end, Val step, const char *name);
Loop begin_count(Emitter *e, Val first, Val end, const char *name); // by ones
// Returns the branch that closes the loop.
Val end_loop(Emitter *e, Loop loop);
// Ends a loop that LLVM is not to unroll: a schedule's own loops are as wide as it wants them.
void end_rolled_loop(Emitter *e, Loop loop);

typedef struct {
    const char *name; // LLVM's
    int value;        // 0 if it takes none
} LoopHint;

void hint_loop(Emitter *e, Val back_edge, const LoopHint *hints, int count);
