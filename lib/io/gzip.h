// Compressed tables, in and out.
#pragma once

#include "support/encoding.h"

#include <stdio.h>

// Fills an empty buffer, whose bytes the caller frees, also after a failure.
void gzip_read(Arena *arena, const char *path, Buffer *buffer);

// Compresses what is written to its stream into another. The arena closes it.
typedef struct Packer Packer;

Packer *packer_open(Arena *arena, FILE *destination);
FILE *packer_stream(const Packer *packer);
void packer_finish(Packer *packer);
