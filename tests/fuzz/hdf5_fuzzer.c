// Any bytes as HDF5, or as NetCDF.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader(size > CHOICE_BYTES && data[2] & 32 ? ".nc" : ".h5", data, size);
}
