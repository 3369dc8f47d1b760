// Writes .npy files. Tuples, records and unions are structured arrays.
#include "io/npy.h"

#include "io/packing.h"

#include <errno.h>
#include <inttypes.h>

enum { HEADER_ALIGNMENT = 64 };

// Returns its length. Without a stream it only measures.
static int64_t write_header(Arena *arena, FILE *stream, const Extent *extent, const char *format) {
    Text header = {.arena = arena};
    text_add(&header, "{'descr': %s, 'fortran_order': False, 'shape': (", format);
    for (int axis = 0; axis < extent->rank; axis++) text_add(&header, "%" PRId64 ",", extent->sizes[axis]);
    text_add(&header, "), }");
    int length_bytes = header.length + HEADER_ALIGNMENT > UINT16_MAX ? 4 : 2;
    int64_t used = MAGIC_LENGTH + 2 + length_bytes + (int64_t)header.length + 1;
    text_add(&header, "%*s\n", (int)(round_up(used, HEADER_ALIGNMENT) - used), "");
    if (stream) {
        fprintf(stream, "%s%c%c", NPY_MAGIC, length_bytes / 2, 0);
        fwrite(&header.length, 1, (size_t)length_bytes, stream);
        fputs(header.bytes, stream);
    }
    return round_up(used, HEADER_ALIGNMENT);
}

void npy_write(Arena *arena, FILE *stream, const Array *array) {
    npy_write_rows(arena, stream, array, 0, &array->extent);
}

void npy_write_rows(Arena *arena, FILE *stream, const Array *array, int64_t first_row, const Extent *whole) {
    const Slot *element = packing_of(arena, array);
    int64_t start = write_header(arena, first_row ? NULL : stream, whole, element->format);
    if (first_row) {
        int64_t row_bytes = extent_count(whole) / whole->sizes[0] * (int64_t)element->bytes;
        if (fseeko(stream, start + first_row * row_bytes, SEEK_SET) != 0)
            fail(arena, STATUS_FILE, "cannot write a part of a file: %s", strerror(errno));
    }
    write_packed(arena, stream, element);
}
