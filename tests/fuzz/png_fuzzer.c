// Any bytes as a PNG.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader(".png", data, size);
}
