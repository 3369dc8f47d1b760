// Data of one type as another. Numbers are converted, a record takes its fields by name, and a union its members by
// their sort or from a column of class names. Whatever is right already is shared.
#include "types/convert.h"

#include "types/complex_text.h"
#include "types/precision.h"
#include "types/strides.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena arena;
    Array *array, *result;
    const Type *type;
    Leniency leniency;
} Converter;

// `present` is NULL, or says for each element whether the part in hand is the one that its unions hold.
static Array *convert(Converter *c, Array *array, const Type *type, const bool *present);

static _Noreturn void refuse(Arena *arena, const Array *array, const Type *type) {
    fail(arena, STATUS_INVALID, "the elements are %s, which cannot be converted to %s",
         type_text(arena, array_type(arena, array)), type_text(arena, type));
}

static _Noreturn void refuse_on_device(Arena *arena, const Array *array, const Type *type) {
    fail(arena, STATUS_INVALID, "the array holds %s, not %s, and an array on a device is not converted",
         type_text(arena, array_type(arena, array)), type_text(arena, type));
}

// Floats from text are as good as their digits.
static bool is_rounded(const Array *leaf, Number value, Scalar type, Number converted) {
    if (!scalar_is_float(type)) return false;
    if (leaf->weak && type == F32) return !single_gives_back(value.f);
    if (scalar_is_float(leaf->scalar)) return converted.f != value.f && !isnan(value.f);
    return (Wide)converted.f != number_wide(leaf->scalar, value);
}

// The real or the imaginary parts of an array. Those of a real one are its elements.
typedef struct {
    Array *leaf;
    int number;
} Parts;

static int64_t position_of(Parts parts, int64_t element) {
    return element * scalar_part_count(parts.leaf->scalar) + parts.number;
}

static void convert_parts(Converter *c, Parts from, Parts to, const bool *present) {
    Arena *arena = &c->arena;
    Scalar given = scalar_part(from.leaf->scalar);
    Scalar wanted = scalar_part(to.leaf->scalar);
    bool may_round = c->leniency == ROUNDS_ANY_NUMBER || (c->leniency == ROUNDS_ONLY_FLOATS && scalar_is_float(given));
    const char *remedy = c->leniency == ROUNDS_NOTHING
                             ? ", which was only inferred from the input's own data; give the input a 'type'"
                             : "; give the input a wider 'type', or convert the array first";
    for (int64_t i = 0, count = array_count(from.leaf); i < count; i++) {
        Number value = array_get(from.leaf, position_of(from, i));
        Number converted;
        bool fits = number_convert(wanted, given, value, &converted);
        array_set(to.leaf, position_of(to, i), converted);
        if (present && !present[i]) continue;
        if (!fits)
            fail(arena, STATUS_INVALID, "%s (element %" PRId64 ") does not fit %s", number_format(given, value).text, i,
                 scalar_name(to.leaf->scalar));
        if (!may_round && is_rounded(from.leaf, value, wanted, converted))
            fail(arena, STATUS_INVALID, "%s (element %" PRId64 ") would be rounded to %s%s",
                 number_format(given, value).text, i, scalar_name(to.leaf->scalar), remedy);
    }
}

static bool holds_numbers(const Array *array) {
    return array->kind == TYPE_SCALAR && !array->is_text;
}

static Array *convert_leaf(Converter *c, Array *leaf, const Type *type, const bool *present) {
    Arena *arena = &c->arena;
    if (!holds_numbers(leaf)) refuse(arena, leaf, type);
    if (leaf->scalar == type->scalar) return leaf;
    int parts = scalar_part_count(leaf->scalar);
    if (parts > scalar_part_count(type->scalar))
        fail(arena, STATUS_INVALID,
             "the elements are %s, and %s has no imaginary part; declare a complex type, and take 'real' in a block",
             scalar_name(leaf->scalar), scalar_name(type->scalar));
    if (leaf->storage->device) refuse_on_device(arena, leaf, type);
    Array *result = array_held(arena, array_new(type->scalar, &leaf->extent, arena->error));
    if (parts < scalar_part_count(type->scalar)) array_clear(result);
    for (int part = 0; part < parts; part++) convert_parts(c, (Parts){leaf, part}, (Parts){result, part}, present);
    return result;
}

// --- Complex numbers as two fields

// Two real fields are the parts in order, unless their names say otherwise.
static Array *join_parts(Converter *c, const Array *pair, const Type *type, const bool *present) {
    Arena *arena = &c->arena;
    if (pair->count != 2) refuse(arena, pair, type);
    bool is_reversed = pair->name_count && names_imaginary_first(pair->names[0], pair->names[1]);
    Array *result = array_held(arena, array_new(type->scalar, &pair->extent, arena->error));
    for (int i = 0; i < pair->count; i++) {
        Array *field = pair->fields[i];
        if (!holds_numbers(field) || scalar_is_complex(field->scalar)) refuse(arena, pair, type);
        if (field->storage->device) refuse_on_device(arena, pair, type);
        convert_parts(c, (Parts){field, 0}, (Parts){result, is_reversed ? 1 - i : i}, present);
    }
    return result;
}

// With the names that they have in HDF5, where a record of those two fields looks the same.
static Array *split_parts(Converter *c, Array *numbers, const Type *type) {
    Arena *arena = &c->arena;
    if (numbers->storage->device) refuse_on_device(arena, numbers, type);
    Type head = {.kind = TYPE_TUPLE, .count = 2, .names = HDF5_PART_NAMES};
    Array *pair = array_held(arena, array_new_like(&head, &numbers->extent, arena->error));
    for (int part = 0; part < head.count; part++) {
        Array *field = array_held(arena, array_new(scalar_part(numbers->scalar), &numbers->extent, arena->error));
        convert_parts(c, (Parts){numbers, part}, (Parts){field, 0}, NULL);
        pair->fields[part] = array_retain(field);
    }
    return pair;
}

// --- Tuples and records

// In a table of several classes, a name that two members give different types is qualified.
static Array *find_column(Arena *arena, const Array *table, const Type *member, const char *name) {
    Array *qualified = array_field(table, arena_format(arena, "%s.%s", type_text(arena, member), name));
    return qualified ? qualified : array_field(table, name);
}

static bool shares_a_name(Arena *arena, const Array *array, const Type *record) {
    for (int i = 0; i < record->count; i++)
        if (find_column(arena, array, record, record->names[i])) return true;
    return false;
}

static Array *convert_fields(Converter *c, const Array *array, const Type *type, const bool *present) {
    Arena *arena = &c->arena;
    bool other_class = array->kind == TYPE_RECORD && type->kind == TYPE_RECORD && !same_text(array->name, type->name);
    if ((array->kind != TYPE_TUPLE && array->kind != TYPE_RECORD) || other_class) refuse(arena, array, type);
    bool by_name =
        type->kind == TYPE_RECORD && array->name_count &&
        (array->count != type->count || !same_text(array->names[0], "f0") || shares_a_name(arena, array, type));
    if (!by_name && array->count != type->count)
        fail(arena, STATUS_INVALID, "the elements have %d tuple fields, but their type has %d", array->count,
             type->count);
    Array *result = array_held(arena, array_new_like(type, &array->extent, arena->error));
    for (int i = 0; i < type->count; i++) {
        Array *field = by_name ? find_column(arena, array, type, type->names[i]) : array->fields[i];
        if (!field) fail(arena, STATUS_INVALID, "the elements lack the field '%s' of %s", type->names[i], type->name);
        result->fields[i] = array_retain(convert(c, field, type->fields[i], present));
    }
    return result;
}

// --- Unions

// What a union is made from: tags, and what each of their values stands for.
typedef struct {
    Array *tags; // NULL if there is only one
    int count;
    int members[MAX_CLASSES]; // of the new union; -1 if it has no such one
    const char *names[MAX_CLASSES];
    Array *sources[MAX_CLASSES];
} Choices;

static Sort sort_of(const Array *array) {
    Type head = array_head(array);
    return type_sort(&head);
}

// Files name a member by its type. Any number type stands for the one that the union has.
static int member_named(Arena *arena, const Type *type, const char *name) {
    for (int i = 1; i < type->count; i++)
        if (same_text(type_text(arena, type->fields[i]), name)) return i - 1;
    const Type *number = type_of_number_named(name);
    return number ? type_member(type, type_sort(number)) : -1;
}

static Choices choices_of_table(Arena *arena, Array *table, Array *classes, const Type *type) {
    Choices choices = {.tags = classes, .count = classes->name_count};
    for (int i = 0; i < choices.count; i++) {
        choices.names[i] = classes->names[i];
        choices.members[i] = member_named(arena, type, classes->names[i]);
        const Type *member = choices.members[i] < 0 ? &NIL_TYPE : type->fields[1 + choices.members[i]];
        choices.sources[i] = member->kind == TYPE_RECORD || member->kind == TYPE_NIL
                                 ? table
                                 : find_column(arena, table, member, "value");
        if (!choices.sources[i])
            fail(arena, STATUS_INVALID, "the elements of class %s lack the field 'value'", classes->names[i]);
    }
    return choices;
}

// The largest of a union's records whose fields the data all has, or -1.
static int record_within(const Array *table, const Type *type) {
    int best = -1;
    for (int member = 0; member < type->count - 1; member++) {
        const Type *record = type->fields[1 + member];
        bool within = record->kind == TYPE_RECORD && record->count > (best < 0 ? 0 : type->fields[1 + best]->count);
        for (int i = 0; within && i < record->count; i++) within = array_field(table, record->names[i]) != NULL;
        if (within) best = member;
    }
    return best;
}

static Choices find_choices(Arena *arena, Array *array, const Type *type) {
    Array *classes = array_field(array, "class");
    if (classes && classes->is_text) return choices_of_table(arena, array, classes, type);
    bool is_union = array->kind == TYPE_UNION;
    Choices choices = {.tags = is_union ? array->fields[0] : NULL, .count = is_union ? array->count - 1 : 1};
    for (int i = 0; i < choices.count; i++) {
        choices.sources[i] = is_union ? array->fields[1 + i] : array;
        choices.names[i] = type_text(arena, array_type(arena, choices.sources[i]));
        choices.members[i] = type_member(type, sort_of(choices.sources[i]));
    }
    if (array->kind == TYPE_TUPLE && choices.members[0] < 0) choices.members[0] = record_within(array, type);
    if (!is_union && choices.members[0] < 0) refuse(arena, array, type);
    return choices;
}

static Array *convert_tags(Arena *arena, const Choices *choices, const Type *type, const Extent *extent,
                           const bool *present) {
    bool same = choices->tags && !choices->tags->is_text && choices->count == type->count - 1;
    for (int i = 0; i < choices->count; i++) same &= choices->members[i] == i;
    if (same) return choices->tags;
    if (choices->tags && choices->tags->storage->device)
        fail(arena, STATUS_INVALID, "a union on a device has to list exactly the members %s, in that order",
             type_text(arena, type));
    Array *tags = array_held(arena, array_new(U8, extent, arena->error));
    for (int64_t i = 0, count = extent_count(extent); i < count; i++) {
        int choice = choices->tags ? (int)MIN(array_get(choices->tags, i).i, choices->count - 1) : 0;
        if (choices->members[choice] < 0 && (!present || present[i]))
            fail(arena, STATUS_INVALID, "element %" PRId64 " is of class '%s', which is no member of %s", i,
                 choices->names[choice], type_text(arena, type));
        array_set(tags, i, (Number){.i = MAX(choices->members[choice], 0)});
    }
    return tags;
}

static const bool *where_member(Arena *arena, const Array *tags, int member, const bool *present) {
    bool *holds = NEW_ARRAY(arena, bool, array_count(tags));
    for (int64_t i = 0, count = array_count(tags); i < count; i++)
        holds[i] = (!present || present[i]) && array_get(tags, i).i == member;
    return holds;
}

static Array *convert_union(Converter *c, Array *array, const Type *type, const bool *present) {
    Arena *arena = &c->arena;
    Choices choices = find_choices(arena, array, type);
    Array *result = array_held(arena, array_new_like(type, &array->extent, arena->error));
    Array *tags = result->fields[0] = array_retain(convert_tags(arena, &choices, type, &array->extent, present));
    for (int member = 0; member < type->count - 1; member++) {
        const Type *wanted = type->fields[1 + member];
        Array *source = NULL;
        for (int i = 0; i < choices.count; i++)
            if (choices.members[i] == member) source = choices.sources[i];
        if (!source || wanted->kind == TYPE_NIL)
            array_clear(source = array_held(arena, array_new_of(wanted, &array->extent, arena->error)));
        bool may_fail = !tags->storage->device && !array_has_type(source, wanted);
        result->fields[1 + member] =
            array_retain(convert(c, source, wanted, may_fail ? where_member(arena, tags, member, present) : NULL));
    }
    return result;
}

// A table with a column of classes has to hold only the one that is wanted. A number or a tuple is then its `value`.
static Array *only_class(Arena *arena, Array *array, const Type *type) {
    const Array *classes = array_field(array, "class");
    if (!classes || !classes->is_text || type->kind == TYPE_UNION) return array;
    for (int i = 0; i < classes->name_count; i++)
        if (!same_text(classes->names[i], type_text(arena, type)))
            fail(arena, STATUS_INVALID, "some elements are of class '%s', not %s", classes->names[i],
                 type_text(arena, type));
    Array *value = array_field(array, "value");
    return value && type->kind != TYPE_RECORD && type->kind != TYPE_NIL ? value : array;
}

static Array *convert(Converter *c, Array *array, const Type *type, const bool *present) {
    Arena *arena = &c->arena;
    if (!present) array = only_class(arena, array, type);
    if (scalar_is_complex(type->scalar) && array->kind == TYPE_TUPLE) return join_parts(c, array, type, present);
    if (type->kind == TYPE_SCALAR) return convert_leaf(c, array, type, present);
    if (type->kind == TYPE_UNION) return convert_union(c, array, type, present);
    if (scalar_is_complex(array->scalar) && type->count == 2) array = split_parts(c, array, type);
    const Array *classes = array_field(array, "class");
    if (type->kind == TYPE_NIL && array->kind != TYPE_NIL && !(classes && classes->is_text)) refuse(arena, array, type);
    return type->kind == TYPE_NIL ? array_held(arena, array_new_like(type, &array->extent, arena->error))
                                  : convert_fields(c, array, type, present);
}

static void convert_whole(void *converter) {
    Converter *c = converter;
    Array *dense = array_held(&c->arena, array_dense_on_host(c->array, c->arena.error));
    c->result = array_retain(convert(c, dense, c->type, NULL));
}

Array *array_convert(Array *array, const Type *type, Leniency leniency, Error *error) {
    if (array_has_type(array, type)) return array_dense_on_host(array, error);
    Converter converter = {.array = array, .type = type, .leniency = leniency};
    arena_try(&converter.arena, error, convert_whole, &converter);
    arena_free(&converter.arena);
    return converter.result;
}

// --- Types that are not declared

typedef struct {
    Arena *arena;
    RecordSet records;
    Scalar weak_float;
    Place place;
} Guesser;

static const Type *record_named(const Guesser *g, const char *name) {
    const Type *record = type_find_record(g->records, name);
    if (!strncmp(name, FOREIGN_TYPE, strlen(FOREIGN_TYPE)))
        fail_at(g->arena, g->place,
                "a field of the data has %s, which is not read; a record that lacks the field leaves it out", name);
    if (!record) fail_at(g->arena, g->place, "the data has elements of class '%s', which is not under 'types'", name);
    return record;
}

static const Type *guess_classes(const Guesser *g, const Array *classes) {
    TypeVec members = {0};
    for (int i = 0; i < classes->name_count; i++) {
        const char *name = classes->names[i];
        if (!*name) continue;
        bool is_record = name[0] != '[' && !type_of_number_named(name) && !same_text(name, "nil");
        PUSH(g->arena, members,
             is_record ? record_named(g, name) : type_parse(g->arena, (Phrase){.text = name}, g->records));
    }
    if (!members.count)
        fail_at(g->arena, g->place, "the data is empty, so its classes do not show; give the input a type");
    return type_union(g->arena, members.items, members.count, g->place);
}

static const Type *guess(const Guesser *g, const Array *array) {
    const Array *classes = array_field(array, "class");
    if (classes && classes->is_text) return guess_classes(g, classes);
    if (array->kind == TYPE_RECORD) return record_named(g, array->name);
    if (array->kind == TYPE_SCALAR) return type_number(array->weak ? g->weak_float : array->scalar);
    if (array->kind == TYPE_NIL) return &NIL_TYPE;
    EACH (record, g->records) {
        bool same = (*record)->count == array->name_count && array->name_count && !same_text(array->names[0], "f0");
        for (int i = 0; same && i < array->count; i++) same = type_field(*record, array->names[i]) >= 0;
        if (same) return *record;
    }
    TypeVec fields = {0};
    for (int i = array->kind == TYPE_UNION; i < array->count; i++) PUSH(g->arena, fields, guess(g, array->fields[i]));
    return array->kind == TYPE_UNION ? type_union(g->arena, fields.items, fields.count, g->place)
                                     : type_tuple(g->arena, fields.items, fields.count);
}

const Type *array_natural_type(Arena *arena, const Array *array, RecordSet records, Scalar weak_float, Place place) {
    return guess(&(Guesser){arena, records, weak_float, place}, array);
}
