# Transforms. See tests/tool/test_structure.py.
- name: a row that fits stays on the chip, and goes through shared memory only between stages
  spec: &rows
    params: {rows: 4096, n: 4096}
    inputs: {x: {type: c64, shape: [rows, n]}}
    steps: [{fft: x, into: y}]
    outputs: [y]
  gpu: {forms: [butterflies in registers], block: 256, barriers: 3, local_bytes: 0, index_bits: 32}
  cpu: {forms: [butterflies across lines], vector_instructions: 100..}
- name: a tile of short rows is loaded and stored as one run
  spec: *rows
  set: {rows: 1000000, n: 16}
  gpu: {kernels: 1, barriers: 3}
- name: a large stage loads only some of its twiddles
  spec: *rows
  gpu: {ptx: {'\.global .*twiddles_f32_256_': 6, '\.global .*twiddles_f32_16_': 15}}
- name: a million points take two passes
  spec: *rows
  set: {rows: 16, n: 1048576}
  gpu: {kernels: 2, local_bytes: 0}
- name: a prime length is one kernel, after one for its tables
  spec: *rows
  set: {n: 1021}
  gpu: {kernels: 2, local_bytes: 0}
- name: the two transforms of a long convolution share a pass
  spec: *rows
  set: {n: 100003, rows: 16}
  gpu: {kernels: 6} # three make the tables
- name: a large prime factor does not have the whole line padded
  spec: *rows
  set: {n: 9472}
  gpu: {kernels: 3, plan: {'fft over \[\S+ 80, 256\]': 1}}
- name: tables are made once, before a loop
  spec:
    inputs: {x: {type: c64, shape: [4096, 1021]}}
    steps: [{repeat: 100, steps: [{fft: x / 32, into: x}]}]
    outputs: [x]
  gpu: {plan: {'\n  launch': 1}}
- name: the maps before and after a transform share its kernel, also where it keeps half of the terms
  spec:
    inputs: {x: {type: f32, shape: [4096, 1024]}, window: {type: f32, shape: [1024]}}
    steps: [{map: x * window, into: w}, {fft: w, real: true, into: f}, {map: log(f.abs2), into: y}]
    outputs: [y]
  gpu: {kernels: 1, bytes: 25186304}
  cpu: {kernels: 1}
- name: a real inverse, a map and a real transform are one kernel
  spec:
    inputs: {f: {type: c64, shape: [4096, 513]}}
    steps: [{fft: f, real: true, inverse: true, into: u}, {fft: u * u, real: true, into: g}]
    outputs: [g]
  gpu: {kernels: 1}
- name: a costly map is not copied for each of a thread's values
  spec:
    inputs: {x: {type: f32, shape: [4096, 1024]}}
    steps: [{fft: gamma(gamma(x) + 1) * gamma(gamma(x + 2) + 3) * gamma(gamma(x + 4) + 5), into: y}]
    outputs: [y]
  gpu: {forms: [tiles, butterflies in registers]}
- name: a transform in a short loop stays on the device
  spec:
    inputs: {u: {type: c128, shape: [256]}}
    steps:
      - repeat: 10000
        steps: [{fft: u * u.abs2, into: f}, {fft: f * 0.5, inverse: true, into: u}]
    outputs: [u]
  gpu: {loops: [cooperative], kernels: 3} # the parts of u are split before the loop, and paired after it
- name: a step of a solver in two dimensions is three kernels, which call sin and cos instead of holding them
  workload: apps/spectral
  gpu: {plan: {'\n  launch fft': 3}, ptx: {'\.func.*__(nv|ikra)_sinf\(': 1..}}
- workload: npbench/stockham_fft
  gpu: {kernels: 2, local_bytes: 0}
