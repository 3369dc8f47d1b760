# Which reduces are contractions, and what shares their kernels. Every device decides that alike.
- name: both operands transposed
  spec:
    params: &size {n: 512}
    inputs: &matrices {a: {type: f32, shape: [n, n]}, b: {type: f32, shape: [n, n]}, v: {type: f32, shape: [n]}}
    steps: [{reduce: "a[k, i] * b[j, k]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: &one_contraction {forms: [packed blocks]}
- name: slices
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "a[1::2, :-1, nil] * b[1:, ::-1]", axis: 1, into: c}]
    outputs: [c]
  cpu: *one_contraction
- name: an array times itself, under a mask that is left until the fold is done
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "a[i, k] * a[j, k]", where: j <= i, shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: &of_plain_products {forms: [packed blocks], llvm: {'call .*fmuladd\.v\d+f64': 12..}}
- name: a triangular operand
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "a[i, k] * b[k, j]", where: k <= i, shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: {forms: [packed blocks, tiles], plan: {masked: 1..}}
- name: a uniform factor is left until the fold is done
  spec:
    params: {n: 512, alpha: 1.5}
    inputs: *matrices
    steps: [{reduce: "a[:, :, nil] * b * alpha", axis: 1, into: c}]
    outputs: [c]
  cpu: *of_plain_products
- name: weights along the depth join an operand
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "v[k] * a[i, k] * b[k, j]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: *of_plain_products
- name: the maps before and after are fused in
  spec:
    params: *size
    inputs: *matrices
    steps:
      - {map: a * a - 1, into: left}
      - {reduce: "left[:, :, nil] * b", axis: 1, into: c}
      - {map: "max(c + v, 0)", into: c}
    outputs: [c]
  cpu: *of_plain_products
- name: the nearest of some points
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "abs(a[:, :, nil] - b)", op: argmin, axis: 1, into: c}]
    outputs: [c]
  cpu: *one_contraction
- name: distances
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "(a[:, nil, :] - b) ** 2", axis: 2, into: c}, {map: sqrt(c), into: c}]
    outputs: [c]
  cpu: *one_contraction
- name: batches, on an axis in the middle
  spec:
    inputs: {q: {type: f32, shape: [128, 8, 64]}, keys: {type: f32, shape: [128, 8, 64]}}
    steps: [{reduce: "q[i, h, k] * keys[j, h, k]", shape: [8, 128, 128, 64], index: [h, i, j, k], axis: 3, into: c}]
    outputs: [c]
  cpu: *of_plain_products
- name: a convolution with a stride and padding
  spec:
    inputs: {x: {type: f32, shape: [64, 64, 8]}, w: {type: f32, shape: [3, 3, 8, 16]}}
    steps:
      - reduce: |
          row = 2 * i + p - 1
          column = 2 * j + q - 1
          (row >= 0 && column >= 0 ? x[row, column, k] : 0) * w[p, q, k, o]
        shape: [32, 32, 16, 3, 3, 8]
        index: [i, j, o, p, q, k]
        axis: [3, 4, 5]
        into: c
    outputs: [c]
  cpu: *of_plain_products
- name: a matrix times a vector is not one, as nothing is read twice
  spec: {params: *size, inputs: *matrices, steps: [{reduce: a * v, axis: 1, into: c}], outputs: [c]}
  cpu: {forms: [rows]}
- name: nor is a block that reads at a row and a column together
  spec:
    params: *size
    inputs: *matrices
    steps: [{reduce: "a[i, k] * b[(i + k) % n, j]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}]
    outputs: [c]
  cpu: {plan: {contraction: 0}}
- name: tiles outside a triangle of results are skipped
  workload: npbench/syr2k
  gpu: &skipping {emitted: {'^needed\d*:': 1}}
- name: and so they are if only a later map leaves them out
  spec:
    params: *size
    inputs: *matrices
    steps:
      - {reduce: "a[i, k] * b[k, j]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}
      - {map: "i < j ? a : 2 * c", index: [i, j], into: c}
    outputs: [c]
  gpu: *skipping
- name: but not if both arms use the result
  spec:
    params: *size
    inputs: *matrices
    steps:
      - {reduce: "a[i, k] * b[k, j]", shape: [n, n, n], index: [i, j, k], axis: 2, into: c}
      - {map: "i < j ? -c : 2 * c", index: [i, j], into: c}
    outputs: [c]
  gpu: {emitted: {'^needed\d*:': 0}}
