#include "io/packing.h"

#include "io/npy.h"

static const char *class_name(Arena *arena, const Array *array) {
    return type_text(arena, array_type(arena, array));
}

static void make_text(Arena *arena, Slot *slot, size_t letters) {
    slot->is_text = true;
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
        PUSH(arena, whole->columns, *column);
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
        slot->scalar = array->scalar == BF16 ? F32 : array->scalar;
        slot->bytes = (size_t)scalar_bytes(slot->scalar);
        slot->format = arena_format(arena, "'%c%s'", slot->bytes == 1 ? '|' : '<', NPY_CODES[slot->scalar]);
    } else if (array->kind == TYPE_UNION) {
        lay_out_union(arena, slot, array);
    } else if (array->count) {
        line_up(arena, slot, lay_out_fields(arena, slot, array));
    } else { // nil and a record without fields are only their class
        slot->class = class_name(arena, array);
        Slot *column = NEW(arena, Slot);
        column->name = "class";
        make_text(arena, column, strlen(slot->class));
        line_up(arena, slot, (SlotVec){&column, 1, 1});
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

const Slot *packing_of(Arena *arena, const Array *array) {
    Slot *element = NEW(arena, Slot);
    lay_out(arena, element, array);
    return element;
}

void write_packed(Arena *arena, FILE *stream, const Slot *element) {
    const Array *array = element->array;
    if (array->kind == TYPE_SCALAR && array->scalar != BF16 && !array->is_text) {
        if (array_bytes(array)) fwrite(array->storage->data, 1, array_bytes(array), stream);
        return;
    }
    int64_t total = array_count(array);
    int64_t batch = MIN(divide_up(BATCH_BYTES, (int64_t)element->bytes), total);
    char *packed = arena_alloc(arena, (size_t)batch, element->bytes);
    for (int64_t first = 0; first < total; first += batch) {
        size_t count = (size_t)MIN(batch, total - first);
        memset(packed, 0, count * element->bytes);
        for (size_t i = 0; i < count; i++) pack(element, first + (int64_t)i, packed + i * element->bytes);
        fwrite(packed, element->bytes, count, stream);
    }
}
