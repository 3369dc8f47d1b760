// What the keys of a spec are called elsewhere.
#pragma once

#include "support/text.h"

extern const Habit SPEC_HABITS[], PARAM_HABITS[], INPUT_HABITS[], PROCEDURE_HABITS[];
// For a step that has no verb, and for the other keys of any step.
extern const Habit VERB_HABITS[], KEY_HABITS[];
