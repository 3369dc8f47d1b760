# Reads with computed subscripts, and what many positions share. See tests/tool/test_structure.py.
- name: a back projection has its lanes along the image, and its sines in a table
  spec:
    params: {n: 1024}
    inputs: {sino: {type: f32, shape: [720, 1536]}, theta: {type: f32, shape: [720]}}
    steps:
      - reduce: |
          t = x * cos(theta[a]) + y * sin(theta[a])
          k = t.floor.to_i
          (1 - (t - k)) * sino[a, k] + (t - k) * sino[a, k + 1]
        shape: [n, n, 720]
        index: [y, x, a]
        axis: 2
        into: image
    outputs: [image]
  gpu: {forms: [tiles, columns], ptx: {'cvt\.rzi\.s32\.f32': 16..}, emitted: {'^doubted\d*:': 1..}, local_bytes: ..32}
  cpu: {kernels: 2, ir: {'= cos\.': 1}}
- name: subscripts that are remainders of converted floats get no second copy of the body
  workload: apps/pic
  gpu: {emitted: {'^doubted\d*:': 0}}
- name: the counter of a loop in a block is an axis of a table
  spec:
    params: {n: 100000, terms: 64}
    steps: [{map: 's = 0.0; for k in 0...terms do s += i * cos(0.1 * k) end; s', shape: n, index: i, into: y}]
    outputs: [y]
  gpu: {kernels: 2}
- name: what few positions share gets no table
  spec:
    params: {n: 100, terms: 64}
    steps: [{reduce: 'i * cos(0.1 * k)', shape: [n, terms], index: [i, k], axis: 1, into: y}]
    outputs: [y]
  gpu: {kernels: 1}
- name: a fold of over 2^31 positions indexes its small arrays in 32 bits
  spec:
    params: {n: 4096, views: 360}
    inputs: {at: {type: i32, shape: [views, n]}, table: {type: f32, shape: [1000]}}
    steps: [{reduce: 'table[(at[a, x] + y) % 1000]', shape: [n, n, views], index: [y, x, a], axis: 2, into: image}]
    outputs: [image]
  gpu: {ptx: {'setp\.lt\.u64': ..2}}
- name: a fold of 30 doubles does not spill
  spec:
    inputs: {x: {type: f64, shape: [4000000]}}
    steps:
      - {reduce: 't = Array.new(30, x); for k in 1...30 do t[k] = t[k - 1] * x end; t', where: x > 0.3, into: moments}
    outputs: [moments]
  gpu: {local_bytes: 0}
- name: nor does one down columns
  spec:
    inputs: {x: {type: f64, shape: [40000, 100]}}
    steps: [{reduce: 't = Array.new(30, x); for k in 1...30 do t[k] = t[k - 1] * x end; t', axis: 0, into: moments}]
    outputs: [moments]
  gpu: {local_bytes: 0}
- name: a loop of maps that collects is one map
  spec:
    params: {paths: 100000, steps: 1000}
    inputs: {z: {type: f32, shape: [steps, paths]}}
    steps:
      - {map: '100.0', shape: paths, into: s}
      - {repeat: steps, counter: t, collect: {path: s}, steps: [{map: 's + s * z[t, i]', index: i, into: s}]}
    outputs: [path]
  gpu: {loops: [], kernels: 1}
  cpu: {loops: []}
- name: a long body at few positions may take all registers
  workload: npbench/lu
  gpu: {ptx: {'\.maxntid 32\s+\.minnctapersm 1\b': 1}}
- name: a member masks none of a long row's elements
  workload: fields/viterbi
  gpu: {emitted: {'^tiles\d*:': 1..}, ptx: {'selp\.f32 \S+ \S+ 0fFF800000': ..4}}
- name: arrays on the chip leave few warps, so a loop over them overlaps its loads
  workload: fields/smith_waterman
  gpu: {emitted: {'"llvm.loop.unroll.count", i32 8': 1}}
