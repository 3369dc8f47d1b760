description: alpha A' B, where A is lower triangular with a diagonal of ones.
params: {m: 1000, n: 1200, alpha: 1.5}
inputs:
  a: {type: f64, shape: [m, m]}
  b: {type: f64, shape: [m, n]}
steps:
  - {reduce: 'a[k, i] * b[k, j]', where: k > i, shape: [m, n, m], index: [i, j, k], axis: 2, into: below}
  - {map: alpha * (b + below), into: out}
outputs: [out]
