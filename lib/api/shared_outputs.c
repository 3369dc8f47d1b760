// Saving and describing an output that ranks share, without any of them holding all of it where that can be avoided.
#include "api/api.h"

#include "exec/split/split.h"

#include "io/files.h"
#include "io/format.h"
#include "support/file.h"

#include <errno.h>

static const Ranks *ranks_of(const Run *run) {
    return &run->program->context->ranks;
}

static void must(Arena *arena, bool ok) {
    if (!ok) arena_unwind(arena);
}

static Extent whole_extent(Arena *arena, Run *run, const char *name) {
    const View *view = run_find_result(run, name, arena->error);
    must(arena, view != NULL);
    return shape_extent(&view->shape, run->bindings.symbols);
}

static Array *own_rows(Arena *arena, Run *run, const char *name, int64_t *first_row) {
    return api_on_host(arena, array_held(arena, run_result_part(run, name, first_row, arena->error)));
}

Array *api_result_for_writer(Arena *arena, Run *run, const char *name) {
    bool is_shared = ranks_are_many(ranks_of(run));
    return api_on_host(arena, array_held(arena, is_shared ? run_result_for_root(run, name, NULL, arena->error)
                                                          : run_result(run, name, arena->error)));
}

// --- One .npy from all ranks

static void abandon(void *argument) {
    NewFile *file = argument;
    if (file->stream) file_abandon(file);
}

static void write_rows(Arena *arena, const char *temporary, const char *path, const Array *rows, int64_t first_row,
                       const Extent *whole) {
    NewFile *own = NEW(arena, NewFile);
    arena_defer(arena, abandon, own);
    own->stream = fopen(temporary, "r+be");
    if (!own->stream)
        fail(arena, STATUS_FILE, "cannot write a part of %s, whose folder all ranks have to share: %s", path,
             strerror(errno));
    npy_write_rows(arena, own->stream, rows, first_row, whole);
    FILE *stream = own->stream;
    own->stream = NULL;
    bool ok = !ferror(stream);
    if (fclose(stream) != 0 || !ok) fail(arena, STATUS_FILE, "cannot write %s: %s", path, strerror(errno));
}

// The first rank makes the file and gives it its name. False, with nothing done, for a pipe or a device.
bool api_save_in_parts(Arena *arena, Run *run, const char *name, const char *path) {
    const Ranks *ranks = ranks_of(run);
    Extent whole = whole_extent(arena, run, name);
    if (!ranks_are_many(ranks) || !whole.rank || !is_npy_path(path) || strstr(path, "{}")) return false;
    NewFile *file = NEW(arena, NewFile);
    arena_defer(arena, abandon, file);
    must(arena, ranks->rank || !file_is_replaceable(path) || file_create(file, path, arena->error));
    char temporary[sizeof file->temporary];
    memcpy(temporary, file->temporary, sizeof temporary);
    must(arena, ranks_broadcast(ranks, temporary, sizeof temporary, arena->error));
    if (!*temporary) return false;
    int64_t first_row;
    const Array *rows = own_rows(arena, run, name, &first_row);
    write_rows(arena, temporary, path, rows, first_row, &whole);
    must(arena, ranks_agree(ranks, true, arena->error));
    bool ok = ranks->rank || file_commit(file, arena->error);
    file->stream = NULL;
    must(arena, ok);
    return true;
}

// --- Text

typedef struct {
    Run *run;
    const char *name;
    bool json;
} Request;

static Array *elements_for_root(Arena *arena, const Request *r, Span span) {
    return array_held(arena, run_result_for_root(r->run, r->name, &span, arena->error));
}

static Extremes extremes_of_all(Arena *arena, const Request *r) {
    const Ranks *ranks = ranks_of(r->run);
    int64_t first_row;
    const Array *rows = own_rows(arena, r->run, r->name, &first_row);
    Extremes own = array_extremes(rows), *all = NEW_ARRAY(arena, Extremes, ranks->ranks);
    must(arena, ranks_gather(ranks, (const int64_t *)&own, sizeof own / sizeof(int64_t), (int64_t *)all, arena->error));
    for (int rank = 1; rank < ranks->ranks; rank++) extremes_merge(all, &all[rank], rows->scalar);
    return *all;
}

static void write_output(Text *text, void *request) {
    const Request *r = request;
    Arena *arena = text->arena;
    Sketch sketch = {.extent = whole_extent(arena, r->run, r->name)};
    int64_t count = extent_count(&sketch.extent);
    bool prints = !ranks_of(r->run)->rank;
    if (r->json || count <= FEW_ELEMENTS || !ranks_are_many(ranks_of(r->run))) {
        const Array *array = api_result_for_writer(arena, r->run, r->name);
        if (prints) (r->json ? array_print_json : array_print_summary)(text, array);
        return;
    }
    sketch.start = elements_for_root(arena, r, (Span){0, FEW_ELEMENTS});
    sketch.end = elements_for_root(arena, r, (Span){count - 1, count});
    sketch.extremes = extremes_of_all(arena, r);
    if (prints) sketch_print(text, &sketch);
}

ikra_status ikra_run_describe_output(ikra_run *run, const char *name, bool json, char **text, ikra_error **error) {
    REQUIRE(run != NULL && name != NULL && text != NULL);
    REQUIRE_PROCESS(run->device);
    return api_describe(write_output, &(Request){run, name, json}, text, error);
}
