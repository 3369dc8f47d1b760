description: alpha A B + beta C, where A is symmetric and only its lower triangle is read.
params: {m: 1000, n: 1200, alpha: 1.5, beta: 1.2}
inputs:
  a: {type: f64, shape: [m, m]}
  b: {type: f64, shape: [m, n]}
  c: {type: f64, shape: [m, n]}
steps:
  - {reduce: 'a[max(i, k), min(i, k)] * b[k, j]', shape: [m, n, m], index: [i, j, k], axis: 2, into: ab}
  - {map: alpha * ab + beta * c, into: out}
outputs: [out]
