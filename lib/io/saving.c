#include "io/saving.h"

#include "io/absent.h"
#include "io/extensions.h"

// What a file that holds many arrays calls one that has no name, as NumPy does.
static const char UNNAMED[] = "arr_0";

struct Saving {
    Arena *arena;
    OutputPlan plan;
    FileBatch *batch;
    Contents *contents; // by file: references to the arrays that have come, until it is written
    VEC(NewFile *) delegated;
};

static void release_arrays(Contents *contents) {
    while (contents->count) array_release(contents->arrays[--contents->count]);
}

static void release_all(void *argument) {
    Saving *saving = argument;
    for (int i = 0; i < saving->plan.files.count; i++) release_arrays(&saving->contents[i]);
}

Saving *saving_new(Arena *arena, const OutputPlan *plan, Unfinished *unfinished) {
    Saving *saving = NEW(arena, Saving);
    *saving =
        (Saving){arena, *plan, batch_new(arena, unfinished), .contents = NEW_ARRAY(arena, Contents, plan->files.count)};
    for (int i = 0; i < plan->files.count; i++) {
        saving->contents[i].arrays = NEW_ARRAY(arena, Array *, plan->files.items[i].outputs.count);
        saving->contents[i].names = NEW_ARRAY(arena, const char *, plan->files.items[i].outputs.count);
    }
    arena_defer(arena, release_all, saving);
    return saving;
}

// --- One file

typedef struct {
    Arena arena; // so that a writer's memory goes with its file
    const Writer *writer;
    Contents contents;
    const NewFile *file;
} Writing;

static void write_contents(void *argument) {
    Writing *w = argument;
    Contents *contents = &w->contents;
    contents->arrays = CLONE(&w->arena, Array *, contents->arrays, contents->count);
    for (int i = 0; i < contents->count; i++)
        contents->arrays[i] = array_without_absent(&w->arena, contents->arrays[i]);
    w->writer->write(&w->arena, contents, w->file);
}

static void write_file(Saving *saving, int number) {
    const PlannedFile *planned = &saving->plan.files.items[number];
    NewFile *file = batch_create(saving->batch, &planned->destination);
    Writing writing = {.writer = planned->writer, .contents = saving->contents[number], .file = file};
    bool ok = arena_try(&writing.arena, saving->arena->error, write_contents, &writing);
    arena_free(&writing.arena);
    if (!ok) {
        error_wrap(saving->arena->error, (Place){0}, "cannot write %s", planned->destination.given);
        arena_unwind(saving->arena);
    }
    batch_finish(saving->batch, file);
    release_arrays(&saving->contents[number]);
}

// Takes over the reference.
static void add_to_file(Saving *saving, int number, const char *name, Array *array, const Picture *picture) {
    const PlannedFile *planned = &saving->plan.files.items[number];
    Contents *contents = &saving->contents[number];
    contents->picture = *picture;
    contents->names[contents->count] = name;
    contents->arrays[contents->count++] = array;
    bool is_complete = contents->count == planned->outputs.count;
    if (is_complete && destination_is_replaced(&planned->destination)) write_file(saving, number);
}

// --- Outputs

static Array *frame_of(Arena *arena, const Array *array, int64_t index) {
    Extent extent = frame_extent(&array->extent);
    Array *frame = array_view(array, index * extent_count(&extent), &extent, arena->error);
    if (!frame) arena_unwind(arena);
    return frame;
}

void saving_add(Saving *saving, int number, Array *array) {
    const Output *output = &saving->plan.outputs[number];
    IntVec files = saving->plan.files_of[number];
    Picture picture = output->picture; // frames share one scale
    bool has_frames = output_has_frames(output);
    if (format_of(output->path) == PNG) picture_fit(&picture, array, array->extent.rank - has_frames);
    if (!has_frames) {
        add_to_file(saving, files.items[0], output->name, array_retain(array), &picture);
        return;
    }
    for (int i = 0; i < files.count; i++)
        add_to_file(saving, files.items[i], UNNAMED, frame_of(saving->arena, array, i), &picture);
}

const char *saving_delegate(Saving *saving, int number) {
    if (output_has_frames(&saving->plan.outputs[number])) return NULL;
    const PlannedFile *planned = &saving->plan.files.items[saving->plan.files_of[number].items[0]];
    if (planned->outputs.count > 1 || !destination_is_replaced(&planned->destination)) return NULL;
    NewFile *file = batch_create(saving->batch, &planned->destination);
    PUSH(saving->arena, saving->delegated, file);
    return file->temporary;
}

void saving_commit(Saving *saving) {
    EACH (file, saving->delegated) batch_finish(saving->batch, *file);
    for (int i = 0; i < saving->plan.files.count; i++)
        if (!destination_is_replaced(&saving->plan.files.items[i].destination)) write_file(saving, i);
    batch_commit(saving->batch);
}

// --- One array

typedef struct {
    Arena arena;
    Array *array;
    Output output;
} Single;

static void save_single(void *argument) {
    Single *single = argument;
    Arena *arena = &single->arena;
    single->output.type = array_type(arena, single->array);
    OutputPlan plan = plan_outputs(arena, &single->output, 1, &(Protection){0});
    Saving *saving = saving_new(arena, &plan, NULL);
    saving_add(saving, 0, single->array);
    saving_commit(saving);
}

bool array_save(Array *array, const char *path, const Picture *picture, Error *error) {
    Single single = {.array = array, .output = {UNNAMED, path, .extent = array->extent, .picture = *picture}};
    bool ok = arena_try(&single.arena, error, save_single, &single);
    arena_free(&single.arena);
    return ok;
}
