// What the core's side of HDF5 shares. The library itself is behind module.h.
#pragma once

#include "io/files.h"
#include "io/hdf5/module.h"

// Fails, saying what to install, if there is none.
const Hdf5Module *hdf5_module(Arena *arena);
// A NetCDF variable as the netCDF4 package gives it. What that masks is nil if the input's type allows, or else NaN.
Array *netcdf_unpack(Arena *arena, Array *stored, const NetcdfAttributes *attributes, const Type *declared);
