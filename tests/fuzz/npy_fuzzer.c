// Any bytes as a .npy, or as a .npz if they start as one.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader(size > CHOICE_BYTES && data[CHOICE_BYTES] == 'P' ? ".npz" : ".npy", data, size);
}
