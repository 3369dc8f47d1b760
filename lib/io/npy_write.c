// Writes .npy files. Tuples and records are structured arrays, and so is a union: a `class` and its members' fields.
#include "io/npy.h"

#include <errno.h>
#include <inttypes.h>

enum { HEADER_ALIGNMENT = 64 };

// How one part of an element lies in the file.
typedef struct Slot {
    const Array *array;
    const char *name, *format; // as the header has them
    const char *class;         // of a union's member, nil, or a record without fields
    size_t offset, bytes;      // within its parent
    struct Slot *fields;       // one for each of the array's
} Slot;

typedef VEC(Slot *) SlotVec;

static const char *class_name(Arena *arena, const Array *array) {
    return type_text(arena, array_type(arena, array));
}

static void make_text(Arena *arena, Slot *slot, size_t letters) {
    slot->bytes = MAX(letters, 1);
    slot->format = arena_format(arena, "'|S%zu'", slot->bytes);
}

// Columns of one name share a place.
static void line_up(Arena *arena, Slot *whole, SlotVec columns) {
    Text format = {.arena = arena};
    EACH (column, columns) {
        Slot **first = columns.items;
        while (!same_text((*first)->name, (*column)->name)) first++;
        (*column)->offset = first == column ? whole->bytes : (*first)->offset;
        if (first != column) continue;
        text_add(&format, "%s('%s', %s)", whole->bytes ? ", " : "[", (*column)->name, (*column)->format);
        whole->bytes += (*column)->bytes;
    }
    text_add(&format, "]");
    whole->format = text_string(&format);
}

// A name that the members give different types is qualified, as in `Car.speed`.
static void qualify_clashes(Arena *arena, SlotVec columns, NameVec owners) {
    bool *clashes = NEW_ARRAY(arena, bool, columns.count);
    for (int i = 0; i < columns.count; i++)
        EACH (other, columns)
            clashes[i] |= same_text(columns.items[i]->name, (*other)->name) &&
                          !same_text(columns.items[i]->format, (*other)->format);
    for (int i = 0; i < owners.count; i++)
        if (clashes[i]) columns.items[i]->name = arena_format(arena, "%s.%s", owners.items[i], columns.items[i]->name);
}

static void lay_out(Arena *arena, Slot *slot, const Array *array);

// Names from another file are kept if they are distinct and need no quoting.
static bool has_usable_names(const Array *array) {
    for (int i = 0; i < array->name_count; i++) {
        if (!*array->names[i] || array_field(array, array->names[i]) != array->fields[i]) return false;
        for (const char *at = array->names[i]; *at; at++)
            if (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\') return false;
    }
    return array->name_count;
}

static SlotVec lay_out_fields(Arena *arena, Slot *slot, const Array *array) {
    SlotVec columns = {0};
    bool named = has_usable_names(array);
    *slot = (Slot){.array = array, .fields = NEW_ARRAY(arena, Slot, array->count)};
    for (int i = 0; i < array->count; i++) {
        lay_out(arena, &slot->fields[i], array->fields[i]);
        slot->fields[i].name = named ? array->names[i] : arena_format(arena, "f%d", i);
        PUSH(arena, columns, &slot->fields[i]);
    }
    return columns;
}

static void lay_out_union(Arena *arena, Slot *slot, const Array *array) {
    *slot = (Slot){.array = array, .fields = NEW_ARRAY(arena, Slot, array->count)};
    SlotVec columns = {0};
    NameVec owners = {0};
    slot->fields[0].name = "class";
    PUSH(arena, columns, slot->fields);
    PUSH(arena, owners, "");
    size_t letters = 0;
    for (int i = 1; i < array->count; i++) {
        Slot *member = &slot->fields[i];
        const Array *part = array->fields[i];
        const char *name = class_name(arena, part);
        if (part->kind == TYPE_RECORD || part->kind == TYPE_NIL) {
            SlotVec fields = lay_out_fields(arena, member, part);
            EACH (field, fields) PUSH(arena, columns, *field);
        } else {
            lay_out(arena, member, part);
            member->name = "value";
            PUSH(arena, columns, member);
        }
        while (owners.count < columns.count) PUSH(arena, owners, name);
        member->class = name;
        letters = MAX(letters, strlen(name));
    }
    make_text(arena, slot->fields, letters);
    qualify_clashes(arena, columns, owners);
    line_up(arena, slot, columns);
}

static void lay_out(Arena *arena, Slot *slot, const Array *array) {
    *slot = (Slot){.array = array};
    if (array->is_text) {
        size_t letters = 0;
        for (int i = 0; i < array->name_count; i++) letters = MAX(letters, strlen(array->names[i]));
        make_text(arena, slot, letters);
    } else if (array->kind == TYPE_SCALAR) {
        Scalar stored = array->scalar == BF16 ? F32 : array->scalar;
        slot->bytes = (size_t)scalar_bytes(stored);
        slot->format = arena_format(arena, "'%c%s'", slot->bytes == 1 ? '|' : '<', NPY_CODES[stored]);
    } else if (array->kind == TYPE_UNION) {
        lay_out_union(arena, slot, array);
    } else if (array->count) {
        line_up(arena, slot, lay_out_fields(arena, slot, array));
    } else { // nil and a record without fields are only their class
        slot->class = class_name(arena, array);
        slot->bytes = strlen(slot->class);
        slot->format = arena_format(arena, "[('class', '|S%zu')]", slot->bytes);
    }
}

static void pack_text(char *to, const char *text) {
    while (*text) *to++ = *text++;
}

// `parent` holds zeros, which stay wherever a member is absent.
static void pack(const Slot *slot, int64_t position, char *parent) {
    const Array *array = slot->array;
    char *to = parent + slot->offset;
    if (array->is_text) {
        pack_text(to, array->names[array_get(array, position).i]);
    } else if (array->kind == TYPE_SCALAR && array->scalar == BF16) {
        number_store(F32, array_get(array, position), to);
    } else if (array->kind == TYPE_SCALAR) {
        memcpy(to, (const char *)array->storage->data + (size_t)position * slot->bytes, slot->bytes);
    } else if (array->kind == TYPE_UNION) {
        const Slot *member = &slot->fields[1 + array_member(array, position)];
        pack_text(to, member->class);
        if (member->bytes || member->array->count) pack(member, position, to);
    } else {
        if (!array->count) pack_text(to, slot->class);
        for (int i = 0; i < array->count; i++) pack(&slot->fields[i], position, to);
    }
}

// Returns its length. Without a stream it only measures.
static int64_t write_header(Arena *arena, FILE *stream, const Extent *extent, const char *format) {
    Text header = {.arena = arena};
    text_add(&header, "{'descr': %s, 'fortran_order': False, 'shape': (", format);
    for (int axis = 0; axis < extent->rank; axis++) text_add(&header, "%" PRId64 ",", extent->sizes[axis]);
    text_add(&header, "), }");
    int length_bytes = header.length + HEADER_ALIGNMENT > UINT16_MAX ? 4 : 2;
    int64_t used = MAGIC_LENGTH + 2 + length_bytes + (int64_t)header.length + 1;
    text_add(&header, "%*s\n", (int)(round_up(used, HEADER_ALIGNMENT) - used), "");
    if (stream) {
        fprintf(stream, "%s%c%c", NPY_MAGIC, length_bytes / 2, 0);
        fwrite(&header.length, 1, (size_t)length_bytes, stream);
        fputs(header.bytes, stream);
    }
    return round_up(used, HEADER_ALIGNMENT);
}

void npy_write(Arena *arena, FILE *stream, const Array *array) {
    npy_write_rows(arena, stream, array, 0, &array->extent);
}

void npy_write_rows(Arena *arena, FILE *stream, const Array *array, int64_t first_row, const Extent *whole) {
    Slot element;
    lay_out(arena, &element, array);
    int64_t start = write_header(arena, first_row ? NULL : stream, whole, element.format);
    if (first_row &&
        fseeko(stream, start + extent_count(whole) / whole->sizes[0] * first_row * (int64_t)element.bytes, SEEK_SET))
        fail(arena, STATUS_FILE, "cannot write a part of a file: %s", strerror(errno));
    if (array->kind == TYPE_SCALAR && array->scalar != BF16 && !array->is_text) {
        if (array_bytes(array)) fwrite(array->storage->data, 1, array_bytes(array), stream);
        return;
    }
    int64_t total = array_count(array), batch = divide_up(BATCH_BYTES, (int64_t)MAX(element.bytes, 1));
    char *records = arena_alloc(arena, (size_t)batch, element.bytes);
    for (int64_t first = 0; first < total; first += batch) {
        size_t count = (size_t)MIN(batch, total - first);
        memset(records, 0, count * element.bytes);
        for (size_t i = 0; i < count; i++) pack(&element, first + (int64_t)i, records + i * element.bytes);
        fwrite(records, element.bytes, count, stream);
    }
}
