// A kernel is an entry that unpacks its arguments, and a schedule that is inlined into it. Buffers are parameters of
// the schedule because only parameters can be declared not to overlap.
#include "codegen/kernel.h"

#include "codegen/compat.h"
#include "codegen/cpu/chains.h"
#include "codegen/cpu/schedules.h"
#include "codegen/gpu/homes.h"
#include "codegen/gpu/members.h"
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/simt.h"
#include "codegen/lines.h"
#include "support/basics.h"

enum {
    CPU_ARGUMENTS = 2, // the task and the worker
    // That are declared not to overlap. Each access then lists all the others, and LLVM compares those lists for each
    // pair of accesses. It would not vectorise a loop over many more anyway.
    MOST_DISTINCT_BUFFERS = 256,
};

static void (*const EMITTERS[FORM_COUNT])(Emitter *e) = {
    [FORM_GPU_SINGLE] = gpu_single,
    [FORM_GPU_SHARES] = gpu_shares,
    [FORM_GPU_SWEEP] = gpu_sweep,
    [FORM_GPU_MAP] = gpu_map,
    [FORM_GPU_COLUMNS] = gpu_reduce_columns,
    [FORM_GPU_ROWS] = gpu_reduce_rows,
    [FORM_GPU_NEST] = gpu_nest,
    [FORM_GPU_MATRIX_UNITS] = gpu_contraction,
    [FORM_GPU_REGISTER_TILES] = gpu_contraction,
    [FORM_GPU_SEGMENTS] = gpu_segments,
    [FORM_GPU_CROSSWISE] = gpu_crosswise,
    [FORM_GPU_CROSSWISE_FAR] = gpu_crosswise,
    [FORM_GPU_RESIDENT] = gpu_resident_rows,
    [FORM_GPU_LINES] = gpu_scan_lines,
    [FORM_GPU_COLUMN_SCAN] = gpu_scan_columns,
    [FORM_GPU_SCAN] = gpu_scan,
    [FORM_GPU_PRIVATE_BINS] = gpu_scatter_privately,
    [FORM_GPU_ROW_BINS] = gpu_scatter_by_rows,
    [FORM_GPU_ATOMIC_BINS] = gpu_scatter_atomically,
    [FORM_GPU_THREAD_LISTS] = gpu_thread_lists,
    [FORM_GPU_SHORTLIST] = gpu_shortlist,
    [FORM_GPU_PARTITION] = gpu_partition,
    [FORM_GPU_FFT] = gpu_fft,
    [FORM_GPU_TRIP] = gpu_trip,
    [FORM_GPU_STREAM] = gpu_stream,
    [FORM_GPU_LOOP] = gpu_loop,
    [FORM_CPU_MAP] = cpu_map,
    [FORM_CPU_COLUMNS] = cpu_reduce_columns,
    [FORM_CPU_ROWS] = cpu_reduce_rows,
    [FORM_CPU_CONTRACTION] = cpu_contraction,
    [FORM_CPU_SEGMENTS] = cpu_segments,
    [FORM_CPU_CROSSWISE] = cpu_crosswise,
    [FORM_CPU_RESIDENT] = cpu_resident_rows,
    [FORM_CPU_LINES] = cpu_scan_lines,
    [FORM_CPU_COLUMN_SCAN] = cpu_scan_columns,
    [FORM_CPU_SCAN] = cpu_scan,
    [FORM_CPU_PRIVATE_BINS] = cpu_scatter_privately,
    [FORM_CPU_ATOMIC_BINS] = cpu_scatter_atomically,
    [FORM_CPU_SHORTLIST] = cpu_shortlist,
    [FORM_CPU_PARTITION] = cpu_partition,
    [FORM_CPU_FFT] = cpu_fft,
    [FORM_CPU_TRIP] = cpu_trip,
};

// The buffer that an argument is, or NULL.
static const Buffer *buffer_of(const Emitter *e, int number) {
    int buffer = number - first_buffer_argument(e->variant);
    return buffer >= 0 && buffer < e->kernel->buffers.count ? &e->kernel->buffers.items[buffer] : NULL;
}

static LLVMTypeRef argument_type(const Emitter *e, int number) {
    const Buffer *buffer = buffer_of(e, number);
    if (buffer && e->member) return member_buffer_type(e, number - first_buffer_argument(e->variant));
    return buffer || number < ADDRESS_WORDS ? e->pointer : e->i64;
}

static Val begin_function(Emitter *e, const char *name, LLVMTypeRef *types, int count) {
    e->function = LLVMAddFunction(e->module, name,
                                  LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, (unsigned)count, false));
    add_attribute(e, e->function, LLVMAttributeFunctionIndex, "nounwind", 0);
    lines_begin_function(e, name);
    LLVMBasicBlockRef variables = new_block(e, "variables");
    LLVMBasicBlockRef start = new_block(e, "start");
    continue_at(e, variables);
    LLVMBuildBr(e->builder, start);
    continue_at(e, start);
    return e->function;
}

// With room for a CPU's after them.
static LLVMTypeRef *argument_types(const Emitter *e) {
    int count = argument_count(e->kernel, e->variant);
    LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count + CPU_ARGUMENTS);
    for (int i = 0; i < count + CPU_ARGUMENTS; i++) types[i] = argument_type(e, i);
    return types;
}

Val emit_schedule(Emitter *e, const char *name, const Specialized *kernel, Variant variant) {
    bool on_cpu = e->target->kind == TARGET_CPU;
    e->kernel = kernel;
    e->code = &kernel->code;
    e->variant = variant;
    e->index = on_cpu || kernel->general ? e->i64 : e->i32;
    int count = argument_count(kernel, variant) + on_cpu * CPU_ARGUMENTS;
    Val schedule = begin_function(e, arena_format(e->arena, "%s_schedule", name), argument_types(e), count);
    LLVMSetLinkage(schedule, LLVMInternalLinkage);
    add_attribute(e, schedule, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    if (e->target->kind == TARGET_NVPTX) add_attribute(e, schedule, LLVMAttributeFunctionIndex, "convergent", 0);
    if (on_cpu) spare_vectorisers(e);
    bool are_few = kernel->buffers.count <= MOST_DISTINCT_BUFFERS;
    for (int i = first_buffer_argument(variant); i < count; i++) {
        named_argument(e, i, buffer_of(e, i) ? "buffer" : "uniform");
        if (are_few && buffer_of(e, i) && !is_dealt(argument(e, i))) add_attribute(e, schedule, i + 1, "noalias", 0);
    }
    if (on_cpu) e->task = named_argument(e, count - 2, "task");
    if (on_cpu) e->worker = named_argument(e, count - 1, "worker");
    EMITTERS[variant.form](e);
    LLVMBuildRetVoid(e->builder);
    return schedule;
}

static bool has_arguments_in_device_memory(const Emitter *e) {
    return e->target->kind != TARGET_CPU && argument_count(e->kernel, e->variant) > MAX_DIRECT_ARGUMENTS;
}

static bool has_direct_arguments(const Emitter *e) {
    return e->target->kind == TARGET_NVPTX && !has_arguments_in_device_memory(e);
}

// The entry of a CPU kernel is (arguments, task, worker), and that of a simulated one (arguments).
static Val begin_entry(Emitter *e, const char *name) {
    if (has_direct_arguments(e))
        return begin_function(e, name, argument_types(e), argument_count(e->kernel, e->variant));
    int count = e->target->kind == TARGET_CPU ? 1 + CPU_ARGUMENTS : 1;
    return begin_function(e, name, (LLVMTypeRef[]){e->pointer, e->i64, e->i64}, count);
}

static Val unpack(Emitter *e, Val block, int number) {
    return load(e, argument_type(e, number), element_at(e, e->i64, block, int64(e, number)));
}

static void call_schedule(Emitter *e, Val schedule) {
    int count = argument_count(e->kernel, e->variant);
    int more = e->target->kind == TARGET_CPU ? CPU_ARGUMENTS : 0;
    Val *arguments = NEW_ARRAY(e->arena, Val, count + more);
    Val block = argument(e, 0);
    if (has_arguments_in_device_memory(e) && e->target->kind == TARGET_SIMULATED) block = load(e, e->pointer, block);
    for (int i = 0; i < count; i++) arguments[i] = has_direct_arguments(e) ? argument(e, i) : unpack(e, block, i);
    for (int i = 0; i < more; i++) arguments[count + i] = argument(e, 1 + i);
    LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(schedule), schedule, arguments, (unsigned)(count + more), "");
}

void emit_kernel(Emitter *e, const Entry *entry) {
    e->shared_bytes = 0;
    if (entry->kernel->loop) emit_members(e, entry->name, entry->kernel->loop);
    Val schedule = emit_schedule(e, entry->name, entry->kernel, entry->variant);
    Val function = begin_entry(e, entry->name);
    // LLVM shuns the widest vectors on Intel's chips. They pay where arithmetic is the limit, and not where memory is.
    if (e->target->kind == TARGET_CPU && e->kernel->has_loops)
        LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    if (target_starts_early(e->target)) {
        Branch turn = simt_begin_turn(e);
        call_schedule(e, schedule);
        end_if(e, turn);
    } else {
        call_schedule(e, schedule);
    }
    LLVMBuildRetVoid(e->builder);
    if (e->target->kind == TARGET_NVPTX)
        mark_kernel(e, function, e->variant.block, least_resident_blocks(&e->target->chip, e->kernel, e->variant));
}
