# What loops become. See tests/tool/test_structure.py.
- name: a loop of maps is one map, four passes to a turn
  spec:
    params: {passes: 100}
    inputs: &vector {x: {type: f32, shape: [1048576]}}
    steps: [{map: x, into: y}, {repeat: passes, steps: [{map: y * y + 0.1, into: y}]}]
    outputs: [y]
  gpu: {loops: [], kernels: 1, bytes: 8388608, ir: {= fma: 5}}
- name: a loop of a stencil runs in trips, with a barrier for each pass of each zone
  spec: &smoothing
    inputs: {u: {type: f32, shape: [4096, 4096]}}
    steps:
      - repeat: 100
        steps: [{stencil: "(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4", over: u, border: clamp, into: u}]
    outputs: [u]
  gpu: {loops: [trips], forms: [tiles in registers], passes_per_trip: 4.., barriers: 2, index_bits: 32}
- name: without trips its two buffers take turns
  spec: *smoothing
  flags: [--passes-per-trip, "1"]
  gpu: {loops: [host], kernels: 1, bytes: 201326592}
- name: a trip of rank 1 needs no shared memory
  spec:
    inputs: *vector
    steps: [{repeat: 100, steps: [{stencil: "(x[-1] + x[1]) / 2", over: x, border: clamp, into: x}]}]
    outputs: [x]
  gpu: {loops: [trips], barriers: 0, ptx: {(ld|st)\.shared: 0}}
- name: a step that only renames an array costs nothing
  spec:
    inputs: {u: {type: f32, shape: [4096, 4096]}}
    steps:
      - repeat: 100
        steps: [{stencil: "u[-1, 0] + u[0, 1]", over: u, border: clamp, into: v}, {map: v, into: u}]
    outputs: [u]
  flags: [--passes-per-trip, "1"]
  gpu: {kernels: 1, plan: {'^  allocate': 1}}
- name: a small loop with a condition is one cooperative kernel
  spec: &small_loop
    inputs: {x: {type: f32, shape: [65536]}}
    steps:
      - repeat: 100
        until: top < 1
        steps: [{reduce: x, op: max, into: top}, {map: x / top, into: x}]
    outputs: [x]
  gpu: {loops: [cooperative], forms: [shares, shares, registers], ptx: {\.entry: 1}}
- name: unless host loops are asked for
  spec: *small_loop
  flags: [--host-loops]
  gpu: {loops: [host]}
- name: long passes with no condition are left to the host
  spec:
    inputs: {x: {type: f32, shape: [67108864]}}
    steps: [{repeat: 100, steps: [{reduce: x, op: max, into: top}, {map: x / top, into: x}]}]
    outputs: [x]
  gpu: {loops: [host]}
