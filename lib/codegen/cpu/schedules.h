// The emitter of each form in schedule/forms.h. Each emits the work of one task in one launch.
#pragma once

#include "codegen/emit.h"

void cpu_map(Emitter *e);
void cpu_reduce_rows(Emitter *e);
void cpu_reduce_columns(Emitter *e);
void cpu_contraction(Emitter *e);
void cpu_segments(Emitter *e);
void cpu_crosswise(Emitter *e);
void cpu_resident_rows(Emitter *e);
void cpu_scan(Emitter *e);
void cpu_scan_lines(Emitter *e);
void cpu_scan_columns(Emitter *e);
void cpu_scatter_privately(Emitter *e);
void cpu_scatter_atomically(Emitter *e);
void cpu_shortlist(Emitter *e);
void cpu_partition(Emitter *e);
void cpu_fft(Emitter *e);
void cpu_trip(Emitter *e);
