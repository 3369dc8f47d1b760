# How complex numbers move. See tests/tool/test_structure.py.
- name: a map moves the caller's complex numbers in whole vectors, and stores nothing else
  spec:
    inputs: &singles {z: {type: c64, shape: [n]}, w: {type: c64, shape: [n]}}
    steps: [{map: z * w + z.abs, into: y}]
    outputs: [y]
  set: &large {n: 4194304}
  gpu: {kernels: 1, bytes: 100663296, loads: {16: 2.., 4: 0}, stores: {16: 1.., 4: 0}}
  cpu: {kernels: 1, llvm: {'load <\d\d+ x float>': 2..}}
- name: a quotient of doubles is vectorised
  spec:
    inputs: {z: {type: c128, shape: [n]}, w: {type: c128, shape: [n]}}
    steps: [{map: sqrt(z) / w, into: y}]
    outputs: [y]
  set: *large
  gpu: {kernels: 1, loads: {16: 2.., 8: 0}}
  cpu: {llvm: {'fdiv <[48] x double>': 1.., 'i128 %': 0}}
- name: a gather loads both parts at once
  spec:
    inputs: {z: {type: c128, shape: [n]}}
    steps: [{map: 'z[i * 7 % n]', shape: n, index: i, into: y}]
    outputs: [y]
  set: *large
  gpu: {kernels: 1, loads: {16: 1.., 8: 0}}
- name: the parts of an input are not stored even without fusion
  spec:
    inputs: *singles
    steps: [{reduce: z.conj * w, into: dot}, {map: dot.abs, into: y}]
    outputs: [y]
  set: *large
  flags: [--no-fuse]
  gpu: {kernels: 2, loads: {16: 2..}}
- name: a complex input that is an output needs no kernel
  spec: {inputs: *singles, steps: [{zip: [z, w], into: y}], outputs: [y]}
  set: *large
  gpu: {kernels: 0}
- name: a whole power of a complex number is products
  spec: {inputs: *singles, steps: [{map: z ** 5 + w ** -2.0, into: y}], outputs: [y]}
  set: *large
  gpu: {ir: {'\b(log|exp|loop)\b': 0}}
- name: a complex product is four plain products, in one kernel that writes the caller's numbers
  spec:
    inputs: &matrices {a: {type: c128, shape: [2048, 2048]}, b: {type: c128, shape: [2048, 2048]}}
    steps: [{reduce: 'a[:, :, nil] * b.conj', axis: 1, into: c}, {map: c * 2i, into: c}]
    outputs: [c]
  gpu: {forms: [matrix units], local_bytes: 0, plan: {'sum \d [+-]=': 4}}
  cpu: {forms: [packed blocks], llvm: {'call .*fmuladd\.v\d+f64': 24..}}
- name: a real factor takes half of the products, and parts that lie apart are copied asynchronously
  spec:
    inputs: {x: {type: f32, shape: [2048, 2048]}, y: {type: f32, shape: [2048, 2048]}}
    steps: [{reduce: 'x[:, :, nil] * complex(x, y)', axis: 1, into: c}]
    outputs: [c]
  gpu: {forms: [matrix units], plan: {'sum \d [+-]=': 2}, ptx: {'ld\.global': 0}}
- name: complex singles may be summed in singles
  spec:
    accumulate: f32
    inputs: {a: {type: c64, shape: [2048, 2048]}}
    steps: [{reduce: 'a[:, :, nil] * a', axis: 1, into: c}]
    outputs: [c]
  cpu: {llvm: {'call .*fmuladd\.v\d+f32': 24..}}
- name: strict products are rounded first
  spec: {inputs: *matrices, steps: [{reduce: 'a[:, :, nil] * b', axis: 1, into: c}], outputs: [c]}
  flags: [--math, strict]
  gpu: {forms: [register tiles], ptx: {'fma\.': 0}}
