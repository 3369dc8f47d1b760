#include "api/shared_outputs.h"

#include "api/api.h"
#include "exec/split/split.h"
#include "io/files.h"

#include <errno.h>
#include <stdlib.h>

static Array *own_rows(Arena *arena, Run *run, const char *name, int64_t *first_row) {
    return api_on_host(arena, array_held(arena, run_result_part(run, name, first_row, arena->error)));
}

Array *result_for_first_rank(Arena *arena, Run *run, const char *name) {
    bool is_shared = ranks_are_many(ranks_of(run));
    Array *result =
        is_shared ? run_result_for_root(run, name, NULL, arena->error) : run_result(run, name, arena->error);
    return api_on_host(arena, array_held(arena, result));
}

// --- One .npy from all ranks

static void close_stream(void *stream) {
    fclose(stream);
}

static void write_rows(Arena *arena, const char *temporary, const Output *output, const Array *rows,
                       int64_t first_row) {
    mute_write_signals(arena);
    FILE *stream = fopen(temporary, "r+be");
    if (!stream)
        fail(arena, STATUS_FILE, "cannot write a part of %s, whose folder all ranks have to share: %s", output->path,
             strerror(errno));
    arena_defer(arena, close_stream, stream);
    npy_write_rows(arena, stream, rows, first_row, &output->extent);
    int cause = stream_sync(stream);
    if (cause) fail_to_write(arena, output->path, cause);
}

bool save_in_parts(Arena *arena, Run *run, Saving *saving, const Output *output, int number) {
    const Ranks *ranks = ranks_of(run);
    if (!ranks_are_many(ranks) || !output->extent.rank || !is_npy_path(output->path)) return false;
    const char *made = saving ? saving_delegate(saving, number) : NULL;
    char temporary[PATH_MAX] = "";
    if (made && !realpath(made, temporary)) fail_to_write(arena, output->path, errno); // ranks may start anywhere
    arena_unwind_unless(arena, ranks_broadcast(ranks, temporary, sizeof temporary, arena->error));
    if (!*temporary) return false;
    int64_t first_row;
    const Array *rows = own_rows(arena, run, output->name, &first_row);
    write_rows(arena, temporary, output, rows, first_row);
    return true;
}

// --- A summary

static Array *elements_for_root(Arena *arena, Run *run, const char *name, RowRange range) {
    return array_held(arena, run_result_for_root(run, name, &range, arena->error));
}

static Extremes extremes_of_all(Arena *arena, Run *run, const char *name) {
    const Ranks *ranks = ranks_of(run);
    int64_t first_row;
    const Array *rows = own_rows(arena, run, name, &first_row);
    Extremes own = array_extremes(rows);
    Extremes *all = NEW_ARRAY(arena, Extremes, ranks->ranks);
    arena_unwind_unless(
        arena, ranks_gather(ranks, (const int64_t *)&own, sizeof own / sizeof(int64_t), (int64_t *)all, arena->error));
    for (int rank = 1; rank < ranks->ranks; rank++) extremes_merge(all, &all[rank], rows->scalar);
    return *all;
}

bool summarize_in_parts(Arena *arena, Text *text, Run *run, const Output *output) {
    int64_t count = extent_count(&output->extent);
    if (count <= FEW_ELEMENTS || !ranks_are_many(ranks_of(run))) return false;
    Sketch sketch = {.extent = output->extent};
    sketch.start = elements_for_root(arena, run, output->name, (RowRange){0, FEW_ELEMENTS});
    sketch.end = elements_for_root(arena, run, output->name, (RowRange){count - 1, count});
    sketch.extremes = extremes_of_all(arena, run, output->name);
    if (!ranks_of(run)->rank) sketch_print(text, &sketch);
    return true;
}
