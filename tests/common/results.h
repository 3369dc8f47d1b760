// Runs many specs in one process, for tests/tool/test_agreement.py: starting a GPU takes far longer than a spec does.
#pragma once

// For each line "DEVICE WAY RANKS SLABS FILE" of the standard input, prints the outputs in strict math as JSON, and
// then a line "end". WAY is fused, unfused, or trips:N for N passes a trip. The ranks are threads, and the run streams
// unless SLABS is 0. Returns an exit status, at once after an error, which may have left the device unusable.
int serve_results(void);
