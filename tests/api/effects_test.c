// Writes, prints and checkpoints from C. The tool's suites of effects and checkpoints have the rest.
#include "common/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 600, MOST_FRAMES = 8 };

typedef struct {
    char lines[256];
    ikra_array *frames[MOST_FRAMES];
    int frame_count;
} Seen;

static void note_line(void *context, const char *line) {
    Seen *seen = context;
    size_t length = strlen(seen->lines);
    snprintf(seen->lines + length, sizeof seen->lines - length, "%s;", line);
}

static bool take_all_but_t(void *context, const char *name, UNUSED const char *file, ikra_array *array) {
    Seen *seen = context;
    if (same_text(name, "t")) return false;
    seen->frames[seen->frame_count++] = array;
    return true;
}

// x is 3 to the power of the passes.
static ikra_run *tripling_run(const char *folder) {
    char frames[256];
    char state[256];
    snprintf(frames, sizeof frames, "%s/{t}.npz", folder);
    snprintf(state, sizeof state, "%s/state.npz", folder);
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec", "params: {passes: 5}\nsteps: [{map: i64(1), shape: [600, 600], into: x}]", &builder);
    OK(ikra_builder_repeat, builder, "passes",
       OPTIONS(ikra_loop_options, .counter = "t", .checkpoint_file = state, .checkpoint_every = "4"));
    OK(ikra_builder_write, builder, "x, t", frames, "2", NULL);
    OK(ikra_builder_print, builder, "{t}", "3");
    OK(ikra_builder_map, builder, "x", "3 * x", NULL);
    OK(ikra_builder_end, builder);
    return run_of_builder(test_context(), builder);
}

static void expect_frames(Seen *seen, const int64_t *values, int count) {
    ck_assert_int_eq(seen->frame_count, count);
    int64_t *elements = malloc(sizeof *elements * SIDE * SIDE);
    for (int i = 0; i < count; i++) {
        OK(ikra_array_read, seen->frames[i], elements, sizeof *elements * SIDE * SIDE);
        ck_assert_int_eq(elements[SIDE * SIDE - 1], values[i]);
        ikra_array_free(seen->frames[i]);
    }
    free(elements);
    *seen = (Seen){0};
}

START_TEST(callbacks_take_lines_and_arrays_that_later_passes_leave_alone) {
    const char *folder = scratch_folder();
    ikra_run *run = tripling_run(folder);
    Seen seen = {0};
    OK(ikra_run_on_print, run, note_line, &seen);
    OK(ikra_run_on_write, run, take_all_but_t, &seen);
    for (int execution = 0; execution < 2; execution++) {
        OK(ikra_run_execute, run);
        ck_assert_str_eq(seen.lines, "0;3;");
        expect_frames(&seen, (int64_t[]){1, 9, 81}, 3);
    }
    char left_to_file[256];
    snprintf(left_to_file, sizeof left_to_file, "%s/4.npz", folder);
    ck_assert_int_eq(access(left_to_file, F_OK), 0);

    OK(ikra_run_resume, run, true);
    OK(ikra_run_set_int, run, "passes", 7);
    OK(ikra_run_execute, run);
    ck_assert_str_eq(seen.lines, "6;");
    expect_frames(&seen, (int64_t[]){81, 729}, 2);
    ikra_run_free(run);
}
END_TEST

Suite *effects_suite(void) {
    return SUITE("effects", 1, callbacks_take_lines_and_arrays_that_later_passes_leave_alone);
}
