// What the suites share. They run from the root of the repository, on the device that IKRA_TEST_DEVICE names.
#pragma once

#include "simulator/controls.h"
#include "types/array.h"

#include <check.h>
#include <ikra/unstable.h>

// Fails the test, with the report, unless a call that takes an error last succeeds.
#define OK(function, ...)                                                                                              \
    do {                                                                                                               \
        ikra_error *error_ = NULL;                                                                                     \
        ikra_status status_ = function(__VA_ARGS__, &error_);                                                          \
        ck_assert_msg(status_ == IKRA_OK, "%s", ikra_error_report(error_));                                            \
    } while (0)

#define REFUSED(status, words, function, ...)                                                                          \
    do {                                                                                                               \
        ikra_error *error_ = NULL;                                                                                     \
        ikra_status status_ = function(__VA_ARGS__, &error_);                                                          \
        ck_assert_msg(status_ == (status) && strstr(ikra_error_report(error_), words), "got %d: %s", status_,          \
                      ikra_error_report(error_));                                                                      \
        ikra_error_free(error_);                                                                                       \
    } while (0)

#define OPTIONS(Type, ...) (&(Type){.size = sizeof(Type), __VA_ARGS__})

enum { LONGEST_FAILURE = 1 << 16 }; // characters in which a test may describe itself

const char *test_device(void);
// Shared, without a cache, and verifying. It is one of mpirun's ranks if IKRA_TEST_MPI names the MPI module, and
// streams every run if IKRA_TEST_SLABS is set.
ikra_context *test_context(void);
// NULL unless the device is the simulated GPU.
Controls *simulator(void);
bool on_real_gpu(void);
// An empty folder that lasts until the next call.
const char *scratch_folder(void);
const char *scratch_file(const char *name, const char *text);

ikra_run *run_of_builder(ikra_context *context, ikra_builder *builder); // frees the builder
ikra_run *run_with_options(ikra_context *context, ikra_builder *builder, const ikra_program_options *options); // too
ikra_run *run_of_spec(ikra_context *context, const char *spec);
ikra_program *program_of_spec(ikra_context *context, const char *spec);

// Arrays pass as doubles, which hold every value that the tests use.
void bind_values(ikra_run *run, const char *name, Scalar type, Extent extent, const double *values);
void bind_ramp(ikra_run *run, const char *name, Scalar type, int64_t count); // 0, 1, 2, ...
double *result_values(ikra_run *run, const char *name, int64_t *count);
double result_at(ikra_run *run, const char *name, int64_t position);
// NaN equals NaN. `context` describes the test in a failure.
void expect_result(ikra_run *run, const char *name, const double *expected, int64_t count, const char *context);

// Each returns NULL if it cannot run here.
Suite *cases_suite(void), *assembly_suite(void), *folds_suite(void), *orders_suite(void), *courses_suite(void),
    *stencils_suite(void), *operations_suite(void), *api_suite(void), *runtime_suite(void), *traffic_suite(void),
    *failures_suite(void), *cache_suite(void), *sizer_suite(void), *occupancy_suite(void),
    *driver_occupancy_suite(void), *declarations_suite(void), *large_suite(void), *trips_suite(void),
    *sections_suite(void), *loops_suite(void), *procedures_suite(void), *records_suite(void), *buffers_suite(void),
    *complex_suite(void), *threads_suite(void), *allocations_suite(void), *endurance_suite(void),
    *streaming_suite(void), *ranks_suite(void), *host_suite(void), *streams_suite(void), *driver_suite(void),
    *mapping_suite(void), *saving_suite(void), *effects_suite(void), *verifiers_suite(void), *divisions_suite(void),
    *onto_suite(void), *contractions_suite(void), *simulations_suite(void), *ffts_suite(void), *strides_suite(void);

// A suite of tests that each run once, or `repeats` times with _i counting.
Suite *suite_of(const char *name, int repeats, const TTest *const *tests);
#define SUITE(name, repeats, ...) suite_of(name, repeats, (const TTest *const[]){__VA_ARGS__, NULL})
