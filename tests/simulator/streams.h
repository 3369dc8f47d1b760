// What driver.c needs of the simulated streams.
#pragma once

#include "controls.h"
#include "machine.h"

#include "device/cuda/driver.h"

// What only the tests call, as a host program would.
// clang-format off
#define HOST_FUNCTIONS(X) \
    X(cuCtxSynchronize, (void)) \
    X(cuStreamQuery, (CUstream)) \
    X(cuLaunchHostFunc, (CUstream, void (*)(void *), void *)) \
    X(cuStreamBeginCapture_v2, (CUstream, CUstreamCaptureMode)) \
    X(cuStreamEndCapture, (CUstream, void **)) \
    X(cuGraphDestroy, (void *))
// clang-format on

#define DECLARE(name, parameters) EXPORT CUresult name parameters;
DRIVER_FUNCTIONS(DECLARE)
HOST_FUNCTIONS(DECLARE)

extern EXPORT Controls simulator_controls;

// Counts a call, and gives the error that it is to fail with, if any.
CUresult admit(const char *name, bool needs_context);
#define ADMIT(needs_context)                                                                                           \
    CUresult refusal = admit(__func__, needs_context);                                                                 \
    if (refusal) return refusal

CUresult made(void);
CUresult unmade(void *object);

// Calls work(copy) with a copy of `data` when the stream comes to it. Returns its result if that is at once.
CUresult enqueue(CUstream stream, CUresult (*work)(void *copy), const void *data, size_t bytes);
// The same, and waits for it.
CUresult enqueue_and_wait(CUstream stream, CUresult (*work)(void *copy), const void *data, size_t bytes);
void finish_all_work(void);
// For a call that may wait or allocate. Fails, and spoils the captures, if the thread's mode forbids that.
CUresult disturb_captures(void);
