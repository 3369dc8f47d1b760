// A trip that streams. Its tiles and its arguments are those of trip.h, with patches that are one plane thick.
#pragma once

#include "schedule/gpu/cell_costs.h"
#include "schedule/gpu/pipeline.h"
#include "schedule/gpu/trip.h"

enum { MOST_REGISTERS = 255 }; // of a thread

void find_pipeline(const Specialized *kernel, Variant variant, Pipeline *pipeline);
// Where a queue's slots start in shared memory. The count of queues gives the end of all.
int queue_start(const Pipeline *pipeline, Variant variant, int queue);
// About what a thread needs.
int stream_registers(const Trip *trip, const Pipeline *pipeline, Variant variant);
// How many tiles are meant to share a multiprocessor.
int resident_streams(const Chip *chip, const Trip *trip, const Pipeline *pipeline, Variant variant);

// With one pass in a trip, a sink may get a source as it was loaded. Then it is not stored, and the host hands that
// array on instead. Gives the source, or -1.
int source_handed_on(const Specialized *kernel, Variant variant, int sink);
// That a thread can have, if so many tiles share a multiprocessor.
double most_stream_registers(const Chip *chip, Variant variant, int resident);
// Between a loop of steps that is not unrolled and a loop around it, NVIDIA's assembler holds the queues twice. This
// tells whether they would then spill.
bool crowds_nested_loops(const Chip *chip, const Trip *trip, const Pipeline *pipeline, Variant variant);
// Whether tiles in the interior get a copy of the steps of their own.
bool has_interior_steps(Variant variant, const CellCosts *cell);
