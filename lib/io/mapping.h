// Files that are mapped instead of read. Another program may save such a file again at any time, which changes the
// memory or takes it away. Neither harms the process, and whoever has used the memory asks afterwards whether it held.
#pragma once

#include "types/array.h"

#include <stdio.h>

// Read-only storage over the file behind `stream`, from `offset` on. NULL if it cannot be mapped.
Storage *storage_map(FILE *stream, const char *path, int64_t offset);

typedef struct Mapping Mapping;

// NULL unless the array's elements lie in a mapped file.
const Mapping *mapping_of(const Array *array);
// Fails, naming the file, if it has been written since it was mapped. One that was only replaced by another is
// unharmed.
bool mapping_check(const Mapping *mapping, Error *error);
// The same on every machine that has mapped this very file, and otherwise almost surely different.
uint64_t mapping_identity(const Mapping *mapping);
// A new reference to the same elements, with a copy of those that lie in a mapped file, so that they stay as they are.
Array *array_off_mappings(Array *array, Error *error);
