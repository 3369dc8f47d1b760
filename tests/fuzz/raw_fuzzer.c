// Any bytes as a .bin.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader(".bin", data, size);
}
