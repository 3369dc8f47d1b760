// Saving arrays in the files that were planned for them. Failures unwind through the arena, and leave every file as
// it was.
#pragma once

#include "io/output_plan.h"

typedef struct Saving Saving;

// Every size of the plan has to be known.
Saving *saving_new(Arena *arena, const OutputPlan *plan, Unfinished *unfinished);
// Takes the array of the output with that number, on the host. It is held only until its file can be written.
void saving_add(Saving *saving, int number, Array *array);
// Instead of that: makes the empty file of an output, for others to fill by the path that is returned. NULL, with
// nothing done, unless the output has one ordinary file to itself.
const char *saving_delegate(Saving *saving, int number);
// Writes what goes to pipes and devices, which cannot be taken back, and then gives all files their names.
void saving_commit(Saving *saving);

// All of that for one array.
bool array_save(Array *array, const char *path, const Picture *picture, Error *error);
