// NetCDF's conventions for missing and packed values. An element is missing if what is stored equals a fill value or a
// `missing_value`, or lies outside the valid range. The others are `stored * scale_factor + add_offset`.
#include "io/hdf5/core.h"

#include <math.h>

typedef struct {
    Scalar stored, viewed; // the second is unsigned under `_Unsigned`
    int count;
    long double marks[HDF5_MAX_VALUES + 1]; // of a missing value
    long double least, most;
    bool marks_nan;
} Mask;

typedef struct {
    bool applies;
    double scale, offset;
    Scalar product, sum; // the types that NumPy computes them in
} Packing;

// --- Missing values

static long double exactly(Scalar type, Number value) {
    if (scalar_is_float(type)) return value.f;
    return type == U64 ? (long double)value.u : (long double)value.i;
}

// False if the variable's type cannot hold the value.
static bool as_viewed(const Mask *mask, long double value, long double *viewed) {
    if (scalar_is_float(mask->stored)) {
        *viewed = number_fit(mask->stored, (Number){.f = (double)value}).f;
        return *viewed == value || isnan(value);
    }
    if (!(value >= (long double)scalar_min(mask->stored) && value <= (long double)scalar_max(mask->stored)))
        return false;
    Wide whole = (Wide)value;
    *viewed = exactly(mask->viewed, number_fit(mask->viewed, (Number){.u = (uint64_t)whole}));
    return (long double)whole == value;
}

// An attribute with any value that the type cannot hold is ignored, as if it had none.
static Hdf5Numbers usable(const Mask *mask, const Hdf5Numbers *attribute) {
    Hdf5Numbers viewed = {.count = attribute->count};
    for (int i = 0; i < attribute->count; i++)
        if (!as_viewed(mask, attribute->values[i], &viewed.values[i])) viewed.count = 0;
    return viewed;
}

static long double default_fill(Scalar type) {
    if (scalar_is_float(type)) return 0x1.ep122L;
    Wide fill = scalar_is_signed(type) ? scalar_min(type) + 1 : scalar_max(type);
    return (long double)(type == I64 ? fill + 1 : type == U64 ? fill - 1 : fill);
}

static void add_mark(Mask *mask, long double mark) {
    mask->marks[mask->count++] = mark;
    mask->marks_nan |= isnan(mark);
}

static Mask mask_of(Scalar stored, const NetcdfAttributes *attributes) {
    bool is_unsigned = attributes->is_unsigned && scalar_is_signed(stored);
    Mask mask = {stored, is_unsigned ? scalar_unsigned(stored) : stored, .least = -INFINITY, .most = INFINITY};
    Hdf5Numbers missing = usable(&mask, &attributes->missing_value);
    Hdf5Numbers fill = usable(&mask, &attributes->fill_value);
    for (int i = 0; i < missing.count; i++) add_mark(&mask, missing.values[i]);
    if (fill.count)
        add_mark(&mask, fill.values[0]);
    else if (attributes->is_prefilled || scalar_bytes(stored) > 1)
        add_mark(&mask, default_fill(stored));

    Hdf5Numbers range = usable(&mask, &attributes->valid_range);
    Hdf5Numbers least = usable(&mask, &attributes->valid_min);
    Hdf5Numbers most = usable(&mask, &attributes->valid_max);
    if (range.count == 2 || least.count) mask.least = range.count == 2 ? range.values[0] : least.values[0];
    if (range.count == 2 || most.count) mask.most = range.count == 2 ? range.values[1] : most.values[0];
    return mask;
}

static bool is_masked(const Mask *mask, Number element) {
    long double value = exactly(mask->viewed, element);
    bool is = value < mask->least || value > mask->most || (mask->marks_nan && isnan(value));
    for (int i = 0; i < mask->count; i++) is |= value == mask->marks[i];
    return is;
}

// -1 if there is none.
static int64_t first_masked(const Mask *mask, const Array *array) {
    for (int64_t i = 0, count = array_count(array); i < count; i++)
        if (is_masked(mask, array_get(array, i))) return i;
    return -1;
}

// --- Packed values

static Packing packing_for(Scalar stored, const NetcdfAttributes *attributes) {
    const Hdf5Numbers *scale = &attributes->scale_factor;
    const Hdf5Numbers *offset = &attributes->add_offset;
    Packing packing = {.scale = scale->count ? (double)scale->values[0] : 1,
                       .offset = offset->count ? (double)offset->values[0] : 0};
    packing.applies = packing.scale != 1 || packing.offset != 0 || (scale->count && offset->count);
    bool fits_a_single = stored == F32 || scalar_bytes(stored) <= 2;
    packing.product = fits_a_single && !scale->is_double ? F32 : F64;
    packing.sum = packing.product == F32 && !offset->is_double ? F32 : F64;
    return packing;
}

static Number unpacked(const Packing *packing, Scalar stored, Number element) {
    Number product = number_fit(packing->product, (Number){.f = number_cast(F64, stored, element).f * packing->scale});
    return number_fit(packing->sum, (Number){.f = product.f + packing->offset});
}

// --- The result

static Array *with_nil(Arena *arena, Array *values, Array *tags) {
    const Type *members[] = {type_scalar(values->scalar), &NIL_TYPE};
    const Type *type = type_union(arena, members, COUNT_OF(members), (Place){0});
    Array *result = array_held(arena, array_new_like(type, &values->extent, arena->error));
    result->fields[0] = array_retain(tags);
    result->fields[1] = array_retain(values);
    result->fields[2] = array_retain(array_held(arena, array_new_like(&NIL_TYPE, &values->extent, arena->error)));
    return result;
}

Array *netcdf_unpack(Arena *arena, Array *stored, const NetcdfAttributes *attributes, const Type *declared) {
    if (stored->kind != TYPE_SCALAR || stored->scalar == BOOL || scalar_is_complex(stored->scalar)) return stored;
    Mask mask = mask_of(stored->scalar, attributes);
    stored->scalar = mask.viewed;
    Packing packing = packing_for(mask.viewed, attributes);
    int64_t masked = first_masked(&mask, stored);
    if (masked < 0 && !packing.applies) return stored;

    bool has_nil = declared && type_allows_nil(declared);
    if (masked >= 0 && declared && declared->kind == TYPE_SCALAR && !scalar_is_float(declared->scalar))
        fail(arena, STATUS_INVALID,
             "element %lld is a fill value, or otherwise missing; a type such as '%s | nil' would allow that",
             (long long)masked, scalar_name(declared->scalar));
    Scalar type = packing.applies ? packing.sum : has_nil || scalar_is_float(mask.viewed) ? mask.viewed : F64;
    Array *values = type == mask.viewed ? stored : array_held(arena, array_new(type, &stored->extent, arena->error));
    Array *tags = has_nil ? array_held(arena, array_new(U8, &stored->extent, arena->error)) : NULL;
    Number absent = has_nil ? (Number){0} : (Number){.f = NAN};
    for (int64_t i = 0, count = array_count(stored); i < count; i++) {
        Number element = array_get(stored, i);
        bool is_missing = is_masked(&mask, element);
        Number value =
            packing.applies ? unpacked(&packing, mask.viewed, element) : number_cast(type, mask.viewed, element);
        array_set(values, i, is_missing ? absent : value);
        if (tags) array_set(tags, i, (Number){.i = is_missing});
    }
    return tags ? with_nil(arena, values, tags) : values;
}
