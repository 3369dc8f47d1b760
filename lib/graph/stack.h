// `stack`: the fields of a step's tuple lie along further axes. Private to this folder.
//
// A map yields every field, and the step itself runs over the longer domain, where each position picks its own. That
// is right wherever steps run; plan/stacks.c then makes one node of the two, which runs the block once.
#pragma once

#include "graph/checker.h"

View check_stacked_map(Step *step);
// For a scatter that has begun. It begins again over the longer domain, with its value, `at` and `where` lowered.
void stack_scatter(Step *step);
