// Reads .npy files of versions 1 to 3. A structured array is split into one array a field, and keeps its names.
#include "io/npy.h"

#include "io/fields.h"
#include "io/mapping.h"
#include "io/unpacking.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MAX_HEADER = 1 << 20, MAX_RECORD_BYTES = 16 << 20 };

typedef struct {
    Arena *arena;
    FILE *stream;
    int64_t left;   // of its bytes; negative if that is not known
    const char *at; // in the header, which is a Python dictionary
    const Type *declared, *type;
    Extent extent;
    Unpacker unpacker;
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

// Passes over bytes of a record that are not read.
static void skip_bytes(Reader *r, uint64_t bytes, uint64_t times) {
    bool is_too_much = __builtin_mul_overflow(bytes, times, &bytes) || bytes > MAX_RECORD_BYTES;
    if (is_too_much) refuse(r, "its records are over the limit of 16 MiB each");
    r->unpacker.element_bytes += bytes;
}

// The format allows whatever numpy.dtype takes, and writers other than NumPy use its letters and names. -1 for none.
static int scalar_coded(const char *code) {
    static const char *const letters[SCALAR_COUNT + 1] = {"?", "b", "h", "i", "q", "B", "H", "I",
                                                          "Q", "f", "d", "e", "f", "F", "D"};
    static const char *const names[SCALAR_COUNT + 1] = {"bool",    "int8",    "int16",   "int32",     "int64",
                                                        "uint8",   "uint16",  "uint32",  "uint64",    "float32",
                                                        "float64", "float16", "float32", "complex64", "complex128"};
    return MAX(name_find(NPY_CODES, code), MAX(name_find(letters, code), name_find(names, code)));
}

// NumPy has no bfloat16, so ml_dtypes and JAX save it as two raw bytes.
static const Type *read_raw_type(Reader *r, const char *text, unsigned long length) {
    bool is_bf16 = r->declared && r->declared->kind == TYPE_SCALAR && r->declared->scalar == BF16;
    if (length == 2 && is_bf16) return unpacker_add_number(&r->unpacker, BF16, *text == '>');
    fail(r->arena, STATUS_INVALID, "its elements are raw bytes, of the NumPy type '%s'%s", text,
         length == 2 ? "; if they are bfloat16, declare the type bf16" : "");
}

// NULL for padding, and for other raw bytes. `field` is NULL unless this is one.
static const Type *read_scalar_type(Reader *r, const char *field) {
    const char *text = read_string(r);
    const char *code = text + (*text && strchr("<>|=", *text));
    unsigned long length = *code ? strtoul(code + 1, NULL, 10) : 0;
    bool big_endian = *text == '>';
    int letter_bytes = *code == 'U' ? 4 : 1;
    if (*code == 'V' && !field) return read_raw_type(r, text, length);
    if (*code == 'V') {
        skip_bytes(r, length, 1);
        return NULL;
    }
    bool is_class = field && same_text(field, "class") && (*code == 'S' || *code == 'U');
    if (is_class && length && length <= MAX_CLASS_LETTERS)
        return unpacker_add_class(&r->unpacker, (int)length, letter_bytes, big_endian);
    int scalar = scalar_coded(code);
    if (scalar < 0 && field && *code && strchr("SUcfMm", *code)) {
        skip_bytes(r, length, (uint64_t)letter_bytes);
        return foreign_type(r->arena, arena_format(r->arena, "NumPy type %c%lu", *code, length));
    }
    if (scalar < 0)
        fail(r->arena, STATUS_INVALID,
             "its elements have the NumPy type '%s', but only bools, integers, f2, f4, f8, c8, c16 and records of them "
             "are "
             "read, and text in a field named 'class'",
             text);
    return unpacker_add_number(&r->unpacker, (Scalar)scalar, big_endian);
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
    size_t start = r->unpacker.element_bytes;
    const Type *type = read_type(r, *name, depth + 1);
    if (!more_before(r, ")")) return type;
    Extent repeats = read_shape(r);
    if (!type || !type->leaves) { // one that is not read
        size_t bytes = r->unpacker.element_bytes - start;
        r->unpacker.element_bytes = start;
        skip_bytes(r, bytes, (uint64_t)extent_count(&repeats));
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
        if (same_text(key, "descr") && !r->type)
            r->type = read_type(r, NULL, 0);
        else if (same_text(key, "shape"))
            r->extent = read_shape(r);
        else if (same_text(key, "fortran_order") && accept(r, "True"))
            r->unpacker.fortran = true;
        else
            expect(r, "False");
    }
    if (!r->type || !r->unpacker.element_bytes || r->extent.rank < 0) refuse(r, "its header lacks a type or a shape");
    if (r->unpacker.element_bytes > MAX_RECORD_BYTES) refuse(r, "its records are over the limit of 16 MiB each");
    type_checked(r->arena, r->type, (Place){0});
}

// The header is not trusted with how much to allocate.
static void check_length(Reader *r) {
    if (r->left >= 0 && extent_count(&r->extent) > r->left / (int64_t)r->unpacker.element_bytes)
        fail(r->arena, STATUS_INVALID, "it is cut short: its header promises the shape %s",
             extent_text(&r->extent).text);
}

static bool lies_as_in_memory(const Reader *r) {
    bool is_transposed = r->unpacker.fortran && r->extent.rank > 1;
    return r->type->kind == TYPE_SCALAR && !r->unpacker.leaves.items[0].big_endian && !is_transposed;
}

static Array *read_elements(Reader *r) {
    Array *array = array_held(r->arena, array_new_of(r->type, &r->extent, r->arena->error));
    if (lies_as_in_memory(r)) {
        read_bytes(r, array->storage->data, array_bytes(array));
        return array;
    }
    size_t bytes = r->unpacker.element_bytes;
    int64_t total = array_count(array);
    int64_t batch = divide_up(BATCH_BYTES, (int64_t)bytes);
    char *elements = arena_alloc(r->arena, (size_t)batch, bytes);
    for (int64_t first = 0; first < total; first += batch) {
        int64_t count = MIN(batch, total - first);
        read_bytes(r, elements, (size_t)count * bytes);
        unpack(&r->unpacker, array, elements, first, count);
    }
    unpacker_finish(&r->unpacker, array);
    return array;
}

// NULL if the elements need converting, or cannot be mapped.
static Array *map_elements(const Reader *r, const char *path, int64_t length) {
    int64_t offset = length - r->left;
    if (!lies_as_in_memory(r) || r->left <= 0 || offset % scalar_bytes(scalar_part(r->type->scalar))) return NULL;
    Storage *storage = storage_map(r->stream, path, offset);
    return storage ? array_held(r->arena, array_over(storage, r->type->scalar, &r->extent, r->arena->error)) : NULL;
}

static Reader open_reader(Arena *arena, FILE *stream, int64_t length, const Declared *declared) {
    Reader reader = {
        .arena = arena, .stream = stream, .left = length, .declared = declared->type, .unpacker.arena = arena};
    read_header(&reader);
    check_length(&reader);
    return reader;
}

Array *npy_read_stream(Arena *arena, FILE *stream, int64_t length, const Declared *declared) {
    Reader reader = open_reader(arena, stream, length, declared);
    return read_elements(&reader);
}

Array *npy_read(Reading *reading) {
    OpenFile *file = reading->file;
    if (!file->contents) {
        int64_t length;
        FILE *stream = reading_stream(reading, &length);
        Reader reader = open_reader(reading->arena, stream, length, reading->declared);
        Array *array = reading->declared->may_map ? map_elements(&reader, reading->path, length) : NULL;
        if (!array) array = read_elements(&reader);
        file->contents = array_held(&file->arena, array_retain(array));
    }
    return fields_asked_for(reading, file->contents);
}
