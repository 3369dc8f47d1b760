// Reads a dataset of an HDF5 file, or a variable of a NetCDF-4 one.
#include "io/hdf5/core.h"

#include "io/fields.h"
#include "io/mapping.h"
#include "io/unpacking.h"
#include "support/name_table.h"
#include "types/complex_text.h"

// Chunks that were never written take no room, so a tiny file can claim any size. Deflate gives at most 1,032.
enum { ALLOWANCE_GIB = 1, MOST_EXPANSION = 2000 };
enum { BATCH_BYTES = 16 << 20, MAX_DIMENSIONS = 1 << 16 };

_Static_assert((int)HDF5_MAX_RANK == MAX_RANK && (int)HDF5_MAX_CLASS_BYTES == MAX_CLASS_LETTERS,
               "the module's limits are ours");

// What stays open between the inputs of one file. The file itself does not, since that would lock it.
typedef struct {
    Hdf5Entry *entries;
    NameTable numbers;
    VEC(int64_t) lengths; // of NetCDF's unlimited dimensions
} Catalogue;

typedef struct {
    Arena *arena;
    const Hdf5Module *module;
    Hdf5File *file;
    Hdf5Problem problem;
    Hdf5Dataset dataset;
    Extent extent;
    Unpacker unpacker;
} Reader;

static void must(Reader *r, bool ok) {
    if (!ok) fail(r->arena, STATUS_INVALID, "%s", r->problem.text);
}

static void close_file(void *reader) {
    Reader *r = reader;
    if (r->file) r->module->close(r->file);
}

static void refuse_other_formats(Arena *arena, FILE *stream, int64_t length) {
    if (length < 0) fail(arena, STATUS_INVALID, "it is a pipe, and HDF5 cannot be read from one");
    if (!length) fail(arena, STATUS_INVALID, "it is empty");
    char start[4] = "";
    if (fread(start, 1, sizeof start, stream) == sizeof start && !memcmp(start, "CDF", 3))
        fail(arena, STATUS_INVALID,
             "it is in NetCDF's classic format, but only NetCDF-4 is read; 'nccopy -k nc4' converts it");
}

// --- Choosing a dataset

static void note_dimensions(Arena *arena, Catalogue *catalogue, Hdf5Entry *entry) {
    for (int axis = 0; axis < entry->rank; axis++) {
        int dimension = entry->unlimited[axis];
        if (dimension >= MAX_DIMENSIONS) entry->unlimited[axis] = dimension = -1;
        while (catalogue->lengths.count <= dimension) PUSH(arena, catalogue->lengths, 0);
        if (dimension >= 0)
            catalogue->lengths.items[dimension] = MAX(catalogue->lengths.items[dimension], entry->sizes[axis]);
    }
}

static Catalogue *list_datasets(Reader *r, OpenFile *file) {
    Arena *arena = &file->arena;
    const Hdf5Entry *entries;
    int count;
    must(r, r->module->list(r->file, &entries, &count, &r->problem));
    Catalogue *catalogue = NEW(arena, Catalogue);
    catalogue->entries = CLONE(arena, Hdf5Entry, entries, count);
    for (int i = 0; i < count; i++) {
        Hdf5Entry *entry = &catalogue->entries[i];
        entry->name = arena_string(arena, entry->name);
        PUSH(arena, file->parts, entry->name);
        name_table_add(arena, &catalogue->numbers, entry->name, i);
        note_dimensions(arena, catalogue, entry);
    }
    return catalogue;
}

// Gives its number in the catalogue; or NO_NAME, for one that is reached by a soft link.
static int select_dataset(Reader *r, const Reading *reading, const Catalogue *catalogue) {
    const char *name = wanted_part(reading);
    name += strspn(name, "/");
    bool is_there = *name && r->module->select(r->file, name, &r->dataset, &r->problem);
    if (!is_there && !*r->problem.text) refuse_missing_part(reading, "dataset", name);
    must(r, is_there);
    r->extent.rank = r->dataset.rank;
    memcpy(r->extent.sizes, r->dataset.sizes, sizeof r->extent.sizes);

    int number = name_table_find(&catalogue->numbers, name);
    const Hdf5Entry *entry = number == NO_NAME ? &(Hdf5Entry){0} : &catalogue->entries[number];
    for (int axis = 0; axis < entry->rank; axis++) {
        int dimension = entry->unlimited[axis];
        if (dimension >= 0) r->extent.sizes[axis] = MAX(r->extent.sizes[axis], catalogue->lengths.items[dimension]);
    }
    return number;
}

// --- Its type

static Scalar scalar_of(const Hdf5Type *type) {
    int doublings = log2_up((int64_t)type->bytes);
    if (type->kind == HDF5_FLOAT) return type->bytes == 2 ? F16 : type->bytes == 4 ? F32 : F64;
    return type->kind == HDF5_BOOL ? BOOL : (Scalar)((type->kind == HDF5_SIGNED ? I8 : U8) + doublings);
}

static bool is_complex(const Hdf5Type *type) {
    bool is_pair = type->kind == HDF5_COMPOUND && type->count == 2 && type->bytes >= (size_t)scalar_bytes(C64);
    for (int i = 0; is_pair && i < type->count; i++) {
        const Hdf5Type *part = &type->fields[i];
        is_pair =
            part->kind == HDF5_FLOAT && 2 * part->bytes == type->bytes && same_text(part->name, HDF5_PART_NAMES[i]);
    }
    return is_pair;
}

// A compound is a tuple with named fields, and an array inside one a tuple of so many.
static const Type *type_of(Reader *r, const Hdf5Type *type) {
    Arena *arena = r->arena;
    if (type->kind == HDF5_FOREIGN)
        return foreign_type(arena, arena_format(arena, "HDF5 type '%s'", type->description));
    if (type->kind == HDF5_TEXT) return unpacker_add_class(&r->unpacker, (int)type->bytes, 1, false);
    if (is_complex(type)) return unpacker_add_number(&r->unpacker, scalar_complex(scalar_of(type->fields)), false);
    if (type->kind != HDF5_COMPOUND && type->kind != HDF5_ARRAY)
        return unpacker_add_number(&r->unpacker, scalar_of(type), false);
    TypeVec fields = {0};
    NameVec names = {0};
    for (int i = 0; i < type->count; i++) {
        const Hdf5Type *field = &type->fields[type->kind == HDF5_ARRAY ? 0 : i];
        PUSH(arena, fields, type_of(r, field));
        PUSH(arena, names, field->name);
    }
    return type->kind == HDF5_ARRAY ? type_tuple(arena, fields.items, fields.count)
                                    : type_record(arena, NULL, names.items, fields.items, fields.count);
}

// --- Its elements

static void check_size(const Reader *r, int64_t length) {
    int64_t count = extent_count(&r->extent);
    if (count < 0)
        fail(r->arena, STATUS_INVALID, "its dataset '%s' is over the limit of 2^56 elements", r->dataset.name);
    double bytes = (double)count * (double)r->dataset.type.bytes;
    if (bytes > ALLOWANCE_GIB * 0x1p30 && bytes > MOST_EXPANSION * (double)length)
        fail(r->arena, STATUS_INVALID,
             "its dataset '%s' of shape %s needs %s, which is over the limit of %d GiB or %d times the file's size, "
             "whichever is more",
             r->dataset.name, extent_text(&r->extent).text, format_bytes(bytes).text, ALLOWANCE_GIB, MOST_EXPANSION);
}

// NULL unless the elements lie in the file as they would in memory.
static Array *map_elements(const Reader *r, const Reading *reading, FILE *stream, int64_t length, const Type *type) {
    int64_t offset = r->dataset.offset;
    int64_t bytes = (int64_t)r->dataset.type.bytes;
    int64_t count = extent_count(&r->extent);
    bool is_plain = type->kind == TYPE_SCALAR && !r->dataset.is_netcdf && count;
    int alignment = scalar_bytes(scalar_part(type->scalar));
    if (!is_plain || offset < 0 || offset % alignment || count > (length - offset) / bytes) return NULL;
    Storage *storage = storage_map(stream, reading->path, offset);
    return storage ? array_held(r->arena, array_over(storage, type->scalar, &r->extent, r->arena->error)) : NULL;
}

// Numbers are read into their places, and compounds pass through a buffer.
static Array *read_elements(Reader *r, const Type *type) {
    Array *array = array_held(r->arena, array_new_of(type, &r->extent, r->arena->error));
    int64_t rows = !array_count(array) ? 0 : r->extent.rank ? r->extent.sizes[0] : 1;
    int64_t row_length = array_count(array) / MAX(rows, 1);
    int64_t row_bytes = MAX(row_length * (int64_t)r->dataset.type.bytes, 1);
    int64_t batch = MIN(round_up(divide_up(BATCH_BYTES, row_bytes), r->dataset.chunk_rows), rows);
    char *buffer = type->kind == TYPE_SCALAR ? NULL : arena_alloc(r->arena, (size_t)batch, (size_t)row_bytes);
    for (int64_t first = 0; first < rows; first += batch) {
        int64_t count = MIN(batch, rows - first);
        char *to = buffer ? buffer : (char *)array->storage->data + first * row_bytes;
        must(r, r->module->read(r->file, r->extent.sizes, first, count, to, &r->problem));
        if (buffer) unpack(&r->unpacker, array, buffer, first * row_length, count * row_length);
    }
    unpacker_finish(&r->unpacker, array);
    return array;
}

Array *hdf5_read(Reading *reading) {
    Arena *arena = reading->arena;
    OpenFile *file = reading->file;
    const Declared *declared = reading->declared;
    int64_t length;
    FILE *stream = reading_stream(reading, &length);
    refuse_other_formats(arena, stream, length);

    Reader *r = NEW(arena, Reader);
    *r = (Reader){.arena = arena, .module = hdf5_module(arena), .unpacker.arena = arena};
    arena_defer(arena, close_file, r);
    r->file = r->module->open(reading->path, format_of(reading->path) == NETCDF, &r->problem);
    must(r, r->file != NULL);
    if (!file->contents) file->contents = list_datasets(r, file);
    int number = select_dataset(r, reading, file->contents);
    const Type *type = type_checked(arena, type_of(r, &r->dataset.type), (Place){0});
    check_size(r, length);

    Array *array = declared->may_map ? map_elements(r, reading, stream, length, type) : NULL;
    if (!array) array = read_elements(r, type);
    if (number != NO_NAME && takes_all_fields(declared->type, array)) PUSH(&file->arena, file->taken, number);
    return r->dataset.is_netcdf ? netcdf_unpack(arena, array, &r->dataset.attributes, declared->type) : array;
}
