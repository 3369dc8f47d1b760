// What NetCDF-4 keeps in the attributes of a dataset.
#include "library.h"

#include <string.h>
#include <strings.h>

static hid_t open_attribute(hid_t dataset, const char *name) {
    return H5Aexists(dataset, name) > 0 ? H5Aopen(dataset, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

static hssize_t count_of(hid_t attribute) {
    hid_t space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    release(space);
    return count;
}

// Whether it is one string, which starts so in any letter case.
static bool text_starts_with(hid_t dataset, const char *name, const char *start) {
    hid_t attribute = open_attribute(dataset, name);
    if (attribute < 0) return false;
    hid_t type = H5Aget_type(attribute);
    char fixed[128] = "", *variable = NULL;
    bool is_text = H5Tget_class(type) == H5T_STRING && count_of(attribute) == 1;
    if (is_text && H5Tis_variable_str(type) > 0)
        H5Aread(attribute, type, (void *)&variable);
    else if (is_text && H5Tget_size(type) < sizeof fixed)
        H5Aread(attribute, type, fixed);
    bool does = !strncasecmp(variable ? variable : fixed, start, strlen(start));
    H5free_memory(variable);
    release(type);
    release(attribute);
    return does;
}

// One that is text counts as absent. False if it is there but cannot be had.
static bool read_numbers(hid_t dataset, const char *name, Hdf5Numbers *numbers) {
    *numbers = (Hdf5Numbers){0};
    if (H5Aexists(dataset, name) == 0) return true;
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    H5T_class_t class = H5Tget_class(type);
    hssize_t count = class == H5T_INTEGER || class == H5T_FLOAT ? count_of(attribute) : 0;
    bool ok = class != H5T_NO_CLASS && count >= 0 && count <= HDF5_MAX_VALUES;
    ok = ok && (!count || (type_is_sound_number(type) && H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers->values) >= 0));
    numbers->count = ok ? (int)count : 0;
    numbers->is_double = count && (class == H5T_INTEGER || H5Tget_size(type) > sizeof(float));
    release(type);
    release(attribute);
    return ok;
}

bool netcdf_is_only_a_dimension(hid_t dataset) {
    return text_starts_with(dataset, "NAME", "This is a netCDF dimension but not a netCDF variable");
}

void netcdf_find_dimensions(hid_t dataset, Hdf5Entry *entry) {
    hid_t creation = H5Dget_create_plist(dataset);
    bool can_grow = H5Pget_layout(creation) == H5D_CHUNKED;
    release(creation);
    if (!can_grow) return;
    Hdf5Numbers dimensions;
    read_numbers(dataset, "_Netcdf4Coordinates", &dimensions);
    if (!dimensions.count) read_numbers(dataset, "_Netcdf4Dimid", &dimensions);

    hsize_t sizes[H5S_MAX_RANK], most[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, sizes, most);
    release(space);
    if (rank != dimensions.count || rank > HDF5_MAX_RANK) return;
    entry->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        long double number = dimensions.values[axis];
        entry->sizes[axis] = (int64_t)sizes[axis];
        entry->unlimited[axis] = most[axis] == H5S_UNLIMITED && number >= 0 && number < INT32_MAX ? (int)number : -1;
    }
}

bool netcdf_read_attributes(hid_t dataset, hid_t creation, NetcdfAttributes *attributes, Hdf5Problem *problem) {
    const struct {
        const char *name;
        Hdf5Numbers *numbers;
    } wanted[] = {{"scale_factor", &attributes->scale_factor}, {"add_offset", &attributes->add_offset},
                  {"_FillValue", &attributes->fill_value},     {"missing_value", &attributes->missing_value},
                  {"valid_min", &attributes->valid_min},       {"valid_max", &attributes->valid_max},
                  {"valid_range", &attributes->valid_range}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        if (!read_numbers(dataset, wanted[i].name, wanted[i].numbers))
            return refuse(problem, "its attribute '%s' is damaged, or has over %d values", wanted[i].name,
                          HDF5_MAX_VALUES);
    if (attributes->scale_factor.count > 1 || attributes->add_offset.count > 1)
        return refuse(problem, "its 'scale_factor' or 'add_offset' has more than one value");
    H5D_fill_value_t fill;
    attributes->is_prefilled = H5Pfill_value_defined(creation, &fill) >= 0 && fill == H5D_FILL_VALUE_USER_DEFINED;
    attributes->is_unsigned = text_starts_with(dataset, "_Unsigned", "true");
    return true;
}
