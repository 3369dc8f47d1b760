#include "io/format.h"

#include <math.h>

enum { SHOWN_OF_MANY = 3 };
// Empty lists and elements without numbers take no memory, so nothing else bounds their text.
enum { MOST_EMPTY_ITEMS = 1 << 24 };

static ShortText format_half(Scalar type, double value) {
    for (int digits = 1;; digits++) {
        Number shorter = {.f = round_to_digits(value, digits)};
        if (number_fit(type, shorter).f == value) return format_float(shorter.f);
    }
}

static ShortText format_in_own_type(Scalar type, Number value) {
    if (scalar_is_half(type)) return format_half(type, value.f);
    return type == F32 ? format_single((float)value.f) : number_format(type, value);
}

void print_number(Text *text, Scalar type, Number value, bool as_json) {
    bool is_float = scalar_is_float(type);
    if (is_float && !isfinite(value.f)) {
        text_add(text, as_json ? "\"%s\"" : "%s", isnan(value.f) ? "nan" : value.f < 0 ? "-inf" : "inf");
        return;
    }
    ShortText number = as_json ? number_format(type, value) : format_in_own_type(type, value);
    text_add(text, "%s%s", number.text, is_float && !strpbrk(number.text, ".e") ? ".0" : "");
}

static void print_element(Text *text, const Array *array, int64_t position, bool as_json);

static void print_fields(Text *text, const Array *array, int64_t position, bool as_json) {
    bool is_record = array->kind == TYPE_RECORD;
    text_add(text, !is_record ? "[" : as_json ? "{\"class\": \"%s\"" : "%s(", array->name);
    for (int i = 0; i < array->count; i++) {
        if (i || (is_record && as_json)) text_add(text, ", ");
        if (is_record) text_add(text, as_json ? "\"%s\": " : "%s: ", array->names[i]);
        print_element(text, array->fields[i], position, as_json);
    }
    text_add(text, !is_record ? "]" : as_json ? "}" : ")");
}

// Outside JSON, as it would be written in a block.
static void print_complex(Text *text, const Array *array, int64_t position, bool as_json) {
    Scalar part = scalar_part(array->scalar);
    Number imaginary = array_get(array, 2 * position + 1);
    bool has_sign = signbit(imaginary.f) && !isnan(imaginary.f);
    text_put(text, as_json ? "[" : "");
    print_number(text, part, array_get(array, 2 * position), as_json);
    text_put(text, as_json ? ", " : has_sign ? "" : "+");
    print_number(text, part, imaginary, as_json);
    text_put(text, as_json ? "]" : "i");
}

static void print_element(Text *text, const Array *array, int64_t position, bool as_json) {
    if (array->is_text)
        text_add(text, "\"%s\"", array->names[array_get(array, position).i]);
    else if (scalar_is_complex(array->scalar))
        print_complex(text, array, position, as_json);
    else if (array->kind == TYPE_SCALAR)
        print_number(text, array->scalar, array_get(array, position), as_json);
    else if (array->kind == TYPE_NIL)
        text_add(text, as_json ? "null" : "nil");
    else if (array->kind == TYPE_UNION)
        print_element(text, array->fields[1 + array_member(array, position)], position, as_json);
    else
        print_fields(text, array, position, as_json);
}

static void print_nested(Text *text, const Array *array, int axis, int64_t row, bool as_json) {
    if (axis == array->extent.rank) {
        print_element(text, array, row, as_json);
        return;
    }
    text_add(text, "[");
    for (int64_t i = 0; i < array->extent.sizes[axis]; i++) {
        if (i) text_add(text, ", ");
        print_nested(text, array, axis + 1, row * array->extent.sizes[axis] + i, as_json);
    }
    text_add(text, "]");
}

static double innermost_items(const Extent *extent) {
    double count = 1;
    for (int axis = 0; axis < extent->rank && extent->sizes[axis]; axis++) count *= (double)extent->sizes[axis];
    return count;
}

void array_print_json(Text *text, const Array *array) {
    bool is_hollow = !array_count(array) || !array_leaf_count(array);
    if (is_hollow && innermost_items(&array->extent) > MOST_EMPTY_ITEMS)
        fail(text->arena, STATUS_INVALID, "as JSON, an array of the shape %s has more empty items than the limit of %d",
             extent_text(&array->extent).text, MOST_EMPTY_ITEMS);
    print_nested(text, array, 0, 0, true);
}

void extremes_merge(Extremes *into, const Extremes *other, Scalar type) {
    if (!into->count)
        *into = *other;
    else if (other->count && scalar_is_float(type))
        *into = (Extremes){{.f = fmin(into->least.f, other->least.f)},
                           {.f = fmax(into->most.f, other->most.f)},
                           into->count + other->count,
                           into->nans + other->nans};
    else if (other->count)
        *into =
            (Extremes){number_wide(type, other->least) < number_wide(type, into->least) ? other->least : into->least,
                       number_wide(type, other->most) > number_wide(type, into->most) ? other->most : into->most,
                       into->count + other->count, 0};
}

static bool has_extremes(const Array *array) {
    return array->kind == TYPE_SCALAR && !array->is_text && !scalar_is_complex(array->scalar);
}

Extremes array_extremes(const Array *array) {
    Extremes extremes = {0};
    for (int64_t i = 0, count = has_extremes(array) ? array_count(array) : 0; i < count; i++) {
        Number value = array_get(array, i);
        extremes_merge(&extremes, &(Extremes){value, value, 1, scalar_is_float(array->scalar) && isnan(value.f)},
                       array->scalar);
    }
    return extremes;
}

static void print_heading(Text *text, const Array *array, const Extent *extent) {
    text_add(text, "%s", type_text(text->arena, array_type(text->arena, array)));
    if (extent->rank) text_add(text, " %s", extent_text(extent).text);
    if (extent_count(extent)) text_add(text, " = ");
}

void sketch_print(Text *text, const Sketch *sketch) {
    const Array *start = sketch->start;
    print_heading(text, start, &sketch->extent);
    for (int i = 0; i < SHOWN_OF_MANY; i++) {
        print_element(text, start, i, false);
        text_add(text, ", ");
    }
    text_add(text, "..., ");
    print_element(text, sketch->end, array_count(sketch->end) - 1, false);
    if (!has_extremes(start)) return;
    text_add(text, "  from ");
    print_number(text, start->scalar, sketch->extremes.least, false);
    text_add(text, " to ");
    print_number(text, start->scalar, sketch->extremes.most, false);
    if (sketch->extremes.nans) text_add(text, ", %lld NaN", (long long)sketch->extremes.nans);
}

void array_print_summary(Text *text, const Array *array) {
    int64_t count = array_count(array);
    if (count > FEW_ELEMENTS) {
        sketch_print(text, &(Sketch){array->extent, array, array, array_extremes(array)});
        return;
    }
    print_heading(text, array, &array->extent);
    if (count) print_nested(text, array, 0, 0, false);
}

void array_print_briefly(Text *text, const Array *array) {
    if (array->extent.rank)
        array_print_summary(text, array);
    else
        print_element(text, array, 0, false);
}
