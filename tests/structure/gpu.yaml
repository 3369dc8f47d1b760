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
- name: a product of f32 is widened for the matrix units, copied ahead, and indexed in 32 bits
  workload: probes/product_f32
  gpu:
    forms: [matrix units]
    local_bytes: 0
    ptx: {'mma\.sync\.aligned\.m16n8k4\.row\.col\.f64': 16.., 'cp\.async\.c[ag]\.shared': 2.., 'mul\.lo\.s64': 0}
- name: before sm_90 they take half as many rows
  workload: probes/product_f64
  flags: [--arch, sm_80]
  gpu: {forms: [matrix units], ptx: {'mma\.sync\.aligned\.m8n8k4': 16..}}
- name: a chip that is slow at f64 keeps a product in registers
  workload: probes/product_f32
  flags: [--arch, sm_86]
  gpu: {forms: [register tiles], ptx: {'mma\.': 0, 'fma\.rn\.f64': 16..}}
- name: and adds in f32 there if it may
  workload: probes/product_f32
  flags: [--arch, sm_86, --accumulate, f32]
  gpu: {forms: [register tiles], ptx: {'fma\.rn\.f32': 16.., 'fma\.rn\.f64': 0}}
- name: half floats go to the tensor cores, and the cast after them is part of the finish
  workload: probes/product_f16
  gpu: {forms: [matrix units], local_bytes: 0, ptx: {'mma\.sync\.aligned\.m16n8k16': 16.., ldmatrix: 2..}}
- name: on sm_75 too, which has no asynchronous copies
  workload: probes/product_f16
  flags: [--arch, sm_75]
  gpu: {forms: [matrix units], ptx: {'mma\.sync\.aligned\.m16n8k8': 16.., 'cp\.async': 0}}
- name: a large patch runs a slice behind, and so has a fifth slice of 16 products after its loop
  workload: probes/product_f64
  gpu: {items: 16, ptx: {'mma\.sync': 80}}
- name: a small one does not, since the assembler may then leave out a wait
  spec:
    inputs: {a: {type: f64, shape: [15, 128]}, b: {type: f64, shape: [128, 63]}}
    steps: [{reduce: "a[:, :, nil] * b", axis: 1, into: c}]
    outputs: [c]
  gpu: {items: 2, ptx: {'mma\.sync': 8}}
- name: any other operator has tiles in registers
  workload: probes/min_plus
  gpu: {forms: [register tiles], items: 16}
- name: a long fold with few results is split, to fill the chip
  spec:
    inputs: {a: {type: f32, shape: [262144, 64]}}
    steps: [{reduce: "a[:, :, nil] * a[:, nil, :]", axis: 0, into: c}]
    outputs: [c]
  gpu: {forms: [matrix units], grid: 64.., ptx: {'atom\.': 0}}
- name: a kernel waits for the one before by itself, so that it can be launched early
  workload: triad
  gpu: {ptx: {griddepcontrol.wait: 1, 'ld\.global(?s:.*)griddepcontrol': 0}}
- name: a quotient by a param multiplies, and divides only what is extreme
  spec:
    params: {h: 0.3}
    inputs: {x: {type: f64, shape: [n]}}
    steps: [{map: x / h, into: y}]
    outputs: [y]
  gpu: {emitted: {'^extreme\d*:': 1..}, ptx: {fma.rn.f64: 2..}}
- name: but one by a power of two is only a product
  spec:
    inputs: {x: {type: f64, shape: [n]}}
    steps: [{map: x / 4, into: y}]
    outputs: [y]
  gpu: {ptx: {fma.rn.f64: 0, div.rn: 0}}
