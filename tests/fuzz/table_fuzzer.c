// Any bytes as a table, or as a compressed one if they start as such.
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= CHOICE_BYTES) return -1;
    bool is_packed = data[CHOICE_BYTES] == 0x1f;
    return fuzz_reader(is_packed ? ".csv.gz" : data[2] & 32 ? ".tsv" : ".csv", data, size);
}
