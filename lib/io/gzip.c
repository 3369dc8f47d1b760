#include "io/gzip.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

// --- Reading

// Past the allowance, a compressed table may be at most so many times its packed size. Measurements pack to about a
// third, and one row said over and over to a thousandth.
enum { ALLOWANCE_MIB = 256, MOST_EXPANSION = 100, PIECE_BYTES = 1 << 20 };

static void close_packed(void *file) {
    gzclose(file);
}

static void check_unpacking(Arena *arena, gzFile file, size_t unpacked) {
    int status;
    gzerror(file, &status);
    if (status == Z_MEM_ERROR) fail(arena, STATUS_MEMORY, "out of host memory");
    if (status == Z_ERRNO) fail(arena, STATUS_INVALID, "%s", strerror(errno));
    if (status != Z_OK) fail(arena, STATUS_INVALID, "its compressed data is damaged or cut short");
    bool is_allowed = unpacked <= (size_t)ALLOWANCE_MIB << 20;
    if (!is_allowed && (z_off_t)(unpacked / MOST_EXPANSION) > gzoffset(file))
        fail(arena, STATUS_INVALID,
             "it expands past the limit of %d MiB or %d times its size, whichever is more; unpack it first",
             ALLOWANCE_MIB, MOST_EXPANSION);
}

void gzip_read(Arena *arena, const char *path, Buffer *buffer) {
    gzFile file = gzopen(path, "rbe");
    if (!file) fail(arena, STATUS_INVALID, "%s", strerror(errno));
    arena_defer(arena, close_packed, file);
    size_t capacity = 0;
    for (int got = 1; got > 0;) {
        if (buffer->length + PIECE_BYTES > capacity) {
            capacity += capacity / 4 + PIECE_BYTES;
            char *larger = realloc(buffer->bytes, capacity + 1);
            if (!larger) fail(arena, STATUS_MEMORY, "out of host memory");
            buffer->bytes = larger;
        }
        got = gzread(file, buffer->bytes + buffer->length, PIECE_BYTES);
        buffer->length += (size_t)MAX(got, 0);
        check_unpacking(arena, file, buffer->length);
    }
    buffer->bytes[buffer->length] = '\0';
}

// --- Writing

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, USUAL_MEMORY_LEVEL = 8 };

struct Packer {
    FILE *stream, *destination;
    z_stream deflater;
    unsigned char buffer[1 << 16];
};

static void drain(Packer *packer, int flush) {
    z_stream *deflater = &packer->deflater;
    do {
        deflater->next_out = packer->buffer;
        deflater->avail_out = sizeof packer->buffer;
        deflate(deflater, flush);
        fwrite(packer->buffer, 1, sizeof packer->buffer - deflater->avail_out, packer->destination);
    } while (!deflater->avail_out);
}

static ssize_t pack_bytes(void *argument, const char *bytes, size_t length) {
    Packer *packer = argument;
    for (size_t done = 0; packer->destination && done < length; done += PIECE_BYTES) {
        packer->deflater.next_in = (Bytef *)bytes + done;
        packer->deflater.avail_in = (uInt)MIN(length - done, PIECE_BYTES);
        drain(packer, Z_NO_FLUSH);
    }
    return (ssize_t)length;
}

// The destination may be closed by now.
static void close_packer(void *argument) {
    Packer *packer = argument;
    packer->destination = NULL;
    if (packer->stream) fclose(packer->stream);
    deflateEnd(&packer->deflater);
}

Packer *packer_open(Arena *arena, FILE *destination) {
    Packer *packer = NEW(arena, Packer);
    packer->destination = destination;
    arena_defer(arena, close_packer, packer);
    packer->stream = fopencookie(packer, "w", (cookie_io_functions_t){.write = pack_bytes});
    int status = deflateInit2(&packer->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                              USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    if (!packer->stream || status != Z_OK) fail(arena, STATUS_MEMORY, "out of host memory");
    return packer;
}

FILE *packer_stream(const Packer *packer) {
    return packer->stream;
}

void packer_finish(Packer *packer) {
    fflush(packer->stream);
    drain(packer, Z_FINISH);
}
