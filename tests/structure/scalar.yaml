# What becomes of a block. See tests/tool/test_structure.py.
- name: a subscript that ranges show to be inside has no check
  spec:
    inputs: {x: {type: f32, shape: [n, m]}, table: {type: f32, shape: [256]}, key: {type: u8, shape: [n, m]}}
    steps: [{map: "x[i, j] + table[key] + table[j % 256]", index: [i, j], into: y}]
    outputs: [y]
  set: &large {n: 2000, m: 3000}
  gpu: {checks: 0, can_fault: false}
- name: one that they do not keeps its check
  spec:
    inputs: {table: {type: f32, shape: [m]}, key: {type: i32, shape: [n]}}
    steps: [{map: "table[key]", into: y}]
    outputs: [y]
  set: *large
  gpu: {checks: 1, can_fault: true}
- name: a check that is the same everywhere is made by the host
  spec:
    params: {k: 3}
    inputs: {table: {type: f32, shape: [m]}, x: {type: f32, shape: [n]}}
    steps: [{map: "x * table[k]", into: y}]
    outputs: [y]
  set: *large
  gpu: {checks: 1, can_fault: false}
- name: what is the same everywhere is computed by the host
  spec:
    params: {a: 2.0, b: 3.0}
    inputs: {x: {type: f32, shape: [n]}}
    steps: [{map: x * exp(a / b), into: y}]
    outputs: [y]
  set: {n: 1000000}
  gpu: {ptx: {\b(ex2|div|rcp)\.: 0}}
- name: indices come without a division, and in 32 bits
  spec:
    params: {n: 2000, m: 3000}
    steps: [{map: f32(i) + f32(j), shape: [n, m], index: [i, j], into: y}]
    outputs: [y]
  gpu: {divisions: 0, index_bits: 32}
- name: a domain of 2^31 positions or more takes the general version
  spec:
    params: {n: 65536, m: 65536}
    steps: [{map: u8(i + j), shape: [n, m], index: [i, j], into: y}]
    outputs: [y]
  gpu: {index_bits: 64}
- name: dividing by a param is multiplying
  spec:
    params: {k: 7, n: 1000000}
    steps: [{map: i / k + i % k, shape: n, index: i, type: i32, into: y}]
    outputs: [y]
  gpu: {divisions: 0}
- name: equal values are computed once
  spec:
    inputs: &vector {x: {type: f32, shape: [1048576]}}
    steps: [{map: sin(x) + 1, into: a}, {map: sin(x) * a, into: y}]
    outputs: [y]
  gpu: {ir: {= sin\.: 1, = load: 1}}
- name: a constant param is folded
  spec:
    params: {mode: {value: 0, const: true}}
    inputs: *vector
    steps: [{map: "mode == 1 ? sin(x) : x + 1", into: y}]
    outputs: [y]
  gpu: {ir: {sin: 0}}
- name: a multiply and an add fuse
  spec: &multiply_add {inputs: *vector, steps: [{map: x * x + 1, into: y}], outputs: [y]}
  gpu: {ptx: {fma\.rn: 5, (mul|add)\S*\.f32: 0}}
- name: but not under strict math
  spec: *multiply_add
  flags: [--math, strict]
  gpu: {ptx: {fma\.rn: 0}}
- name: a short loop over neighbours is written out
  spec:
    inputs: *vector
    steps:
      - stencil: "sum = 0.0; for k in -2..2 do sum += x[k] end; sum"
        over: x
        offsets: {distance: 2}
        border: clamp
        into: y
    outputs: [y]
  gpu: {checks: 0, ir: {\bloop\b: 0}}
- name: only the fields of a record that are used are loaded
  spec:
    types: {Body: {a: f32, b: f32, c: f32, d: f32}}
    inputs: {p: {type: Body, shape: [1048576]}}
    steps: [{map: p.a + p.c, into: y}]
    outputs: [y]
  gpu: {loads: {16: 2, 4: 2}}
