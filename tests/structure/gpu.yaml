# The GPU's forms, beyond what workloads.yaml says of them. See tests/tool/test_structure.py.
- name: bytes move sixteen at a time
  spec: {inputs: {x: {type: u8, shape: [16777216]}}, steps: [{map: u8(x / 2), into: y}], outputs: [y]}
  gpu: {items: 16, loads: {16: 1, 1: 1}, stores: {16: 1, 1: 1}}
- name: what a kernel only reads comes through the read-only path
  spec: {inputs: &vector {x: {type: f32, shape: [16777216]}}, steps: [{map: x + 1, into: y}], outputs: [y]}
  gpu: {ptx: {ld\.global\.nc: 1..}, grid: 16384}
- name: few costly elements are spread over the GPU
  spec: {inputs: {x: {type: f32, shape: [4096]}}, steps: [{map: sin(x), into: y}], outputs: [y]}
  gpu: {block: 128, items: 1}
- name: a stencil has a copy that tests no border, and every other launch goes backwards
  spec:
    inputs: {x: {type: f32, shape: [4096, 4096]}}
    steps: [{stencil: "x[-1, 0] + x[0, 1]", over: x, border: wrap, into: y}]
    outputs: [y]
  gpu: {ir: {'^ interior:': 1}, divisions: 0, index_bits: 32, emitted: {trunc i64 %backwards: 1}}
- name: one long row is split over the GPU in one launch
  spec: {inputs: *vector, steps: [{reduce: x, op: max, into: y}], outputs: [y]}
  gpu: {forms: [rows], grid: 132.., loads: {16: 4..}}
- name: short rows share a block
  spec: {inputs: {x: {type: f32, shape: [65536, 4]}}, steps: [{reduce: x, axis: 1, into: y}], outputs: [y]}
  gpu: {forms: [rows], grid: 256}
- name: a few long columns are split too
  spec: {inputs: {x: {type: f32, shape: [1048576, 8]}}, steps: [{reduce: x, axis: 0, into: y}], outputs: [y]}
  gpu: {forms: [columns], grid: 132..}
- name: a short scan is one tile
  spec: {inputs: {x: {type: i32, shape: [4096]}}, steps: [{scan: x, type: i32, into: y}], outputs: [y]}
  gpu: {forms: [look-back scan], grid: 1}
- name: many columns are scanned side by side, with no barrier
  spec: {inputs: {x: {type: f32, shape: [64, 1048576]}}, steps: [{scan: x, axis: 0, into: y}], outputs: [y]}
  gpu: {forms: [column scan], barriers: 0, shuffles: 0}
- name: a few wide columns are cut into parts
  spec: {inputs: {x: {type: f32, shape: [65536, 64]}}, steps: [{scan: x, axis: 0, into: y}], outputs: [y]}
  gpu: {forms: [column scan], grid: 64}
- name: narrow columns are one sequence
  spec: {inputs: {x: {type: f32, shape: [65536, 3]}}, steps: [{scan: x, axis: 0, into: y}], outputs: [y]}
  gpu: {forms: [look-back scan]}
- name: private counts have 32 bits, whatever the result's type
  spec: {inputs: {x: {type: u8, shape: [16777216]}}, steps: [{scatter: 1, at: x, bins: 256, into: y}], outputs: [y]}
  gpu: {ptx: {'(atom|red)\S*shared\S*32': 1.., '(atom|red)\S*shared\S*64': 0}}
- name: a thread sums a run of values for one bin before it adds them to memory
  spec: {inputs: *vector, steps: [{scatter: x, at: i32(x) & 255, bins: 256, into: y}], outputs: [y]}
  gpu: {items: 4, ptx: {'^\s*add\S*\.f64': 5..}}
- name: many bins are not private
  spec:
    inputs: {x: {type: i32, shape: [16777216]}}
    steps: [{scatter: 1, at: x & 1048575, bins: 1048576, into: y}]
    outputs: [y]
  gpu: {forms: [shared bins], ptx: {\.shared: 0}}
- name: a loop that may escape tests its counter once in four passes
  spec:
    inputs: *vector
    steps: [{map: "n = i32(0); while n < 99 && x < 4 do x = x * x + 0.3; n += 1 end; n", into: y}]
    outputs: [y]
  gpu: {items: 1, ptx: {fma\.rn: 5..}}
