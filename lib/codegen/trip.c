#include "codegen/trip.h"

#include "codegen/gpu/simt.h"
#include "scalar/passes.h"

#include <stddef.h>

enum { PASS_SHIFT = 16, SERIAL_SHIFT = 32 }; // in the rank of a fault

Val to_held(Emitter *e, Scalar type, Val value) {
    if (held_type(type) == type) return value;
    if (scalar_is_half(type)) return to_bits(e, value, e->i32);
    return LLVMBuildIntCast2(e->builder, value, e->i32, scalar_is_signed(type), "");
}

Val from_held(Emitter *e, Scalar type, Val value) {
    return held_type(type) == type ? value : from_bits(e, value, value_type(e, type));
}

// --- Functions

Val *trip_arguments(Emitter *e, const Pass *pass, int more) {
    Val *arguments = NEW_ARRAY(e->arena, Val, FIRST_TAP_ARGUMENT + more);
    if (!pass) return arguments;
    arguments[COUNTER_ARGUMENT] = pass->counter;
    int count = e->code->body->results.count - e->code->trip->scalar_count;
    for (int i = 0; pass->shared && i < count; i++) arguments[FIRST_SHARED_ARGUMENT + i] = pass->shared[i];
    return arguments;
}

Faults trip_faults(Emitter *e, const Function *function) {
    return ir_count(function, IR_CHECK) ? faults_new(e) : (Faults){0};
}

Val *trip_apply(Emitter *e, const Function *function, Val *arguments, Faults faults) {
    Item item = item_new(e, function, faults);
    item.arguments = arguments;
    item_run(&item);
    return item_results(&item);
}

// --- Faults

static void fence(Emitter *e) {
    if (target_is_gpu(e->target))
        simt_fence(e);
    else
        LLVMBuildFence(e->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
}

static Val in_state(Emitter *e, size_t offset) {
    return element_at(e, e->i8, ADDRESS(e, state), int32(e, (int64_t)offset));
}

static void write_report(Emitter *e, size_t offset, Val value) {
    Val address = element_at(e, e->i8, ADDRESS(e, report), int32(e, (int64_t)offset));
    LLVMSetVolatile(store(e, resize(e, value, e->i64), address), true);
}

// A reporter sets its rank before it stops the run.
static Val comes_first(Emitter *e, Val rank) {
    Val is_stopped = run_is_stopped(e);
    fence(e);
    Val reported = simt_observe(e, e->i64, in_state(e, offsetof(RunState, fault_rank)));
    Val shift = int64(e, SERIAL_SHIFT);
    Val is_of_this_launch = equal(e, shift_right(e, reported, shift), shift_right(e, rank, shift));
    return bit_or(e, bit_not(e, is_stopped), bit_and(e, is_of_this_launch, less(e, rank, reported)));
}

// Tiles are at different passes at any time, and what follows a fault is nonsense, which may fault too. A report is
// several words, so it is written under a lock; nearly all who wait for that find that they no longer come first.
void trip_report(Emitter *e, Faults faults, Val pass_number, int step) {
    if (!faults.site.address) return;
    Branch faulted = begin_if(e, unlikely(e, faults_any(e, faults)), "faulted");
    Val in_launch =
        add_int(e, mul_int(e, resize(e, pass_number, e->i64), 1 << PASS_SHIFT), MIN(step, (1 << PASS_SHIFT) - 1));
    Val rank = bit_or(e, shift_left(e, TRIP_WORD(e, serial), int64(e, SERIAL_SHIFT)), in_launch);
    Val lock = in_state(e, offsetof(RunState, fault_lock));
    Loop waits = begin_loop(e, "report");
    leave_unless(e, waits, comes_first(e, rank));
    Branch locked = begin_if(e, is_int(e, atomic(e, IR_OR, lock, int32(e, 1)), 0), "locked");
    Branch first = begin_if(e, comes_first(e, rank), "first_fault");
    faults_write_culprits(e, faults);
    Val of_own_loop = add_int(e, add(e, TRIP_WORD(e, first_pass), resize(e, pass_number, e->i64)), 1);
    write_report(e, offsetof(RunReport, passes_begun),
                 e->code->trip->repeats ? of_own_loop : COMMON_WORD(e, passes_begun));
    write_report(e, offsetof(RunReport, site),
                 add(e, resize(e, get(e, faults.site), e->i64), COMMON_WORD(e, first_site)));
    LLVMSetVolatile(store(e, rank, in_state(e, offsetof(RunState, fault_rank))), true);
    fence(e);
    atomic(e, IR_OR, ADDRESS(e, state), int32(e, 1));
    end_if(e, first);
    fence(e);
    atomic(e, IR_XOR, lock, int32(e, 1));
    end_if(e, locked);
    end_rolled_loop(e, waits);
    end_if(e, faulted);
}

// --- Passes

Var *trip_scalars(Emitter *e) {
    const Trip *trip = e->code->trip;
    Var *scalars = NEW_ARRAY(e->arena, Var, trip->scalar_count);
    for (int i = 0; i < trip->scalar_count; i++) {
        Val value;
        load_elements(e, e->code->sources.items[trip->sources.count + i], index_of(e, 0), 1, &value);
        scalars[i] = var_new(e, value, "scalar");
    }
    return scalars;
}

static Pass pass_numbered(Emitter *e, Val number) {
    return (Pass){number, .counter = add(e, TRIP_WORD(e, first_pass), resize(e, number, e->i64))};
}

// Gives the results that follow the scalars. `step` orders its faults.
static Val *advance(Emitter *e, const Function *function, const Pass *pass, Var *scalars, const Val *fold, int step) {
    int count = e->code->trip->scalar_count;
    int fold_count = fold ? e->code->fold->count : 0;
    Val *arguments = trip_arguments(e, pass, count + fold_count);
    for (int i = 0; i < count + fold_count; i++)
        arguments[FIRST_TAP_ARGUMENT + i] = i < count ? get(e, scalars[i]) : fold[i - count];
    Faults faults = trip_faults(e, function);
    Val *results = trip_apply(e, function, arguments, faults);
    trip_report(e, faults, pass->number, step);
    for (int i = 0; i < count; i++) set(e, scalars[i], results[i]);
    return results + count;
}

Pass trip_begin_pass(Emitter *e, Var *scalars, Val number) {
    Pass pass = pass_numbered(e, number);
    pass.shared = advance(e, e->code->body, &pass, scalars, NULL, 0);
    return pass;
}

// It tells the host how many passes came before the one that stops the loop, or else how many there were.
void trip_finish(Emitter *e, FoldOfPass fold_of_pass) {
    const Trip *trip = e->code->trip;
    Var *scalars = trip_scalars(e);
    Loop passes = begin_count(e, index_of(e, 0), resize(e, TRIP_WORD(e, passes), e->index), "finish");
    Pass pass = pass_numbered(e, passes.index);
    Val *fold = e->code->fold ? fold_of_pass(e, pass.number) : NULL;
    Val stops = advance(e, e->code->finish, &pass, scalars, fold, INT32_MAX)[0];
    leave_unless(e, passes, bit_not(e, stops));
    end_rolled_loop(e, passes);
    if (trip->can_stop) write_report(e, offsetof(RunReport, passes_before_stop), get(e, passes.counter));
    for (int i = 0; i < trip->scalar_count; i++) {
        Val value = get(e, scalars[i]);
        store_elements(e, e->code->sinks.items[trip->sinks.count + i], index_of(e, 0), 1, &value);
    }
}

int first_scalar_of_fold(const Emitter *e, const Stage *stage) {
    int first = 0;
    for (const Stage *earlier = e->code->trip->stages.items; earlier != stage; earlier++)
        if (earlier->kind == STAGE_FOLD) first += e->code->collectives.items[earlier->fold]->count;
    return first;
}
