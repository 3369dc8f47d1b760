description: LeNet-5, of two convolutions with pooling and three dense layers. The second pooling leaves `side` cells a side.
include: [std/linalg]
params: {n: 16, h: 256, side: 61}
inputs:
  x: {type: f32, shape: [n, h, h, 1]}
  k1: {type: f32, shape: [5, 5, 1, 6], sample: [-1, 1]}
  c1: {type: f32, shape: [6]}
  k2: {type: f32, shape: [5, 5, 6, 16], sample: [-1, 1]}
  c2: {type: f32, shape: [16]}
  w1: {type: f32, shape: [side, side, 16, 120], sample: [-1, 1]}
  b1: {type: f32, shape: [120]}
  w2: {type: f32, shape: [120, 84], sample: [-1, 1]}
  b2: {type: f32, shape: [84]}
  w3: {type: f32, shape: [84, 10], sample: [-1, 1]}
  b3: {type: f32, shape: [10]}
steps:
  - reduce: x[b, i + p, j + q, c] * k1[p, q, c, o]
    shape: [n, h - 4, h - 4, 6, 5, 5, 1]
    index: [b, i, j, o, p, q, c]
    axis: [4, 5, 6]
    into: y
  - {map: 'max(y + c1, 0)', into: y}
  - &pool
    reduce: y[b, 2 * i + p, 2 * j + q, c]
    shape: [n, 'size(y, 1) / 2', 'size(y, 2) / 2', 'size(y, 3)', 2, 2]
    index: [b, i, j, c, p, q]
    axis: [4, 5]
    op: max
    into: y
  - reduce: y[b, i + p, j + q, c] * k2[p, q, c, o]
    shape: [n, 'size(y, 1) - 4', 'size(y, 2) - 4', 16, 5, 5, 6]
    index: [b, i, j, o, p, q, c]
    axis: [4, 5, 6]
    into: y
  - {map: 'max(y + c2, 0)', into: y}
  - *pool
  - {reduce: 'y[:, :, :, :, nil] * w1', axis: [1, 2, 3], into: y}
  - {map: 'max(y + b1, 0)', into: y}
  - {call: 'matmul(y, w2)', into: y}
  - {map: 'max(y + b2, 0)', into: y}
  - {call: 'matmul(y, w3)', into: y}
  - {map: y + b3, into: out}
outputs: [out]
