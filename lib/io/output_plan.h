// Which files some outputs go to. It needs only their types and shapes, so it can be made before the work, to refuse
// all that would fail after it. Failures unwind through the arena.
#pragma once

#include "io/protection.h"
#include "io/writers.h"

enum { MAX_FRAMES = 1 << 20 };

typedef struct {
    const char *name;
    const char *path; // NULL if it is not saved. A `{}` stands for each index of the first axis, which is a frame
    const Type *type;
    Extent extent; // -1 for a size that is not known yet
    Picture picture;
    bool is_one_file; // whatever its path has
} Output;

typedef struct {
    Destination destination;
    const Writer *writer;
    IntVec outputs; // in order
    bool is_frame;
    double least_bytes;
} PlannedFile;

typedef struct {
    const Output *outputs;
    IntVec *files_of; // by output: its one file, or its frames in order
    VEC(PlannedFile) files;
} OutputPlan;

// Adds to `protection` what the plan itself writes through a descriptor.
OutputPlan plan_outputs(Arena *arena, const Output *outputs, int count, Protection *protection);
// Finds what only the file systems can tell: whether each folder takes a new file, and whether there is room.
void plan_rehearse(Arena *arena, const OutputPlan *plan, Unfinished *unfinished);

bool output_has_frames(const Output *output);
Extent frame_extent(const Extent *whole);
