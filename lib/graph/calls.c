// call: the steps of a procedure, checked in place.
#include "graph/checker.h"

void check_call(Checker *c, const StepDraft *draft) {
    fail_at(c->arena, draft->place, "unknown procedure");
}
