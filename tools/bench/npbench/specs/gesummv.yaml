description: alpha A x + beta B x.
params: {n: 11200, alpha: 1.5, beta: 1.2}
inputs:
  a: {type: f64, shape: [n, n]}
  b: {type: f64, shape: [n, n]}
  x: {type: f64, shape: [n]}
steps:
  - {reduce: (alpha * a + beta * b) * x, axis: 1, into: out}
outputs: [out]
