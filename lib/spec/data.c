// Inline data: nested lists of numbers, nulls and records. The innermost lists may be tuples.
#include "spec/spec.h"

#include <math.h>

typedef struct {
    Arena *arena;
    const char *name;
    RecordSet records;
    NameTable labels;
    Array *array;
    const Type *type;
    int64_t position;
} Filler;

static Number read_number(const Filler *f, const Document *node, Scalar *type) {
    Number value;
    if (node->kind != DOCUMENT_SCALAR)
        fail_at(f->arena, node->phrase.place,
                "the data of '%s' is ragged, or not of its declared type: a number is needed here", f->name);
    const char *text = node->phrase.text;
    *type = I64;
    value.i = name_table_find(&f->labels, text);
    if (value.i != NO_NAME || number_parse(text, type, &value)) return value;
    if (parse_float(text + (*text == '+'), &value.f) && isinf(value.f))
        fail_at(f->arena, node->phrase.place, "%s in the data of '%s' does not fit f64", text, f->name);
    fail_at(f->arena, node->phrase.place, "'%s' in the data of '%s' is not a number", text, f->name);
}

// NULL if the map does not say.
static const Type *class_of(const Filler *f, const Document *map) {
    const Document *name = document_get(map, "class");
    if (!name) return NULL;
    const Type *record =
        type_find_record(f->records, document_expect(f->arena, name, DOCUMENT_SCALAR, "'class'")->phrase.text);
    if (!record) fail_at(f->arena, name->phrase.place, "the class '%s' is not under 'types'", name->phrase.text);
    return record;
}

static int nesting(const Document *node) {
    int depth = 0;
    for (; node && node->kind == DOCUMENT_LIST; node = node->items.count ? node->items.items[0] : NULL) depth++;
    return depth;
}

static const Document *descend(const Document *node, int levels) {
    for (; node && levels > 0; levels--) node = node->items.count ? node->items.items[0] : NULL;
    return node;
}

// --- Types that are not declared

typedef struct {
    bool bools, integers, huge, floats;
    TypeVec others; // nil and records
} Seen;

static void survey(const Filler *f, const Document *node, Seen *seen) {
    if (node->kind == DOCUMENT_LIST) {
        EACH (item, node->items) survey(f, *item, seen);
    } else if (node->kind == DOCUMENT_MAP || document_is_empty(node)) {
        const Type *type = node->kind == DOCUMENT_MAP ? class_of(f, node) : &NIL_TYPE;
        if (!type) fail_at(f->arena, node->phrase.place, "this record needs a 'class', or '%s' a type", f->name);
        EACH (other, seen->others)
            if (*other == type) return;
        PUSH(f->arena, seen->others, type);
    } else {
        Scalar type;
        read_number(f, node, &type);
        *(type == BOOL  ? &seen->bools
          : type == I64 ? &seen->integers
          : type == U64 ? &seen->huge
                        : &seen->floats) = true;
    }
}

// Lists below the declared rank are tuples, whose fields are all of one type.
static const Type *tuples_like(Arena *arena, const Document *element, const Type *field) {
    if (!element || element->kind != DOCUMENT_LIST || !element->items.count) return field;
    TypeVec fields = {0};
    EACH (item, element->items) PUSH(arena, fields, tuples_like(arena, *item, field));
    return type_tuple(arena, fields.items, fields.count);
}

static const Type *infer_type(const Filler *f, const Document *data, int rank) {
    Seen seen = {0};
    survey(f, data, &seen);
    Scalar scalar = seen.floats ? F64 : seen.huge ? U64 : seen.bools && !seen.integers ? BOOL : I64;
    bool numbers = seen.integers || seen.huge || seen.floats;
    if (seen.others.count && seen.bools && numbers) PUSH(f->arena, seen.others, type_scalar(BOOL));
    if (!seen.others.count || seen.bools || numbers) PUSH(f->arena, seen.others, type_scalar(scalar));
    const Type *field = type_union(f->arena, seen.others.items, seen.others.count, data->phrase.place);
    return type_checked(f->arena, tuples_like(f->arena, descend(data, rank), field), data->phrase.place);
}

static void weaken_floats(Array *array) {
    array->weak = array->kind == TYPE_SCALAR && array->scalar == F64;
    for (int i = 0; array->kind != TYPE_RECORD && i < array->count; i++) weaken_floats(array->fields[i]);
}

// --- Filling

// The member of a union that a node is written as, or -1. A map without a class is the only record.
static int member_for(const Filler *f, const Type *type, const Document *node) {
    if (node->kind == DOCUMENT_LIST) {
        int tuple = type_member(type, (Sort){.kind = TYPE_TUPLE, .detail = node->items.count});
        int number = type_member(type, type_sort(type_complex(F64)));
        return tuple < 0 && number >= 0 && type->fields[1 + number]->kind == TYPE_COMPLEX ? number : tuple;
    }
    if (document_is_empty(node)) return type_member(type, type_sort(&NIL_TYPE));
    if (node->kind == DOCUMENT_SCALAR) {
        Scalar scalar;
        read_number(f, node, &scalar);
        return type_member(type, type_sort(type_scalar(scalar)));
    }
    const Type *record = class_of(f, node);
    if (record) return type_member(type, type_sort(record));
    if (type->fields[2]->kind == TYPE_RECORD)
        fail_at(f->arena, node->phrase.place, "this record needs a 'class', to tell which of %s it is",
                type_text(f->arena, type));
    return type->fields[1]->kind == TYPE_RECORD ? 0 : -1;
}

static _Noreturn void refuse_element(const Filler *f, const Type *type, const Document *node) {
    fail_at(f->arena, node->phrase.place, "the data of '%s' is ragged, or not of its declared type: %s is needed here",
            f->name, type_text(f->arena, type));
}

static void fill_element(Filler *f, Array *array, const Type *type, const Document *node);

static void fill_record(Filler *f, Array *array, const Type *type, const Document *node) {
    if (node->kind != DOCUMENT_MAP || (class_of(f, node) && class_of(f, node) != type)) refuse_element(f, type, node);
    for (int at = 0; at < node->items.count; at += 2) {
        Phrase key = node->items.items[at]->phrase;
        if (type_field(type, key.text) < 0 && !same_text(key.text, "class"))
            fail_at(f->arena, key.place, "%s has no field '%s'", type->name, key.text);
    }
    for (int i = 0; i < type->count; i++) {
        const Document *field = NULL;
        for (int at = 0; at < node->items.count; at += 2)
            if (same_text(node->items.items[at]->phrase.text, type->names[i])) field = node->items.items[at + 1];
        if (!field) fail_at(f->arena, node->phrase.place, "this %s lacks the field '%s'", type->name, type->names[i]);
        fill_element(f, array->fields[i], type->fields[i], field);
    }
}

static void fill_number(const Filler *f, Array *array, int64_t position, const Document *node) {
    Scalar type;
    Number value = read_number(f, node, &type);
    Number converted;
    if (!number_convert(scalar_part(array->scalar), type, value, &converted))
        fail_at(f->arena, node->phrase.place, "%s in the data of '%s' does not fit %s", node->phrase.text, f->name,
                scalar_name(array->scalar));
    array_set(array, position, converted);
}

// A lone number is the real part.
static void fill_complex(const Filler *f, Array *array, const Document *node) {
    bool is_pair = node->kind == DOCUMENT_LIST;
    if (is_pair && node->items.count != 2)
        fail_at(f->arena, node->phrase.place, "a complex number in the data of '%s' is written [re, im]", f->name);
    fill_number(f, array, 2 * f->position, is_pair ? node->items.items[0] : node);
    if (is_pair) fill_number(f, array, 2 * f->position + 1, node->items.items[1]);
}

static void fill_element(Filler *f, Array *array, const Type *type, const Document *node) {
    if (type->kind == TYPE_SCALAR) {
        fill_number(f, array, f->position, node);
    } else if (type->kind == TYPE_COMPLEX) {
        fill_complex(f, array, node);
    } else if (type->kind == TYPE_RECORD) {
        fill_record(f, array, type, node);
    } else if (type->kind == TYPE_TUPLE) {
        if (node->kind != DOCUMENT_LIST || node->items.count != type->count)
            fail_at(f->arena, node->phrase.place, "each element of '%s' needs a list of %d fields here", f->name,
                    type->count);
        for (int i = 0; i < type->count; i++) fill_element(f, array->fields[i], type->fields[i], node->items.items[i]);
    } else if (type->kind == TYPE_UNION) {
        int member = member_for(f, type, node);
        if (member < 0) refuse_element(f, type, node);
        array_set(array->fields[0], f->position, (Number){.i = member});
        fill_element(f, array->fields[1 + member], type->fields[1 + member], node);
    } else if (!document_is_empty(node)) {
        refuse_element(f, type, node);
    }
}

static void fill(Filler *f, const Document *node, int axis) {
    const Extent *extent = &f->array->extent;
    if (axis == extent->rank) {
        fill_element(f, f->array, f->type, node);
        f->position++;
        return;
    }
    if (node->kind != DOCUMENT_LIST || node->items.count != extent->sizes[axis])
        fail_at(f->arena, node->phrase.place,
                "the data of '%s' is ragged: this should be a list of %lld, like the first", f->name,
                (long long)extent->sizes[axis]);
    EACH (item, node->items) fill(f, *item, axis + 1);
}

// Whether a node has the lists that an element of the type would.
static bool has_form(const Document *node, const Type *type) {
    for (int i = 1; type->kind == TYPE_UNION && i < type->count; i++)
        if (has_form(node, type->fields[i])) return true;
    if (type->kind != TYPE_TUPLE && type->kind != TYPE_COMPLEX)
        return type->kind != TYPE_UNION && node->kind != DOCUMENT_LIST &&
               document_is_empty(node) == (type->kind == TYPE_NIL);
    bool same = node->kind == DOCUMENT_LIST && node->items.count == type->count;
    for (int i = 0; same && i < type->count; i++) same = has_form(node->items.items[i], type->fields[i]);
    return same;
}

static int rank_of(const Document *data, const Type *type, int declared) {
    int depth = nesting(data);
    bool empty = !descend(data, depth);
    if (!type) return declared >= 0 && (declared < depth || empty) ? declared : depth;
    if (empty) return MAX(depth, declared);
    const Type *first = type;
    int most = depth;
    for (; first->kind == TYPE_TUPLE; first = first->fields[0]) most--;
    if (first->kind == TYPE_COMPLEX) return declared == most ? most : MAX(most - 1, 0); // the numbers may be real
    if (first->kind != TYPE_UNION) return MAX(most, 0);
    // A union's tuple looks like one more axis, so the declared shape decides, or else the first element.
    if (declared >= 0 && declared <= most) return declared;
    int rank = 0;
    while (rank < most && !has_form(descend(data, rank), type)) rank++;
    return rank;
}

// An empty list cannot show the sizes inside it, so those are as declared.
static int64_t size_of(const Document *data, const Term *shape, int axis) {
    const Document *list = descend(data, axis);
    if (list) return list->items.count;
    const char *declared = axis < term_count(shape) ? term_item(shape, axis)->phrase.text : NULL;
    Scalar type;
    Number size;
    return declared && number_parse(declared, &type, &size) && type == I64 ? MAX(size.i, 0) : 0;
}

Array *inline_data(Arena *arena, const Document *data, const InputDraft *input, RecordSet records) {
    const Type *type = term_type(arena, &input->type, records);
    const Term *shape = &input->shape;
    const char *name = input->name.text;
    Extent extent = {.rank = rank_of(data, type, term_given(shape) ? term_count(shape) : -1)};
    if (extent.rank > MAX_RANK)
        fail_at(arena, data->phrase.place, "the data of '%s' has rank %d, but the limit is %d", name, extent.rank,
                MAX_RANK);
    for (int axis = 0; axis < extent.rank; axis++) extent.sizes[axis] = size_of(data, shape, axis);
    if (extent_count(&extent) < 0 || extent_count(&extent) > data->size)
        fail_at(arena, data->phrase.place, "the data of '%s' is ragged: its lists differ in length", name);

    Filler f = {.arena = arena, .name = name, .records = records};
    NameVec labels = input_labels(arena, input);
    for (int i = 0; i < labels.count; i++) name_table_add(arena, &f.labels, labels.items[i], i);
    f.type = type ? type : infer_type(&f, data, extent.rank);
    f.array = array_held(arena, array_new_of(f.type, &extent, arena->error));
    array_clear(f.array);
    if (!type) weaken_floats(f.array);
    fill(&f, data, 0);
    return f.array;
}
