#include "io/output_plan.h"

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char FRAME_MARK[] = "{}";

typedef struct {
    Arena *arena;
    OutputPlan plan;
    NameTable places; // the number of the file that goes to each
} Planner;

bool output_has_frames(const Output *output) {
    return !output->is_one_file && strstr(output->path, FRAME_MARK);
}

Extent frame_extent(const Extent *whole) {
    Extent extent = {.rank = whole->rank - 1};
    memcpy(extent.sizes, whole->sizes + 1, (size_t)extent.rank * sizeof *extent.sizes);
    return extent;
}

// --- What a format takes

static Array *hollow_array(Arena *arena, const Type *type, const Extent *extent) {
    Array *array = array_held(arena, array_new_like(type, extent, arena->error));
    for (int i = 0; i < type->count; i++) array->fields[i] = array_retain(hollow_array(arena, type->fields[i], extent));
    return array;
}

typedef struct {
    Arena *arena;
    const Writer *writer;
    Contents contents;
} Trial;

static void try_format(void *argument) {
    const Trial *trial = argument;
    trial->writer->check(trial->arena, &trial->contents);
}

// No format refuses a size of 1, which therefore stands for one that is not known.
static void check_format(Arena *arena, const Output *output, const Writer *writer, Extent extent) {
    if (!writer->check) return;
    for (int axis = 0; axis < extent.rank; axis++)
        if (extent.sizes[axis] < 0) extent.sizes[axis] = 1;
    Array *array = hollow_array(arena, output->type, &extent);
    const char *name = output->name;
    Trial trial = {arena, writer, {&array, &name, 1, output->picture}};
    if (arena_try(arena, arena->error, try_format, &trial)) return;
    error_wrap(arena->error, (Place){0}, "cannot write %s", output->path);
    arena_unwind(arena);
}

// The members of a union may share their bytes.
static double least_element_bytes(const Type *type) {
    if (type->kind == TYPE_SCALAR) return scalar_bytes(type->scalar);
    if (type->kind == TYPE_UNION) return 1;
    double bytes = 0;
    for (int i = 0; i < type->count; i++) bytes += least_element_bytes(type->fields[i]);
    return bytes;
}

static double least_bytes(const Writer *writer, const Type *type, const Extent *extent) {
    double count = 1;
    for (int axis = 0; axis < extent->rank; axis++) count *= (double)MAX(extent->sizes[axis], 0);
    switch (writer->size) {
    case SIZE_OF_TEXT: return 2 * count;
    case SIZE_OF_ELEMENTS: return least_element_bytes(type) * count;
    default: return 0;
    }
}

// --- Files

static _Noreturn void refuse_clash(const Planner *p, const PlannedFile *earlier, const PlannedFile *later, int output) {
    const char *first = p->plan.outputs[earlier->outputs.items[0]].name;
    const char *second = p->plan.outputs[output].name;
    const char *path = later->destination.given;
    if (earlier->outputs.items[0] == output)
        fail(p->arena, STATUS_INVALID, "cannot write %s: it is the same file as %s", path, earlier->destination.given);
    fail(p->arena, STATUS_INVALID, "cannot write %s: the outputs '%s' and '%s' both go there, and one would be lost",
         path, first, second);
}

// The number of the file that an output joins, or NO_NAME if it needs one of its own.
static int file_to_share(Planner *p, const PlannedFile *wanted, int output) {
    int number = name_table_find(&p->places, wanted->destination.place);
    const PlannedFile *earlier = number == NO_NAME ? NULL : &p->plan.files.items[number];
    if (!earlier) return NO_NAME;
    bool are_whole = !earlier->is_frame && !wanted->is_frame;
    if (are_whole && earlier->writer == wanted->writer && wanted->writer->holds_many) return number;
    if (wanted->destination.kind != DESTINATION_STREAM) refuse_clash(p, earlier, wanted, output);
    return NO_NAME;
}

static void add_file(Planner *p, int output, const char *path, PlannedFile wanted) {
    wanted.destination = destination_find(p->arena, path);
    int number = file_to_share(p, &wanted, output);
    if (number == NO_NAME) {
        number = p->plan.files.count;
        name_table_set(p->arena, &p->places, wanted.destination.place, number);
        PUSH(p->arena, p->plan.files, wanted);
    } else {
        p->plan.files.items[number].least_bytes += wanted.least_bytes;
    }
    PUSH(p->arena, p->plan.files.items[number].outputs, output);
    PUSH(p->arena, p->plan.files_of[output], number);
}

// Until their count is known, so are not the names of the frames. The path itself stands for them, if its folder is
// theirs.
static void add_frames(Planner *p, int number, PlannedFile wanted) {
    const char *path = p->plan.outputs[number].path;
    const char *mark = strstr(path, FRAME_MARK);
    int64_t count = p->plan.outputs[number].extent.sizes[0];
    if (count > MAX_FRAMES)
        fail(p->arena, STATUS_INVALID, "cannot write %s: %" PRId64 " files are more than the limit of %d", path, count,
             MAX_FRAMES);
    if (count < 0 && !strchr(mark, '/'))
        add_file(p, number, path, (PlannedFile){.writer = wanted.writer, .is_frame = true});

    int digits = snprintf(NULL, 0, "%" PRId64, MAX(count - 1, 0));
    const char *after = mark + strlen(FRAME_MARK);
    for (int64_t index = 0; index < count; index++) {
        const char *numbered =
            arena_format(p->arena, "%.*s%0*" PRId64 "%s", (int)(mark - path), path, digits, index, after);
        add_file(p, number, numbered, wanted);
    }
}

static void add_output(Planner *p, int number) {
    const Output *output = &p->plan.outputs[number];
    PlannedFile wanted = {.writer = writer_for(p->arena, output->path), .is_frame = output_has_frames(output)};
    if (wanted.is_frame && !output->extent.rank)
        fail(p->arena, STATUS_INVALID, "cannot write %s: a scalar has no first axis to number files by", output->path);
    Extent extent = wanted.is_frame ? frame_extent(&output->extent) : output->extent;
    check_format(p->arena, output, wanted.writer, extent);
    wanted.least_bytes = least_bytes(wanted.writer, output->type, &extent);
    if (wanted.is_frame)
        add_frames(p, number, wanted);
    else
        add_file(p, number, output->path, wanted);
}

OutputPlan plan_outputs(Arena *arena, const Output *outputs, int count, Protection *protection) {
    Planner planner = {arena, .plan = {outputs, .files_of = NEW_ARRAY(arena, IntVec, count)}};
    for (int i = 0; i < count; i++)
        if (outputs[i].path) add_output(&planner, i);
    EACH (file, planner.plan.files)
        if (file->destination.descriptor != NO_DESCRIPTOR)
            protect_descriptor(arena, protection, file->destination.descriptor, "another output is written into it");
    EACH (file, planner.plan.files) protection_check(arena, protection, &file->destination);
    return planner.plan;
}

// --- Rehearsing

// The room that a file system has left for the files still to come. The old ones stay until all are written.
typedef struct {
    dev_t device;
    double room;
} Volume;

typedef VEC(Volume) VolumeVec;

static double room_in(const char *folder) {
    struct statvfs volume;
    if (statvfs(folder, &volume) != 0 || !volume.f_blocks) return INFINITY; // some do not say
    return (double)(geteuid() ? volume.f_bavail : volume.f_bfree) * (double)volume.f_frsize;
}

static Volume *volume_of(Arena *arena, VolumeVec *volumes, const char *folder) {
    struct stat status = {0};
    stat(folder, &status);
    EACH (volume, *volumes)
        if (volume->device == status.st_dev) return volume;
    PUSH(arena, *volumes, (Volume){status.st_dev, room_in(folder)});
    return &volumes->items[volumes->count - 1];
}

static void check_room(Arena *arena, const PlannedFile *file, Volume *volume) {
    const char *path = file->destination.given;
    ShortText needed = format_bytes(file->least_bytes);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->least_bytes > (double)limit.rlim_cur)
        fail(arena, STATUS_FILE, "cannot write %s: it needs %s, and the limit on a file's size (ulimit -f) is %s", path,
             needed.text, format_bytes((double)limit.rlim_cur).text);
    if (file->least_bytes > volume->room)
        fail(arena, STATUS_FILE, "cannot write %s: it needs %s, and its file system has %s left", path, needed.text,
             format_bytes(volume->room).text);
    volume->room -= file->least_bytes;
}

void plan_rehearse(Arena *arena, const OutputPlan *plan, Unfinished *unfinished) {
    FileBatch *probes = batch_new(arena, unfinished);
    NameTable folders = {0};
    VolumeVec volumes = {0};
    EACH (file, plan->files) {
        if (!destination_is_replaced(&file->destination)) continue;
        const char *folder = path_folder(arena, file->destination.path);
        check_room(arena, file, volume_of(arena, &volumes, folder));
        if (!name_table_add(arena, &folders, folder, 0)) continue;
        NewFile *probe = batch_create(probes, &file->destination);
        fclose(probe->stream);
        probe->stream = NULL;
    }
}
