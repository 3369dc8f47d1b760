// The parts of arrays that steps store into.
#pragma once

#include "block/views.h"

// As lower_view, outside any block.
View lower_part(Lowering *l, const View *array, const Ast *ast);
