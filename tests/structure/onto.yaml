# Each way to scatter onto an array; see lib/plan/onto.c, and tests/tool/test_structure.py.
# The caller's array and its copy take 134,217,728 bytes, and fresh bins would take as much again.
- name: values that are set are only stored
  spec:
    inputs: {a: {type: f32, shape: [16777216]}, cell: {type: i32, shape: [10000]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: set, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {bytes: ..136000000, forms: [tiles], kernels: 1}
- name: sums of words go to the cells by atomics
  spec:
    inputs: {a: {type: i32, shape: [16777216]}, cell: {type: i32, shape: [10000]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: sum, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {bytes: ..136000000, forms: [shared bins]}
  cpu: {forms: [shared bins]}
- name: few values find each other without atomics
  spec:
    inputs: {a: {type: f32, shape: [16777216]}, cell: {type: i32, shape: [64]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: sum, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {bytes: ..136000000, kernels: 1, plan: {zeroed: 0}}
- name: more are folded in a hash table
  spec:
    inputs: {a: {type: f32, shape: [16777216]}, cell: {type: i32, shape: [10000]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: sum, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {bytes: ..136000000, forms: [shared bins, tiles], ptx: {\.cas\.b64: 1..}}
  cpu: {kernels: 2}
- name: or, without atomics, are sorted
  spec:
    inputs: {a: {type: f32, shape: [16777216]}, cell: {type: i32, shape: [10000]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: product, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {bytes: ..136000000}
- name: as many values as cells go to fresh bins
  spec:
    inputs: {a: {type: f32, shape: [16777216]}, cell: {type: i32, shape: [16777216]}}
    steps: [{repeat: 9, steps: [{scatter: 3, at: cell, op: sum, onto: a, into: a}]}]
    outputs: [a]
  flags: [--host-loops]
  gpu: {forms: [shared bins, tiles], ptx: {\.cas\.b64: 0}}
- name: where nothing comes in vectors, neighbouring bins are in neighbouring lanes, each of which loads its own key
  spec:
    inputs: {key: {type: i32, shape: [1048576]}}
    steps: [{scatter: 1, at: "key[p] + c", shape: [1048576, 4], index: [p, c], bins: 1000000, into: counts}]
    outputs: [counts]
  gpu: {forms: [shared bins], items: 4, loads: {4: 5}}
