// Writes HDF5 files, with a contiguous dataset for each array.
//
// The library seeks as it writes, and does not recover from a full disk. So it only outlines the file, in memory: it
// writes the metadata, and leaves a hole for the elements of each dataset, which costs nothing. The outline is then
// copied to the stream from front to back, and each hole is filled straight from its array.
#include "io/hdf5/core.h"

#include "io/packing.h"
#include "types/complex_text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPIED_AT_ONCE = 16 << 10, METADATA_OF_A_FILE = 4096, METADATA_OF_A_LEAF = 1024 };

typedef struct {
    int64_t offset, bytes;
    const Slot *element;
} Hole;

static Hdf5Kind kind_of(const Slot *slot) {
    if (slot->columns.count) return HDF5_COMPOUND;
    if (slot->is_text) return HDF5_TEXT;
    if (slot->scalar == BOOL) return HDF5_BOOL;
    return scalar_is_float(slot->scalar) ? HDF5_FLOAT : scalar_is_signed(slot->scalar) ? HDF5_SIGNED : HDF5_UNSIGNED;
}

static Hdf5Type complex_type(Arena *arena, const Slot *slot) {
    Hdf5Type type = {.kind = HDF5_COMPOUND, .bytes = slot->bytes, .name = slot->name, .count = 2};
    type.fields = NEW_ARRAY(arena, Hdf5Type, type.count);
    for (int i = 0; i < type.count; i++)
        type.fields[i] = (Hdf5Type){.kind = HDF5_FLOAT, .bytes = slot->bytes / 2, .name = HDF5_PART_NAMES[i]};
    return type;
}

static Hdf5Type type_of(Arena *arena, const Slot *slot) {
    if (scalar_is_complex(slot->scalar)) return complex_type(arena, slot);
    Hdf5Type type = {.kind = kind_of(slot), .bytes = slot->bytes, .name = slot->name, .count = slot->columns.count};
    type.fields = NEW_ARRAY(arena, Hdf5Type, type.count);
    for (int i = 0; i < type.count; i++) type.fields[i] = type_of(arena, slot->columns.items[i]);
    return type;
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

// A limit on the size of files holds for this one too, and has to be met here and not inside the library.
static int open_outline(Arena *arena, int64_t most_bytes) {
    int *descriptor = NEW(arena, int);
    *descriptor = memfd_create("outline.h5", MFD_CLOEXEC);
    if (*descriptor >= 0) arena_defer(arena, close_descriptor, descriptor);
    if (*descriptor < 0 || ftruncate(*descriptor, most_bytes) != 0 || ftruncate(*descriptor, 0) != 0)
        fail(arena, STATUS_FILE, "%s", strerror(errno));
    return *descriptor;
}

static void copy_outline(Arena *arena, int outline, int64_t start, int64_t end, FILE *stream) {
    char bytes[COPIED_AT_ONCE];
    while (start < end) {
        ssize_t got = pread(outline, bytes, (size_t)MIN(end - start, COPIED_AT_ONCE), start);
        if (got <= 0) fail(arena, STATUS_FILE, "%s", strerror(got ? errno : EIO));
        fwrite(bytes, 1, (size_t)got, stream);
        start += got;
    }
}

static int compare_holes(const void *a, const void *b) {
    int64_t first = ((const Hole *)a)->offset;
    int64_t second = ((const Hole *)b)->offset;
    return (first > second) - (first < second);
}

void hdf5_check(Arena *arena) {
    hdf5_module(arena);
}

void hdf5_write(Arena *arena, FILE *stream, Array *const *arrays, const char *const *names, int count) {
    Hdf5Dataset *datasets = NEW_ARRAY(arena, Hdf5Dataset, count);
    Hole *holes = NEW_ARRAY(arena, Hole, count);
    int64_t most_bytes = METADATA_OF_A_FILE;
    for (int i = 0; i < count; i++) {
        const Slot *element = packing_of(arena, arrays[i]);
        datasets[i] = (Hdf5Dataset){.name = names[i], .type = type_of(arena, element), .rank = arrays[i]->extent.rank};
        memcpy(datasets[i].sizes, arrays[i]->extent.sizes, sizeof datasets[i].sizes);
        holes[i] = (Hole){.bytes = array_count(arrays[i]) * (int64_t)element->bytes, .element = element};
        most_bytes += holes[i].bytes + METADATA_OF_A_LEAF * (int64_t)(array_leaf_count(arrays[i]) + 1);
    }

    int outline = open_outline(arena, most_bytes);
    Hdf5Problem problem;
    if (!hdf5_module(arena)->outline(arena_format(arena, "/proc/self/fd/%d", outline), datasets, count, &problem))
        fail(arena, STATUS_FILE, "%s", problem.text);
    for (int i = 0; i < count; i++) holes[i].offset = datasets[i].offset;
    qsort(holes, (size_t)count, sizeof *holes, compare_holes);

    int64_t written = 0;
    for (const Hole *hole = holes; hole < holes + count; hole++) {
        if (!hole->bytes) continue;
        copy_outline(arena, outline, written, hole->offset, stream);
        write_packed(arena, stream, hole->element);
        written = hole->offset + hole->bytes;
    }
    copy_outline(arena, outline, written, lseek(outline, 0, SEEK_END), stream);
}
