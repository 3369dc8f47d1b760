// Reads .npy files of versions 1 to 3. A structured array is split into one array a field, and keeps its names.
#include "io/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_HEADER = 1 << 20, MAX_RECORD_BYTES = 16 << 20, MAX_CLASS_LETTERS = 4096 };

// Where one leaf lies in a record of the file.
typedef struct {
    size_t offset;
    bool big_endian;
    int letters, letter_bytes; // of a column of class names
    NameVec classes;
} Column;

typedef struct {
    Arena *arena;
    FILE *stream;
    int64_t left;   // of its bytes; negative if that is not known
    const char *at; // in the header, which is a Python dictionary
    const Type *type;
    VEC(Column) columns;
    size_t record_bytes;
    Extent extent;
    bool fortran;
    Array *array;
} Reader;

static _Noreturn void refuse(Reader *r, const char *problem) {
    fail(r->arena, STATUS_INVALID, "%s", problem);
}

static bool accept(Reader *r, const char *token) {
    while (isspace((unsigned char)*r->at)) r->at++;
    bool found = strncmp(r->at, token, strlen(token)) == 0;
    if (found) r->at += strlen(token);
    return found;
}

static void expect(Reader *r, const char *token) {
    if (!accept(r, token)) refuse(r, "its header is damaged");
}

// Whether a list goes on, past the comma after its previous item.
static bool more_before(Reader *r, const char *close) {
    accept(r, ",");
    return !accept(r, close);
}

static const char *read_string(Reader *r) {
    accept(r, "u"); // as Python 2 marked Unicode
    const char *quote = accept(r, "\"") ? "\"" : "'";
    if (*quote == '\'') expect(r, quote);
    const char *start = r->at;
    while (*r->at && *r->at != *quote) r->at += 1 + (r->at[0] == '\\' && r->at[1]);
    const char *text = arena_substring(r->arena, start, (size_t)(r->at - start));
    expect(r, quote);
    return text;
}

static Extent read_shape(Reader *r) {
    Extent extent = {0};
    for (expect(r, "("); more_before(r, ")"); accept(r, "L")) {
        if (!isdigit((unsigned char)*r->at)) refuse(r, "its header is damaged");
        if (extent.rank == MAX_RANK) refuse(r, "its rank is over the limit of 8");
        extent.sizes[extent.rank++] = strtoll(r->at, (char **)&r->at, 10);
    }
    if (extent_count(&extent) < 0) refuse(r, "its shape is over the limit of 2^56 elements");
    return extent;
}

static const Type *add_column(Reader *r, Column column, Scalar scalar, int bytes) {
    if (r->columns.count == MAX_LEAVES) refuse(r, "its records have too many fields");
    column.offset = r->record_bytes;
    PUSH(r->arena, r->columns, column);
    r->record_bytes += (size_t)bytes;
    return type_scalar(scalar);
}

// The format allows whatever numpy.dtype takes, and writers other than NumPy use its letters and names. -1 for none.
static int scalar_coded(const char *code) {
    static const char *const letters[SCALAR_COUNT] = {"?", "b", "h", "i", "q", "B", "H", "I", "Q", "f", "d", "e"};
    static const char *const names[SCALAR_COUNT] = {"bool",   "int8",   "int16",  "int32",   "int64",   "uint8",
                                                    "uint16", "uint32", "uint64", "float32", "float64", "float16"};
    return MAX(name_find(NPY_CODES, code), MAX(name_find(letters, code), name_find(names, code)));
}

// NULL for padding, and for other raw bytes.
static const Type *read_scalar_type(Reader *r, const char *field) {
    const char *text = read_string(r), *code = text + (*text && strchr("<>|=", *text));
    unsigned long length = *code ? strtoul(code + 1, NULL, 10) : 0;
    Column column = {.big_endian = *text == '>'};
    if (code[0] == 'V') {
        r->record_bytes += MIN(length, BATCH_BYTES);
        return NULL;
    }
    if ((code[0] == 'S' || code[0] == 'U') && same_text(field, "class") && length && length <= MAX_CLASS_LETTERS) {
        column.letters = (int)length;
        column.letter_bytes = code[0] == 'U' ? 4 : 1;
        return add_column(r, column, U8, column.letters * column.letter_bytes);
    }
    int scalar = scalar_coded(code);
    if (scalar < 0 && *field && *code && strchr("SUcfMm", *code)) { // an error only for an input that wants the field
        r->record_bytes += MIN(length, BATCH_BYTES) * (*code == 'U' ? 4 : 1);
        return type_record(r->arena, arena_format(r->arena, FOREIGN_TYPE "%c%lu", *code, length), NULL, NULL, 0);
    }
    if (scalar < 0)
        fail(r->arena, STATUS_INVALID,
             "its elements have the NumPy type '%s', but only bools, integers, f2, f4, f8 and records of them are "
             "read, and text in a field named 'class'",
             text);
    return add_column(r, column, (Scalar)scalar, scalar_bytes((Scalar)scalar));
}

static const Type *read_type(Reader *r, const char *field, int depth);

// A field with a shape of its own is a tuple of so many.
static const Type *read_field(Reader *r, const char **name, int depth) {
    expect(r, "(");
    bool has_title = accept(r, "(");
    *name = read_string(r);
    if (has_title) {
        expect(r, ",");
        *name = read_string(r);
        expect(r, ")");
    }
    expect(r, ",");
    const char *description = r->at;
    size_t start = r->record_bytes;
    const Type *type = read_type(r, *name, depth + 1);
    if (!more_before(r, ")")) return type;
    Extent repeats = read_shape(r);
    if (!type || !type->leaves) { // one that is not read
        r->record_bytes =
            start + MIN(r->record_bytes - start, BATCH_BYTES) * (size_t)MIN(extent_count(&repeats), BATCH_BYTES);
        expect(r, ")");
        return type;
    }
    const char *after = r->at;
    VEC(const Type *) copies = {0};
    if (extent_count(&repeats) > MAX_LEAVES) refuse(r, "its records have too many fields");
    if (!extent_count(&repeats)) refuse(r, "one of its fields is empty");
    while (copies.count < extent_count(&repeats)) {
        r->at = description;
        PUSH(r->arena, copies, copies.count ? read_type(r, *name, depth + 1) : type);
    }
    r->at = after;
    expect(r, ")");
    return type_tuple(r->arena, copies.items, copies.count);
}

static const Type *read_type(Reader *r, const char *field, int depth) {
    if (!accept(r, "[")) return read_scalar_type(r, field);
    if (depth >= MAX_TYPE_DEPTH) refuse(r, "its records nest too deeply");
    TypeVec fields = {0};
    NameVec names = {0};
    for (const char *name; more_before(r, "]");) {
        const Type *type = read_field(r, &name, depth);
        if (!type) continue;
        PUSH(r->arena, fields, type);
        PUSH(r->arena, names, name);
    }
    if (!fields.count) refuse(r, "its records have no fields");
    return type_record(r->arena, NULL, names.items, fields.items, fields.count);
}

static void read_bytes(Reader *r, void *to, size_t bytes) {
    if (fread(to, 1, bytes, r->stream) != bytes) refuse(r, ferror(r->stream) ? strerror(errno) : "it is cut short");
}

static void read_header(Reader *r) {
    unsigned char start[MAGIC_LENGTH + 2];
    if (fread(start, 1, sizeof start, r->stream) != sizeof start || memcmp(start, NPY_MAGIC, MAGIC_LENGTH) != 0)
        refuse(r, ferror(r->stream) ? strerror(errno) : "it is not a .npy file");
    int version = start[MAGIC_LENGTH];
    if (version < 1 || version > 3)
        fail(r->arena, STATUS_INVALID, "it is in version %d of the format, but 1 to 3 are read", version);
    uint32_t length = 0;
    read_bytes(r, &length, version == 1 ? 2 : 4);
    if (length > MAX_HEADER) refuse(r, "its header is over the limit of 1 MiB");
    char *header = arena_alloc(r->arena, length + 1, 1);
    read_bytes(r, header, length);
    if (length && header[length - 1] == '\r') refuse(r, "its line ends were changed, as by copying it as text");
    r->at = header;
    if (r->left >= 0) r->left = MAX(r->left - (int64_t)sizeof start - (version == 1 ? 2 : 4) - length, 0);
    r->extent.rank = -1;
    for (expect(r, "{"); more_before(r, "}");) {
        const char *key = read_string(r);
        expect(r, ":");
        if (same_text(key, "descr") && !r->record_bytes)
            r->type = read_type(r, "", 0);
        else if (same_text(key, "shape"))
            r->extent = read_shape(r);
        else if (same_text(key, "fortran_order") && accept(r, "True"))
            r->fortran = true;
        else
            expect(r, "False");
    }
    if (!r->type || !r->record_bytes || r->extent.rank < 0) refuse(r, "its header lacks a type or a shape");
    if (r->record_bytes > MAX_RECORD_BYTES) refuse(r, "its records are over the limit of 16 MiB each");
    type_checked(r->arena, r->type, (Place){0});
}

// The header is not trusted with how much to allocate.
static void check_length(Reader *r) {
    if (r->left >= 0 && extent_count(&r->extent) > r->left / (int64_t)r->record_bytes)
        fail(r->arena, STATUS_INVALID, "it is cut short: its header promises the shape %s",
             extent_text(&r->extent).text);
}

static int64_t row_major_position(const Reader *r, int64_t in_file) {
    int64_t position = 0;
    for (int axis = 0; r->fortran && axis < r->extent.rank; axis++) {
        position = position * r->extent.sizes[axis] + in_file % r->extent.sizes[axis];
        in_file /= r->extent.sizes[axis];
    }
    return r->fortran ? position : in_file;
}

// The number of a class name among those that its column has shown. No name has letters outside ASCII.
static int take_class(Reader *r, Column *column, const char *cell) {
    char name[MAX_CLASS_LETTERS + 1];
    for (int i = 0; i < column->letters; i++, cell += column->letter_bytes) {
        uint32_t letter = 0;
        for (int byte = 0; byte < column->letter_bytes; byte++)
            letter = letter << 8 | (uint8_t)cell[column->big_endian ? byte : column->letter_bytes - 1 - byte];
        name[i] = (char)(!letter || (letter >= ' ' && letter <= '~' && !strchr("\"\\", (int)letter)) ? letter : '?');
    }
    name[column->letters] = '\0';
    for (int i = 0; i < column->classes.count; i++)
        if (same_text(column->classes.items[i], name)) return i;
    if (column->classes.count == MAX_CLASSES)
        fail(r->arena, STATUS_INVALID, "it has more than %d classes", MAX_MEMBERS);
    PUSH(r->arena, column->classes, arena_string(r->arena, name));
    return column->classes.count - 1;
}

static void take_column(Reader *r, int leaf, const char *records, int64_t first, int64_t count) {
    const Array *array = array_leaf(r->array, leaf);
    Column *column = &r->columns.items[leaf];
    int bytes = scalar_bytes(array->scalar);
    const char *cell = records + column->offset;
    for (int64_t i = 0; i < count; i++, cell += r->record_bytes) {
        char *to = (char *)array->storage->data + row_major_position(r, first + i) * bytes;
        if (column->letters) *to = (char)take_class(r, column, cell);
        for (int byte = 0; !column->letters && byte < bytes; byte++)
            to[column->big_endian ? bytes - 1 - byte : byte] = cell[byte];
    }
}

static void name_classes(Reader *r) {
    for (int leaf = 0; leaf < r->columns.count; leaf++) {
        const Column *column = &r->columns.items[leaf];
        if (!column->letters) continue;
        Array *tags = array_leaf(r->array, leaf);
        tags->is_text = true;
        if (!array_name(tags, NULL, column->classes.items, column->classes.count, r->arena->error))
            arena_unwind(r->arena);
    }
}

static bool lies_as_in_memory(const Reader *r) {
    return r->type->kind == TYPE_SCALAR && !r->columns.items[0].big_endian && !(r->fortran && r->extent.rank > 1);
}

static void read_elements(Reader *r) {
    r->array = array_held(r->arena, array_new_of(r->type, &r->extent, r->arena->error));
    if (lies_as_in_memory(r)) {
        read_bytes(r, r->array->storage->data, array_bytes(r->array));
        return;
    }
    int64_t total = array_count(r->array), batch = divide_up(BATCH_BYTES, (int64_t)r->record_bytes);
    char *records = arena_alloc(r->arena, (size_t)batch, r->record_bytes);
    for (int64_t first = 0; first < total; first += batch) {
        int64_t count = MIN(batch, total - first);
        read_bytes(r, records, (size_t)count * r->record_bytes);
        for (int leaf = 0; leaf < r->columns.count; leaf++) take_column(r, leaf, records, first, count);
    }
    name_classes(r);
}

Array *npy_read(Arena *arena, FILE *stream, int64_t length) {
    Reader reader = {.arena = arena, .stream = stream, .left = length};
    read_header(&reader);
    check_length(&reader);
    read_elements(&reader);
    return reader.array;
}

// --- Mapping

typedef struct {
    void *start;
    size_t length;
} Mapping;

static void unmap(void *argument) {
    Mapping *mapping = argument;
    munmap(mapping->start, mapping->length);
    free(mapping);
}

// NULL where the file system maps nothing.
static Storage *map_from(FILE *stream, int64_t length, int64_t offset) {
    Mapping *mapping = malloc(sizeof *mapping);
    if (mapping)
        *mapping = (Mapping){mmap(NULL, (size_t)length, PROT_READ, MAP_PRIVATE, fileno(stream), 0), (size_t)length};
    if (mapping && mapping->start != MAP_FAILED)
        return storage_new((char *)mapping->start + offset, NULL, unmap, mapping);
    free(mapping);
    return NULL;
}

Array *npy_map(Arena *arena, FILE *stream, int64_t length) {
    Reader reader = {.arena = arena, .stream = stream, .left = length};
    read_header(&reader);
    check_length(&reader);
    int64_t offset = length - reader.left;
    bool can_map = lies_as_in_memory(&reader) && reader.left && offset % (int64_t)reader.record_bytes == 0;
    Storage *storage = can_map ? map_from(stream, length, offset) : NULL;
    if (storage) return array_held(arena, array_over(storage, reader.type->scalar, &reader.extent, arena->error));
    read_elements(&reader);
    return reader.array;
}
