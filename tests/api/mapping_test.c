// Inputs that are mapped, while another program saves their files again.
#include "common/testing.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAPPED_COUNT = 100000 };

static char mapped_path[128];

static void save_ones(void) {
    static uint8_t ones[MAPPED_COUNT];
    ikra_array *array = NULL;
    OK(ikra_array_copy, IKRA_U8, 1, (int64_t[]){MAPPED_COUNT}, memset(ones, 1, sizeof ones), &array);
    OK(ikra_array_save, array, mapped_path, NULL);
    ikra_array_free(array);
}

static void expect_sum(ikra_run *run, double expected) {
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 0), expected);
}

static ikra_run *run_on_mapped_file(const char *steps) {
    snprintf(mapped_path, sizeof mapped_path, "%s/x.npy", scratch_folder());
    save_ones();
    ck_assert_int_eq(utimensat(AT_FDCWD, mapped_path, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0); // clocks are coarse
    char spec[512];
    snprintf(spec, sizeof spec, "inputs: {x: }\nsteps: [%s]\noutputs: [x, y]", steps);
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec", spec, &builder);
    OK(ikra_builder_map_files, builder);
    OK(ikra_builder_input_file, builder, "x", mapped_path);
    return run_of_builder(test_context(), builder);
}

START_TEST(a_mapped_file_that_is_written_is_an_error_and_one_that_is_replaced_is_not) {
    ikra_run *run = run_on_mapped_file("{reduce: x, into: y}");
    save_ones();
    expect_sum(run, MAPPED_COUNT);
    ikra_run_free(run);

    run = run_on_mapped_file("{reduce: x, into: y}");
    expect_sum(run, MAPPED_COUNT);
    ikra_array *earlier = NULL, *later = NULL;
    OK(ikra_run_result, run, "x", &earlier);
    FILE *file = fopen(mapped_path, "r+");
    ck_assert(file && fseek(file, -1, SEEK_END) == 0 && fputc(9, file) == 9 && fclose(file) == 0);
    static uint8_t values[MAPPED_COUNT];
    OK(ikra_array_read, earlier, values, sizeof values);
    ck_assert_int_eq(values[MAPPED_COUNT - 1], 1);
    if (!ikra_array_on_device(earlier))
        REFUSED(IKRA_ERROR_INVALID, "x.npy: it was changed", ikra_run_result, run, "x", &later);
    REFUSED(IKRA_ERROR_INVALID, "x.npy: it was changed", ikra_run_save, run);
    REFUSED(IKRA_ERROR_INVALID, "x.npy: it was changed", ikra_run_execute, run);
    ikra_array_free(earlier);
    ikra_run_free(run);
}
END_TEST

static void *cut_file_short(void *run) {
    int64_t passes = 0, most;
    while (!ikra_run_progress(run, &passes, &most) || passes < 2) usleep(100);
    return truncate(mapped_path, 0) == 0 ? run : NULL;
}

// The loop goes on until its workers have read past the file's end.
START_TEST(a_mapped_file_that_is_cut_short_under_a_run_is_an_error) {
    if (ikra_context_is_gpu(test_context())) return; // which has a copy by then
    ikra_run *run = run_on_mapped_file("{map: 1, into: y}, {while: y > 0, steps: [{reduce: x * y, op: max, into: y}]}");
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, cut_file_short, run), 0);
    REFUSED(IKRA_ERROR_INVALID, "x.npy: it was changed", ikra_run_execute, run);
    pthread_join(thread, NULL);
    ikra_run_free(run);
}
END_TEST

START_TEST(a_bus_error_of_the_host_programs_own_still_ends_it) {
    ikra_run_free(run_on_mapped_file("{reduce: x, into: y}"));
    int file = open(scratch_file("empty", ""), O_RDONLY);
    ck_assert_int_ge(file, 0);
    const volatile char *nothing = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);
    pid_t child = fork();
    if (!child) {
        close(STDERR_FILENO); // a sanitizer reports it
        _exit(*nothing);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && (IS_SANITIZED ? status : WTERMSIG(status) == SIGBUS));
    munmap((void *)nothing, 1);
    close(file);
}
END_TEST

Suite *mapping_suite(void) {
    return SUITE("mapping", 1, a_mapped_file_that_is_written_is_an_error_and_one_that_is_replaced_is_not,
                 a_mapped_file_that_is_cut_short_under_a_run_is_an_error,
                 a_bus_error_of_the_host_programs_own_still_ends_it);
}
