// Any bytes as HDF5, or as NetCDF. On a damaged file the HDF5 library leaks, and asks for absurd amounts of memory, so
// run this with ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 and -malloc_limit_mb=99999999.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader(size > CHOICE_BYTES && data[2] & 32 ? ".nc" : ".h5", data, size);
}
