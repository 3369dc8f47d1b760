// Where in the spec the code of one launch comes from. That of a cooperative kernel comes from its members.
#pragma once

#include "schedule/specialize.h"

// Calls `visit` on the kernel, or else on each of its members.
void visit_members(const Specialized *kernel, void (*visit)(void *context, const Specialized *member), void *context);
// Its loop if it runs one as a cooperative kernel, and otherwise its last step.
Place place_of_launch(const Specialized *kernel);
// With equal code, equal text means equal line info.
void print_places(Text *text, const Specialized *kernel);
