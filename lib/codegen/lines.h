// Says in the PTX which line of the spec each instruction comes from. Without line info, all of this does nothing.
#pragma once

#include "codegen/emit.h"

void lines_begin(Emitter *e);
// For `e->function`, which is new. What no block has written goes to the last step of the kernel in hand.
void lines_begin_function(Emitter *e, const char *name);
void lines_end(Emitter *e);

// What is emitted from here on comes from `place`, if that is anywhere. Gives what to hand to leave_place.
LLVMMetadataRef enter_place(Emitter *e, Place place);
void leave_place(Emitter *e, LLVMMetadataRef outer);
