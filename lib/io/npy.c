// NumPy's .npy format, versions 1 to 3. A tuple is a structured array, whose records are split into one array a field.
#include "io/files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAGIC_LENGTH = 6, MAX_HEADER = 1 << 20, HEADER_ALIGNMENT = 64, BATCH_BYTES = 1 << 20 };

static const char MAGIC[] = "\x93NUMPY";
static const char *const CODES[SCALAR_COUNT + 1] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                                    "u2", "u4", "u8", "f4", "f8", NULL};

// --- Reading

// Where one leaf lies in a record of the file.
typedef struct {
    size_t offset;
    bool big_endian;
} Column;

typedef struct {
    Arena arena;
    FILE *stream;
    const char *at; // in the header, which is a Python dictionary
    const Type *type;
    VEC(Column) columns;
    size_t record_bytes;
    Extent extent;
    bool fortran;
    Array *array;
} Reader;

static _Noreturn void refuse(Reader *r, const char *problem) {
    fail(&r->arena, STATUS_INVALID, "%s", problem);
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
    const char *quote = accept(r, "\"") ? "\"" : "'";
    if (*quote == '\'') expect(r, quote);
    const char *start = r->at;
    while (*r->at && *r->at != *quote) r->at += 1 + (r->at[0] == '\\' && r->at[1]);
    const char *text = arena_substring(&r->arena, start, (size_t)(r->at - start));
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

// NULL for padding.
static const Type *read_scalar_type(Reader *r) {
    const char *text = read_string(r), *code = text + (*text && strchr("<>|=", *text));
    if (code[0] == 'V') {
        r->record_bytes += MIN(strtoul(code + 1, NULL, 10), BATCH_BYTES);
        return NULL;
    }
    int scalar = name_find(CODES, code);
    if (scalar < 0)
        fail(&r->arena, STATUS_INVALID,
             "its elements have the NumPy type '%s', but only bools, integers, f4, f8 and records of them are read",
             text);
    if (r->columns.count == MAX_LEAVES) refuse(r, "its records have too many fields");
    PUSH(&r->arena, r->columns, (Column){r->record_bytes, *text == '>'});
    r->record_bytes += (size_t)scalar_bytes((Scalar)scalar);
    return type_scalar((Scalar)scalar);
}

static const Type *read_type(Reader *r, int depth);

// A field with a shape of its own is a tuple of so many.
static const Type *read_field(Reader *r, int depth) {
    expect(r, "(");
    read_string(r);
    expect(r, ",");
    const char *description = r->at;
    const Type *type = read_type(r, depth + 1);
    if (!more_before(r, ")")) return type;
    Extent repeats = read_shape(r);
    const char *after = r->at;
    VEC(const Type *) copies = {0};
    if (!type || !extent_count(&repeats)) refuse(r, "one of its fields is empty");
    while (copies.count < extent_count(&repeats)) {
        r->at = description;
        PUSH(&r->arena, copies, copies.count ? read_type(r, depth + 1) : type);
    }
    r->at = after;
    expect(r, ")");
    return type_tuple(&r->arena, copies.items, copies.count);
}

static const Type *read_type(Reader *r, int depth) {
    if (!accept(r, "[")) return read_scalar_type(r);
    if (2 * depth >= MAX_TYPE_DEPTH) refuse(r, "its records nest too deeply");
    VEC(const Type *) fields = {0};
    while (more_before(r, "]")) {
        const Type *field = read_field(r, depth);
        if (field) PUSH(&r->arena, fields, field);
    }
    if (!fields.count) refuse(r, "its records have no fields");
    return type_tuple(&r->arena, fields.items, fields.count);
}

static void read_bytes(Reader *r, void *to, size_t bytes) {
    if (fread(to, 1, bytes, r->stream) != bytes) refuse(r, ferror(r->stream) ? strerror(errno) : "it is cut short");
}

static void read_header(Reader *r) {
    unsigned char start[MAGIC_LENGTH + 2];
    if (fread(start, 1, sizeof start, r->stream) != sizeof start || memcmp(start, MAGIC, MAGIC_LENGTH) != 0)
        refuse(r, ferror(r->stream) ? strerror(errno) : "it is not a .npy file");
    int version = start[MAGIC_LENGTH];
    if (version < 1 || version > 3)
        fail(&r->arena, STATUS_INVALID, "it is in version %d of the format, but 1 to 3 are read", version);
    uint32_t length = 0;
    read_bytes(r, &length, version == 1 ? 2 : 4);
    if (length > MAX_HEADER) refuse(r, "its header is over the limit of 1 MiB");
    char *header = arena_alloc(&r->arena, length + 1, 1);
    read_bytes(r, header, length);
    r->at = header;
    r->extent.rank = -1;
    for (expect(r, "{"); more_before(r, "}");) {
        const char *key = read_string(r);
        expect(r, ":");
        if (same_text(key, "descr") && !r->record_bytes)
            r->type = read_type(r, 0);
        else if (same_text(key, "shape"))
            r->extent = read_shape(r);
        else if (same_text(key, "fortran_order") && accept(r, "True"))
            r->fortran = true;
        else
            expect(r, "False");
    }
    if (!r->type || r->extent.rank < 0) refuse(r, "its header lacks a type or a shape");
}

// The header is not trusted with how much to allocate.
static void check_length(Reader *r) {
    struct stat file;
    long here = ftell(r->stream);
    if (here < 0 || fstat(fileno(r->stream), &file) != 0 || !S_ISREG(file.st_mode)) return;
    if (extent_count(&r->extent) > (file.st_size - here) / (int64_t)r->record_bytes)
        fail(&r->arena, STATUS_INVALID, "it is cut short: its header promises the shape %s",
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

static void take_column(const Reader *r, int leaf, const char *records, int64_t first, int64_t count) {
    const Array *array = array_leaf(r->array, leaf);
    Column column = r->columns.items[leaf];
    int bytes = scalar_bytes(array->scalar);
    for (int64_t i = 0; i < count; i++, records += r->record_bytes) {
        char *to = (char *)array->storage->data + row_major_position(r, first + i) * bytes;
        for (int byte = 0; byte < bytes; byte++)
            to[column.big_endian ? bytes - 1 - byte : byte] = records[column.offset + (size_t)byte];
    }
}

static void read_file(void *reader) {
    Reader *r = reader;
    read_header(r);
    check_length(r);
    r->array = array_new_of(r->type, &r->extent, r->arena.error);
    if (!r->array) arena_unwind(&r->arena);
    if (!r->array->count && !r->columns.items[0].big_endian && !(r->fortran && r->extent.rank > 1)) {
        read_bytes(r, r->array->storage->data, array_bytes(r->array));
        return;
    }
    int64_t total = array_count(r->array), batch = divide_up(BATCH_BYTES, (int64_t)r->record_bytes);
    char *records = arena_alloc(&r->arena, (size_t)batch, r->record_bytes);
    for (int64_t first = 0; first < total; first += batch) {
        int64_t count = MIN(batch, total - first);
        read_bytes(r, records, (size_t)count * r->record_bytes);
        for (int leaf = 0; leaf < r->columns.count; leaf++) take_column(r, leaf, records, first, count);
    }
}

Array *npy_read(FILE *stream, const char *path, Error *error) {
    Reader reader = {.stream = stream};
    bool ok = arena_try(&reader.arena, error, read_file, &reader);
    arena_free(&reader.arena);
    if (ok) return reader.array;
    array_release(reader.array);
    error_wrap(error, (Place){0}, "cannot read %s", path);
    return NULL;
}

// --- Writing

typedef struct {
    Arena arena;
    FILE *stream;
    const Array *array;
} Writer;

static void describe(Text *text, const Array *array) {
    if (!array->count) text_add(text, "'%c%s'", scalar_bytes(array->scalar) == 1 ? '|' : '<', CODES[array->scalar]);
    for (int i = 0; i < array->count; i++) {
        text_add(text, "%s('f%d', ", i ? ", " : "[", i);
        describe(text, array->fields[i]);
        text_add(text, i + 1 < array->count ? ")" : ")]");
    }
}

static void write_header(Writer *w) {
    Text header = {.arena = &w->arena};
    text_add(&header, "{'descr': ");
    describe(&header, w->array);
    text_add(&header, ", 'fortran_order': False, 'shape': (");
    for (int axis = 0; axis < w->array->extent.rank; axis++)
        text_add(&header, "%" PRId64 ",", w->array->extent.sizes[axis]);
    text_add(&header, "), }");
    int length_bytes = header.length + HEADER_ALIGNMENT > UINT16_MAX ? 4 : 2;
    int64_t used = MAGIC_LENGTH + 2 + length_bytes + (int64_t)header.length + 1;
    text_add(&header, "%*s\n", (int)(round_up(used, HEADER_ALIGNMENT) - used), "");
    fprintf(w->stream, "%s%c%c", MAGIC, length_bytes / 2, 0);
    fwrite(&header.length, 1, (size_t)length_bytes, w->stream);
    fputs(header.bytes, w->stream);
}

static void write_file(void *writer) {
    Writer *w = writer;
    write_header(w);
    if (!w->array->count) {
        if (array_bytes(w->array)) fwrite(w->array->storage->data, 1, array_bytes(w->array), w->stream);
        return;
    }
    VEC(const Array *) leaves = {0};
    for (int i = 0, count = array_leaf_count(w->array); i < count; i++)
        PUSH(&w->arena, leaves, array_leaf(w->array, i));
    for (int64_t position = 0, count = array_count(w->array); position < count; position++) {
        EACH (leaf, leaves) {
            int bytes = scalar_bytes((*leaf)->scalar);
            fwrite_unlocked((const char *)(*leaf)->storage->data + position * bytes, 1, (size_t)bytes, w->stream);
        }
    }
}

bool npy_write(FILE *stream, const Array *array, Error *error) {
    Writer writer = {.stream = stream, .array = array};
    bool ok = arena_try(&writer.arena, error, write_file, &writer);
    arena_free(&writer.arena);
    return ok;
}
