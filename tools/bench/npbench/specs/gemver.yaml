description: An update of rank two, and then a product with the transpose and one with the matrix.
params: {n: 8000, alpha: 1.5, beta: 1.2}
inputs:
  a: {type: f64, shape: [n, n]}
  u: {type: f64, shape: [2, n]}
  v: {type: f64, shape: [2, n]}
  y: {type: f64, shape: [n]}
  z: {type: f64, shape: [n]}
steps:
  - {map: 'a + u[0, :, nil] * v[0, :] + u[1, :, nil] * v[1, :]', into: b}
  - {reduce: 'y[:, nil] * b', axis: 0, into: x}
  - {map: beta * x + z, into: x}
  - {reduce: alpha * b * x, axis: 1, into: w}
outputs: [b, x, w]
