// What the values of a step's keys are called elsewhere, and what is meant by a key on a verb that lacks it.
#pragma once

#include "support/text.h"

extern const Habit OP_HABITS[], BORDER_HABITS[], CALL_HABITS[];
// The words of these are VERB.KEY.
extern const Habit MISPLACED_KEYS[], MISSING_KEYS[];
