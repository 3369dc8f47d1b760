// The files of std/, which cmake/EmbedStandard.cmake builds into the library.
#pragma once

#include "support/error.h"

// Each is named as a spec includes it, such as "std/linalg". One without a name ends the list.
extern const Source STANDARD_FILES[];
