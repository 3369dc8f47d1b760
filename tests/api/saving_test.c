// Saving from C. The tool's suite of outputs has what does not depend on the process.
#include "common/testing.h"

#include "support/file_batch.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    char text[256];
} Path;

static Path path_in(const char *folder, const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static void write_text(Path path, const char *text) {
    FILE *file = fopen(path.text, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void expect_text(Path path, const char *expected) {
    char text[64] = "";
    FILE *file = fopen(path.text, "r");
    ck_assert(file && fread(text, 1, sizeof text - 1, file) && fclose(file) == 0);
    ck_assert_str_eq(text, expected);
}

static size_t count_files(const char *folder) {
    glob_t found;
    size_t count = glob(path_in(folder, "*").text, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static ikra_run *run_with_files(const char *first, const char *second) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec",
       "steps: [{map: 7, into: y}, {map: i, shape: 9999, index: i, into: z}]\noutputs: [y, z]", &builder);
    OK(ikra_builder_output_file, builder, "y", first);
    OK(ikra_builder_output_file, builder, "z", second);
    return run_of_builder(test_context(), builder);
}

START_TEST(any_name_outside_procedures_can_be_given_a_file) {
    const char *folder = scratch_folder();
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec",
       "steps: [{repeat: 3, counter: t, steps: [{map: 10 * t, into: inner}]}, {map: 7, into: y}]\noutputs: [y]",
       &builder);
    REFUSED(IKRA_ERROR_USAGE, "did you mean 'inner'", ikra_builder_output_file, builder, "iner", "a.csv");
    OK(ikra_builder_output_file, builder, "inner", path_in(folder, "inner.csv").text);
    ikra_run *run = run_of_builder(test_context(), builder);
    OK(ikra_run_execute, run);
    OK(ikra_run_save, run);
    expect_text(path_in(folder, "inner.csv"), "20\n");
    ikra_run_free(run);
}
END_TEST

START_TEST(what_is_refused_beforehand_is_refused_by_the_save_too) {
    const char *folder = scratch_folder();
    ikra_run *run = run_with_files(path_in(folder, "a.csv").text, path_in(folder, "./a.csv").text);
    REFUSED(IKRA_ERROR_INVALID, "'y' and 'z' both go there", ikra_run_check_files, run);
    REFUSED(IKRA_ERROR_USAGE, "has no value", ikra_run_save, run);
    OK(ikra_run_execute, run);
    REFUSED(IKRA_ERROR_INVALID, "'y' and 'z' both go there", ikra_run_save, run);
    ck_assert_uint_eq(count_files(folder), 0);
    ikra_run_free(run);
}
END_TEST

static bool is_blocked_or_pending(int number) {
    sigset_t blocked, pending;
    ck_assert(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    return sigismember(&blocked, number) || sigismember(&pending, number);
}

START_TEST(a_limit_on_the_size_of_files_is_an_error_and_no_signal) {
    const char *folder = scratch_folder();
    write_text(path_in(folder, "y.csv"), "old");
    ikra_run *run = run_with_files(path_in(folder, "y.csv").text, path_in(folder, "z.npy").text);
    OK(ikra_run_execute, run);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    ikra_error *error = NULL;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}); // Check's own log may be past it
    ikra_status status = ikra_run_save(run, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(status == IKRA_ERROR_FILE && strstr(ikra_error_message(error), "z.npy: File too large"));
    ck_assert(!is_blocked_or_pending(SIGXFSZ) && count_files(folder) == 1);
    expect_text(path_in(folder, "y.csv"), "old");
    ikra_error_free(error);
    ikra_run_free(run);
}
END_TEST

START_TEST(so_is_a_pipe_that_nobody_reads) {
    const char *folder = scratch_folder();
    int ends[2];
    char descriptor[32];
    ck_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    snprintf(descriptor, sizeof descriptor, "/dev/fd/%d", ends[1]);
    ck_assert_int_eq(symlink(descriptor, path_in(folder, "pipe.csv").text), 0);
    ikra_run *run = run_with_files(path_in(folder, "y.csv").text, path_in(folder, "pipe.csv").text);
    OK(ikra_run_execute, run);
    REFUSED(IKRA_ERROR_FILE, "pipe.csv: Broken pipe", ikra_run_save, run);
    ck_assert(!is_blocked_or_pending(SIGPIPE) && count_files(folder) == 1);
    close(ends[1]);
    ikra_run_free(run);
}
END_TEST

typedef struct {
    Arena arena;
    const char *folder;
} Trial;

// Something else takes the last name between the writing and the renaming.
static void commit_against_a_folder(void *argument) {
    static const char *const names[] = {"replaced", "new", "taken", "last"};
    Trial *trial = argument;
    FileBatch *batch = batch_new(&trial->arena, NULL);
    for (int i = 0; i < COUNT_OF(names); i++) {
        Destination destination =
            destination_find(&trial->arena, arena_string(&trial->arena, path_in(trial->folder, names[i]).text));
        NewFile *file = batch_create(batch, &destination);
        fputs("new", file->stream);
        batch_finish(batch, file);
    }
    mkdir(path_in(trial->folder, "taken").text, 0700);
    batch_commit(batch);
}

START_TEST(a_name_that_cannot_be_taken_puts_the_earlier_files_back) {
    Trial trial = {.folder = scratch_folder()};
    write_text(path_in(trial.folder, "replaced"), "old");
    Error error;
    ck_assert(!arena_try(&trial.arena, &error, commit_against_a_folder, &trial) &&
              strstr(error.message, "taken: Is a"));
    arena_free(&trial.arena);
    expect_text(path_in(trial.folder, "replaced"), "old");
    ck_assert_uint_eq(count_files(trial.folder), 2);
}
END_TEST

Suite *saving_suite(void) {
    return SUITE("saving", 1, any_name_outside_procedures_can_be_given_a_file,
                 what_is_refused_beforehand_is_refused_by_the_save_too,
                 a_limit_on_the_size_of_files_is_an_error_and_no_signal, so_is_a_pipe_that_nobody_reads,
                 a_name_that_cannot_be_taken_puts_the_earlier_files_back);
}
