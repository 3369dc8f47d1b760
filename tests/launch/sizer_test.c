// The simulated chip has 2 multiprocessors, each with 1024 threads, 65536 registers and 100 KiB of shared memory.
#include "common/testing.h"

static SimulatedFunction light = {.registers = 16, .max_block = 1024}, heavy = {.registers = 128, .max_block = 512};

static ikra_sizer *sizer_with(const char *sizes, int load) {
    ikra_context *context = NULL;
    ikra_sizer *sizer = NULL;
    OK(ikra_context_new,
       OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true,
               .sizes_file = sizes ? scratch_file("sizes.json", sizes) : NULL, .gpu_load = load),
       &context);
    OK(ikra_sizer_new, context, &sizer);
    ikra_context_free(context);
    return sizer;
}

#define EXPECT_SIZE(sizer, name, number, shared, threads, blocks, each)                                                \
    do {                                                                                                               \
        ikra_launch_size size_ = {{0}, {0}};                                                                           \
        OK(ikra_sizer_get, sizer, name, number, shared, threads, &size_);                                              \
        ck_assert_uint_eq((size_t)size_.grid[0] * size_.grid[1] * size_.grid[2], blocks);                              \
        ck_assert_uint_eq((size_t)size_.block[0] * size_.block[1] * size_.block[2], each);                             \
    } while (0)

START_TEST(sizes_follow_resources_and_work) {
    ikra_sizer *sizer = sizer_with(NULL, 0);
    OK(ikra_sizer_register_set, sizer, "set", ((void *[]){&light, &heavy}), 2, 5, NULL);
    EXPECT_SIZE(sizer, "set", 5, 0, 0, 8, 256);
    EXPECT_SIZE(sizer, "set", 6, 0, 0, 4, 256);
    EXPECT_SIZE(sizer, "set", 5, 40 << 10, 0, 4,
                480); // two blocks fit, so they grow until they fill most of the threads
    EXPECT_SIZE(sizer, "set", 5, 0, 100, 2, 64);
    EXPECT_SIZE(sizer, "set", 5, 0, 2500, 16, 256);
    EXPECT_SIZE(sizer, "set", 5, 0, INT64_C(1) << 50, INT32_MAX / 8L * 8, 256);
    ikra_sizer_use_minimal_sizes(sizer, true);
    EXPECT_SIZE(sizer, "set", 5, 0, 2500, 10, 250);
    EXPECT_SIZE(sizer, "set", 5, 0, 7, 1, 7);
    ck_assert(ikra_sizer_has_cooperative_launch(sizer) && ikra_sizer_has_dynamic_parallelism(sizer));
    ikra_launch_size size;
    REFUSED(IKRA_ERROR_USAGE, "number 4", ikra_sizer_get, sizer, "set", 4, 0, 0, &size);
    REFUSED(IKRA_ERROR_USAGE, "did you mean 'set'", ikra_sizer_get, sizer, "sat", 5, 0, 0, &size);
    REFUSED(IKRA_ERROR_INVALID, "shared memory", ikra_sizer_get, sizer, "set", 5, 200 << 10, 0, &size);
    ikra_sizer_free(sizer);
}
END_TEST

START_TEST(hints_are_honoured_or_reported) {
    ikra_sizer *sizer = sizer_with(NULL, 0);
    ikra_launch_size size;
    OK(ikra_sizer_register, sizer, "k", &light, OPTIONS(ikra_kernel_options, .block = 96, .grid = 3));
    EXPECT_SIZE(sizer, "k", 0, 0, 100000, 3, 96);
    OK(ikra_sizer_register, sizer, "k", &light, OPTIONS(ikra_kernel_options, .max_total_threads = 1000));
    EXPECT_SIZE(sizer, "k", 0, 0, 100000, 3, 256);
    OK(ikra_sizer_register, sizer, "k", &heavy, OPTIONS(ikra_kernel_options, .cooperative = true));
    EXPECT_SIZE(sizer, "k", 0, 0, 100000, 4, 256);
    OK(ikra_sizer_register, sizer, "k", &heavy, OPTIONS(ikra_kernel_options, .cooperative = true, .grid = 5));
    REFUSED(IKRA_ERROR_INVALID, "only 4 of its 5 blocks", ikra_sizer_get, sizer, "k", 0, 0, 0, &size);
    OK(ikra_sizer_register, sizer, "k", &heavy, OPTIONS(ikra_kernel_options, .block = 1024));
    REFUSED(IKRA_ERROR_INVALID, "blocks of 1024", ikra_sizer_get, sizer, "k", 0, 0, 0, &size);
    ikra_sizer_free(sizer);
}
END_TEST

#define ATLAS(start, end, grid)                                                                                        \
    "{\"usage_start\": " #start ", \"usage_end\": " #end ", \"grid_x\": " #grid                                        \
    ", \"grid_y\": 2, \"grid_z\": 1, \"block_x\": 32, \"block_y\": 4, \"block_z\": 1}"

START_TEST(atlas_files_pick_by_device_number_and_load) {
    static const char sizes[] = "[{\"device\": \"Another GPU\", \"name\": \"k\", \"kernels\": [[], [" ATLAS(
        0, 100, 99) "]]},\n"
                    "\t{\"device\": \"Simulated GPU\", \"name\": \"k\", \"kernels\": [[], [" ATLAS(0, 49, 7) ", " ATLAS(
                        50, 100, 3) "]]}]";
    for (int load = 0; load <= 50; load += 50) {
        ikra_sizer *sizer = sizer_with(sizes, load);
        OK(ikra_sizer_register_set, sizer, "k", ((void *[]){&light, &light}), 2, 0, NULL);
        EXPECT_SIZE(sizer, "k", 0, 0, 0, 8, 256);
        EXPECT_SIZE(sizer, "k", 1, 0, 0, load ? 6 : 14, 128);
        ikra_sizer_free(sizer);
    }
}
END_TEST

START_TEST(bad_files_are_refused_with_their_place) {
    static const char *const files[][2] = {
        {"{\"ikra_sizes\": 2, \"new\": []}", "version 2"},
        {"{\"entries\": []}", "format version"},
        {"{\"ikra_sizes\": 1, \"entries\": [{\"kernel\": \"k\", \"blok\": 1}]}", "sizes.json:1:47"},
        {"{\"ikra_sizes\": 1, \"entries\": [{\"kernel\": \"k\", \"block\": -1}]}", "whole number"}};
    ikra_context *context = NULL;
    for (int i = 0; i < COUNT_OF(files); i++)
        REFUSED(IKRA_ERROR_INVALID, files[i][1], ikra_context_new,
                OPTIONS(ikra_context_options, .sizes_file = scratch_file("sizes.json", files[i][0])), &context);
}
END_TEST

Suite *sizer_suite(void) {
    return simulator() ? SUITE("sizer", 1, sizes_follow_resources_and_work, hints_are_honoured_or_reported,
                               atlas_files_pick_by_device_number_and_load, bad_files_are_refused_with_their_place)
                       : NULL;
}
