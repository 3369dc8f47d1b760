// What tests can ask of the simulated driver, beyond the CUDA Driver API.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    long calls;        // so far; those that only release something are not counted
    long failing_call; // the call with this number fails; 0 for none
    const char *failed;
    const char *failing_function; // every call of this one fails, with the result that follows
    unsigned failing_result;
    unsigned unknown_attribute; // of the device, which cannot be read

    size_t capacity; // of device memory
    bool old_driver; // without cooperative launches
    bool refuses_clusters;
    bool has_watchdog;
    int devices;
    unsigned busy_devices, prohibited_devices; // a bit for each

    bool defers_work;    // as long as the order of the streams allows
    bool stages_at_once; // an upload that it may, which is otherwise read when its stream comes to it

    long live_objects; // allocations, streams, events, modules and retained contexts
    long allocations, launches, cooperative_launches, cluster_launches, modules_loaded, waits;
    size_t uploaded_bytes, copied_bytes, bytes_in_use;
    unsigned last_grid, last_block;
    long modules_with_lines;
} Controls;

// A CUfunction. Tests make their own to try the sizer with.
typedef struct {
    void *entry;
    int registers, static_shared, max_block;
    int dynamic_shared; // that it has asked to be allowed
    int cluster;        // blocks, if it has asked for one
} SimulatedFunction;

#define CONTROLS_SYMBOL "simulator_controls"
