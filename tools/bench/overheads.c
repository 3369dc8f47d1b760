// Measures what one call, one large upload and streaming cost, each beside the bare driver in the same process.
// With the argument `calls` it measures only the first.
#include <ikra/unstable.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 20001, UPLOADS = 5, SMALL = 1024, LARGE = 1 << 30 };

static const char EMPTY_KERNEL[] = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";
static const char TRIAD[] = "inputs: {a: {type: f32, shape: [n]}, b: {type: f32, shape: [n]}}\n"
                            "steps: [{map: a + 2.5 * b, into: c}]\noutputs: [c]\n";

static void *driver;
static ikra_error *error;

static void require(int status, const char *what) {
    if (!status) return;
    fprintf(stderr, "%s failed with %d %s\n", what, status, ikra_error_report(error));
    exit(EXIT_FAILURE);
}

#define IKRA(name, ...) require(name(__VA_ARGS__, &error), #name)
// Every argument of the calls below is an integer or a pointer, so one prototype serves.
typedef int (*DriverCall)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                          uintptr_t, uintptr_t, uintptr_t);

static DriverCall find(const char *name) {
    DriverCall call = (DriverCall)dlsym(driver, name);
    require(!call, name);
    return call;
}

static void drive(const char *name, const void *first, const void *second, const void *third) {
    require(find(name)((uintptr_t)first, (uintptr_t)second, (uintptr_t)third, 0, 0, 0, 0, 0, 0, 0, 0), name);
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare);
    return times[count / 2];
}

static void time_calls(ikra_context *context, ikra_array *array, const char *whose) {
    static double bare[CALLS], ours[CALLS];
    ikra_builder *builder;
    ikra_program *program;
    ikra_run *run;
    IKRA(ikra_builder_parse, "triad", TRIAD, &builder);
    IKRA(ikra_program_compile, context, builder, NULL, &program);
    IKRA(ikra_run_new, program, &run);
    IKRA(ikra_run_bind, run, "a", array);
    IKRA(ikra_run_bind, run, "b", array);

    void *module = NULL, *function = NULL, *stream = NULL;
    drive("cuModuleLoadData", &module, EMPTY_KERNEL, NULL);
    drive("cuModuleGetFunction", &function, module, "empty");
    drive("cuStreamCreate", &stream, (void *)1, NULL);
    DriverCall launch = find("cuLaunchKernel"), synchronize = find("cuStreamSynchronize");
    for (int i = 0; i < CALLS; i++) {
        double start = now_us();
        require(launch((uintptr_t)function, SMALL / 256, 1, 1, 256, 1, 1, 0, (uintptr_t)stream, 0, 0),
                "cuLaunchKernel");
        require(synchronize((uintptr_t)stream, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), "cuStreamSynchronize");
        double middle = now_us();
        IKRA(ikra_run_execute, run);
        bare[i] = middle - start;
        ours[i] = now_us() - middle;
    }
    printf("a run on %d %s elements: %.2f us; an empty kernel and a synchronisation: %.2f us\n", SMALL, whose,
           median(ours, CALLS), median(bare, CALLS));
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
}

// A run on borrowed memory is ordered with stream 0 too.
static void measure_calls(ikra_context *context) {
    static float zeros[SMALL];
    const int64_t shape[] = {SMALL};
    ikra_array *copied, *on_device, *borrowed;
    IKRA(ikra_array_copy, IKRA_F32, 1, shape, zeros, &copied);
    IKRA(ikra_array_to_device, copied, context, &on_device);
    IKRA(ikra_array_borrow, context, IKRA_F32, 1, shape, ikra_array_data(on_device), NULL, NULL, &borrowed);
    time_calls(context, copied, "copied");
    time_calls(context, borrowed, "borrowed");
    ikra_array_free(borrowed);
    ikra_array_free(on_device);
    ikra_array_free(copied);
}

static void measure_uploads(ikra_context *context) {
    char *bytes = malloc(LARGE);
    require(!bytes, "malloc");
    memset(bytes, 1, LARGE);
    ikra_array *on_host, *on_device;
    IKRA(ikra_array_borrow, NULL, IKRA_U8, 1, (int64_t[]){LARGE}, bytes, free, bytes, &on_host);
    double bare[UPLOADS], ours[UPLOADS];
    for (int i = 0; i < UPLOADS; i++) {
        double start = now_us();
        IKRA(ikra_array_to_device, on_host, context, &on_device);
        double middle = now_us();
        drive("cuMemcpyHtoD_v2", ikra_array_data(on_device), bytes, (void *)LARGE);
        drive("cuCtxSynchronize", NULL, NULL, NULL);
        bare[i] = now_us() - middle;
        ours[i] = middle - start;
        ikra_array_free(on_device);
    }
    printf("uploading 1 GiB: %.1f ms; cuMemcpyHtoD: %.1f ms\n", median(ours, UPLOADS) / 1e3,
           median(bare, UPLOADS) / 1e3);
    ikra_array_free(on_host);
}

static ikra_array *pinned_floats(int64_t count, float **data) {
    ikra_array *array;
    drive("cuMemHostAlloc", (void *)data, (void *)(count * sizeof **data), NULL);
    for (int64_t i = 0; i < count; i++) (*data)[i] = (float)(i % 1000);
    IKRA(ikra_array_borrow, NULL, IKRA_F32, 1, &count, *data, NULL, NULL, &array);
    return array;
}

static double time_runs(ikra_run *run) {
    double times[UPLOADS];
    for (int i = 0; i < UPLOADS; i++) {
        double start = now_us();
        IKRA(ikra_run_execute, run);
        times[i] = now_us() - start;
    }
    return median(times, UPLOADS);
}

static double time_pinned_copies(const float *from) {
    double times[UPLOADS];
    void *to = NULL;
    drive("cuMemAlloc_v2", (void *)&to, (void *)LARGE, NULL);
    for (int i = 0; i < UPLOADS; i++) {
        double start = now_us();
        drive("cuMemcpyHtoD_v2", to, from, (void *)LARGE);
        times[i] = now_us() - start;
    }
    drive("cuMemFree_v2", to, NULL, NULL);
    return median(times, UPLOADS);
}

// Two inputs of 4 GiB through 1 GiB. The rates count only those, although half as much goes back meanwhile.
static void measure_streaming(void) {
    static const char *const names[] = {"a", "b", "c"};
    ikra_context *context;
    ikra_builder *builder;
    ikra_program *program;
    ikra_run *run;
    ikra_array *arrays[3];
    float *data[3];
    IKRA(ikra_context_new, (&(ikra_context_options){sizeof(ikra_context_options), "cuda", .memory_limit = LARGE}),
         &context);
    IKRA(ikra_builder_parse, "triad", TRIAD, &builder);
    IKRA(ikra_program_compile, context, builder, NULL, &program);
    IKRA(ikra_run_new, program, &run);
    for (int i = 0; i < 3; i++) arrays[i] = pinned_floats(LARGE, &data[i]);
    for (int i = 0; i < 2; i++) IKRA(ikra_run_bind, run, names[i], arrays[i]);
    double to_pageable = time_runs(run);
    IKRA(ikra_run_bind_output, run, "c", arrays[2]);
    double to_pinned = time_runs(run), bytes = 2.0 * LARGE * sizeof(float);
    for (int64_t i = 0; i < LARGE; i++) require(data[2][i] != 3.5F * (float)(i % 1000), "the streamed triad");
    printf("streaming 8 GiB of pinned inputs: %.1f GB/s into a pinned output, %.1f into a new one; "
           "a pinned cuMemcpyHtoD: %.1f\n",
           bytes / to_pinned / 1e3, bytes / to_pageable / 1e3, LARGE / time_pinned_copies(data[0]) / 1e3);
    ikra_run_free(run);
    for (int i = 0; i < 3; i++) {
        ikra_array_free(arrays[i]);
        drive("cuMemFreeHost", data[i], NULL, NULL);
    }
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
}

int main(int count, char **arguments) {
    ikra_context *context;
    IKRA(ikra_context_new, (&(ikra_context_options){.size = sizeof(ikra_context_options), .device = "cuda"}), &context);
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    require(!driver, "dlopen");
    void *primary = NULL;
    drive("cuDevicePrimaryCtxRetain", &primary, NULL, NULL);
    drive("cuCtxSetCurrent", primary, NULL, NULL);
    measure_calls(context);
    if (count < 2 || strcmp(arguments[1], "calls") != 0) {
        measure_uploads(context);
        measure_streaming();
    }
    ikra_context_free(context);
    return EXIT_SUCCESS;
}
