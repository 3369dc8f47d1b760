#include "common/testing.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static ikra_context *caching_context(size_t limit) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .cache_limit = limit), &context);
    return context;
}

// Compiles and runs a program that depends on `number`, and says whether the cache had its code.
static bool hits_in(ikra_context *context, int number) {
    char spec[128];
    snprintf(spec, sizeof spec, "steps: [{map: i + %d, shape: 9, index: i, into: y}]\noutputs: [y]", number);
    ikra_program *program = program_of_spec(context, spec);
    ikra_run *run = NULL;
    OK(ikra_run_new, program, &run);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 8), 8 + number);
    ikra_compile_tally tally = ikra_program_tally(program);
    ck_assert_int_eq(tally.generated + tally.cache_hits, 1);
    ikra_run_free(run);
    ikra_program_free(program);
    return tally.cache_hits;
}

static bool hits_on_disk(int number) {
    ikra_context *context = caching_context(0);
    bool hit = hits_in(context, number);
    ikra_context_free(context);
    return hit;
}

static glob_t list_entries(void) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "%s/code-*/*", getenv("IKRA_CACHE_DIR"));
    glob_t entries;
    ck_assert_int_eq(glob(pattern, 0, NULL, &entries), 0);
    return entries;
}

START_TEST(only_the_same_code_hits) {
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert(!hits_on_disk(1) && hits_on_disk(1) && !hits_on_disk(2));
    ck_assert(!hits_in(test_context(), 1) && !hits_in(test_context(), 1));
}
END_TEST

START_TEST(a_damaged_entry_is_a_miss_and_is_replaced) {
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert(!hits_on_disk(1));
    glob_t entries = list_entries();
    FILE *file = fopen(entries.gl_pathv[0], "r+");
    ck_assert(file && fseek(file, 300, SEEK_SET) == 0 && fputs("damage", file) >= 0);
    fclose(file);
    ck_assert(!hits_on_disk(1) && hits_on_disk(1));
    ck_assert_int_eq(truncate(entries.gl_pathv[0], 20), 0);
    ck_assert(!hits_on_disk(1) && hits_on_disk(1));
    globfree(&entries);
}
END_TEST

START_TEST(a_folder_that_cannot_be_written_leaves_the_memory_cache) {
    setenv("IKRA_CACHE_DIR", scratch_file("not-a-folder", ""), 1);
    ikra_context *context = caching_context(0);
    ck_assert(!hits_in(context, 1) && hits_in(context, 1) && !hits_on_disk(1));
    ikra_context_free(context);
}
END_TEST

static size_t bytes_on_disk(size_t *count) {
    glob_t entries = list_entries();
    size_t total = 0;
    struct stat file;
    for (*count = 0; *count < entries.gl_pathc; ++*count)
        total += stat(entries.gl_pathv[*count], &file) == 0 ? (size_t)file.st_size : 0;
    globfree(&entries);
    return total;
}

START_TEST(its_size_is_bounded) {
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert(!hits_on_disk(100));
    size_t count, limit = 24 * bytes_on_disk(&count);
    ikra_context *context = caching_context(limit);
    for (int number = 101; number < 140; number++) ck_assert(!hits_in(context, number));
    ikra_context_free(context);
    ck_assert_uint_le(bytes_on_disk(&count), limit);
    ck_assert(count > 8 && hits_on_disk(139));
}
END_TEST

Suite *cache_suite(void) {
    return SUITE("cache", 1, only_the_same_code_hits, a_damaged_entry_is_a_miss_and_is_replaced,
                 a_folder_that_cannot_be_written_leaves_the_memory_cache, its_size_is_bounded);
}
