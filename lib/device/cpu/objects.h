// Loads object files into this process, with LLVM's ORC.
#pragma once

#include "support/error.h"

bool object_load(const char *image, size_t length, void **object, Error *error);
bool object_find(void *object, const char *name, void **address, Error *error);
void object_unload(void *object);
