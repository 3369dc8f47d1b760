// HDF5's types as ours, and back. Bools and half floats are as h5py has them.
#include "library.h"

#include <string.h>

enum { MAX_DEPTH = 16, MAX_FIELDS = 1024 };

// --- To write

static hid_t bool_type(void) {
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t half_type(void) {
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, 15, 10, 5, 0, 10); // the sign's place; the exponent's and the fraction's, each with its bits
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

static hid_t float_type(size_t bytes) {
    return bytes == 2 ? half_type() : H5Tcopy(bytes == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
}

static hid_t integer_type(size_t bytes, bool is_signed) {
    hid_t type = H5Tcopy(bytes == 1   ? H5T_STD_I8LE
                         : bytes == 2 ? H5T_STD_I16LE
                         : bytes == 4 ? H5T_STD_I32LE
                                      : H5T_STD_I64LE);
    H5Tset_sign(type, is_signed ? H5T_SGN_2 : H5T_SGN_NONE);
    return type;
}

static hid_t text_type(size_t bytes) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

// Closes `field`, and on a failure the compound too.
static hid_t add_field(hid_t compound, const char *name, size_t offset, hid_t field) {
    bool ok = H5Tinsert(compound, name, offset, field) >= 0;
    release(field);
    if (!ok) release(compound);
    return ok ? compound : H5I_INVALID_HID;
}

hid_t type_to_write(const Hdf5Type *type) {
    if (type->kind == HDF5_BOOL) return bool_type();
    if (type->kind == HDF5_FLOAT) return float_type(type->bytes);
    if (type->kind == HDF5_TEXT) return text_type(type->bytes);
    if (type->kind != HDF5_COMPOUND) return integer_type(type->bytes, type->kind == HDF5_SIGNED);
    hid_t compound = H5Tcreate(H5T_COMPOUND, type->bytes);
    size_t offset = 0;
    for (const Hdf5Type *field = type->fields; field < type->fields + type->count; offset += field++->bytes)
        compound = add_field(compound, field->name, offset, type_to_write(field));
    return compound;
}

// --- To read

static hid_t foreign(Hdf5Type *type, const char *description) {
    *type = (Hdf5Type){.kind = HDF5_FOREIGN, .name = type->name, .description = description};
    return H5I_INVALID_HID;
}

// The library trusts these numbers when it converts.
static bool has_sound_bits(hid_t stored) {
    size_t bits = 8 * H5Tget_size(stored), precision = H5Tget_precision(stored);
    int offset = H5Tget_offset(stored);
    return precision && offset >= 0 && (size_t)offset + precision <= bits;
}

static hid_t integer_to_read(hid_t stored, Hdf5Type *type) {
    if (H5Tget_size(stored) > sizeof(int64_t)) return foreign(type, "integer of over 64 bits");
    if (!has_sound_bits(stored)) return foreign(type, "damaged integer");
    for (type->bytes = 1; type->bytes < H5Tget_size(stored);) type->bytes *= 2;
    if (H5Tget_class(stored) == H5T_BITFIELD) { // as PyTables keeps bools
        type->kind = HDF5_UNSIGNED;
        return H5Tcopy(type->bytes == 1   ? H5T_STD_B8LE
                       : type->bytes == 2 ? H5T_STD_B16LE
                       : type->bytes == 4 ? H5T_STD_B32LE
                                          : H5T_STD_B64LE);
    }
    type->kind = H5Tget_sign(stored) == H5T_SGN_2 ? HDF5_SIGNED : HDF5_UNSIGNED;
    return type_to_write(type);
}

static hid_t float_to_read(hid_t stored, Hdf5Type *type) {
    size_t sign_at, exponent_at, exponent_bits, fraction_at, fraction_bits, bits = 8 * H5Tget_size(stored);
    if (bits > 64) return foreign(type, "long double");
    bool is_sound = has_sound_bits(stored) &&
                    H5Tget_fields(stored, &sign_at, &exponent_at, &exponent_bits, &fraction_at, &fraction_bits) >= 0 &&
                    sign_at < bits && exponent_bits && exponent_bits <= 11 && exponent_at + exponent_bits <= bits &&
                    fraction_bits && fraction_at + fraction_bits <= bits;
    if (!is_sound) return foreign(type, "damaged float");
    type->kind = HDF5_FLOAT;
    type->bytes = exponent_bits == 5 && fraction_bits == 10 ? 2 : exponent_bits <= 8 && fraction_bits <= 23 ? 4 : 8;
    return float_type(type->bytes);
}

static bool has_member(hid_t enumeration, const char *name, int8_t number) {
    int8_t value;
    return H5Tenum_valueof(enumeration, name, &value) >= 0 && value == number;
}

// Any but a bool is read as its numbers.
static hid_t enumeration_to_read(hid_t stored, Hdf5Type *type) {
    hid_t base = H5Tget_super(stored);
    bool is_sound = H5Tget_class(base) == H5T_INTEGER && H5Tget_size(base) == H5Tget_size(stored);
    hid_t memory = is_sound ? integer_to_read(base, type) : foreign(type, "damaged enumeration");
    release(base);
    bool is_bool = type->bytes == 1 && H5Tget_nmembers(stored) == 2 && has_member(stored, "FALSE", 0) &&
                   has_member(stored, "TRUE", 1);
    if (is_bool) type->kind = HDF5_BOOL;
    return memory;
}

static hid_t text_to_read(hid_t stored, Hdf5Type *type) {
    bool is_class = type->name && !strcmp(type->name, "class");
    if (!is_class || H5Tis_variable_str(stored) || H5Tget_size(stored) > HDF5_MAX_CLASS_BYTES)
        return foreign(type, "string");
    type->kind = HDF5_TEXT;
    type->bytes = H5Tget_size(stored);
    hid_t memory = text_type(type->bytes);
    H5Tset_cset(memory, H5Tget_cset(stored));
    return memory;
}

static hid_t array_to_read(Hdf5File *file, hid_t stored, Hdf5Type *type, int depth) {
    hsize_t sizes[H5S_MAX_RANK];
    int rank = H5Tget_array_dims2(stored, sizes);
    double count = 1;
    for (int axis = 0; axis < rank; axis++) count *= (double)sizes[axis];
    Hdf5Type *element = file_allocate(file, sizeof *element);
    if (!element) return H5I_INVALID_HID;
    hid_t base = H5Tget_super(stored), memory_base = type_to_read(file, base, element, depth + 1);
    bool is_sound =
        count >= 1 && count <= INT32_MAX && count * (double)H5Tget_size(base) == (double)H5Tget_size(stored);
    release(base);
    hid_t memory = is_sound ? H5Tarray_create2(memory_base, (unsigned)rank, sizes) : H5I_INVALID_HID;
    release(memory_base);
    if (element->kind == HDF5_FOREIGN) return foreign(type, element->description);
    if (!is_sound) return foreign(type, "damaged array");
    *type = (Hdf5Type){HDF5_ARRAY, (size_t)count * element->bytes, type->name, .count = (int)count, .fields = element};
    return memory;
}

static hid_t field_to_read(Hdf5File *file, hid_t compound, unsigned number, Hdf5Type *field, int depth) {
    char *name = H5Tget_member_name(compound, number);
    field->name = name ? file_string(file, name) : NULL;
    H5free_memory(name);
    hid_t stored = H5Tget_member_type(compound, number);
    size_t room = H5Tget_size(compound), offset = H5Tget_member_offset(compound, number);
    bool is_sound = field->name && offset <= room && H5Tget_size(stored) <= room - offset;
    hid_t memory = is_sound ? type_to_read(file, stored, field, depth + 1) : H5I_INVALID_HID;
    release(stored);
    return memory;
}

// The library matches fields by name, and passes over those that the memory's type lacks.
static hid_t compound_to_read(Hdf5File *file, hid_t stored, Hdf5Type *type, int depth) {
    int count = H5Tget_nmembers(stored);
    if (count > MAX_FIELDS) return foreign(type, "compound of over 1,024 fields");
    Hdf5Type *fields = count > 0 ? file_allocate(file, (size_t)count * sizeof *fields) : NULL;
    if (!fields) return H5I_INVALID_HID;
    *type = (Hdf5Type){HDF5_COMPOUND, .name = type->name, .count = count, .fields = fields};
    hid_t compound = H5Tcreate(H5T_COMPOUND, 1);
    for (int i = 0; i < count && compound >= 0; i++) {
        hid_t field = field_to_read(file, stored, (unsigned)i, &fields[i], depth);
        if (fields[i].kind == HDF5_FOREIGN) continue;
        H5Tset_size(compound, type->bytes + fields[i].bytes);
        compound = add_field(compound, fields[i].name, type->bytes, field);
        type->bytes += fields[i].bytes;
    }
    if (type->bytes || compound < 0) return compound;
    release(compound);
    return foreign(type, "compound with no numbers");
}

hid_t type_to_read(Hdf5File *file, hid_t stored, Hdf5Type *type, int depth) {
    if (depth > MAX_DEPTH) return foreign(type, "compound nested over 16 deep");
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
    case H5T_BITFIELD: return integer_to_read(stored, type);
    case H5T_FLOAT: return float_to_read(stored, type);
    case H5T_ENUM: return enumeration_to_read(stored, type);
    case H5T_STRING: return text_to_read(stored, type);
    case H5T_ARRAY: return array_to_read(file, stored, type, depth);
    case H5T_COMPOUND: return compound_to_read(file, stored, type, depth);
    case H5T_VLEN: return foreign(type, "variable-length sequence");
    case H5T_REFERENCE: return foreign(type, "reference");
    case H5T_OPAQUE: return foreign(type, "opaque");
    default: return foreign(type, "unknown");
    }
}

bool type_is_sound_number(hid_t stored) {
    Hdf5Type type = {0};
    release(H5Tget_class(stored) == H5T_FLOAT ? float_to_read(stored, &type) : integer_to_read(stored, &type));
    return type.kind != HDF5_FOREIGN;
}
