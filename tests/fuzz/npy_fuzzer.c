// Any bytes as a .npy, or as a .npz if they start as one.
#include "readers.h"

static Array *read_numpy(Arena *arena, const uint8_t *data, size_t size, const char *part, const Declared *declared) {
    FILE *stream = held_file(arena, fmemopen((void *)data, size, "r"));
    return data[0] == 'P' ? npz_read(arena, stream, (int64_t)size, part, declared)
                          : npy_read(arena, stream, (int64_t)size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader((Reading){.read = read_numpy}, data, size);
}
