// What the reader and the writer of NumPy's .npy format share.
#pragma once

#include "io/files.h"

enum { MAGIC_LENGTH = 6, BATCH_BYTES = 1 << 20 };

#define NPY_MAGIC "\x93NUMPY"

// By Scalar. NumPy has no bf16, which is written as f32.
static const char *const NPY_CODES[SCALAR_COUNT + 1] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",  "u4",
                                                        "u8", "f4", "f8", "f2", "f4", "c8", "c16", NULL};

// Reads an array from where the stream stands. `length` is -1 if that is not known.
Array *npy_read_stream(Arena *arena, FILE *stream, int64_t length, const Declared *declared);
