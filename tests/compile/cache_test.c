#include "common/testing.h"

#include "compile/cache.h"

#include <fcntl.h>
#include <ftw.h>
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

// Fills the folder for a key with old entries, each a second younger than the one before.
static void plant_entries(const Digest *key, int count, size_t bytes) {
    char path[256];
    int length = snprintf(path, sizeof path, "%s/code-%c", getenv("IKRA_CACHE_DIR"), key->hex[0]);
    ck_assert_int_eq(mkdir(path, 0700), 0);
    for (int age = 0; age < count; age++) {
        snprintf(path + length, sizeof path - (size_t)length, "/%064d", age);
        int file = creat(path, 0600);
        if (file < 0) ck_abort();
        bool is_planted =
            ftruncate(file, (off_t)bytes) == 0 && futimens(file, (struct timespec[2]){{age, 0}, {age, 0}}) == 0;
        if (close(file) != 0 || !is_planted) ck_abort();
    }
}

// Listing the folder again for each of the thousand evictions would take half a million calls of stat.
START_TEST(making_room_lists_a_folder_once_and_drops_the_oldest) {
    enum { PLANTED = 1000, BYTES = 10000, ROOM = 8 * BYTES };
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    Digest key = digest_of("", 0);
    plant_entries(&key, PLANTED, BYTES);
    Cache cache;
    cache_init(&cache, true, 16 * ROOM, NULL);
    clock_t start = clock();
    cache_put(&cache, &key, (Image){"code", 4});
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    cache_destroy(&cache);
    for (int age = PLANTED - 8; age < PLANTED; age++) {
        char path[256];
        snprintf(path, sizeof path, "%s/code-%c/%064d", getenv("IKRA_CACHE_DIR"), key.hex[0], age);
        ck_assert_int_eq(access(path, F_OK) == 0, age >= PLANTED - 6);
    }
    ck_assert_double_lt(seconds, 0.25);
}
END_TEST

// --- Trust

static int check_private(const char *path, const struct stat *file, UNUSED int kind, UNUSED struct FTW *walk) {
    ck_assert_msg((file->st_mode & 0777) == (S_ISDIR(file->st_mode) ? 0700 : 0600), "%s is not private", path);
    return 0;
}

START_TEST(it_is_private_whatever_the_umask) {
    static const mode_t masks[] = {0, 0277};
    for (int i = 0; i < COUNT_OF(masks); i++) {
        char path[128];
        const char *folder = scratch_folder();
        snprintf(path, sizeof path, "%s/new/cache", folder);
        setenv("IKRA_CACHE_DIR", path, 1);
        mode_t usual = umask(masks[i]);
        bool is_used = !hits_on_disk(1) && hits_on_disk(1);
        umask(usual);
        ck_assert(is_used && nftw(folder, check_private, 8, FTW_PHYS) == 0);
    }
}
END_TEST

static void expect_distrust(const char *path, const char *reason) {
    char expected[512];
    snprintf(expected, sizeof expected, "%s is not used: it %s", path, reason);
    ikra_context *context = caching_context(0);
    ck_assert(!hits_in(context, 1) && !ikra_context_warning(context, 1));
    const char *warning = ikra_context_warning(context, 0);
    ck_assert_msg(warning && strstr(warning, expected), "got: %s", warning);
    ikra_context_free(context);
}

START_TEST(what_another_user_could_have_written_is_a_miss_that_says_why) {
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert(!hits_on_disk(1));
    glob_t entries = list_entries();
    char *path = entries.gl_pathv[0];
    for (int level = 0; level < 3; level++, *strrchr(path, '/') = '\0') { // the entry, its folder, and the cache's
        ck_assert_int_eq(chmod(path, level % 2 ? 0720 : 0702), 0);
        expect_distrust(path, "can be written by other users");
        ck_assert_int_eq(chmod(path, 0755), 0);
        if (chown(path, geteuid() + 1, (gid_t)-1) == 0) expect_distrust(path, "is another user's");
        ck_assert(chown(path, geteuid(), (gid_t)-1) == 0 && hits_on_disk(1));
    }
    globfree(&entries);
}
END_TEST

START_TEST(an_entry_that_is_a_link_is_neither_read_nor_written_through) {
    char elsewhere[128];
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    snprintf(elsewhere, sizeof elsewhere, "%s/elsewhere", getenv("IKRA_CACHE_DIR"));
    ck_assert(!hits_on_disk(1));
    glob_t entries = list_entries();
    const char *path = entries.gl_pathv[0];
    struct stat before, after;
    ck_assert(rename(path, elsewhere) == 0 && symlink(elsewhere, path) == 0 && stat(elsewhere, &before) == 0);
    expect_distrust(path, "is a link");
    ck_assert(stat(elsewhere, &after) == 0 && after.st_ino == before.st_ino && hits_on_disk(1));
    globfree(&entries);
}
END_TEST

Suite *cache_suite(void) {
    return SUITE("cache", 1, only_the_same_code_hits, a_damaged_entry_is_a_miss_and_is_replaced,
                 a_folder_that_cannot_be_written_leaves_the_memory_cache, its_size_is_bounded,
                 making_room_lists_a_folder_once_and_drops_the_oldest, it_is_private_whatever_the_umask,
                 what_another_user_could_have_written_is_a_miss_that_says_why,
                 an_entry_that_is_a_link_is_neither_read_nor_written_through);
}
