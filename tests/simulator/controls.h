// What tests can ask of the simulated driver, beyond the CUDA Driver API.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    long calls;        // so far; those that only release something are not counted
    long failing_call; // the call with this number fails; 0 for none
    const char *failed;
    size_t capacity; // of device memory
    bool old_driver; // without cooperative launches

    long live_objects; // allocations, streams, events, modules and retained contexts
    long allocations, launches, modules_loaded;
    size_t uploaded_bytes, copied_bytes, bytes_in_use;
    unsigned last_grid, last_block;
} Controls;

// A CUfunction. Tests make their own to try the sizer with.
typedef struct {
    void *entry;
    int registers, static_shared, max_block;
    int dynamic_shared; // that it has asked to be allowed
} SimulatedFunction;

#define CONTROLS_SYMBOL "simulator_controls"
