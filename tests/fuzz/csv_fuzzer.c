// Any bytes as a CSV.
#include "readers.h"

static Array *read_table(Arena *arena, const uint8_t *data, size_t size, const char *part, const Declared *declared) {
    char *text = fuzz_text(data, size);
    arena_defer(arena, free, text);
    return csv_read(arena, text, size, 0, part, declared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader((Reading){.read = read_table}, data, size);
}
