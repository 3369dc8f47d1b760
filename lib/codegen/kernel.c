// A kernel is an entry that unpacks its arguments, and a schedule that is inlined into it. Buffers are parameters of
// the schedule because only parameters can be declared not to overlap.
#include "codegen/kernel.h"

#include "codegen/compat.h"
#include "codegen/cpu/chains.h"
#include "codegen/cpu/schedules.h"
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/simt.h"
#include "schedule/cooperation.h"
#include "support/basics.h"

static const char *const SLOT_NAMES[SLOT_COUNT] = {"state", "report", "scratch", "first_site", "origin",     "end",
                                                   "outer", "along",  "inner",   "units",      "lanes_log2", "splits",
                                                   "span",  "bins",   "pass",    "phase"};

static const struct {
    void (*gpu)(Emitter *e), (*cpu)(Emitter *e);
} SCHEDULES[] = {
    [FORM_TILES] = {gpu_map, cpu_map},
    [FORM_ROWS] = {gpu_reduce_rows, cpu_reduce_rows},
    [FORM_COLUMNS] = {gpu_reduce_columns, cpu_reduce_columns},
    [FORM_RESIDENT] = {gpu_resident_rows, cpu_resident_rows},
    [FORM_SCAN] = {gpu_scan, cpu_scan},
    [FORM_SCAN_COLUMNS] = {gpu_scan_columns, cpu_scan_columns},
    [FORM_PRIVATE_BINS] = {gpu_scatter, cpu_scatter_privately},
    [FORM_SHARED_BINS] = {gpu_scatter, cpu_scatter_atomically},
    [FORM_PARTITION] = {gpu_partition, cpu_partition},
    [FORM_TRIP] = {gpu_trip, NULL},
    [FORM_LOOP] = {gpu_loop, NULL},
    [FORM_SINGLE] = {gpu_single, NULL},
    [FORM_SWEEP] = {gpu_sweep, NULL},
};

static bool is_buffer(const Emitter *e, int number) {
    return number >= SLOT_COUNT && number < SLOT_COUNT + e->kernel->buffers.count;
}

static const char *argument_name(const Emitter *e, int number) {
    if (number < SLOT_COUNT) return SLOT_NAMES[number];
    return is_buffer(e, number) ? "buffer" : number < argument_count(e->kernel) ? "uniform" : "task";
}

static Val begin_function(Emitter *e, const char *name, LLVMTypeRef *types, int count) {
    e->function = LLVMAddFunction(e->module, name,
                                  LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, (unsigned)count, false));
    add_attribute(e, e->function, LLVMAttributeFunctionIndex, "nounwind", 0);
    LLVMBasicBlockRef variables = new_block(e, "variables"), start = new_block(e, "start");
    continue_at(e, variables);
    LLVMBuildBr(e->builder, start);
    continue_at(e, start);
    return e->function;
}

// With room for a CPU's task after them.
static LLVMTypeRef *argument_types(const Emitter *e) {
    int count = argument_count(e->kernel);
    LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count + 1);
    for (int i = 0; i <= count; i++) {
        bool on_stack = is_buffer(e, i) && e->kernel->buffers.items[i - SLOT_COUNT].in_registers;
        types[i] = on_stack                               ? LLVMPointerTypeInContext(e->context, 0)
                   : i < POINTER_SLOTS || is_buffer(e, i) ? e->pointer
                                                          : e->i64;
    }
    return types;
}

static Val emit_schedule(Emitter *e, const char *name, const Specialized *kernel, Variant variant) {
    bool on_cpu = e->target->kind == TARGET_CPU;
    e->kernel = kernel;
    e->code = &kernel->code;
    e->variant = variant;
    e->index = on_cpu || kernel->general ? e->i64 : e->i32;
    int count = argument_count(kernel) + on_cpu;
    Val schedule = begin_function(e, arena_format(e->arena, "%s_schedule", name), argument_types(e), count);
    LLVMSetLinkage(schedule, LLVMInternalLinkage);
    add_attribute(e, schedule, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    if (e->target->kind == TARGET_NVPTX) add_attribute(e, schedule, LLVMAttributeFunctionIndex, "convergent", 0);
    if (on_cpu) spare_vectorisers(e);
    for (int i = 0; i < count; i++) {
        LLVMSetValueName2(argument(e, i), argument_name(e, i), strlen(argument_name(e, i)));
        if (is_buffer(e, i)) add_attribute(e, schedule, i + 1, "noalias", 0);
    }
    e->task = argument(e, count - 1);
    (target_is_gpu(e->target) ? SCHEDULES[e->variant.form].gpu : SCHEDULES[e->variant.form].cpu)(e);
    LLVMBuildRetVoid(e->builder);
    return schedule;
}

static void emit_members(Emitter *e, const char *name, const Cooperation *loop) {
    int most_shared = 0;
    e->members = NEW_ARRAY(e->arena, Val, loop->members.count);
    simt_begin_overlay(e);
    for (int i = 0; i < loop->members.count; i++) {
        const Member *member = &loop->members.items[i];
        e->shared_bytes = 0;
        e->members[i] = emit_schedule(e, arena_format(e->arena, "%s_%s", name, member->code->kernel->name),
                                      member->code, member->variant);
        most_shared = MAX(most_shared, e->shared_bytes);
    }
    e->shared_bytes = most_shared;
    simt_end_overlay(e, name);
}

// The entry of a CPU kernel is (arguments, task), and that of a simulated one (arguments).
void emit_kernel(Emitter *e, const Entry *entry) {
    bool on_cpu = e->target->kind == TARGET_CPU, is_ptx = e->target->kind == TARGET_NVPTX;
    e->shared_bytes = 0;
    if (entry->kernel->loop) emit_members(e, entry->name, entry->kernel->loop);
    Val schedule = emit_schedule(e, entry->name, entry->kernel, entry->variant);
    int count = argument_count(e->kernel);
    LLVMTypeRef *types = argument_types(e);

    bool in_device_memory = !on_cpu && count > MAX_DIRECT_ARGUMENTS, direct = is_ptx && !in_device_memory;
    Val function = direct ? begin_function(e, entry->name, types, count)
                          : begin_function(e, entry->name, (LLVMTypeRef[]){e->pointer, e->i64}, 1 + on_cpu);
    // LLVM shuns the widest vectors on Intel's chips. They pay where arithmetic is the limit, and not where memory is.
    if (on_cpu && e->kernel->has_loops) LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    Val *arguments = NEW_ARRAY(e->arena, Val, count + 1), block = argument(e, 0);
    if (in_device_memory && !is_ptx) block = load(e, e->pointer, block);
    for (int i = 0; i < count; i++)
        arguments[i] = direct ? argument(e, i) : load(e, types[i], element_at(e, e->i64, block, int64(e, i)));
    if (on_cpu) arguments[count] = argument(e, 1);
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(schedule), schedule, arguments, (unsigned)(count + on_cpu), "");
    LLVMBuildRetVoid(e->builder);
    if (is_ptx)
        mark_kernel(e, function, e->variant.block, least_resident_blocks(&e->target->chip, e->kernel, e->variant));
}
