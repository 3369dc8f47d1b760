# The CPU's forms, on four threads. See tests/tool/test_structure.py.
- name: a map is vectorised, and shared among tasks
  spec: {inputs: &vector {x: {type: f32, shape: [16777216]}}, steps: [{map: x * x + 1, into: y}], outputs: [y]}
  cpu: {forms: [tiles], vector_instructions: 1.., tasks: 4..}
- name: so is exp, which calls no library
  spec: {inputs: *vector, steps: [{map: exp(x), into: y}], outputs: [y]}
  cpu: {vector_instructions: 1.., llvm: {'@expf': 0}}
- name: so is one that can fault
  spec:
    inputs: {x: {type: i64, shape: [16777216]}}
    steps: [{map: x * 3 + 1, type: i32, into: y}]
    outputs: [y]
  cpu: {checks: 1, vector_instructions: 1..}
- name: the middle of a stencil's row is vectorised
  spec:
    inputs: {x: {type: f32, shape: [2048, 2048]}}
    steps: [{stencil: "x[0, -1] + x[0, 1]", over: x, border: wrap, into: y}]
    outputs: [y]
  cpu: {ir: {'^ interior:': 1}, llvm: {'load <\d+ x float>': 2..}}
- name: a row takes in short last axes
  spec:
    params: {n: 2048}
    steps: [{map: f32(i + j + k), shape: [n, n, 3], index: [i, j, k], into: y}]
    outputs: [y]
  cpu: {plan: {along axes 1\.\.\.3: 1}}
- name: a sum of floats runs in accumulators side by side
  spec: {inputs: *vector, steps: [{reduce: x, into: y}], outputs: [y]}
  cpu: {forms: [rows], llvm: {'fadd <\d+ x double>': 1..}, tasks: 4..}
- name: the greatest float is found among integers
  spec: {inputs: *vector, steps: [{reduce: x, op: max, into: y}], outputs: [y]}
  cpu: {llvm: {'llvm\.smax\.v\d+i32': 1..}}
- name: and its position by searching only the best chunk
  spec: {inputs: *vector, steps: [{reduce: x, op: argmax, into: y}], outputs: [y]}
  cpu: {llvm: {'llvm\.smax\.v\d+i32': 1..}}
- name: columns are folded side by side
  spec: {inputs: &table {x: {type: f32, shape: [4096, 4096]}}, steps: [{reduce: x, axis: 0, into: y}], outputs: [y]}
  cpu: {forms: [columns], llvm: {'fadd <\d+ x double>': 1..}, tasks: 4..}
- name: and scanned so
  spec: {inputs: *table, steps: [{scan: x, axis: 0, into: y}], outputs: [y]}
  cpu: {forms: [column scan], llvm: {'fadd <\d+ x double>': 1..}, tasks: 4}
- name: a running extreme of floats is scanned in vectors
  spec: {inputs: *vector, steps: [{scan: x, op: max, into: y}], outputs: [y]}
  cpu: {forms: [look-back scan], llvm: {'%keys\S* = alloca': 1}, tasks: 4..}
- name: a select stores without a branch
  spec: {inputs: *vector, steps: [{select: x, where: x > 0, into: y}], outputs: [y]}
  cpu: {llvm: {store volatile float: 1..}}
- name: few bins need no atomics
  spec:
    inputs: &keys {x: {type: i32, shape: [16777216]}}
    steps: [{scatter: 1, at: x & 255, bins: 256, into: y}]
    outputs: [y]
  cpu: {forms: [private bins], llvm: {atomicrmw: 0}}
- name: many bins are shared
  spec: {inputs: *keys, steps: [{scatter: 1, at: x & 4194303, bins: 4194304, into: y}], outputs: [y]}
  cpu: {forms: [shared bins]}
- name: a loop of maps makes its passes in lockstep
  spec:
    inputs: *vector
    steps: [{map: x, into: y}, {repeat: 100, steps: [{map: y * y + 0.1, into: y}]}]
    outputs: [y]
  cpu: {loops: [], plan: {in lockstep: 1}, vector_instructions: 1..}
- name: and so does a block's loop of plain arithmetic
  spec:
    inputs: *vector
    steps: [{map: "n = i32(0); while n < 99 && x < 4 do x = x * x + 0.3; n += 1 end; n", into: y}]
    outputs: [y]
  cpu: {llvm: {'(fma\.v\d+f32|fmul <\d+ x float>)': 1..}}
- name: a matrix product multiplies patches in vector registers
  spec: &product
    params: {n: 1024}
    inputs: &factors {a: {type: f32, shape: [n, n]}, b: {type: f32, shape: [n, n]}}
    steps: [{reduce: "a[i, k] * b[k, j]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: {forms: [packed blocks], llvm: {'call .*fmuladd\.v\d+f64': 12..}, tasks: 4..}
- name: of f32, if it may add in that type
  spec: {<<: *product, accumulate: f32}
  cpu: {forms: [packed blocks], llvm: {'call .*fmuladd\.v\d+f32': 12..}}
- name: any other contraction is vectorised across its block
  spec:
    params: {n: 1024}
    inputs: *factors
    steps: [{reduce: "a[i, k] + b[k, j]", shape: [n, n, n], index: [i, j, k], axis: 2, op: min, into: c}]
    outputs: [c]
  cpu: {forms: [packed blocks], llvm: {'fadd <\d+ x float>': 1..}}
