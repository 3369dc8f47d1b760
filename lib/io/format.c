#include "io/format.h"

#include <math.h>

enum { FEW_ELEMENTS = 12, SHOWN_OF_MANY = 3 };

void print_number(Text *text, Scalar type, Number value, bool as_json) {
    bool is_float = scalar_is_float(type);
    if (is_float && !isfinite(value.f)) {
        text_add(text, as_json ? "\"%s\"" : "%s", isnan(value.f) ? "nan" : value.f < 0 ? "-inf" : "inf");
        return;
    }
    ShortText number = is_float && type != F64 && !as_json ? format_single((float)value.f) : number_format(type, value);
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

static void print_element(Text *text, const Array *array, int64_t position, bool as_json) {
    if (array->is_text)
        text_add(text, "\"%s\"", array->names[array_get(array, position).i]);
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

void array_print_json(Text *text, const Array *array) {
    print_nested(text, array, 0, 0, true);
}

static void print_extremes(Text *text, const Array *array) {
    Scalar type = array->scalar;
    Number least = array_get(array, 0), most = least;
    int64_t nans = 0;
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        Number value = array_get(array, i);
        if (scalar_is_float(type)) {
            nans += isnan(value.f) != 0;
            least.f = fmin(least.f, value.f);
            most.f = fmax(most.f, value.f);
        } else {
            if (number_wide(type, value) < number_wide(type, least)) least = value;
            if (number_wide(type, value) > number_wide(type, most)) most = value;
        }
    }
    text_add(text, "  from ");
    print_number(text, type, least, false);
    text_add(text, " to ");
    print_number(text, type, most, false);
    if (nans) text_add(text, ", %lld NaN", (long long)nans);
}

void array_print_summary(Text *text, const Array *array) {
    int64_t count = array_count(array);
    text_add(text, "%s", type_text(text->arena, array_type(text->arena, array)));
    if (array->extent.rank) text_add(text, " %s", extent_text(&array->extent).text);
    if (!count) return;
    text_add(text, " = ");
    if (count <= FEW_ELEMENTS) {
        print_nested(text, array, 0, 0, false);
        return;
    }
    for (int i = 0; i < SHOWN_OF_MANY; i++) {
        print_element(text, array, i, false);
        text_add(text, ", ");
    }
    text_add(text, "..., ");
    print_element(text, array, count - 1, false);
    if (array->kind == TYPE_SCALAR && !array->is_text) print_extremes(text, array);
}
