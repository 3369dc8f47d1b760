// GPUs that are shared, busy, short of memory or broken, as the driver's documents describe them.
#include "common/testing.h"

#include "device/cuda/driver.h"

enum { UNKNOWN = 999 };

static const char RAMP[] = "steps: [{map: i, shape: 9, index: i, into: y}]\noutputs: [y]";

// Each pass adds the total to each of the ten elements that count, so it grows elevenfold from 45. The others make it
// too large for one block.
static const char GROWING[] = "steps:\n"
                              "- {map: i, shape: 100000, index: i, into: y}\n"
                              "- repeat: 99\n"
                              "  counter: passes\n"
                              "  until: total > 5000\n"
                              "  collect: {totals: total}\n"
                              "  steps: [{reduce: y, where: i < 10, index: i, into: total},\n"
                              "          {map: y + total, into: y}]\n"
                              "outputs: [y, passes, totals]";

static const char LOOP_OF_MAPS[] =
    "steps: [{map: i, shape: 9, index: i, into: y}, {repeat: 20, steps: [{map: y + 2, into: y}]}]\n"
    "outputs: [y]";

static void fail_function(const char *name, unsigned result) {
    simulator()->failing_function = name;
    simulator()->failing_result = result;
}

static ikra_context *context_on(const char *device) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = device, .no_cache = true), &context);
    return context;
}

static void expect_to_work(ikra_context *context) {
    ikra_run *run = run_of_spec(context, RAMP);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 8), 8);
    ikra_run_free(run);
}

// Returns how many cooperative launches that took.
static long expect_growth(ikra_run *run) {
    long before = simulator()->cooperative_launches;
    OK(ikra_run_execute, run);
    expect_result(run, "totals", (double[]){45, 495, 5445}, 3, "the totals");
    ck_assert_double_eq(result_at(run, "y", 9), 9 + 45 + 495 + 5445);
    return simulator()->cooperative_launches - before;
}

START_TEST(a_cooperative_launch_that_is_refused_gives_way_to_the_hosts_loop) {
    static const unsigned refusals[] = {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                                        CUDA_ERROR_NOT_SUPPORTED, CUDA_ERROR_NOT_PERMITTED};
    simulator()->refuses_clusters = true;
    ikra_context *context = context_on("cuda");
    ikra_run *run = run_of_spec(context, GROWING);
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        fail_function("cuLaunchCooperativeKernel", refusals[i]);
        ck_assert_int_eq(expect_growth(run), 0);
        fail_function(NULL, 0);
        ck_assert_int_eq(expect_growth(run), 1);
    }
    ikra_run_free(run);
    ikra_context_free(context);
    simulator()->refuses_clusters = false;
}
END_TEST

// The host makes the pass that the cluster was refused for, and then the grid makes the rest.
START_TEST(a_cluster_that_is_refused_gives_way_to_the_grid) {
    for (int refuses = 0; refuses < 2; refuses++) {
        simulator()->refuses_clusters = refuses;
        ikra_context *context = context_on("cuda");
        ikra_run *run = run_of_spec(context, GROWING);
        long clusters = simulator()->cluster_launches;
        ck_assert_int_eq(expect_growth(run), refuses);
        ck_assert_int_eq(simulator()->cluster_launches - clusters, !refuses);
        ikra_run_free(run);
        ikra_context_free(context);
    }
    simulator()->refuses_clusters = false;
}
END_TEST

static long launches_of(ikra_context *context, const char *spec) {
    ikra_run *run = run_of_spec(context, spec);
    long before = simulator()->launches;
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 8), 8 + 2 * 20);
    ikra_run_free(run);
    return simulator()->launches - before;
}

START_TEST(a_gpu_with_a_watchdog_gets_no_kernel_that_holds_a_whole_loop) {
    simulator()->has_watchdog = true;
    ikra_context *context = context_on("cuda");
    simulator()->has_watchdog = false;
    ikra_run *run = run_of_spec(context, GROWING);
    ck_assert_int_eq(expect_growth(run), 0);
    ck_assert_int_eq(launches_of(test_context(), LOOP_OF_MAPS), 1);
    ck_assert_int_gt(launches_of(context, LOOP_OF_MAPS), 20);
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

START_TEST(a_context_that_lacked_memory_starts_at_a_later_call) {
    fail_function("cuDevicePrimaryCtxRetain", CUDA_ERROR_OUT_OF_MEMORY);
    ikra_context *context = context_on("cuda");
    REFUSED(IKRA_ERROR_MEMORY, "cuDevicePrimaryCtxRetain", ikra_context_await, context);
    fail_function(NULL, 0);
    expect_to_work(context);
    ikra_context_free(context);
}
END_TEST

START_TEST(auto_passes_over_gpus_that_are_busy_or_prohibited) {
    Controls *controls = simulator();
    long live = controls->live_objects;
    controls->devices = 3;
    controls->busy_devices = 1 << 0;
    controls->prohibited_devices = 1 << 1;
    ikra_context *context = context_on("auto");
    const char *warning = ikra_context_warning(context, 0);
    ck_assert(ikra_context_is_gpu(context) && !ikra_context_fallback_reason(context) &&
              !ikra_context_warning(context, 1));
    ck_assert_msg(strstr(warning, "using cuda:2, after cuda:0: ") && strstr(warning, "'prohibited'"), "%s", warning);
    expect_to_work(context);
    ikra_context_free(context);

    controls->devices = 2;
    context = context_on("auto");
    const char *reason = ikra_context_fallback_reason(context);
    ck_assert_msg(!ikra_context_is_gpu(context) && strstr(reason, ", 46); cuda:1: the compute mode"), "%s", reason);
    expect_to_work(context);
    ikra_context_free(context);

    context = context_on("cuda");
    REFUSED(IKRA_ERROR_DEVICE, ", 46)", ikra_context_await, context);
    ikra_context_free(context);
    controls->devices = 1;
    controls->busy_devices = controls->prohibited_devices = 0;
    ck_assert_int_eq(controls->live_objects, live);
}
END_TEST

START_TEST(what_only_feeds_an_estimate_may_be_unknown) {
    static const unsigned attributes[] = {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
                                          CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
                                          CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
                                          CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
                                          CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
                                          CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH};
    for (int i = 0; i < COUNT_OF(attributes); i++) {
        simulator()->unknown_attribute = attributes[i];
        ikra_context *context = context_on("cuda");
        simulator()->unknown_attribute = 0;
        ikra_run *run = run_of_spec(context, GROWING);
        expect_growth(run);
        ikra_run_free(run);
        ikra_context_free(context);
    }
    ikra_context *small = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true, .memory_limit = 64 << 10),
       &small);
    ikra_run *streamed = run_of_spec(small, "steps: [{map: i, shape: 20000, index: i, into: y}]\noutputs: [y]");
    fail_function("cuMemGetInfo_v2", UNKNOWN);
    OK(ikra_run_execute, streamed);
    fail_function(NULL, 0);
    ck_assert_double_eq(result_at(streamed, "y", 19999), 19999);
    ikra_run_free(streamed);
    ikra_context_free(small);
}
END_TEST

START_TEST(after_a_sticky_error_calls_fail_at_once_and_frees_work) {
    long live = simulator()->live_objects;
    ikra_context *context = context_on("cuda");
    ikra_run *run = run_of_spec(context, RAMP);
    fail_function("cuStreamSynchronize", UNKNOWN);
    REFUSED(IKRA_ERROR_DEVICE, "cuStreamSynchronize failed", ikra_run_execute, run);
    fail_function(NULL, 0);
    OK(ikra_run_execute, run);
    fail_function("cuStreamSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS);
    REFUSED(IKRA_ERROR_DEVICE, "700); the GPU cannot be used again until the process is restarted", ikra_run_execute,
            run);
    fail_function(NULL, 0);

    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    OK(ikra_builder_parse, "spec", GROWING, &builder);
    long calls = simulator()->calls;
    REFUSED(IKRA_ERROR_DEVICE, "failed earlier", ikra_run_execute, run);
    REFUSED(IKRA_ERROR_DEVICE, "until the process is restarted", ikra_program_compile, context, builder, NULL,
            &program);
    ck_assert_int_eq(simulator()->calls, calls);
    ikra_builder_free(builder);
    ikra_run_free(run);
    ikra_context_free(context);
    ck_assert_int_eq(simulator()->live_objects, live);
}
END_TEST

Suite *driver_suite(void) {
    if (!simulator()) return NULL;
    return SUITE("driver", 1, a_cooperative_launch_that_is_refused_gives_way_to_the_hosts_loop,
                 a_cluster_that_is_refused_gives_way_to_the_grid,
                 a_gpu_with_a_watchdog_gets_no_kernel_that_holds_a_whole_loop,
                 a_context_that_lacked_memory_starts_at_a_later_call, auto_passes_over_gpus_that_are_busy_or_prohibited,
                 what_only_feeds_an_estimate_may_be_unknown, after_a_sticky_error_calls_fail_at_once_and_frees_work);
}
