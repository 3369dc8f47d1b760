// Between the caller's structs and one array for each field. A layout first becomes a list of columns, so that nothing
// is written unless all of it is right, and the structs are then visited once, a cached batch at a time.
#include "api/api.h"

#include <inttypes.h>

enum { BATCH_BYTES = 1 << 16 };

typedef struct {
    Array *leaf;
    size_t offset;
    const bool *present; // NULL, or whether each struct's unions hold the member that this belongs to
} Column;

typedef struct {
    Arena *arena;
    const ikra_layout *layout;
    char *structs;
    size_t stride;
    Extent extent;
    Array *array; // on the way out
    VEC(Column) columns;
} Table;

// Where a part of the layout is.
typedef struct {
    size_t offset;
    const bool *present;
    int depth;
    bool has_class; // its name is not taken up by a record's field
} Spot;

static bool is_scalar(const ikra_layout *part) {
    return part->type >= IKRA_BOOL && part->type <= IKRA_C128;
}

static const char *label(const ikra_layout *part) {
    return part->name ? part->name : "(unnamed)";
}

static void check_tags(const Table *t, const ikra_layout *part) {
    if (part->count < 3 || part->count > 1 + MAX_MEMBERS || !is_scalar(part->parts) ||
        scalar_is_float((Scalar)part->parts->type))
        fail(t->arena, STATUS_USAGE, "the union %s needs an integer tag and from 2 to %d members", label(part),
             MAX_MEMBERS);
    for (int i = 1; i < part->count; i++) {
        Number tag;
        bool usable = number_convert((Scalar)part->parts->type, I64, (Number){.i = part->parts[i].tag}, &tag);
        for (int earlier = 1; earlier < i; earlier++) usable &= part->parts[earlier].tag != part->parts[i].tag;
        if (!usable)
            fail(t->arena, STATUS_USAGE, "the tag %" PRId64 " in the union %s is repeated, or does not fit its type",
                 part->parts[i].tag, label(part));
        if (part->parts[i].type == IKRA_RECORD && !part->parts[i].name)
            fail(t->arena, STATUS_USAGE, "a record in the union %s needs the name of its class", label(part));
    }
}

// Checks a part, and moves to it from its parent.
static Spot enter(const Table *t, const ikra_layout *part, Spot spot) {
    size_t bytes = is_scalar(part) ? (size_t)scalar_bytes((Scalar)part->type) : 0;
    if (part->type < IKRA_NIL || part->type > IKRA_C128)
        fail(t->arena, STATUS_USAGE, "%d is not a type", (int)part->type);
    if (part->offset > t->stride - spot.offset || bytes > t->stride - spot.offset - part->offset)
        fail(t->arena, STATUS_USAGE, "the part %s of the layout ends beyond the stride of %zu bytes", label(part),
             t->stride);
    if (spot.depth > MAX_TYPE_DEPTH || t->columns.count > MAX_LEAVES)
        fail(t->arena, STATUS_USAGE, "a layout holds at most %d numbers, nested at most %d deep", MAX_LEAVES,
             MAX_TYPE_DEPTH);
    bool has_parts = !bytes && part->type != IKRA_NIL;
    if (has_parts ? part->count < (part->type != IKRA_RECORD) || (part->count && !part->parts) : part->count != 0)
        fail(t->arena, STATUS_USAGE, "the part %s of the layout has a wrong count of parts, or they are NULL",
             label(part));
    if (part->type == IKRA_UNION) check_tags(t, part);
    return (Spot){spot.offset + part->offset, spot.present, spot.depth + 1, spot.has_class};
}

static Sort sort_of(const ikra_layout *member) {
    if (is_scalar(member)) return type_sort(type_scalar((Scalar)member->type));
    if (member->type == IKRA_RECORD) return (Sort){.kind = TYPE_RECORD, .name = member->name};
    return member->type == IKRA_TUPLE ? (Sort){.kind = TYPE_TUPLE, .detail = member->count} : type_sort(&NIL_TYPE);
}

static Array *new_leaf(const Table *t, Scalar scalar) {
    return array_held(t->arena, array_new(scalar, &t->extent, t->arena->error));
}

static int tag_at(const Array *tags, int64_t position, int members) {
    int64_t tag = tags ? array_get(tags, position).i : 0;
    return (int)MIN(tag, members - 1);
}

static Spot member_spot(const Table *t, Spot spot, const Array *tags, int member, int members) {
    int64_t count = extent_count(&t->extent);
    bool *present = NEW_ARRAY(t->arena, bool, count);
    for (int64_t i = 0; i < count; i++)
        present[i] = (!spot.present || spot.present[i]) && tag_at(tags, i, members) == member;
    return (Spot){spot.offset, present, spot.depth, true};
}

static inline void move_cells(const Column *column, char *cell, size_t stride, size_t bytes, int64_t first, int64_t end,
                              bool inward) {
    for (int64_t i = first; i < end; i++, cell += stride) {
        char *element = (char *)column->leaf->storage->data + (size_t)i * bytes;
        if (!column->present || column->present[i])
            memcpy(inward ? element : cell, inward ? cell : element, bytes);
        else if (inward)
            memset(element, 0, bytes);
    }
}

static void move_columns(const Table *t, bool inward) {
    int64_t count = extent_count(&t->extent);
    int64_t batch = 1 + (int64_t)(BATCH_BYTES / t->stride);
    for (int64_t first = 0; first < count; first += batch) {
        EACH (column, t->columns) {
            char *cell = t->structs + (size_t)first * t->stride + column->offset;
            int64_t end = MIN(count, first + batch);
            // With a constant size the copies are single moves.
            switch (scalar_bytes(column->leaf->scalar)) {
            case 1: move_cells(column, cell, t->stride, 1, first, end, inward); break;
            case 2: move_cells(column, cell, t->stride, 2, first, end, inward); break;
            case 4: move_cells(column, cell, t->stride, 4, first, end, inward); break;
            case 8: move_cells(column, cell, t->stride, 8, first, end, inward); break;
            default: move_cells(column, cell, t->stride, 16, first, end, inward);
            }
        }
    }
}

// --- In

static Array *gather(Table *t, const ikra_layout *part, Spot spot);

// The members take the order that programs use, so that binding converts nothing.
static Array *gather_union(Table *t, const ikra_layout *part, Spot spot) {
    const ikra_layout *members = part->parts + 1;
    int count = part->count - 1;
    int places[MAX_MEMBERS] = {0};
    for (int i = 0; i < count; i++)
        for (int other = 0; other < count; other++) {
            int order = sort_compare(sort_of(&members[other]), sort_of(&members[i]));
            places[i] += order < 0 || (!order && other < i);
        }
    Array *fields[1 + MAX_MEMBERS] = {new_leaf(t, U8)};
    size_t offset = enter(t, part->parts, spot).offset;
    for (int64_t i = 0, total = extent_count(&t->extent); i < total; i++) {
        bool present = !spot.present || spot.present[i];
        int64_t tag = present ? number_load((Scalar)part->parts->type, t->structs + (size_t)i * t->stride + offset).i
                              : members->tag;
        int member = 0;
        while (member < count && members[member].tag != tag) member++;
        if (member == count)
            fail(t->arena, STATUS_INVALID,
                 "struct %" PRId64 " has the tag %" PRId64 ", which selects no member of the union %s", i, tag,
                 label(part));
        array_set(fields[0], i, (Number){.i = places[member]});
    }
    for (int i = 0; i < count; i++)
        fields[1 + places[i]] = gather(t, &members[i], member_spot(t, spot, fields[0], places[i], count));
    return api_assemble(t->arena, &(Type){.kind = TYPE_UNION, .count = part->count}, &t->extent, fields);
}

static Array *gather(Table *t, const ikra_layout *part, Spot spot) {
    spot = enter(t, part, spot);
    if (part->type == IKRA_UNION) return gather_union(t, part, spot);
    if (is_scalar(part)) {
        Array *leaf = new_leaf(t, (Scalar)part->type);
        PUSH(t->arena, t->columns, (Column){leaf, spot.offset, spot.present});
        return leaf;
    }
    Array **fields = NEW_ARRAY(t->arena, Array *, part->count);
    const char **names = NEW_ARRAY(t->arena, const char *, part->count + 1);
    Type head = {.kind = part->type == IKRA_NIL ? TYPE_NIL : TYPE_TUPLE, .count = part->count};
    if (part->type == IKRA_RECORD) head.names = names;
    if (part->type == IKRA_RECORD && spot.has_class && part->name) {
        head.kind = TYPE_RECORD;
        head.name = part->name;
    }
    spot.has_class = part->type != IKRA_RECORD;
    for (int i = 0; i < part->count; i++) {
        fields[i] = gather(t, &part->parts[i], spot);
        names[i] = part->parts[i].name;
    }
    return api_assemble(t->arena, &head, &t->extent, fields);
}

static Array *read_structs(Arena *arena, const void *table) {
    Table t = *(const Table *)table;
    t.arena = arena;
    Array *array = gather(&t, t.layout, (Spot){.has_class = true});
    move_columns(&t, true);
    return array;
}

ikra_status ikra_array_from_structs(const ikra_layout *layout, size_t stride, int rank, const int64_t *shape,
                                    const void *structs, ikra_array **array, ikra_error **error) {
    REQUIRE(layout != NULL && stride > 0 && array != NULL);
    Table table = {.layout = layout, .structs = (char *)structs, .stride = stride};
    Error failure;
    if (!api_read_extent(rank, shape, structs, &table.extent, &failure)) return api_failure(&failure, error);
    return api_make_array(read_structs, &table, array, error);
}

// --- Out

static void scatter(Table *t, const ikra_layout *part, Spot spot, Array *array);

static _Noreturn void refuse(const Table *t, const ikra_layout *part, const Array *array) {
    fail(t->arena, STATUS_USAGE, "the part %s of the layout cannot hold %s", label(part),
         type_text(t->arena, array_type(t->arena, array)));
}

// An array whose member is known has no tags, but fits a union too.
static void scatter_union(Table *t, const ikra_layout *part, Spot spot, Array *array) {
    bool tagged = array->kind == TYPE_UNION;
    int count = tagged ? array->count - 1 : 1;
    const Array *tags = tagged ? api_on_host(t->arena, array->fields[0]) : NULL;
    Number values[MAX_MEMBERS] = {0};
    for (int i = 0; i < count; i++) {
        Array *member = tagged ? array->fields[1 + i] : array;
        Type head = array_head(member);
        const ikra_layout *target = part->parts + 1;
        const ikra_layout *end = part->parts + part->count;
        while (target < end && sort_compare(sort_of(target), type_sort(&head))) target++;
        if (target == end) refuse(t, part, member);
        values[i].i = target->tag;
        scatter(t, target, member_spot(t, spot, tags, i, count), member);
    }
    Array *written = new_leaf(t, (Scalar)part->parts->type);
    for (int64_t i = 0, total = array_count(written); i < total; i++)
        array_set(written, i, values[tag_at(tags, i, count)]);
    PUSH(t->arena, t->columns, (Column){written, enter(t, part->parts, spot).offset, spot.present});
}

static void scatter(Table *t, const ikra_layout *part, Spot spot, Array *array) {
    spot = enter(t, part, spot);
    if (part->type == IKRA_UNION) {
        scatter_union(t, part, spot, array);
        return;
    }
    bool by_name = part->type == IKRA_RECORD;
    if (by_name ? !array->names || array->is_text : part->type != ikra_array_type(array) || part->count != array->count)
        refuse(t, part, array);
    if (by_name && spot.has_class && part->name && array->name && !same_text(part->name, array->name))
        refuse(t, part, array);
    if (is_scalar(part)) PUSH(t->arena, t->columns, (Column){api_on_host(t->arena, array), spot.offset, spot.present});
    spot.has_class = !by_name;
    for (int i = 0; i < part->count; i++) {
        Array *field = by_name ? array_field(array, label(&part->parts[i])) : array->fields[i];
        if (!field) fail(t->arena, STATUS_USAGE, "the array has no field '%s'", label(&part->parts[i]));
        scatter(t, &part->parts[i], spot, field);
    }
}

static void write_structs(void *table) {
    Table *t = table;
    scatter(t, t->layout, (Spot){.has_class = true}, t->array);
    move_columns(t, false);
}

ikra_status ikra_array_to_structs(ikra_array *array, const ikra_layout *layout, size_t stride, int64_t count,
                                  void *structs, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && layout != NULL && stride > 0 && (structs != NULL || count == 0));
    if (count != array_count(array))
        return api_misuse(error, "the array fills %" PRId64 " structs, not %" PRId64, array_count(array), count);
    Arena arena = {0};
    Table table = {.arena = &arena,
                   .layout = layout,
                   .structs = structs,
                   .stride = stride,
                   .extent = array->extent,
                   .array = array};
    Error failure;
    bool ok = arena_try(&arena, &failure, write_structs, &table);
    arena_free(&arena);
    return api_result(ok, &failure, error);
}
