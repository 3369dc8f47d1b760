// Runs beside the host program's own streams. Its work waits behind a slow kernel, so that whatever is not ordered
// after it comes first. On the simulated GPU, deferring all work has the same effect.
#include "common/testing.h"

#include "compile/context.h"
#include "simulator/streams.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <dlpack/dlpack.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEW = 1000, MANY = 5 << 20 }; // bytes; so many pass through the ring of pinned buffers
enum { OLD = 1, NEW = 2, NOT_READY = 600, GLOBAL_CAPTURE = 0 };

static const char SLOW_KERNEL[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                  ".visible .entry slow() {\n"
                                  "  .reg .u64 now, end;\n  .reg .pred early;\n"
                                  "  mov.u64 now, %globaltimer;\n  add.u64 end, now, 100000000;\n"
                                  "again:\n"
                                  "  mov.u64 now, %globaltimer;\n  setp.lt.u64 early, now, end;\n  @early bra again;\n"
                                  "  ret;\n}\n";

#define ON_BYTES(type, rest) "inputs: {x: {type: " type ", shape: [n]}}\n" rest
static const char LEAST[] = ON_BYTES("u8", "steps: [{reduce: x, op: min, into: y}]\noutputs: [y]");
static const char CONVERTED[] = ON_BYTES("i16", "steps: [{reduce: x, op: min, type: u8, into: y}]\noutputs: [y]");
static const char PASSED_ON[] = ON_BYTES("u8", "outputs: [x]");
static const char FILLED[] = "params: {n: 1, value: 2}\nsteps: [{map: u8(value), shape: n, into: y}]\noutputs: [y]";

// --- The host program

static struct {
    DRIVER_FUNCTIONS(AS_MEMBER)
    HOST_FUNCTIONS(AS_MEMBER)
} cuda;

#define CUDA(name, ...) ck_assert_int_eq(cuda.name(__VA_ARGS__), CUDA_SUCCESS)

static CUmodule module;
static CUfunction slow;
static CUstream side; // which waits for no other

// The second round has a driver that reads pageable memory at once, as it also may.
static void begin(int round) {
    OK(ikra_context_await, test_context());
    const char *path = getenv("IKRA_CUDA_DRIVER");
    void *library = dlopen(path ? path : "libcuda.so.1", RTLD_NOW);
#define RESOLVE(name, parameters) cuda.name = (__typeof__(cuda.name))dlsym(library, #name);
    DRIVER_FUNCTIONS(RESOLVE)
    HOST_FUNCTIONS(RESOLVE)
    CUcontext context;
    CUDA(cuDevicePrimaryCtxRetain, &context, 0);
    CUDA(cuCtxPushCurrent_v2, context);
    CUDA(cuStreamCreate, &side, CU_STREAM_NON_BLOCKING);
    if (simulator()) {
        simulator()->defers_work = true;
        simulator()->stages_at_once = round;
        return;
    }
    CUDA(cuModuleLoadData, &module, SLOW_KERNEL);
    CUDA(cuModuleGetFunction, &slow, module, "slow");
}

static void finish_host_work(void) {
    ck_assert_int_eq(cuda.cuCtxSynchronize(), CUDA_SUCCESS);
}

static void end(void) {
    finish_host_work();
    if (simulator()) simulator()->defers_work = simulator()->stages_at_once = false;
    if (!simulator()) CUDA(cuModuleUnload, module);
    CUDA(cuStreamDestroy_v2, side);
    CUDA(cuCtxPopCurrent_v2, &(CUcontext){0});
    CUDA(cuDevicePrimaryCtxRelease_v2, 0);
}

static void do_nothing(UNUSED void *argument) {
}

static void hold_up(CUstream stream) {
    if (simulator())
        CUDA(cuLaunchHostFunc, stream, do_nothing, NULL);
    else
        CUDA(cuLaunchKernel, slow, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

typedef enum { ON_DEVICE, PINNED, PAGEABLE } Kind;

typedef struct {
    Kind kind;
    int64_t bytes;
    uint8_t *data;
    ikra_array *array; // which borrows it
} Memory;

static void fill_with_new(void *memory) {
    memset(((Memory *)memory)->data, NEW, (size_t)((Memory *)memory)->bytes);
}

// Every byte is OLD.
static Memory memory_new(Kind kind, int64_t bytes) {
    Memory memory = {kind, bytes, .data = kind == PAGEABLE ? host_allocate((size_t)bytes) : NULL};
    if (kind == PINNED) CUDA(cuMemHostAlloc, (void **)&memory.data, (size_t)bytes, 0);
    if (kind == ON_DEVICE) {
        CUdeviceptr address;
        CUDA(cuMemAlloc_v2, &address, (size_t)bytes);
        CUDA(cuMemsetD8Async, address, OLD, (size_t)bytes, side);
        CUDA(cuStreamSynchronize, side);
        memory.data = (uint8_t *)(uintptr_t)address;
    } else {
        memset(memory.data, OLD, (size_t)bytes);
    }
    OK(ikra_array_borrow, kind == ON_DEVICE ? test_context() : NULL, IKRA_U8, 1, &bytes, memory.data, NULL, NULL,
       &memory.array);
    return memory;
}

static void memory_free(const Memory *memory) {
    ikra_array_free(memory->array);
    if (memory->kind == ON_DEVICE) CUDA(cuMemFree_v2, (uintptr_t)memory->data);
    if (memory->kind == PINNED) CUDA(cuMemFreeHost, memory->data);
    if (memory->kind == PAGEABLE) host_release(memory->data);
}

// Queues a slow kernel, and then work that makes every byte NEW.
static void write_late(Memory *memory, CUstream stream) {
    hold_up(stream);
    if (memory->kind == ON_DEVICE)
        CUDA(cuMemsetD8Async, (uintptr_t)memory->data, NEW, (size_t)memory->bytes, stream);
    else
        CUDA(cuLaunchHostFunc, stream, fill_with_new, memory);
}

static int first_byte(const ikra_array *array) {
    size_t bytes = (size_t)ikra_array_count(array);
    uint8_t *data = malloc(bytes);
    OK(ikra_array_read, array, data, bytes);
    int first = data[0];
    free(data);
    return first;
}

static void execute_on(ikra_run *run, CUstream stream) {
    OK(ikra_run_start, run, stream);
    OK(ikra_run_wait, run);
}

// --- Order. Each run is executed once beforehand, since loading and allocating may wait for the whole device.

typedef struct {
    const char *spec;
    Kind kind;
    int64_t bytes;
} Reading;

static void expect_input_to_be_awaited(ikra_context *context, Reading reading, CUstream stream) {
    Memory x = memory_new(reading.kind, reading.bytes);
    ikra_run *run = run_of_spec(context, reading.spec);
    OK(ikra_run_bind, run, "x", x.array);
    execute_on(run, stream);
    write_late(&x, stream);
    OK(ikra_run_bind, run, "x", x.array);
    execute_on(run, stream);
    uint8_t least = 0;
    OK(ikra_run_read, run, "y", &least, 1);
    finish_host_work();
    ikra_run_free(run);
    memory_free(&x);
    ck_assert_msg(least == NEW, "%lld bytes of kind %d were read too soon", (long long)reading.bytes, reading.kind);
}

static const Reading READINGS[] = {{LEAST, ON_DEVICE, FEW},
                                   {LEAST, PINNED, FEW},
                                   {LEAST, PAGEABLE, FEW},
                                   {LEAST, PAGEABLE, MANY},
                                   {CONVERTED, PINNED, FEW}};

START_TEST(without_a_stream_an_input_is_read_after_stream_0) {
    begin(_i);
    for (int i = 0; i < COUNT_OF(READINGS); i++) expect_input_to_be_awaited(test_context(), READINGS[i], NULL);
    end();
}
END_TEST

START_TEST(an_input_is_read_after_the_work_on_the_callers_stream) {
    begin(_i);
    for (int i = 0; i < COUNT_OF(READINGS); i++) expect_input_to_be_awaited(test_context(), READINGS[i], side);
    end();
}
END_TEST

START_TEST(a_run_that_streams_waits_for_stream_0_too) {
    begin(_i);
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true), &context);
    context->fewest_slabs = 4; // a limit on memory would do it too, but with frees, which wait for the device
    expect_input_to_be_awaited(context, (Reading){LEAST, PINNED, FEW}, NULL);
    ikra_context_free(context);
    end();
}
END_TEST

// The run writes OLD, so if it comes too soon, the host program's NEW stays.
static void expect_output_to_come_last(const char *spec, Kind kind, int64_t bytes, CUstream stream) {
    Memory out = memory_new(kind, bytes);
    ikra_run *run = run_of_spec(test_context(), spec);
    if (spec == FILLED) {
        OK(ikra_run_set_int, run, "n", bytes);
        OK(ikra_run_set_int, run, "value", OLD);
    } else {
        uint8_t *data = memset(malloc((size_t)bytes), OLD, (size_t)bytes);
        OK(ikra_run_bind_copy, run, "x", IKRA_U8, 1, &bytes, data);
        free(data);
    }
    OK(ikra_run_bind_output, run, spec == FILLED ? "y" : "x", out.array);
    execute_on(run, stream);
    write_late(&out, stream);
    execute_on(run, stream);
    finish_host_work();
    int first = first_byte(out.array);
    ikra_run_free(run);
    memory_free(&out);
    ck_assert_msg(first == OLD, "%lld bytes of kind %d were written too soon", (long long)bytes, kind);
}

static void expect_outputs_to_come_last(CUstream stream) {
    expect_output_to_come_last(FILLED, ON_DEVICE, FEW, stream);
    expect_output_to_come_last(FILLED, PAGEABLE, FEW, stream);
    expect_output_to_come_last(PASSED_ON, PINNED, FEW, stream);
    expect_output_to_come_last(PASSED_ON, ON_DEVICE, MANY, stream);
}

START_TEST(without_a_stream_an_output_is_written_after_stream_0) {
    begin(_i);
    expect_outputs_to_come_last(NULL);
    end();
}
END_TEST

START_TEST(an_output_is_written_after_the_work_on_the_callers_stream) {
    begin(_i);
    expect_outputs_to_come_last(side);
    end();
}
END_TEST

static void expect_copy_to_be_awaited(Kind kind, int64_t bytes, bool moves) {
    Memory x = memory_new(kind, bytes);
    ikra_array *moved = NULL;
    ck_assert_int_eq(first_byte(x.array), OLD);
    write_late(&x, NULL);
    if (moves && kind == ON_DEVICE) OK(ikra_array_to_host, x.array, &moved);
    if (moves && kind != ON_DEVICE) OK(ikra_array_to_device, x.array, test_context(), &moved);
    int first = first_byte(moves ? moved : x.array);
    finish_host_work();
    ikra_array_free(moved);
    memory_free(&x);
    ck_assert_msg(first == NEW, "%lld bytes of kind %d were copied too soon", (long long)bytes, kind);
}

START_TEST(an_array_is_read_after_stream_0) {
    begin(_i);
    expect_copy_to_be_awaited(ON_DEVICE, FEW, false);
    expect_copy_to_be_awaited(ON_DEVICE, MANY, false);
    end();
}
END_TEST

START_TEST(an_array_is_moved_after_stream_0) {
    begin(_i);
    expect_copy_to_be_awaited(ON_DEVICE, FEW, true);
    expect_copy_to_be_awaited(ON_DEVICE, MANY, true);
    expect_copy_to_be_awaited(PINNED, FEW, true);
    end();
}
END_TEST

START_TEST(a_run_on_its_own_arrays_waits_for_no_stream) {
    begin(_i);
    ikra_run *run = run_of_spec(test_context(), FILLED);
    OK(ikra_run_execute, run);
    hold_up(NULL);
    OK(ikra_run_execute, run);
    ck_assert_int_eq(cuda.cuStreamQuery(NULL), NOT_READY);
    ikra_run_free(run);
    end();
}
END_TEST

// Each of two kernels has more arguments than the driver takes, so they are uploaded, one list after the other.
START_TEST(uploaded_arguments_last_until_they_are_read) {
    enum { PARAMS = 520, TERMS_A_LINE = 20 };
    begin(_i);
    char *spec = NULL;
    size_t length;
    FILE *text = open_memstream(&spec, &length);
    fputs("params:\n", text);
    for (int k = 0; k < PARAMS; k++) fprintf(text, "  p%d: %d\n", k, k);
    fputs("outputs: [y1, y2]\nsteps:\n", text);
    for (int step = 1; step <= 2; step++) {
        fprintf(text, "- shape: %d\n  index: i\n  into: y%d\n  map: |\n    t = %d", step + 1, step, step);
        for (int k = 0; k < PARAMS; k++) fprintf(text, "%s (i ^ p%d)", k % TERMS_A_LINE ? " +" : "\n    t +=", k);
        fputs("\n    t\n", text);
    }
    fclose(text);
    ikra_run *run = run_of_spec(test_context(), spec);
    free(spec);
    execute_on(run, side);
    hold_up(side);
    OK(ikra_run_set_int, run, "p0", 1000);
    execute_on(run, side);
    int64_t y1[2], y2[3], sum = 1000 + PARAMS * (PARAMS - 1) / 2;
    OK(ikra_run_read, run, "y1", y1, sizeof y1);
    OK(ikra_run_read, run, "y2", y2, sizeof y2);
    ck_assert(y1[0] == sum + 1 && y2[0] == sum + 2);
    ikra_run_free(run);
    end();
}
END_TEST

// --- Tensors

static DLManagedTensor *tensor_of(ikra_run *run) {
    ikra_array *result = NULL;
    DLManagedTensor *tensor = NULL;
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &result);
    OK(ikra_array_to_dlpack, result, &tensor);
    ikra_array_free(result);
    return tensor;
}

// A framework queues its use of a tensor, and lets go of it at once. The larger is more than the pool keeps.
START_TEST(a_deleter_waits_for_nothing_and_queued_work_keeps_its_data) {
    begin(_i);
    int64_t bytes = _i || simulator() ? FEW : 64 << 20;
    Memory copy = memory_new(ON_DEVICE, FEW);
    ikra_run *run = run_of_spec(test_context(), FILLED);
    OK(ikra_run_set_int, run, "n", bytes);
    DLManagedTensor *tensor = tensor_of(run);
    hold_up(side);
    CUDA(cuMemcpyDtoDAsync_v2, (uintptr_t)copy.data, (uintptr_t)tensor->dl_tensor.data, FEW, side);
    tensor->deleter(tensor);
    ck_assert_int_eq(cuda.cuStreamQuery(side), NOT_READY);
    OK(ikra_run_set_int, run, "value", 77);
    for (int i = 0; i < 3; i++) OK(ikra_run_execute, run);
    finish_host_work();
    ck_assert_int_eq(first_byte(copy.array), NEW);
    ikra_run_free(run);
    memory_free(&copy);
    end();
}
END_TEST

// --- Graphs

static void expect_capture_to_be_valid(CUstream stream) {
    void *graph = NULL;
    CUDA(cuStreamEndCapture, stream, &graph);
    CUDA(cuGraphDestroy, graph);
}

START_TEST(a_stream_that_is_being_captured_is_refused) {
    begin(_i);
    ikra_run *run = run_of_spec(test_context(), FILLED);
    execute_on(run, side);
    CUDA(cuStreamBeginCapture_v2, side, GLOBAL_CAPTURE);
    REFUSED(IKRA_ERROR_USAGE, "being captured into a CUDA graph", ikra_run_start, run, side);
    expect_capture_to_be_valid(side);

    OK(ikra_run_start, run, side);
    CUDA(cuStreamBeginCapture_v2, side, GLOBAL_CAPTURE);
    REFUSED(IKRA_ERROR_USAGE, "being captured into a CUDA graph", ikra_run_wait, run);
    expect_capture_to_be_valid(side);
    OK(ikra_run_wait, run);

    CUstream blocking;
    CUDA(cuStreamCreate, &blocking, CU_STREAM_DEFAULT);
    CUDA(cuStreamBeginCapture_v2, blocking, GLOBAL_CAPTURE);
    REFUSED(IKRA_ERROR_USAGE, "stream 0", ikra_run_start, run, IKRA_DEFAULT_STREAM);
    expect_capture_to_be_valid(blocking);
    CUDA(cuStreamDestroy_v2, blocking);
    ikra_run_free(run);
    end();
}
END_TEST

static void *delete_tensor(void *tensor) {
    ((DLManagedTensor *)tensor)->deleter(tensor);
    return NULL;
}

// Returns the array if all goes well. It compiles, allocates, copies, waits and frees.
static void *use_everything(void *array) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    uint8_t least = 0;
    bool failed = ikra_builder_parse("spec", LEAST, &builder, NULL) ||
                  ikra_program_compile(test_context(), builder, NULL, &program, NULL) ||
                  ikra_run_new(program, &run, NULL) || ikra_run_bind(run, "x", array, NULL) ||
                  ikra_run_execute(run, NULL) || ikra_run_read(run, "y", &least, 1, NULL);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    return failed || least != OLD ? NULL : array;
}

static void *beside_a_capture(void *(*work)(void *), void *argument, int round) {
    CUstream stream;
    CUDA(cuStreamCreate, &stream, round ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
    CUDA(cuStreamBeginCapture_v2, stream, GLOBAL_CAPTURE);
    pthread_t thread;
    void *result = NULL;
    ck_assert(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, &result) == 0);
    expect_capture_to_be_valid(stream);
    CUDA(cuStreamDestroy_v2, stream);
    return result;
}

START_TEST(a_deleter_leaves_another_threads_capture_valid) {
    begin(_i);
    ikra_run *run = run_of_spec(test_context(), FILLED);
    beside_a_capture(delete_tensor, tensor_of(run), _i);
    ikra_run_free(run);
    end();
}
END_TEST

START_TEST(a_run_leaves_another_threads_capture_valid) {
    begin(_i);
    Memory x = memory_new(PAGEABLE, simulator() ? FEW : MANY);
    ck_assert_ptr_nonnull(beside_a_capture(use_everything, x.array, _i));
    memory_free(&x);
    end();
}
END_TEST

Suite *streams_suite(void) {
    if (same_text(test_device(), "cpu")) return NULL;
    return SUITE("streams", 2, without_a_stream_an_input_is_read_after_stream_0,
                 an_input_is_read_after_the_work_on_the_callers_stream, a_run_that_streams_waits_for_stream_0_too,
                 without_a_stream_an_output_is_written_after_stream_0,
                 an_output_is_written_after_the_work_on_the_callers_stream, an_array_is_read_after_stream_0,
                 an_array_is_moved_after_stream_0, a_run_on_its_own_arrays_waits_for_no_stream,
                 uploaded_arguments_last_until_they_are_read,
                 a_deleter_waits_for_nothing_and_queued_work_keeps_its_data, a_stream_that_is_being_captured_is_refused,
                 a_deleter_leaves_another_threads_capture_valid, a_run_leaves_another_threads_capture_valid);
}
