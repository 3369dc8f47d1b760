// The emitter of each form in schedule/forms.h. Each emits the whole body of the function in hand.
#pragma once

#include "codegen/emit.h"

void gpu_map(Emitter *e);
void gpu_reduce_rows(Emitter *e);
void gpu_reduce_columns(Emitter *e);
void gpu_contraction(Emitter *e);
void gpu_nest(Emitter *e);
void gpu_segments(Emitter *e);
void gpu_crosswise(Emitter *e);
void gpu_resident_rows(Emitter *e);
void gpu_scan(Emitter *e);
void gpu_scan_lines(Emitter *e);
void gpu_scan_columns(Emitter *e);
void gpu_scatter_privately(Emitter *e);
void gpu_scatter_by_rows(Emitter *e);
void gpu_scatter_atomically(Emitter *e);
void gpu_thread_lists(Emitter *e);
void gpu_shortlist(Emitter *e);
void gpu_partition(Emitter *e);
void gpu_fft(Emitter *e);
void gpu_trip(Emitter *e);
void gpu_stream(Emitter *e);
void gpu_loop(Emitter *e);
void gpu_single(Emitter *e);
void gpu_shares(Emitter *e);
void gpu_sweep(Emitter *e);
